"""Lines of text from bytes, in whatever encoding and with whatever line ends."""

import codecs
import math
from io import IncrementalNewlineDecoder

from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.source import Source

MAX_LINE_CHARACTERS = 1_000_000
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# The "surrogateescape" handler turns a byte b that is not UTF-8 into U+DC00 + b.
_ESCAPED_TO_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


class Lines:
    """Hands out complete lines as soon as they arrive. `count` is the last one's number."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.count = 0
        self._source = source
        self._options = options
        self._ready: list[str] = []
        self._unfinished = ""
        self._first_bytes = b""
        self._decoder: IncrementalNewlineDecoder | None = None
        self._ended = False
        self._told_of_fallback = False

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
        *lines, self._unfinished = (self._unfinished + self._decode(chunk)).split("\n")
        # A chunk is far shorter than the limit, so only a line that spans chunks can pass it.
        if len(lines[0] if lines else self._unfinished) > MAX_LINE_CHARACTERS:
            raise TableError(
                f"line {self.count + 1} is longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters"
            )
        self._ready = [self._unfinished] if self._ended and self._unfinished else []
        self._ready[:0] = lines

    def _decode(self, chunk: bytes) -> str:
        if self._decoder is None:
            chunk = self._first_bytes = self._first_bytes + chunk
            if len(chunk) < 4 and not self._ended:
                return ""
            self._decoder = _make_decoder(chunk, self._options.encoding)
        try:
            text = self._decoder.decode(chunk, final=self._ended)
        except UnicodeError as error:
            raise TableError(
                f"the text after line {self.count} cannot be decoded ({error}); "
                "the file is cut short, or needs another --encoding"
            ) from error
        return text if text.isascii() else self._repair(text.replace("\ufeff", ""))

    def _repair(self, text: str) -> str:
        """Read the bytes that are not UTF-8 as Windows-1252, which needs no looking ahead."""
        try:
            text.encode()
        except UnicodeEncodeError as error:
            if not self._told_of_fallback:
                self._told_of_fallback = True
                line = self.count + 1 + text.count("\n", 0, error.start)
                self._options.notify(
                    f"line {line} is not UTF-8: reading it as Windows-1252 (see --encoding)"
                )
            return text.translate(_ESCAPED_TO_WINDOWS_1252)
        return text


def _make_decoder(start: bytes, encoding: str | None) -> IncrementalNewlineDecoder:
    encoding = encoding or _wide_encoding(start)
    decoder: codecs.IncrementalDecoder
    if encoding is None:
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    else:
        try:
            "".encode(encoding)  # Also refuses codecs that are not for text, such as "zip".
        except LookupError:
            raise TableError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None
        decoder = codecs.getincrementaldecoder(encoding)()
    return IncrementalNewlineDecoder(decoder, translate=True)


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    zeros = tuple(byte == 0 for byte in start[:4])
    if zeros == (False, True, False, True):
        return "utf-16-le"
    return "utf-16-be" if zeros == (True, False, True, False) else None
