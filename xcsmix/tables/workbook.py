"""Workbooks, through calamine. A sheet becomes CSV, so that its titles and notes are found."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from xcsmix._extras import require
from xcsmix.tables.names import bare
from xcsmix.tables.options import ReadOptions, TableError, quoted

_ROWS_SEARCHED = 60
_CELLS_AT_ONCE = 10_000
_LONGEST_WHOLE = 1e16


def sheet_as_csv(file: IO[bytes], wanted: Iterable[str], options: ReadOptions) -> Iterator[bytes]:
    """Yield UTF-8, with a line for each row of the sheet."""
    calamine = require("python_calamine", extra="workbook")
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (options.sheet or sheet.visible == calamine.SheetVisibleEnum.Visible)
        ]
        sheet = _choose_sheet(book, names, set(map(bare, wanted)), options)
    except calamine.CalamineError as error:
        raise TableError(f"the workbook is damaged or has a password ({error})") from error
    rows = sheet.iter_rows()
    while block := list(islice(rows, 1 + _CELLS_AT_ONCE // sheet.width)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in block)
        yield text.getvalue().encode()


def _choose_sheet(book: Any, names: list[str], wanted: set[str], options: ReadOptions) -> Any:
    """Take the sheet that is named, or else the one that has the most of the wanted columns."""
    chosen = [name for name in names if not options.sheet or bare(name) == bare(options.sheet)]
    if not chosen:
        raise TableError(f"there is no sheet {quoted(options.sheet or '')}; {_choices(names)}")
    found = {}
    for sheet in map(book.get_sheet_by_name, chosen):
        if sheet.height:
            top = sheet.to_python(nrows=_ROWS_SEARCHED)
            cells = {bare(_cell(value)) for row in top for value in row}
            found[sheet] = len(cells & wanted)
    if not found:
        raise TableError("there is no table: the sheet is empty")
    best = [sheet for sheet, count in found.items() if count == max(found.values())]
    if len(best) > 1:
        choices = _choices([sheet.name for sheet in best])
        raise TableError(f"several sheets may hold the table; {choices}")
    if len(found) > 1:
        options.notify(f"reading the sheet {quoted(best[0].name)}; --sheet names another")
    return best[0]


def _choices(names: list[str]) -> str:
    return f"give --sheet with one of {', '.join(map(quoted, names))}"


def _cell(value: Any) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return str(int(value)) if value % 1 == 0 and abs(value) < _LONGEST_WHOLE else repr(value)
    return " ".join(str(value).splitlines())
