"""Bytes become lines of text here. charset_normalizer says which encoding they have."""

import codecs
import functools
import math
import re
from collections.abc import Callable
from io import IncrementalNewlineDecoder

from charset_normalizer import CharsetMatch, CharsetMatches, from_bytes

from xcsmix.tables.options import TableError

# These agree on ASCII, so a stream's start cannot tell them apart, and an appended file may mix
# them. The strictest comes first. Latin-1 has the five bytes that Windows-1252 lacks.
_NARROW = ["utf_8", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_32"]
_WIDE_WITHOUT_MARK = ["utf_16_le", "utf_16_be"]
_JUDGED = 512
# A byte that equals a line end can also be in the middle of a UTF-16 surrogate pair.
_UP_TO_LAST_LINE_END = re.compile(rb".{3,}(?=[\r\n](?![\xdc-\xdf]))", re.DOTALL)
_NON_ASCII_PART_OF_CELL = re.compile(r"[\x80-\xff](?:[^,;\t|]*[\x80-\xff])?")


class LineDecoder:
    """Turns chunks, cut anywhere, into whole lines without their ends."""

    def __init__(
        self, encoding: str | None = None, notify: Callable[[str], None] = lambda message: None
    ) -> None:
        self._notify = notify
        self._decoder = _decoder_for(encoding) if encoding else None
        self._is_narrow = False
        self._is_all_utf8 = True
        self._start = b""
        self._unfinished = ""
        self._count = 0

    @property
    def held(self) -> int:
        """The length of the line that has not ended yet, in bytes or characters."""
        return len(self._start) + len(self._unfinished)

    def decode(self, chunk: bytes, final: bool) -> list[str]:
        if self._decoder is None:
            self._start += chunk
            if (sample := _whole_lines(self._start, final)) is None:
                return []
            encoding = _encoding_of_stream(sample)
            self._is_narrow = encoding in _NARROW
            # Latin-1 keeps each byte as it is, until its line is whole.
            self._decoder = _decoder_for("latin_1" if self._is_narrow else encoding)
            chunk, self._start = self._start, b""
        text = self._unfinished + self._decoder.decode(chunk, final)
        *lines, self._unfinished = text.split("\n")
        if final and self._unfinished:
            lines.append(self._unfinished)
        if not text.isascii():
            lines = self._read_cells(lines) if self._is_narrow else lines
            lines = [line.replace("\ufeff", "") for line in lines]
        self._count += len(lines)
        return lines

    def _read_cells(self, lines: list[str]) -> list[str]:
        reading_of = functools.cache(_reading_of_cell)  # Categories and units recur.

        def read(number: int, cell: re.Match[str]) -> str:
            reading = reading_of(cell[0].encode("latin_1"))
            if reading.encoding != "utf_8" and self._is_all_utf8:
                self._is_all_utf8 = False
                self._notify(
                    f"line {number} is not UTF-8: reading it as Windows-1252 (see --encoding)"
                )
            return str(reading)

        return [
            _NON_ASCII_PART_OF_CELL.sub(functools.partial(read, number), line)
            for number, line in enumerate(lines, self._count + 1)
        ]


def _readings(content: bytes, encodings: list[str], judged: int) -> CharsetMatches:
    """Return the ways to read `content`, ranked by its first `judged` characters."""
    return from_bytes(
        content,
        cp_isolation=encodings,
        steps=1,
        chunk_size=judged,
        threshold=math.inf,  # A table is too unlike prose for any limit on its mess.
        preemptive_behaviour=False,
    )


def _encoding_of_stream(sample: bytes) -> str:
    # Were UTF-16 on offer for a start without zeros, a short ASCII table could pass for Chinese.
    unmarked = _WIDE_WITHOUT_MARK if b"\0" in sample[:4] else []
    enough = sample * math.ceil(_JUDGED / max(len(sample), 1))  # A few letters fit either order.
    return _readings(enough, _NARROW + _WIDE + unmarked, _JUDGED)[0].encoding


def _reading_of_cell(cell: bytes) -> CharsetMatch:
    # The ranking is no use for one cell: it puts "Â°C" above "°C".
    readings = _readings(cell, _NARROW, judged=1)
    return min(readings, key=lambda reading: _NARROW.index(reading.encoding))


def _whole_lines(start: bytes, final: bool) -> bytes | None:
    """Return a sample that is cut between characters, or None until a line has ended."""
    if found := _UP_TO_LAST_LINE_END.match(start):
        return start[: found.end() + found.end() % 2]
    return start if final else None


def _decoder_for(encoding: str) -> IncrementalNewlineDecoder:
    try:
        "".encode(encoding)  # Also refuses codecs that are not for text, such as "zip".
    except LookupError:
        raise TableError(f"unknown encoding {encoding!r}; try utf-8 or cp1252") from None
    return IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
