"""Tells a table's format from its content, since a pipe has no name, and opens it."""

from collections.abc import Mapping
from dataclasses import replace

from xcsmix.tables import arff, json_lines, libsvm, parquet, workbook
from xcsmix.tables.csv.header import read_header
from xcsmix.tables.csv.headerless import number_columns
from xcsmix.tables.csv.records import read_blocks
from xcsmix.tables.lines import Lines, is_remark
from xcsmix.tables.options import ReadOptions
from xcsmix.tables.rows import Refuse, Rows
from xcsmix.tables.source import Source


def open_rows(
    source: Source, wanted: Mapping[str, str], is_new: bool, options: ReadOptions, refuse: Refuse
) -> Rows:
    """Read up to the first row. `wanted` has the kind of each column that is known by name."""
    form, file = source.open()
    if form == "Parquet":
        return parquet.open_rows(file, wanted, options)
    if form == "workbook":
        source.read_instead(workbook.sheet_as_csv(file, wanted, options))
        options = replace(options, delimiter=",", encoding="utf-8")
        return _delimited_rows(Lines(source, options), wanted, options, refuse)
    lines = Lines(source, options)
    first = lines.peek_past(is_remark)
    if arff.starts(first):
        return arff.open_rows(lines, refuse)
    if json_lines.starts(first):
        return json_lines.open_rows(lines, list(wanted), is_new, options, refuse)
    if libsvm.starts(first, lines):
        return libsvm.open_rows(lines, wanted, is_new, options, refuse)
    return _delimited_rows(lines, wanted, options, refuse)


def _delimited_rows(
    lines: Lines, wanted: Mapping[str, str], options: ReadOptions, refuse: Refuse
) -> Rows:
    if options.no_header:
        header = number_columns(lines, options)
    else:
        header = read_header(lines, list(wanted), options)
    return Rows(header, read_blocks(lines, header, refuse, options.notify), lines.wait)
