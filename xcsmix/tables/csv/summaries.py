"""Tells the last rows that sum a table up, such as "Total" and "Mean", from its data."""

import re
from collections.abc import Callable, Iterator

from xcsmix.tables.names import folded
from xcsmix.tables.numbers import parse_number
from xcsmix.tables.rows import Block

_ROWS_JUDGED = 1000
_LABEL = re.compile(
    r"((grand|overall|column|weighted|annual|monthly) )?"
    r"((sub)?totals?|sum|count|mean|average|avg|median|min(imum)?|max(imum)?|variance|(25|50|75)%"
    r"|sd|std|(std?|standard)[. ]*(dev(iation)?|error))( values?| ?\(.*\))?"
)
_ALSO_NAMES = {"max": 1, "min": -1}


def without_summaries(blocks: Iterator[Block], notify: Callable[[str], None]) -> Iterator[Block]:
    """Hold back the rows with such a label, until data follows and shows it to be a category."""
    categories: set[str] = set()
    first_rows: list[list[str]] = []
    held = Block([], [])
    for block in blocks:
        if held.rows:
            block = Block(held.rows + block.rows, [*held.lines, *block.lines])
        start, labels = len(block.rows), set[str]()
        while start and _LABEL.fullmatch(label := _label(block.rows[start - 1])):
            if label in labels or label in categories:
                categories.add(label)
                start += len(labels) if label in labels else 0
                break
            start, labels = start - 1, labels | {label}
        judged = block.rows[: min(start, max(_ROWS_JUDGED - len(first_rows), len(held.rows)))]
        categories.update(filter(_LABEL.fullmatch, map(_label, judged)))
        first_rows += judged[: _ROWS_JUDGED - len(first_rows)]
        held = block.between(start, None)
        yield block.between(0, start) if held.rows else block
    start = len(held.rows)
    while first_rows and start and _label(held.rows[start - 1]) not in categories:
        start -= 1
    if start == len(held.rows) - 1 and _is_named_so(held.rows[-1], first_rows):
        start += 1
    yield held.between(0, start)
    if start < len(held.rows):
        notify(f"leaving out the summary below the table, from line {held.lines[start]} on")


def _label(row: list[str]) -> str:
    return folded(next(filter(str.strip, row), "")).rstrip(":.")


def _is_named_so(row: list[str], rows: list[list[str]]) -> bool:
    """A lone Max is a person if the rows above have greater numbers."""
    sign = _ALSO_NAMES.get(_label(row))
    return sign is not None and any(
        sign * (_number(cell) - _number(own)) > 0
        for other in rows
        for cell, own in zip(other, row, strict=True)
    )


def _number(cell: str) -> float:
    value = parse_number(cell.replace(",", "."), ".")
    return float("nan") if value is None else value
