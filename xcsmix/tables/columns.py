"""Chooses which of a file's columns to read, and how: from a sample, or as a schema says."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from xcsmix._limits import MAX_FEATURES, MAX_OUTPUTS
from xcsmix.tables.calendar import part_name, parts_shown, split_part_name
from xcsmix.tables.cells import ColumnReader
from xcsmix.tables.date_order import order_shown_by_rows
from xcsmix.tables.dates import MONTH_AFTER_NUMBER, parse_date
from xcsmix.tables.missing_codes import ROWS_TO_SHOW_RANGE, CodeWatch, find_codes
from xcsmix.tables.names import find_column, find_places, require_column, tidy
from xcsmix.tables.options import ReadOptions, TableError, quoted
from xcsmix.tables.recognition import count_numbers, recognise_task, vote_on_notation
from xcsmix.tables.rows import Header
from xcsmix.tables.schema import NOTATIONS, Column, Schema

# One slip must not give a column another notation than the rest of its file.
_VOTES_TO_DIFFER = 3


def new_schema(header: Header, target: str, options: ReadOptions) -> Schema:
    """List the columns to learn from. Their kinds are still open, but for those that are given."""
    names = header.names
    target_place = require_column(target, names, "to take as the target")
    ignored = find_places(options.ignore, names, "to ignore")
    kinds = _given_kinds(names, options)
    if target_place in ignored:
        raise TableError(f"{quoted(names[target_place])} is the target, so it cannot be ignored")
    if options.weight:
        ignored.add(require_column(options.weight, names, "to take as the weight"))
    columns = {
        place: Column(name, kinds.get(place, "empty"))
        for place, name in enumerate(names)
        if name and place not in ignored
    }
    if target_place not in columns:
        raise TableError(f"{quoted(names[target_place])} is the target, so it cannot be the weight")
    target_column = columns.pop(target_place)
    if not columns:
        raise TableError("there is no column to learn from besides the target")
    if len(columns) > MAX_FEATURES:
        raise TableError(f"{len(columns):,} features are more than the limit of {MAX_FEATURES:,}")
    return Schema(
        list(columns.values()),
        target_column,
        ignored=[names[place] for place in sorted(ignored)],
        missing=list(options.missing),
        delimiter=header.delimiter,
    )


def _given_kinds(names: Sequence[str], options: ReadOptions) -> dict[int, str]:
    text = find_places(options.text, names, "to read as text")
    numbers = find_places(options.numbers, names, "to read as numbers")
    for place in text & numbers:
        raise TableError(f"{quoted(names[place])} cannot be both text and numbers")
    return dict.fromkeys(text, "text") | dict.fromkeys(numbers, "numeric")


def carried_schema(
    schema: Schema, header: Header, target: str | None, keep: Sequence[str], options: ReadOptions
) -> Schema:
    """Copy a model's schema for another file, whose columns must still mean the same."""
    schema = copy.deepcopy(schema)
    schema.missing = list(dict.fromkeys([*schema.missing, *options.missing]))
    if target is not None:
        _name_target(schema, header.names, target)
    if not all(column.name for column in schema.features):
        _name_features(schema, header.names, options)
    features = {find_column(column.name, header.names): column for column in schema.features}
    for place in find_places(options.ignore, header.names, "to ignore") & features.keys():
        raise TableError(f"the model uses {quoted(header.names[place])}, so it cannot be ignored")
    for place, kind in _given_kinds(header.names, options).items():
        if (column := features.get(place)) is None:
            continue
        if column.kind == "empty":
            column.kind = kind
        elif (kind == "text") != (column.kind == "text"):
            learned = "text" if column.kind == "text" else "numbers"
            raise TableError(f"the model learned {quoted(header.names[place])} as {learned}")
        elif column.codes or column.kind == "date":
            raise TableError(f"the model keeps its reading of {quoted(header.names[place])}")
    if header.assumed:
        _check_assumed(schema, header, [*options.ignore, *keep], options)
    if header.delimiter != schema.delimiter:
        # Another program wrote this file, so the old decimal mark says nothing about it.
        schema.delimiter = header.delimiter
        for column in [*schema.features, schema.target]:
            if column and column.kind == "number":
                column.notation = None
    return schema


def _check_assumed(
    schema: Schema, header: Header, named: Sequence[str], options: ReadOptions
) -> None:
    """A key that no row has may be missing so far, unless another may have taken its place."""
    learned = [column.name for column in [*schema.features, schema.target] if column]
    known = {find_column(name, header.names) for name in [*learned, *schema.ignored]}
    known |= find_places(named, header.names, "to leave out")
    for name in header.assumed:
        for place in (place for place in range(len(header.names)) if place not in known):
            raise TableError(
                f"the first rows lack the key {quoted(name)}, and the model does not know their "
                f"{quoted(header.names[place])}; rename that, or give it to --ignore"
            )
        options.notify(f"the first rows have no key {quoted(name)}, so it counts as missing")


def without_target(header: Header, schema: Schema, options: ReadOptions) -> Header:
    """Number the columns as the model does, if this file only lacks the one of the target."""
    target = schema.target.name if schema.target else ""
    learned = {target, *schema.ignored, *(column.name for column in schema.features)}
    names = [*header.names, str(len(header.names) + 1)]
    if not header.is_numbered or learned != set(names) or target == names[-1]:
        return header
    options.notify(f"there is one column fewer than was learned: taking it that {target} is gone")
    return header._replace(names=[name for name in names if name != target])


def _name_target(schema: Schema, names: Sequence[str], target: str) -> None:
    place = require_column(target, names, "to take as the target")
    if schema.target is None:
        schema.target = Column("")
    if not schema.target.name:
        schema.target.name = names[place]
    elif find_column(schema.target.name, names) != place:
        raise TableError(f"the model predicts {quoted(schema.target.name)}, not {quoted(target)}")


def _name_features(schema: Schema, names: Sequence[str], options: ReadOptions) -> None:
    """Take the file's columns in order, for a model that was given arrays."""
    unused = find_places([*options.ignore, *filter(None, [options.weight])], names, "to ignore")
    target = schema.target.name if schema.target else ""
    used = [
        name for place, name in enumerate(names) if place not in unused and name not in ("", target)
    ]
    if len(used) != len(schema.features):
        raise TableError(
            f"there are {len(used)} columns, and the model takes {len(schema.features)} by "
            "position; leave out any others with --ignore"
        )
    for column, name in zip(schema.features, used, strict=True):
        column.name = name


def weight_column(schema: Schema, header: Header, name: str) -> Column:
    schema.weight = header.names[require_column(name, header.names, "to take as the weight")]
    for column in [*schema.features, schema.target]:
        if column and column.name == schema.weight:
            raise TableError(f"the model uses {quoted(column.name)}, so it cannot be the weight")
    return Column(schema.weight, "number")


def make_readers(
    columns: Sequence[Column], header: Header, schema: Schema, options: ReadOptions
) -> list[ColumnReader]:
    options = replace(options, missing=schema.missing)
    places = [require_column(column.name, header.names, "for the model") for column in columns]
    if len(set(places)) < len(places):
        name = header.names[Counter(places).most_common(1)[0][0]]
        raise TableError(f"column {quoted(name)} answers to two of the model's columns")
    readers = [
        ColumnReader(column, place, header, options)
        for column, place in zip(columns, places, strict=True)
    ]
    given = _given_kinds(header.names, options)
    for reader in readers:
        reader.is_as_given = reader.place in given
    return readers


def settle_columns(
    readers: Sequence[ColumnReader], sample: list[list[str]], options: ReadOptions
) -> list[Counter[str]]:
    """Decide each open kind, and each decimal mark and order of dates that the sample shows.

    An order of dates that a model remembers stands: a cell that contradicts it is reported.
    Return the counts of each column's values.
    """
    own_votes, all_counts = [], []
    votes_by_kind: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for reader in readers:
        column, cells = reader.column, [row[reader.place] for row in sample]
        all_counts.append(counts := reader.count_values(cells))
        if column.kind in ("empty", "numeric"):
            reader.recognise(cells, counts)
        if column.kind == "number":
            reader.note_scale(counts)
        votes = vote_on_notation(counts, column)
        is_open = column.kind == "date" and not (votes or column.notation or options.dates)
        if is_open and (order := order_shown_by_rows([c for c in map(tidy, cells) if c in counts])):
            votes[order] = _VOTES_TO_DIFFER
            options.notify(f"the rows of {quoted(column.name)} run as with --dates {order}")
        own_votes.append(votes)
        # Those who write 19-Mar-01 may still write 03/19/01.
        if not (votes and MONTH_AFTER_NUMBER.search(next(iter(counts)))):
            votes_by_kind[column.kind] += votes
    for reader, votes in zip(readers, own_votes, strict=True):
        column = reader.column
        given = options.dates if column.kind == "date" else options.decimal
        if votes.total() < _VOTES_TO_DIFFER:
            votes = votes_by_kind[column.kind] or votes
        if given in NOTATIONS[column.kind]:
            column.notation = given
        elif votes and not (column.kind == "date" and column.notation):
            column.notation = votes.most_common(1)[0][0]
    return all_counts


def settle_codes(counts: Mapping[ColumnReader, Counter[str]], options: ReadOptions) -> None:
    """Find the codes for missing values: in each column alone, then with those of the others."""
    values = {
        reader: count_numbers(cells, reader.column)
        for reader, cells in counts.items()
        if reader.column.kind == "number" and not reader.is_as_given
    }
    for reader, each in values.items():
        for code in reader.missing_numbers:
            each.pop(code, None)
        reader.column.codes = find_codes(each, reader.is_target, ())
    known = {code for reader in values for code in reader.column.codes}
    for reader, each in values.items():
        column = reader.column
        if known and not column.codes:
            column.codes = find_codes(each, reader.is_target, known)
        if each.total() >= ROWS_TO_SHOW_RANGE and (usual := each.keys() - set(column.codes)):
            reader.code_watch = CodeWatch(min(usual), max(usual))
        name = quoted(column.name)
        for code in column.codes:
            options.notify(
                f"{code:.15g} recurs far from the other values of {name}, so it counts as "
                f"missing; --numbers {name} keeps it"
            )
        for value in find_codes(each, False, ()) if reader.is_target and not column.codes else ():
            options.notify(
                f"{value:.15g} recurs far from the other values of {name}, and is learned; "
                f"if it means no value, give --missing={value:.15g}"
            )


def split_ignored(options: ReadOptions, header: Header) -> tuple[ReadOptions, set[str]]:
    """Take the parts of dates, such as hour(time), out of the columns to ignore."""
    columns, parts = [], set()
    for item in options.ignore:
        for name in [item] if find_column(item, header.names) is not None else item.split(","):
            found = split_part_name(name.strip())
            if found is None or find_column(name, header.names) is not None:
                columns.append(name)
            else:
                place = require_column(found[1], header.names, "to ignore a part of")
                parts.add(part_name(found[0], header.names[place]))
    return replace(options, ignore=columns), parts


def offer_date_parts(
    counts: Mapping[ColumnReader, Counter[str]], taken: set[str], options: ReadOptions
) -> None:
    """Give each date its hour, weekday and day of the year, unless their names are `taken`."""
    room = MAX_FEATURES - len(counts)
    for reader, cells in counts.items():
        column = reader.column
        if column.kind != "date":
            continue
        found = (parse_date(cell, column.notation or "dmy") for cell in cells)
        moments = [moment for moment in found if moment is not None]
        has_times = any(re.search(r":|\dT\d|^\d{8}.| \d\d?\.\d\d", cell) for cell in cells)
        has_times = has_times or any(moment % 86_400 for moment in moments)
        shown = parts_shown(moments, has_times)
        column.parts = [part for part in shown if part_name(part, column.name) not in taken][:room]
        room -= len(column.parts)
        if names := [part_name(part, column.name) for part in column.parts]:
            options.notify(f"also learning from {', '.join(names)}, unless given to --ignore")


def settle_task(schema: Schema, target: Column, counts: Counter[str], task: str | None) -> None:
    """Take the task as given, or recognise it from the counts of the sampled targets."""
    task = task or recognise_task(counts, target)
    if task is None:
        raise TableError(
            f"{quoted(target.name)} holds whole numbers that grow rarer as they rise; give "
            "--task regression if they are counts, or --task classification if they are classes"
        )
    schema.task = task
    if schema.task == "regression" and target.kind in ("text", "empty"):
        target.kind = "number"  # So that the first word is reported with its line.
    elif schema.task == "classification" and target.kind in ("date", "time", "boolean"):
        target.kind, target.notation = "text", None
    if schema.task == "classification" and len(counts) > MAX_OUTPUTS:
        raise TableError(
            f"{quoted(target.name)} has more than the limit of {MAX_OUTPUTS:,} classes; "
            "if it holds amounts, give --task regression"
        )
