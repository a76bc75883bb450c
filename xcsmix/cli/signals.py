"""Turns Ctrl-C and SIGTERM into a request to stop, so that a run can end in good order."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from types import FrameType
from typing import Any

from xcsmix.tables.options import TableError


class StopRequest:
    """Within `with`, calling this says whether a signal has come. A second one is not deferred."""

    def __init__(self) -> None:
        self._signal = 0
        self._received = 0.0
        self._earlier_handlers: dict[int, Any] = {}

    def __call__(self) -> bool:
        return self._signal != 0

    @property
    def exit_status(self) -> int:
        return 128 + self._signal if self._signal else 0

    def __enter__(self) -> "StopRequest":
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._earlier_handlers[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)
        if self._signal and isinstance(error, TableError):
            sys.exit(self.exit_status)  # The table was only cut off before its first row.

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if not self._signal:
            self._signal, self._received = number, time.monotonic()
            with suppress(OSError):  # Not print, which this signal may have interrupted.
                os.write(2, b"\nxcsmix: finishing the rows in hand; Ctrl-C again quits at once\n")
        # A wrapper such as `timeout` may deliver one signal twice, which must not cost the save.
        elif time.monotonic() > self._received + 1:
            raise KeyboardInterrupt
