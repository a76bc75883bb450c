"""Writes CSV whose text a spreadsheet will not run as a formula."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# A spreadsheet in another locale splits at semicolons or tabs, so a cell can also start there.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠].)", re.DOTALL)
_NUMBER = re.compile(r"[-+]\d+\.?\d*([eE][-+]?\d+)?")


def write_rows(output: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write and flush, so that whoever reads a pipe gets each row at once."""
    csv.writer(output, lineterminator="\n").writerows(map(_defused, row) for row in rows)
    output.flush()


def _defused(cell: object) -> object:
    if isinstance(cell, int | float) or cell is None:
        return cell
    text = str(cell).replace("\r", "\n")
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)
