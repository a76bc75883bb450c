"""Lines of text from a file or a pipe, as they arrive."""

import math

from xcsmix.tables.decoding import LineDecoder
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.source import Source

MAX_LINE_CHARACTERS = 1_000_000
_MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS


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
