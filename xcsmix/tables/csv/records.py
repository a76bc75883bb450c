"""Splits lines into rows of cells, and keeps only the rows that hold data."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator

from xcsmix.tables.csv.margins import without_notes
from xcsmix.tables.csv.splitting import ALIGNED, split_aligned
from xcsmix.tables.csv.summaries import without_summaries
from xcsmix.tables.lines import MAX_LINE_CHARACTERS, Lines
from xcsmix.tables.names import tidy
from xcsmix.tables.options import TableError, quoted
from xcsmix.tables.rows import Block, Header, Refuse

_RULE = re.compile(r"\s*[-=]{3}[-=+\s]*")


def read_blocks(
    lines: Lines, header: Header, refuse: Refuse, notify: Callable[[str], None]
) -> Iterator[Block]:
    """Yield rows as wide as the header. `refuse` gets the fault of each row that is not."""
    if header.delimiter == ALIGNED:
        blocks = lines.blocks(lambda text, _: _split_aligned(text, header), refuse)
    else:
        blocks = _split(lines, header.delimiter)
    blocks = without_notes(_without_comments(blocks, header, notify), len(header.names), notify)
    return without_summaries(_data_rows(blocks, header, refuse), notify)


def _split_aligned(text: str, header: Header) -> list[str] | None:
    if text.lstrip()[:1] in ("", "#"):
        return [text.strip()]
    return None if _RULE.fullmatch(text) else split_aligned(text, len(header.names))


def _split(lines: Lines, delimiter: str) -> Iterator[Block]:
    while texts := lines.take():
        first = lines.count - len(texts) + 1
        if rows := _split_each_line(texts, delimiter):
            yield Block(rows, range(first, first + len(texts)))
        else:
            yield _split_across_lines(deque(texts), lines, delimiter)


def _split_each_line(texts: list[str], delimiter: str) -> list[list[str]] | None:
    """Split all the lines at once, unless a row goes on past its line."""
    if delimiter != " " and '"' not in "".join(texts):
        return [text.split(delimiter) for text in texts]  # Three times as fast as csv.
    try:
        # An open quote would swallow the extra line, so the count tells if there was one.
        rows = list(csv.reader([*texts, ""], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return None
    return rows[:-1] if len(rows) > len(texts) else None


def _split_across_lines(texts: deque[str], lines: Lines, delimiter: str) -> Block:
    """Split row by row, where quoted cells hold line breaks."""
    rows: list[list[str]] = []
    starts: list[int] = []
    last = lines.count
    while (start := lines.count - len(texts) + 1) <= last:
        used: list[str] = []
        try:
            feed = _feed(texts, lines, used)
            rows.append(next(csv.reader(feed, delimiter=delimiter, skipinitialspace=True)))
            if len(used) > 1:  # Two stray quotes must not hide the rows between them.
                next(csv.reader(used, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error as error:
            if starts:  # Deliver the sound rows first; the next call meets this one again.
                lines.put_back([text[:-1] for text in used] + list(texts))
                return Block(rows[: len(starts)], starts)
            raise TableError(
                f"line {start} has a quote that is not closed, or a quoted cell longer than the "
                f"limit of {csv.field_size_limit():,} characters"
            ) from error
        starts.append(start)
    lines.put_back(list(texts))
    return Block(rows, starts)


def _feed(texts: deque[str], lines: Lines, used: list[str]) -> Iterator[str]:
    length = 0
    while length <= MAX_LINE_CHARACTERS:
        if not texts:
            texts.extend(lines.take())
        if not texts:
            break
        used.append(texts.popleft() + "\n")
        length += len(used[-1])
        yield used[-1]
    raise csv.Error("the row does not end")


def _without_comments(
    blocks: Iterator[Block], header: Header, notify: Callable[[str], None]
) -> Iterator[Block]:
    """Drop the lines that start with #, but for whole rows with a cell like #ff0000 or # 12."""

    def is_comment(row: list[str]) -> bool:
        first = row[0].strip()
        is_whole = len(row) == len(header.names) or first == "#N/A"
        is_remark = first.startswith("# ") and not first[2:].isdecimal()
        return first.startswith("#") and (is_remark or not is_whole)

    is_first = True
    for block in blocks:
        marked = (at for at, row in enumerate(block.rows) if row and "#" in row[0])
        if comments := {at for at in marked if is_comment(block.rows[at])}:
            if is_first:
                is_first = False
                notify(f"leaving out comments, such as line {block.lines[min(comments)]}")
            kept = [at for at in range(len(block.rows)) if at not in comments]
            block = Block([block.rows[at] for at in kept], [block.lines[at] for at in kept])
        yield block


def _data_rows(blocks: Iterator[Block], header: Header, refuse: Refuse) -> Iterator[Block]:
    """Drop blank rows and repeats of the header, and even out empty cells at a row's end."""
    width = len(header.names)
    named_width = max(place for place, name in enumerate(header.names) if name) + 1
    starts = {"", header.names[0], *(caption[0] for caption in header.captions)}
    for block in blocks:
        if set(map(len, block.rows)) == {width}:
            first_cells = {row[0].strip() for row in block.rows}
            if first_cells.isdisjoint(starts):
                yield block
                continue
        rows: list[list[str]] = []
        lines: list[int] = []
        for row, line in zip(*block, strict=True):
            if not "".join(row).strip() or _repeats(row, header):
                continue
            if len(row) >= named_width and not "".join(row[width:]).strip():
                rows.append((row + [""] * (width - len(row)))[:width])
                lines.append(line)
            else:
                yield Block(rows, lines)
                rows, lines = [], []
                refuse(line, _describe_ragged(row, line, header))
        yield Block(rows, lines)


def _repeats(row: list[str], header: Header) -> bool:
    if header.captions and list(map(tidy, row)) in header.captions:
        return True
    names = header.names
    same_start = row[0].strip() == names[0]
    return same_start and list(map(tidy, row)) == names and not names[-1].isdigit()


def _describe_ragged(row: list[str], line: int, header: Header) -> str:
    fault = f"line {line} has {len(row)} cell{'s' * (len(row) > 1)}"
    delimiter = header.delimiter[0]
    usual = "the other rows have" if header.is_numbered else "the header has"
    fault += f" where {usual} {len(header.names)}: {quoted(delimiter.join(row))}"
    if len(row) > len(header.names):
        fault += f"; a cell that holds {delimiter!r} needs quotes"
    return fault
