"""Writes CSV whose text a spreadsheet will not run as a formula."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from xcsmix.tables.numbers import CURRENCY
from xcsmix.tables.options import printable

# A spreadsheet in another locale splits at semicolons or tabs, so a cell can also start there.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠].)", re.DOTALL)
# With a sign and a unit, but with nothing that could call a function or name a cell.
_NUMBER = re.compile(
    rf"[-+] ?({CURRENCY})? ?[.,]?\d[\d.,'’ \u00a0\u202f]*([eE][-+]?\d+)?"
    r" ?([%$€£¥₹]|°?[^\W\d_]{0,5})"
)


def write_rows(output: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write and flush, so that whoever reads a pipe gets each row at once."""
    rows = (map(_defused, row) for row in rows)
    if output.isatty():
        rows = (
            [printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
    csv.writer(output, lineterminator="\n").writerows(rows)
    output.flush()


def _defused(cell: object) -> object:
    if isinstance(cell, int | float) or cell is None:
        return cell
    text = str(cell).replace("\r", "\n")
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)
