"""Reads a table from a file or a pipe as batches for a learner, in constant memory."""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from xcsmix.tables.batch import Batch, structured
from xcsmix.tables.calendar import PARTS, part_name
from xcsmix.tables.cells import AmbiguousCell, BadCell, ColumnReader
from xcsmix.tables.columns import (
    carried_schema,
    make_readers,
    new_schema,
    offer_date_parts,
    settle_codes,
    settle_columns,
    settle_task,
    split_ignored,
    weight_column,
    without_target,
)
from xcsmix.tables.formats import open_rows
from xcsmix.tables.names import find_places, tidy
from xcsmix.tables.options import ReadOptions, TableError, quoted
from xcsmix.tables.rows import Block
from xcsmix.tables.schema import Schema
from xcsmix.tables.source import Source

SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 100_000
_SAMPLE_CHARACTERS = 8_000_000
_SAMPLE_SECONDS = 0.5  # How long a slow pipe is given to fill the sample.
_ROWS_TO_TELL_TASK = 30
_BAD_ROWS_SHOWN = 5


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    task: str | None = None,
    schema: Schema | None = None,
    keep: Sequence[str] = (),
    options: ReadOptions | None = None,
) -> Iterator["Table"]:
    """Open a file, or "-" for standard input, to iterate once over its batches.

    Give `target` to have the columns recognised, and the task too unless `task` names it. Give
    an earlier table's `schema` to read this one in the same way; without `target`, the file
    then needs none. The columns in `keep` are also handed over as they were written.
    """
    options = options or ReadOptions()
    source = Source(path, options.stop)
    try:
        yield Table(source, target, task, schema, keep, options)
    except TableError as error:
        raise TableError(f"{'standard input' if path == '-' else path}: {error}") from None
    finally:
        source.close()


class Table:
    """An open table. `skipped` counts the rows left out so far: bad, or without a target."""

    def __init__(
        self,
        source: Source,
        target: str | None,
        task: str | None,
        schema: Schema | None,
        keep: Sequence[str],
        options: ReadOptions,
    ) -> None:
        self.source = source
        self.skipped = 0
        self._bad_rows = 0
        self._options = options
        features = schema.features if schema else []
        wanted = {column.name: column.kind for column in features if column.name}
        if target:
            wanted[target] = schema.target.kind if schema and schema.target else "empty"
        header, self._blocks, self._wait = open_rows(
            source, wanted, not schema, options, self._refuse
        )
        if schema is not None and target is None:
            header = without_target(header, schema, options)
        self.names, self._has_weights = header.names, header.has_weights
        options, ignored_parts = split_ignored(options, header)
        if schema is not None:
            self.schema = carried_schema(schema, header, target, keep, options)
        elif target is not None:
            self.schema = new_schema(header, target, options)
        else:
            raise TypeError("give a target or a schema")
        columns = list(self.schema.features)
        self._weight = (
            weight_column(self.schema, header, options.weight) if options.weight else None
        )
        columns += [self._weight] if self._weight else []
        if target is not None and self.schema.target is not None:
            columns.append(self.schema.target)
        self._readers = make_readers(columns, header, self.schema, options)
        self._readers[-1].is_target = columns[-1] is self.schema.target
        for reader in self._readers:
            reader.is_predicting = target is None
        self._kept = sorted(find_places(keep, header.names, "to keep"))
        self.kept_names = [header.names[place] for place in self._kept]
        self._sampled: deque[Block] = deque()
        declared = header.declared.get(self._readers[-1].place)
        is_amount = declared is not None and declared.kind == "number"
        sample = self._take_sample(schema is None, must_tell_task=task is None and not is_amount)
        counts = settle_columns(self._readers, sample, options)
        if schema is None:
            self._settle(counts, task or ("regression" if is_amount else None), ignored_parts)
            self.schema.task_was_guessed = task is None
            self._tell_of_unnamed(sample)
        for name in sorted(ignored_parts.intersection(self.schema.feature_names)):
            raise TableError(f"the model uses {quoted(name)}, so it cannot be ignored")

    def __iter__(self) -> Iterator[Batch]:
        while block := self._sampled.popleft() if self._sampled else next(self._blocks, None):
            if block.rows:
                yield from (batch for batch in self._convert(block) if len(batch.lines))

    def _take_sample(self, is_new: bool, must_tell_task: bool) -> list[list[str]]:
        """Read ahead: a fixed number of rows, or what a slow pipe has sent after a moment."""
        size = min(SAMPLE_ROWS, max(200, _SAMPLE_CELLS // len(self.names)))
        deadline = time.monotonic() + _SAMPLE_SECONDS
        sample: list[list[str]] = []
        characters = 0
        while len(sample) < size and characters < _SAMPLE_CHARACTERS:
            is_late = self.source.size is None and time.monotonic() > deadline + _SAMPLE_SECONDS
            is_paused = is_late or not self._wait(deadline)
            if is_paused and (not is_new or self._shows_task(sample, must_tell_task)):
                break
            if (block := next(self._blocks, None)) is None:
                break
            self._sampled.append(block)
            sample += block.rows
            characters += sum(len("".join(row)) for row in block.rows)
        return sample[:size]

    def _shows_task(self, sample: list[list[str]], must_tell_task: bool) -> bool:
        """A few whole numbers may be classes or amounts, so they are worth waiting on."""
        target = self._readers[-1]
        counts = target.count_values([row[target.place] for row in sample])
        if not must_tell_task or counts.total() >= _ROWS_TO_TELL_TASK:
            return bool(counts)
        if not all(cell.lstrip("+-").removesuffix(".0").isdigit() for cell in counts):
            return True
        if counts:
            self._options.notify(
                f"waiting for {_ROWS_TO_TELL_TASK} rows to recognise the task; "
                "with --task, learning starts at once"
            )
        return False

    def _settle(self, counts: list[Counter[str]], task: str | None, ignored: set[str]) -> None:
        """Decide what a new schema still lacks: codes, the task, and the parts of dates."""
        pairs = zip(self._readers[: len(self.schema.features)], counts, strict=False)
        features, target = dict(pairs), self._readers[-1]
        amounts = features | ({} if task == "classification" else {target: counts[-1]})
        settle_codes(amounts, self._options)
        settle_task(self.schema, target.column, counts[-1], task)
        offer_date_parts(features, {*self.names, *ignored}, self._options)

    def _tell_of_unnamed(self, sample: list[list[str]]) -> None:
        for place, name in enumerate(self.names):
            if not name and any(row[place].strip() for row in sample):
                self._options.notify(f"column {place + 1} has no name, so it is left out")

    def _convert(self, block: Block) -> Iterator[Batch]:
        """Yield a block's rows. The sound rows above a fault are delivered before it is raised."""
        batch, faults = self._read_columns(block)
        usable = np.ones(len(block.rows), dtype=bool)
        if self._readers[-1].is_target:
            usable = np.not_equal(batch.target, None) & (batch.target == batch.target)  # type: ignore[call-overload]
        usable[list(faults)] = False
        for row, (reader, fault) in sorted(faults.items()):
            message = f"line {block.lines[row]}, column {quoted(reader.column.name)}: {fault}"
            if isinstance(fault, AmbiguousCell) or not self._options.skip_bad_rows:
                self.skipped += row - int(usable[:row].sum())
                yield batch.select(np.flatnonzero(usable[:row]))
            if isinstance(fault, AmbiguousCell):
                raise TableError(message)
            self._refuse(block.lines[row], message)
        self.skipped += len(usable) - int(usable.sum()) - len(faults)
        yield batch if usable.all() else batch.select(usable)

    def _read_columns(
        self, block: Block
    ) -> tuple[Batch, dict[int, tuple[ColumnReader, Exception]]]:
        cells = list(zip(*block.rows, strict=True))
        features, target, weights = {}, np.full(len(block.rows), None), None
        faults: dict[int, tuple[ColumnReader, Exception]] = {}
        for reader in self._readers:
            values, found = reader.read(cells[reader.place], block.lines)
            if reader.column is self._weight:
                weights = values
                for row in np.flatnonzero(~(values >= 0)).tolist():
                    cell = quoted(cells[reader.place][row])
                    found[row] = BadCell(f"{cell} is no weight, which is a number from 0 up")
            elif not reader.is_target:
                features[reader.column.name] = values
            elif self.schema.task == "classification" and values.dtype != object:
                target = self._numbers_as_labels(values, found)
            else:
                target = values
            faults = {row: (reader, fault) for row, fault in found.items()} | faults
        if self._has_weights:
            weights = np.array(list(map(float, cells[-1]))) * (1 if weights is None else weights)
        for column in self.schema.features:
            for part in column.parts:
                features[part_name(part, column.name)] = PARTS[part](features[column.name])
        kept = [np.array(list(map(tidy, cells[place])), dtype=object) for place in self._kept]
        lines = np.array(block.lines)
        return Batch(structured(features, len(lines)), target, lines, kept, weights), faults

    def _numbers_as_labels(self, values: np.ndarray, faults: dict[int, Exception]) -> np.ndarray:
        """Make 1 and 1.0 the same class, and notice if the guess that they are classes fails."""
        fractions = np.flatnonzero(values % 1 > 0)
        if self.schema.task_was_guessed and len(fractions):
            faults[int(fractions[0])] = AmbiguousCell(
                f"the first rows looked like classes, but {values[fractions[0]]:g} does not; "
                "give --task regression or --task classification"
            )
        labels = [None if math.isnan(v) else v if v % 1 else int(v) for v in values.tolist()]
        return np.array(labels, dtype=object)

    def _refuse(self, line: int, fault: str) -> None:
        if not self._options.skip_bad_rows:
            raise TableError(f"{fault} (--skip-bad-rows leaves out such rows)")
        self._options.skip(line)
        self.skipped += 1
        self._bad_rows += 1
        if self._bad_rows <= _BAD_ROWS_SHOWN:
            self._options.notify(f"skipping {fault}")
        elif self._bad_rows == _BAD_ROWS_SHOWN + 1:
            self._options.notify("skipping more bad rows, which are only counted")
