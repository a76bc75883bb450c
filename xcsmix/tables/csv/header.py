"""Finds the delimiter and the row of column names, below any title."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xcsmix.tables.csv.margins import find_captions, header_below_titles
from xcsmix.tables.csv.splitting import (
    ALIGNED,
    DELIMITERS,
    count_opening_comments,
    filled_lines,
    is_numeric,
    split_aligned,
)
from xcsmix.tables.lines import PAUSE_SECONDS, Lines
from xcsmix.tables.names import MISSING, bare, tidy
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.rows import MAX_COLUMNS, Header, check_width

_LINES_SEARCHED = 60
_MOST_COMMENTS = 1000
_NO_HEADER = "if the file has no header, give --no-header"


class _Candidate(NamedTuple):
    known_names: int
    fits_rows_below: bool
    words: int
    is_uncommented: bool
    header: Header
    is_data: bool


def read_header(lines: Lines, wanted: Sequence[str], options: ReadOptions) -> Header:
    """Consume the lines up to the header. The names in `wanted` help to recognise it."""
    known = {bare(name) for name in wanted}
    top: list[str] = []
    while len(top) < _reach(top):
        if top and not lines.wait(time.monotonic() + PAUSE_SECONDS):
            best = _best_candidate(top, known, options.delimiter)
            if best and (best.known_names or len(top) >= best.header.line + 3):
                break
        if not (more := lines.take()):
            break
        top += more
    best = _best_candidate(top[: _reach(top)], known, options.delimiter)
    if not (best and best.known_names and best.fits_rows_below):
        _refuse_late_header(top, known, best)
    if best is None:
        raise TableError("there is no table: the input is empty")
    _check(best, top)
    header = best.header
    below = filled_lines(top[: header.line + _LINES_SEARCHED], header.delimiter)
    rows = [line for line in below if line.number > header.line and not line.is_comment]
    if header.delimiter == ALIGNED:
        rows = [
            row._replace(cells=split_aligned(top[row.number - 1], len(header.names)))
            for row in rows
        ]
    captions = find_captions(rows, len(header.names))
    lines.put_back(top[captions[-1].number if captions else header.line :])
    if best.known_names and _may_be_column_numbers(known, header.names):
        options.notify(f"taking line {header.line} as the header; {_NO_HEADER}")
    elif count_opening_comments(top) < header.line - 1:
        options.notify(f"taking line {header.line} as the header")
    for line in captions:
        options.notify(
            f"line {line.number} has words above numbers, as units do, so it is left out"
        )
    return header._replace(captions=[list(map(tidy, line.cells)) for line in captions])


def _reach(top: list[str]) -> int:
    return _LINES_SEARCHED + count_opening_comments(top[:_MOST_COMMENTS])


def _best_candidate(top: list[str], known: set[str], delimiter: str | None) -> _Candidate | None:
    if delimiter is None and top and re.fullmatch(r"sep=[^\w\"]", top[0]):
        delimiter = top[0][-1]  # Excel's way to name it.
    candidates = [
        candidate for each in delimiter or DELIMITERS for candidate in _candidates(top, each, known)
    ]
    best = max(candidates, key=_merit, default=None)
    if best is None or delimiter:
        return best
    # Names and cells may hold spaces, so spaces separate them only if nothing else does as well.
    aligned = max(_candidates(top, ALIGNED, known), key=_merit, default=best)
    if any(name.endswith((",", ";", "|")) for name in aligned.header.names):
        return best
    is_same_line = best.header.line == aligned.header.line and best.header.delimiter != "\t"
    if _merit(best)[1] and (is_same_line or not aligned.fits_rows_below):
        return best  # Or a word of a long name, if given as the target, would split the header.
    is_evener = best.header.delimiter == "\t" and _is_even(top, aligned) > _is_even(top, best)
    return aligned if (*_merit(aligned)[:2], is_evener) > (*_merit(best)[:2], False) else best


def _merit(candidate: _Candidate) -> tuple[int, bool, int, bool]:
    # Under a wrong delimiter every row is one cell wide, so fitting proves nothing there.
    fits = candidate.fits_rows_below and len(candidate.header.names) > 1
    return candidate.known_names, fits, candidate.words, candidate.is_uncommented


def _is_even(top: list[str], candidate: _Candidate) -> bool:
    header = candidate.header
    rows = filled_lines(top[header.line :], header.delimiter)
    return all(len(row.cells) == len(header.names) for row in rows if not row.is_comment)


def _candidates(top: list[str], delimiter: str, known: set[str]) -> Iterator[_Candidate]:
    filled = list(filled_lines(top, delimiter))
    rows = [line for line in filled if not line.is_comment]
    first = header_below_titles(rows, known)
    for line in (line for line in filled if line.number >= first):
        names = [" ".join(tidy(cell).splitlines()) for cell in line.cells[: MAX_COLUMNS + 1]]
        above = [row.cells for row in rows if row.number < line.number]
        below = [row.cells for row in rows[len(above) + (not line.is_comment) :]]
        if delimiter == ALIGNED:
            below = [
                split_aligned(top[row.number - 1], len(names))
                for row in rows[len(rows) - len(below) :]
            ]
        known_names = len(known.intersection(map(bare, names)))
        is_data = not line.is_comment and _is_data(names, above, below, known)
        words = len({name for name in names if name and not is_numeric(name)})
        is_full = max(words, sum(map(is_numeric, names))) >= max(3, len(names))
        if _have_row_names(below, names):
            names, is_full = ["", *names], False
        fits = 2 * sum(len(row) == len(names) for row in below) >= len(below)
        header = Header(names, delimiter, line.number)
        yield _Candidate(
            0 if is_data else known_names, fits, words, not line.is_comment, header, is_data
        )
        # Below a full row of names or of numbers come data, even if they look like names.
        if fits and is_full and not line.is_comment:
            return


def _have_row_names(rows: list[list[str]], header: list[str]) -> bool:
    """R names each row, and gives that column no name. A stray delimiter looks much the same."""
    if {len(row) for row in rows} != {len(header) + 1}:
        return False
    past_names = max((place + 1 for place, name in enumerate(header) if name), default=0)
    if not any(row[past_names].strip() for row in rows):
        return False
    names = [row[0].strip() for row in rows]
    if len(set(names)) < len(names):
        return False
    if all(name.isdecimal() for name in names):
        return len(names) > 2 or names[0] == "1"
    return len(names) > 1 and not any(map(is_numeric, names))


def _is_data(
    names: list[str], above: list[list[str]], below: list[list[str]], known: set[str]
) -> bool:
    """Tell a row of data from a header in which some names are numbers."""
    numeric = list(map(is_numeric, names))
    if not any(numeric):
        return False
    if any(len(row) == len(names) and list(map(is_numeric, row)) == numeric for row in above):
        return True
    if not _may_be_column_numbers(known, names):
        return False
    if any(is_numeric(cell) for row in above for cell in row):
        return True
    numbers = [int(name) for name in names if name.isdecimal()]
    steps = {second - first for first, second in pairwise(numbers)}
    is_regular = steps == {1} or (len(steps) == 1 and len(numbers) > 3 and min(steps) > 0)
    heads_numbers = any(
        name not in MISSING and not is_numeric(name) and all(map(is_numeric, cells))
        for name, cells in zip(names, zip(*below, strict=False), strict=False)
    )
    return not (heads_numbers or (is_regular and len(numbers) == sum(numeric)))


def _may_be_column_numbers(known: set[str], names: list[str]) -> bool:
    """Whether no name that was asked for and found is more than a small number."""
    found = known.intersection(map(bare, names))
    return all(name.isdecimal() and int(name) <= max(100, len(names)) for name in found)


def _refuse_late_header(top: list[str], known: set[str], best: _Candidate | None) -> None:
    names = {name for name in known if not is_numeric(name)}
    for number, text in enumerate(top[_reach(top) :], _reach(top) + 1):
        cells = [*re.split("[,;|\t]", text), *text.split()]
        found = names.intersection(bare(cell.strip('" ')) for cell in cells)
        if len(found) > (best.known_names if best else 0):
            raise TableError(
                f"line {number} looks like the header, but the limit is {_LINES_SEARCHED - 1} "
                "lines above it; remove them, or start each with #"
            )


def _check(candidate: _Candidate, top: list[str]) -> None:
    names, line = candidate.header.names, candidate.header.line
    check_width(names)
    if candidate.known_names:
        return
    if any("\0" in line for line in top):
        raise TableError("this is not a text table; save it as CSV, or give --encoding")
    if candidate.is_data or candidate.words <= sum(map(is_numeric, names)):
        raise TableError(
            f"line {line} holds numbers, not column names; add a header row, "
            "or give --no-header to name the columns 1, 2, ..."
        )
