"""The keys and categories of an input that the features have no room for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from xcsmix._left_out import Loss
from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES
from xcsmix.encoding.cells import as_category, read_cell
from xcsmix.encoding.features import Features
from xcsmix.encoding.inputs import Table, are_mappings, by_field, fields_of, read_row, read_table
from xcsmix.encoding.naming import goes_by_position


def losses_in(X: Any, features: Features, is_one: bool) -> Iterator[Loss]:
    """X, a table or else one row, has been encoded once, and so is sound."""
    is_listed = isinstance(X, Sequence) and len(X) and (are_mappings(X) or fields_of(X[0]))
    if is_one or is_listed:
        for row, x in enumerate([X] if is_one else X):
            cells = read_row(by_field(x, features.names))
            yield from _losses(cells._replace(columns=[[c] for c in cells.columns]), features, row)
    elif not isinstance(table := read_table(X), np.ndarray):
        yield from _losses(table, features, 0)
    elif len(table):
        yield from _losses(Table(len(table), list(table.T)), features, 0)


def no_room_error(loss: Loss, features: Features) -> ValueError:
    what = f"keys such as {loss.names[0]!r:.60} are past the limit of {MAX_FEATURES:,} features"
    cure = "Filter the keys or hash them to fewer"
    if loss.group is not None:
        what = (
            f"categories of column {features.keys[loss.group]!r}, such as {loss.names[0]!r:.60}, "
            f"are past the limit of {MAX_CATEGORIES:,}"
        )
        cure = "Group or hash its values to fewer, or leave it out"
    return ValueError(
        f"row {loss.row}: {what}, and too much would be ignored. {cure}, for a new model"
    )


def _losses(table: Table, features: Features, first_row: int) -> Iterator[Loss]:
    names = table.names
    if names is None or goes_by_position(features, table):
        names = features.known_keys
    if strangers := [place for place, name in enumerate(names) if name not in features.positions]:
        for row in range(table.n_rows):
            if lost := [
                names[place] for place in strangers if _is_given(table.columns[place][row])
            ]:
                out_of = sum(_is_given(column[row]) for column in table.columns)
                yield Loss(first_row + row, None, lost, out_of)
    for j in (j for j in features.full_positions if features.keys[j] in names):
        cells = map(as_category, table.columns[names.index(features.keys[j])])
        for row, text in enumerate(cells, first_row):
            if isinstance(text, str) and features.code_of(j, text) is None:
                yield Loss(row, j, [text], 1)


def _is_given(value: Any) -> bool:
    cell = read_cell(value)
    return cell == cell and cell != 0
