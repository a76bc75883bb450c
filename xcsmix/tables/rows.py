"""What the reader of any format hands over: a header, and rows of cells as text."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from xcsmix.tables.options import TableError

MAX_COLUMNS = 10_000

Refuse = Callable[[int, str], None]  # Hears of a bad line. If it returns, the row is skipped.


class Declared(NamedTuple):
    """What a file says of one of its columns."""

    kind: str
    categories: Collection[str] = ()  # If there are any, no other is allowed.
    is_string: bool = False  # The format has types and nulls, so 07 and NA mean themselves.
    describe_misfit: Callable[[str], str] | None = None  # for a date that is not ISO 8601 by now


class Header(NamedTuple):
    names: list[str]
    delimiter: str = ","
    line: int = 0  # The last one, if a quoted name holds a line break.
    declared: Mapping[int, Declared] = {}  # by place
    is_numbered: bool = False  # The file has no names, so they are 1, 2, 3 and so on.
    captions: Sequence[list[str]] = ()  # The rows of units below the names.
    assumed: Sequence[str] = ()  # Names that are wanted, though no row has shown them yet.
    has_weights: bool = False  # Each row has one more cell, with its weight.


class Block(NamedTuple):
    """Rows that arrived together, and the line on which each starts."""

    rows: list[list[str]]
    lines: Sequence[int]

    def between(self, start: int, stop: int | None) -> "Block":
        return Block(self.rows[start:stop], self.lines[start:stop])


class Rows(NamedTuple):
    """An open file. `wait` says whether another block has arrived by a deadline."""

    header: Header
    blocks: Iterator[Block]
    wait: Callable[[float], bool]


def check_width(names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise TableError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
