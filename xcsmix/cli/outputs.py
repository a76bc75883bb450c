"""Keeps the failure of one output from costing the others, and names the one that failed."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


def deliver(*steps: Callable[[], object]) -> None:
    """Take every step in order, whichever fail, and then raise the failures together."""
    failures = []
    for step in steps:
        try:
            step()
            sys.stdout.flush()
        except (OSError, ValueError) as error:
            failures.append(error)
    if failures:
        raise ExceptionGroup("some outputs failed", failures)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Within this, a failure of standard output is named, and one of standard error ignored."""
    # Where the shell closed one, a file that we open would take its number and get its text.
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(number)
    with redirect_stdout(_Results(sys.stdout)), redirect_stderr(_Notices(sys.stderr)):
        yield


class _Notices:
    """A stream that falls silent at its first failure. Python gives None for a closed one."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        try:
            if self._stream is None:
                raise OSError(errno.EBADF, "it is closed")
            self._stream.write(text)
        except OSError as error:
            self._fail(error)
        return len(text)

    def flush(self) -> None:
        try:
            if self._stream is not None:
                self._stream.flush()
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        if self._stream is not None:  # Or Python's last flush would meet the same fault.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


class _Results(_Notices):
    """A stream whose failure is an error."""

    def _fail(self, error: OSError) -> None:
        super()._fail(error)
        is_closed_pipe = sys.platform == "win32" and error.errno == errno.EINVAL
        number = errno.EPIPE if is_closed_pipe else error.errno
        raise OSError(number, error.strerror, "standard output") from None
