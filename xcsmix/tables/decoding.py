"""Bytes become lines of text here."""

import codecs
import json
from collections.abc import Callable
from io import IncrementalNewlineDecoder

from charset_normalizer import from_bytes

from xcsmix.tables.options import TableError

_NARROW = ["utf_8", "cp1252", "latin_1"]  # Latin-1 has the five bytes that Windows-1252 lacks.
_WIDEST_CHARACTER = 4  # bytes


class LineDecoder:
    """Turns chunks, cut anywhere, into whole lines without their ends."""

    def __init__(
        self, encoding: str | None = None, notify: Callable[[str], None] = lambda message: None
    ) -> None:
        self._notify = notify
        self._splitter = _decoder_for(encoding) if encoding else None
        self._is_narrow = False
        self._start = b""
        self._unfinished = ""
        self._count = 0

    @property
    def held(self) -> int:
        """The length of the line that has not ended yet, in bytes or characters."""
        return len(self._unfinished)

    def decode(self, chunk: bytes, final: bool) -> list[str]:
        if self._splitter is None:
            chunk = self._start = self._start + chunk
            if len(chunk) < _WIDEST_CHARACTER and not final:
                return []
            # Line ends cannot be found until it is known how wide a character is.
            form = json.detect_encoding(chunk)
            self._is_narrow = form.startswith("utf-8")
            self._splitter = _decoder_for("latin_1" if self._is_narrow else form)
        text = self._unfinished + self._splitter.decode(chunk, final)
        *lines, self._unfinished = text.split("\n")
        if final and self._unfinished:
            lines.append(self._unfinished)
        if not text.isascii():
            lines = [self._read(*numbered) for numbered in enumerate(lines, self._count + 1)]
        self._count += len(lines)
        return lines

    def _read(self, number: int, line: str) -> str:
        if self._is_narrow:
            # A table is unlike prose, so none of it is judged: the first encoding that fits wins.
            reading = from_bytes(
                line.encode("latin_1"),
                cp_isolation=_NARROW,
                steps=1,
                chunk_size=0,
                preemptive_behaviour=False,
            ).best()
            assert reading is not None
            if reading.encoding != "utf_8":
                self._notify(
                    f"line {number} is not UTF-8: reading it as Windows-1252 (see --encoding)"
                )
                self._notify = lambda message: None
            line = str(reading)
        return line.replace("\ufeff", "")


def _decoder_for(encoding: str) -> IncrementalNewlineDecoder:
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text, such as "zip".
    except LookupError:
        raise TableError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None
    return IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
