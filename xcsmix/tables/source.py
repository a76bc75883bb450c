"""The bytes of a file or a pipe, decompressed, in chunks."""

import bz2
import gzip
import lzma
import os
import queue
import stat
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BytesIO
from itertools import chain
from typing import IO, Any
from zipfile import BadZipFile

from xcsmix.tables.archives import ZIP, open_only_member
from xcsmix.tables.options import TableError

CHUNK_BYTES = 1 << 18
_POLL_SECONDS = 0.05
_DECOMPRESSORS: dict[bytes, Callable[..., BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    # The level, then the mark of a block or of the end, which a column named BZh1 lacks.
    **{b"BZh%d%s" % (n, mark): bz2.open for n in range(1, 10) for mark in (b"1AY", b"\x17rE")},
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, BadZipFile, NotImplementedError)
# These are not read from start to end. A zip archive that is left after `open` is a workbook.
_WHOLE_FORMS = {b"PAR1\x15": "Parquet", ZIP: "workbook", b"\xd0\xcf\x11\xe0": "workbook"}


class Source:
    """A file, or standard input if the path is "-".

    A thread reads a pipe, so that waiting for it can time out or be stopped on any platform.
    """

    def __init__(self, path: str | os.PathLike[str], stop: Callable[[], bool]) -> None:
        self._file = open(0, "rb", closefd=False) if path == "-" else open(path, "rb")  # noqa: SIM115
        status = os.fstat(self._file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        self._stop = stop
        self._closed = False
        self._content: Any = self._file  # or the one file in it, if it is an archive
        self._chunks = self._read_chunks()
        self._arrived: queue.Queue[bytes | Exception] = queue.Queue(maxsize=2)
        if self.size is None:
            threading.Thread(target=self._pump, daemon=True).start()

    @property
    def position(self) -> int:
        """How many of a regular file's `size` bytes have been read."""
        return self._file.tell()

    def open(self) -> tuple[str, IO[bytes]]:
        """Return "Parquet" or "workbook" and a file to seek in, or else "text", to `read`."""
        if self.size is None:
            return "text", self._file
        with _naming_damage():
            if self._file.peek(8).startswith(ZIP):
                self._content = open_only_member(self._file) or self._file
                self._file.seek(0)
            if not (form := _whole_form(self._content.peek(8))):
                return "text", self._file
            is_packed = self._content is not self._file  # Seeking would unpack it again and again.
            return form, BytesIO(self._content.read()) if is_packed else self._file

    def read_instead(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, deadline: float) -> bytes | None:
        """Return the next chunk: empty at the end, None if a pipe is silent until `deadline`."""
        if self.size is not None:
            return b"" if self._stop() else next(self._chunks, b"")
        while True:
            try:
                chunk = self._arrived.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if self._stop():
                    return b""
                if time.monotonic() >= deadline:
                    return None
            else:
                if isinstance(chunk, Exception):
                    raise chunk
                return chunk

    def close(self) -> None:
        self._closed = True
        if self.size is not None:  # The thread closes a pipe, since it may be inside a read.
            self._file.close()

    def _pump(self) -> None:
        with self._file:
            try:
                while not (self._closed or self._stop()) and (chunk := next(self._chunks, b"")):
                    self._hand_over(chunk)
                self._hand_over(b"")
            except Exception as error:
                self._hand_over(error)

    def _hand_over(self, item: bytes | Exception) -> None:
        while not self._closed:
            with suppress(queue.Full):
                return self._arrived.put(item, timeout=_POLL_SECONDS)

    def _read_chunks(self) -> Iterator[bytes]:
        start, stream = self._content.peek(8), self._content
        if _whole_form(start):
            raise TableError(
                "Parquet, workbooks and zip archives cannot be read from a pipe; "
                "name the file instead"
            )
        if start.startswith(b"%PDF-"):
            raise TableError("this is a PDF file; save the table as CSV")
        for signature, decompress in _DECOMPRESSORS.items():
            if start.startswith(signature):
                stream = decompress(stream)
        if stream is self._file:
            yield from _unless_tar(iter(lambda: stream.read1(CHUNK_BYTES), b""))
        else:
            with _naming_damage():
                yield from _unless_tar(iter(lambda: stream.read(CHUNK_BYTES), b""))


def _unless_tar(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if first.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise TableError("this is a tar archive; unpack the table first")
    return chain([first], chunks) if first else chunks


def _whole_form(start: bytes) -> str:
    return next((form for mark, form in _WHOLE_FORMS.items() if start.startswith(mark)), "")


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise TableError(f"the compressed data is damaged or cut short ({error})") from error
