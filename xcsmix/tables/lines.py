"""Lines of text from a file or a pipe, as they arrive."""

import math
import time
from collections.abc import Callable, Iterator

from xcsmix.tables.decoding import LineDecoder
from xcsmix.tables.options import ReadOptions, TableError, quoted
from xcsmix.tables.rows import Block, Refuse
from xcsmix.tables.source import Source

MAX_LINE_CHARACTERS = 1_000_000
PAUSE_SECONDS = 0.5  # How long a slow pipe is given to show more of its start.
_MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS
_MOST_PEEKED = 8_000_000  # characters


def is_remark(text: str) -> bool:
    """Whether a line is blank, or starts as a comment does in one of the formats."""
    return not text.strip() or text.lstrip().startswith(("%", "#", "//"))


class Lines:
    """Hands out complete lines as soon as they arrive. `count` is the last one's number."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.count = 0
        self._source = source
        self._options = options
        self._ready: list[str] = []
        self._decoder = LineDecoder(options.encoding, options.notify)
        self._ended = False

    def wait(self, deadline: float) -> bool:
        """Wait until `take` would not block, or say that the deadline came first."""
        while not self._ready and not self._ended:
            chunk = self._source.read(deadline)
            if chunk is None:
                return False
            self._add(chunk)
        return True

    def take(self) -> list[str]:
        """Return the lines that have arrived: at least one, unless the input has ended."""
        self.wait(math.inf)
        lines, self._ready = self._ready, []
        self.count += len(lines)
        return lines

    def put_back(self, lines: list[str]) -> None:
        self._ready = lines + self._ready
        self.count -= len(lines)

    def peek(self, count: int) -> list[str]:
        """Show `count` lines, or those that a slow pipe has sent after a moment."""
        top = self.take()
        size, deadline = sum(map(len, top)), time.monotonic() + PAUSE_SECONDS
        while len(top) < count and size < _MOST_PEEKED:
            is_late = self._source.size is None and time.monotonic() > deadline
            if is_late or not (self.wait(deadline) and (more := self.take())):
                break
            top += more
            size += sum(map(len, more))
        self.put_back(top)
        return top[:count]

    def peek_past(self, is_filler: Callable[[str], bool]) -> str:
        """Show the first line that is not filler, or "" if there is none."""
        top: list[str] = []
        found, size = "", 0
        while not found and size < _MOST_PEEKED and (more := self.take()):
            top += more
            size += len(more) + sum(map(len, more))
            found = next((text for text in more if not is_filler(text)), "")
        self.put_back(top)
        return found

    def blocks(
        self, split: Callable[[str, int], list[str] | None], refuse: Refuse
    ) -> Iterator[Block]:
        """Yield a row for each line. `split` gives None for filler, and raises for a bad row."""
        while texts := self.take():
            rows: list[list[str]] = []
            numbers: list[int] = []
            for number, text in enumerate(texts, self.count - len(texts) + 1):
                try:
                    if row := split(text, number):
                        rows.append(row)
                        numbers.append(number)
                except ValueError as fault:
                    yield Block(rows, numbers)
                    if isinstance(fault, TableError):  # Skipping rows would not mend it.
                        raise
                    rows, numbers = [], []
                    refuse(number, f"line {number} {fault}: {quoted(text)}")
            yield Block(rows, numbers)

    def _add(self, chunk: bytes) -> None:
        self._ended = not chunk
        if self._ended and self._options.stop():
            return  # What is left may be half a row.
        try:
            self._ready = self._decoder.decode(chunk, final=self._ended)
        except UnicodeError as error:
            raise TableError(
                f"the text after line {self.count} cannot be decoded ({error}); "
                "the file is cut short, or needs another --encoding"
            ) from error
        # A chunk is far shorter than the limit, so only a line that spans chunks can pass it.
        first = self._ready[0] if self._ready else ""
        if len(first) > MAX_LINE_CHARACTERS or self._decoder.held > _MAX_LINE_BYTES:
            raise TableError(
                f"line {self.count + 1} is longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters"
            )
