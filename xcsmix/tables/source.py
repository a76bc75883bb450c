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
from collections.abc import Callable
from contextlib import suppress
from io import BufferedIOBase
from typing import IO

from xcsmix.tables.options import TableError

CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.05
_DECOMPRESSORS: dict[bytes, Callable[..., BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    # The level, then the mark of a block or of the end, which a column named BZh1 lacks.
    **{b"BZh%d%s" % (n, mark): bz2.open for n in range(1, 10) for mark in (b"1AY", b"\x17rE")},
    b"\xfd7zXZ": lzma.open,
}
_PARQUET = b"PAR1\x15"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"%PDF-": "a PDF file",
}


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
        self._stream: BufferedIOBase | None = None
        self._arrived: queue.Queue[bytes | Exception] = queue.Queue(maxsize=2)
        if self.size is None:
            threading.Thread(target=self._pump, daemon=True).start()

    @property
    def position(self) -> int:
        """How many of a regular file's `size` bytes have been read."""
        return self._file.tell()

    def parquet_file(self) -> IO[bytes] | None:
        """Return the file itself if it is Parquet, which is not read from start to end."""
        is_parquet = self.size is not None and self._file.peek(8).startswith(_PARQUET)
        return self._file if is_parquet else None

    def read(self, deadline: float) -> bytes | None:
        """Return the next chunk: empty at the end, None if a pipe is silent until `deadline`."""
        if self.size is not None:
            return b"" if self._stop() else self._read_chunk()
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
                while not (self._closed or self._stop()) and (chunk := self._read_chunk()):
                    self._hand_over(chunk)
                self._hand_over(b"")
            except Exception as error:
                self._hand_over(error)

    def _hand_over(self, item: bytes | Exception) -> None:
        while not self._closed:
            with suppress(queue.Full):
                return self._arrived.put(item, timeout=_POLL_SECONDS)

    def _read_chunk(self) -> bytes:
        if self._stream is None:
            self._stream = self._open_stream()
        if self._stream is self._file:
            return self._file.read1(CHUNK_BYTES)
        try:
            return self._stream.read(CHUNK_BYTES)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise TableError(f"the compressed data is damaged or cut short ({error})") from error

    def _open_stream(self) -> BufferedIOBase:
        start = self._file.peek(8)
        if start.startswith(_PARQUET):
            raise TableError("Parquet cannot be read from a pipe; name the file instead")
        for signature, description in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise TableError(f"this is {description}; save the table as CSV")
        for signature, decompress in _DECOMPRESSORS.items():
            if start.startswith(signature):
                return decompress(self._file)
        return self._file
