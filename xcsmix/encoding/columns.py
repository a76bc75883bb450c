"""How raw rows become the floats that the core takes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.encoding import blocks, naming
from xcsmix.encoding.absence import Stored, nothing_stored, refuse_renamed
from xcsmix.encoding.cells import as_category
from xcsmix.encoding.features import Features
from xcsmix.encoding.inputs import (
    NUMERIC_KINDS,
    Table,
    are_mappings,
    by_field,
    fields_of,
    is_placeholder,
    keys_of,
    read_mappings,
    read_row,
    read_table,
    refuse_too_many_features,
)
from xcsmix.encoding.numerals import judge_numerals
from xcsmix.encoding.values import encode_cell, encode_column, huge_error, noting_dates

# In a condition, the categories after the first 62 share this symbol.
OTHER = 62

_FLOAT = np.dtype(np.float64)


class Columns(Features):
    """A model's features, and the encoding of rows by them."""

    def encode_row(
        self, x: Any, learning: bool, stored: Stored = nothing_stored
    ) -> tuple[np.ndarray, Columns]:
        """Return `x` as a float64 row, which may be `x` itself, and the columns after it.

        A row of plain numbers is not checked for infinity: see `refuse_infinite`.
        """
        if self._all_numeric and (row := self._plain_numbers(x)) is not None:
            return row, self
        if learning and not self.n_known and (named := self._named_by(x)):
            return named.encode_row(x, True, stored)
        table = read_row(by_field(x, self.names))
        if not learning and not self.n_known:
            if len(table.columns):  # Refuse what learning would, though no feature is known yet.
                self._encode_cells(table, True)
            return self.absent_row.copy(), self
        if not learning:
            self._refuse_strangers(table, "x")
        if table.names and not self.positions.keys() >= set(table.names):
            self._refuse_renamed(table, "x", learning, stored)
        return self._encode_cells(table, learning)

    def encode_rows(
        self, X: Any, learning: bool, stored: Stored = nothing_stored
    ) -> list[tuple[np.ndarray, Columns]]:
        """Return `X` as float64 blocks, each with the columns after its last row.

        A block ends before each row in which a feature appears or turns out to be text.
        """
        X = self._listed(X)
        is_first_list = learning and not self.n_known and isinstance(X, list | tuple) and X
        if is_first_list and (named := self._named_by(X[0])):
            return named.encode_rows(X, True, stored)
        if are_mappings(X):
            return self._encode_mappings(X, learning, stored)
        table = read_table(X)
        if isinstance(table, np.ndarray):
            if table.ndim != 2 and table.shape != (0,):
                raise naming.shape_error(self, "X", table.shape)
            if len(table) and self._all_numeric and table.dtype.kind in NUMERIC_KINDS:
                return [(self._encode_numbers(table), self)]
            if len(table):
                refuse_too_many_features(table.shape[1])
            table = Table(len(table), table.T)  # type: ignore[arg-type]
        elif table.n_rows:
            if not learning and self.n_known:
                self._refuse_strangers(table, "X")
            self._refuse_renamed(table, "X", learning, stored, is_table=True)
        return self._encode_table(table, learning)

    def encode_with_places(self, X: Any, stored: Stored) -> tuple[np.ndarray, list[int]]:
        """Encode rows to be predicted. Also return the feature in each column of X, or -1."""
        X = list(X) if isinstance(X, Iterator) else X
        rows, listed = self.encode_rows(X, False, stored)[0][0], self._listed(X)
        if are_mappings(listed):
            named = [X[0]._asdict()] if hasattr(X[0], "_fields") else X
            table: Any = Table(0, (), keys_of(named), ordered=read_row(named[0]).ordered)
        else:
            table = read_table(X)
        if isinstance(table, np.ndarray) or naming.goes_by_position(self, table):
            return rows, list(range(self.n_known))
        return rows, [self.positions.get(name, -1) for name in table.names]

    def refuse_infinite(self, rows: np.ndarray) -> None:
        """Raise `ValueError` if an encoded row or block holds an infinite or huge value."""
        huge = (rows > MAX_MAGNITUDE) | (rows < -MAX_MAGNITUDE)
        if huge.any():
            row, position = np.argwhere(np.atleast_2d(huge))[0]
            raise huge_error(self, row, position, np.atleast_2d(rows)[row, position])

    @cached_property
    def _all_numeric(self) -> bool:
        return self.n_features > 0 and all(self.numeric)

    def _listed(self, X: Any) -> Any:
        X = list(X) if isinstance(X, Iterator) else X
        if isinstance(X, list | tuple) and X and fields_of(X[0]):
            return [by_field(row, self.names) for row in X]
        return X

    def _named_by(self, row: Any) -> Columns | None:
        """Return a new model's columns if its first row is a named tuple, as for a frame."""
        fields = fields_of(row)
        if not fields or any(map(is_placeholder, fields)):
            return None
        refuse_too_many_features(len(fields))
        return replace(self, names=fields, ordered=True).with_width(len(fields))

    def _refuse_renamed(
        self, table: Table, what: str, learning: bool, stored: Stored, is_table: bool = False
    ) -> None:
        if table.names is None or naming.goes_by_position(self, table):
            return
        # In a stream of mappings one key may take over from another, and the model follows.
        has_layout = table.ordered or (self.ordered and self.n_known > 1)
        evidence = stored if has_layout or not learning else None
        refuse_renamed(self, table.names, what, evidence, is_table, is_table and table.ordered)

    def _refuse_strangers(self, table: Table, what: str) -> None:
        if table.names is not None and not naming.goes_by_position(self, table):
            naming.refuse_strangers(self, table.names, what)

    def _plain_numbers(self, x: Any) -> np.ndarray | None:
        """The quick way for the usual row: all the features, and all of them numbers."""
        kind = type(x)
        try:
            if kind is dict and len(x) == self.n_features:
                x = np.array([x[key] for key in self.keys])
            elif not self.ordered:
                return None
            elif kind is list or kind is tuple:
                x = np.array(x)
            elif kind is not np.ndarray:
                if fields_of(x) != self.names:
                    return None
                x = np.array(x)
        except (KeyError, ValueError):
            return None
        if x.shape != (self.n_features,):
            return None
        if x.dtype is _FLOAT and x.flags.carray:
            return x
        return x.astype(_FLOAT) if x.dtype.kind in NUMERIC_KINDS else None

    def _encode_numbers(self, array: np.ndarray) -> np.ndarray:
        naming.check_positional(self, array.shape)
        block = np.require(array, _FLOAT, ["C", "A", "W"])
        self.refuse_infinite(block)
        return block

    def _encode_cells(self, table: Table, learning: bool, row: int = 0) -> tuple[Any, Columns]:
        columns, sources = naming.align(self, table, learning, (len(table.columns),), row)
        encoded = columns.absent_row.copy()
        for position, source in sources.items():
            value = table.columns[source]
            if source in table.categorical and not columns.numeric[position]:
                value = as_category(value)
            encoded[position], columns = encode_cell(columns, value, row, position, learning)
        judge_numerals(self, columns, table, sources, row)
        return columns.fill_date_parts(encoded, sources), columns

    def _encode_table(self, table: Table, learning: bool) -> list[tuple[np.ndarray, Columns]]:
        if not table.n_rows:
            return [(np.empty((0, self.n_features)), self)]
        if not learning and not self.n_known:
            if len(table.columns):
                self._encode_table(table, True)
            return [(np.tile(self.absent_row, (table.n_rows, 1)), self)]
        first, sources = naming.align(self, table, learning, (table.n_rows, len(table.columns)))
        encoded, columns = np.tile(first.absent_row, (table.n_rows, 1)), first
        for position, source in sources.items():
            values = table.columns[source]
            if source in table.categorical and not columns.numeric[position]:
                values = np.array(list(map(as_category, values.tolist())), dtype=object)
            encoded[:, position], columns = encode_column(columns, values, position, learning)
        columns = noting_dates(first, columns, table, sources)
        columns.refuse_infinite(encoded)
        columns.fill_date_parts(encoded, sources)
        judge_numerals(self, columns, table, sources)
        return [(encoded, columns)] if columns is first else blocks.split(encoded, first, columns)

    def _encode_mappings(
        self, rows: Sequence[Any], learning: bool, stored: Stored
    ) -> list[tuple[Any, Columns]]:
        keys = keys_of(rows)
        if not learning and not self.n_known:
            self._encode_mappings(rows, True, stored)
            return [(np.tile(self.absent_row, (len(rows), 1)), self)]
        table = Table(0, (), keys, ordered=not isinstance(rows[0], Mapping))
        if not learning:
            self._refuse_strangers(table, "X")
        if self.n_known and not self.positions.keys() >= set(keys):
            first_rows: dict[tuple[Hashable, ...], int] = {}
            for index, row in enumerate(rows):
                first_rows.setdefault(tuple(row.keys()), index)
            for names, index in first_rows.items():
                self._refuse_renamed(table._replace(names=names), f"row {index}", learning, stored)
        if self._are_dense(rows, keys, learning):
            return self._encode_table(read_mappings(rows, keys), learning)
        encoded, columns = [], self
        for index, row in enumerate(rows):
            cells = read_row(row)
            if learning and not columns.positions.keys() >= set(cells.names or ()):
                refuse_renamed(columns, cells.names or (), f"row {index}", None)
            values, columns = columns._encode_cells(cells, learning, index)
            encoded.append((values, columns))
        return blocks.grouped(encoded)

    def _are_dense(self, rows: Sequence[Any], keys: list[Hashable], learning: bool) -> bool:
        """Whether reading the rows by columns would be right, and quicker."""
        share = sum(map(len, rows)) / max(len(rows) * len(keys), 1)
        has_late_names = learning and any(key not in self.positions for key in keys[len(rows[0]) :])
        return share >= (1.0 if self.absent_is_zero else 0.5) and not has_late_names
