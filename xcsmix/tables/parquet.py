"""Parquet, through pyarrow. Its values become text, and are then read like any other cells."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

from xcsmix._extras import require
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.periods import period_starts
from xcsmix.tables.rows import Block, Declared, Header, Rows, check_width
from xcsmix.tables.source import CHUNK_BYTES

_CELLS_AT_ONCE = 20_000
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
_PERIOD = re.compile(r"period\[(.+)\]")


def open_rows(file: IO[bytes], wanted: Mapping[str, str], options: ReadOptions) -> Rows:
    """A model that has a period as a number, or a list as a category, still gets it so."""
    arrow = require("pyarrow", extra="parquet")
    with _naming_damage(arrow):
        reader = require("pyarrow.parquet", extra="parquet").ParquetFile(
            file,
            buffer_size=CHUNK_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Nanoseconds overflow after the year 2262.
        )
        fields = _flat_fields(arrow, reader.schema_arrow)
        categorical, periods = _types_as_written(arrow, reader)
    check_width(fields)
    names = ["" if _PANDAS_INDEX.fullmatch(field.name) else field.name for field in fields]
    declared, unread = {}, set()
    for place, field in enumerate(fields):
        kind = getattr(field.type, "storage_type", field.type)
        if arrow.types.is_dictionary(kind) or field.name in categorical:
            declared[place] = Declared("text", is_string=True)
        elif kind in (arrow.string(), arrow.large_string(), arrow.string_view()):
            declared[place] = Declared("empty", is_string=True)
        elif arrow.types.is_nested(kind) and wanted.get(field.name) != "text":
            options.notify(f"column {field.name!r} holds lists, so it is left out")
            names[place] = ""
            unread.add(field.name)
    periods = {name: each for name, each in periods.items() if wanted.get(name) != "number"}
    blocks = _blocks(arrow, reader, fields, unread, periods, options)
    return Rows(Header(names, declared=declared), blocks, lambda deadline: True)


def _types_as_written(arrow: Any, reader: Any) -> tuple[set[str], dict[str, str]]:
    """Find the categorical columns, and each period's length. Parquet has no such types."""
    categorical, periods = set(), {}
    metadata = reader.metadata.metadata or {}
    with suppress(KeyError, TypeError, ValueError):  # Only pandas writes this.
        for column in json.loads(metadata[b"pandas"])["columns"]:
            if column["pandas_type"] == "categorical":
                categorical.add(column["field_name"])
            if period := _PERIOD.fullmatch(column["numpy_type"]):
                periods[column["field_name"]] = period[1]
    if written := metadata.get(b"ARROW:schema"):
        schema = arrow.ipc.read_schema(arrow.py_buffer(base64.b64decode(written)))
        fields = _flat_fields(arrow, schema)
        categorical |= {field.name for field in fields if arrow.types.is_dictionary(field.type)}
    return categorical, periods


def _blocks(
    arrow: Any,
    reader: Any,
    fields: list[Any],
    unread: set[str],
    periods: Mapping[str, str],
    options: ReadOptions,
) -> Iterator[Block]:
    done, size = 0, max(1, _CELLS_AT_ONCE // max(1, len(fields)))
    with _naming_damage(arrow):
        for batch in reader.iter_batches(size, use_threads=False):
            if options.stop():
                return
            columns = [
                [""] * len(column)
                if field.name in unread
                else _cells(arrow, column, periods.get(field.name))
                for field, column in zip(fields, _flat_columns(arrow, batch.columns), strict=True)
            ]
            rows = list(map(list, zip(*columns, strict=True)))
            yield Block(rows, range(done + 1, done + len(rows) + 1))
            done += len(rows)


def _flat_fields(arrow: Any, fields: Any) -> list[Any]:
    return [
        leaf
        for field in fields
        for leaf in (
            _flat_fields(arrow, field.flatten()) if arrow.types.is_struct(field.type) else [field]
        )
    ]


def _flat_columns(arrow: Any, columns: Any) -> Iterator[Any]:
    for column in columns:
        is_struct = arrow.types.is_struct(column.type)
        yield from _flat_columns(arrow, column.flatten()) if is_struct else [column]


def _cells(arrow: Any, column: Any, period: str | None) -> list[str]:
    kind, types = column.type, arrow.types
    if period:
        counts = getattr(column, "storage", column)
        starts = period_starts(counts.fill_null(0).to_numpy(), period).astype(str)
        starts[counts.is_null().to_numpy(zero_copy_only=False)] = ""
        return starts.tolist()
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
