"""What a user can say about a table, and the error for a table that cannot be read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


class TableError(ValueError):
    """The table is damaged or ambiguous. The message names the place, the cause and the cure."""


@dataclass(frozen=True)
class ReadOptions:
    """The command's reading options, under the same names. None means "find out".

    `categories` has those that a model knows of each column, so that other spellings of them
    are noticed, and `ranges` the ends of its numbers, so that new codes are. `notify` hears of
    each decision that the user should know about, and `skip` of the line of each bad row that is
    left out. Once `stop` returns true, the table ends after the rows that have already arrived.
    """

    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()
    missing: Sequence[str] = ()
    weight: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    no_header: bool = False
    skip_bad_rows: bool = False
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    notify: Callable[[str], None] = lambda message: None
    skip: Callable[[int], None] = lambda line: None
    stop: Callable[[], bool] = lambda: False


def quoted(cell: str) -> str:
    """Show a cell in a message: short, on one line, and with no control characters."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def printable(text: str) -> str:
    """Escape control characters, which could steer a terminal or break an SVG file."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
