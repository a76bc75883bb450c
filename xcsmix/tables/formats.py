"""Tells a table's format from its content, since a pipe has no name, and opens it."""

from collections.abc import Sequence

from xcsmix.tables import arff, json_lines, parquet
from xcsmix.tables.csv.header import read_header
from xcsmix.tables.csv.headerless import number_columns
from xcsmix.tables.csv.records import read_blocks
from xcsmix.tables.lines import Lines, is_remark
from xcsmix.tables.options import ReadOptions
from xcsmix.tables.rows import Refuse, Rows
from xcsmix.tables.source import Source


def open_rows(source: Source, wanted: Sequence[str], options: ReadOptions, refuse: Refuse) -> Rows:
    """Read up to the first row. The names in `wanted` help to recognise the header."""
    if file := source.parquet_file():
        return parquet.open_rows(file, options)
    lines = Lines(source, options)
    first = lines.peek_past(is_remark)
    if arff.starts(first):
        return arff.open_rows(lines, options, refuse)
    if json_lines.starts(first):
        return json_lines.open_rows(lines, wanted, options, refuse)
    if options.no_header:
        header = number_columns(lines, options)
    else:
        header = read_header(lines, wanted, options)
    return Rows(header, read_blocks(lines, header, refuse, options.notify), lines.wait)
