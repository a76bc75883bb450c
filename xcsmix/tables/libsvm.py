"""LIBSVM's sparse text: a label, and then index:value for each value that is not 0."""

import re
from collections.abc import Iterable
from contextlib import suppress

from xcsmix.tables.late_columns import LateColumns
from xcsmix.tables.lines import Lines, is_remark
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.rows import MAX_COLUMNS, Declared, Header, Refuse, Rows

_LINES_SEARCHED = 10_000
_LINES_JUDGED = 60
_NUMBER = r"[-+]?[\d.]++(?:[eE][-+]?\d++)?"
_ROW = re.compile(rf"\s*({_NUMBER})(?:\s+qid:\d+)?((?:\s++\d{{1,9}}:{_NUMBER})*+)\s*(?:#.*)?")
_TIMES = re.compile(r"\s*\S+(\s+[0-2]?\d:[0-5]\d)+\s*")
_FEATURE = re.compile(r"x(\d{1,9})")
_CURE = "name the file's highest index as in --numbers x123, and start again"


def starts(first: str, lines: Lines) -> bool:
    if not _ROW.fullmatch(first):
        return False
    top = [text for text in lines.peek(_LINES_JUDGED) if not is_remark(text)]
    return any(_ROW.fullmatch(text) and ":" in text for text in top) and not all(
        map(_TIMES.fullmatch, top)
    )


def open_rows(
    lines: Lines, wanted: Iterable[str], is_new: bool, options: ReadOptions, refuse: Refuse
) -> Rows:
    """Name the label 1, as in any table without a header, and index 7 x7."""
    wanted = [*wanted, *",".join([*options.numbers, *options.ignore]).split(",")]
    indices = {int(found[1]) for found in map(_FEATURE.fullmatch, wanted) if found}
    for text in lines.peek(_LINES_SEARCHED):
        with suppress(ValueError):  # It is reported in its turn.
            indices.update(_record(text)[1])
    if (last := max(indices, default=0)) >= MAX_COLUMNS:
        raise TableError(f"LIBSVM index {last} is past the limit of {MAX_COLUMNS:,} columns")
    late = LateColumns(options.notify, _CURE if is_new else None)
    columns = _Columns(range(0 if 0 in indices else 1, last + 1), late)
    names = ["1", *(f"x{index}" for index in columns.indices)]
    declared = dict.fromkeys(range(1, len(names)), Declared("number"))
    return Rows(Header(names, declared=declared), lines.blocks(columns.split, refuse), lines.wait)


class _Columns:
    def __init__(self, indices: range, late: LateColumns) -> None:
        self.indices = indices
        self._late = late

    def split(self, text: str, line: int) -> list[str] | None:
        if is_remark(text):
            return None
        label, values = _record(text)
        given = len(values)
        cells = [values.pop(index, "0") for index in self.indices]
        if values:
            self._late.leave_out([f"index {index}" for index in values], given, line)
        return [label, *cells]


def _record(text: str) -> tuple[str, dict[int, str]]:
    if (match := _ROW.fullmatch(text)) is None:
        raise ValueError("is not a label with index:value pairs, as LIBSVM has them")
    words = match[2].replace(":", " ").split()
    return match[1], dict(zip(map(int, words[::2]), words[1::2], strict=True))
