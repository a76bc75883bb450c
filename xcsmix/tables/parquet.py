"""Parquet, through pyarrow. Its values become text, and are then read like any other cells."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from xcsmix._extras import require
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.rows import Block, Declared, Header, Rows, check_width
from xcsmix.tables.source import CHUNK_BYTES

_CELLS_AT_ONCE = 20_000
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def open_rows(file: IO[bytes], options: ReadOptions) -> Rows:
    arrow = require("pyarrow", extra="parquet")
    with _naming_damage(arrow):
        reader = require("pyarrow.parquet", extra="parquet").ParquetFile(
            file, buffer_size=CHUNK_BYTES, pre_buffer=False
        )
        fields = _flat(arrow, reader.schema_arrow.empty_table()).schema
    check_width(fields)
    names = ["" if _PANDAS_INDEX.fullmatch(field.name) else field.name for field in fields]
    declared = {}
    for place, field in enumerate(fields):
        if arrow.types.is_dictionary(field.type):
            declared[place] = Declared("text")
        elif arrow.types.is_nested(field.type):
            options.notify(f"column {field.name!r} holds lists, so it is left out")
            names[place] = ""
    blocks = _blocks(arrow, reader, max(1, _CELLS_AT_ONCE // max(1, len(names))), options)
    return Rows(Header(names, declared=declared), blocks, lambda deadline: True)


def _blocks(arrow: Any, reader: Any, size: int, options: ReadOptions) -> Iterator[Block]:
    done = 0
    with _naming_damage(arrow):
        for batch in reader.iter_batches(size, use_threads=False):
            if options.stop():
                return
            table = _flat(arrow, arrow.Table.from_batches([batch]))
            columns = [_cells(arrow, column) for column in table.columns]
            rows = list(map(list, zip(*columns, strict=True)))
            yield Block(rows, range(done + 1, done + len(rows) + 1))
            done += len(rows)


def _flat(arrow: Any, table: Any) -> Any:
    while any(map(arrow.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _cells(arrow: Any, column: Any) -> list[str]:
    kind, types = column.type, arrow.types
    if types.is_nested(kind):
        return [""] * len(column)
    if types.is_floating(kind):
        column = column.cast("float64")
    elif types.is_timestamp(kind):
        column = column.cast(arrow.timestamp(kind.unit))  # In UTC, which needs no table of zones.
    elif types.is_duration(kind):
        return ["" if span is None else repr(span.total_seconds()) for span in column.to_pylist()]
    try:
        return column.cast("string").fill_null("").to_pylist()
    except (arrow.ArrowInvalid, arrow.ArrowNotImplementedError):  # Such as bytes, or a UUID.
        return ["" if value is None else str(value) for value in column.to_pylist()]


@contextmanager
def _naming_damage(arrow: Any) -> Iterator[None]:
    try:
        yield
    except (arrow.ArrowException, OSError) as error:
        raise TableError(f"the Parquet data is damaged or cut short ({error})") from error
