"""What the command shows. Results go to standard output, and all else to standard error."""

import json
import math
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from numba.core import event
from tqdm import tqdm

from xcsmix.tables.options import printable
from xcsmix.tables.table import Table


def say(message: str) -> None:
    """Write one line to standard error, above the progress bar if there is one."""
    tqdm.write(f"xcsmix: {printable(' '.join(message.splitlines()))}", file=sys.stderr)


def use_utf8() -> None:
    """Make standard output carry every label, whatever the locale."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns: the first to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())


def print_json(record: Mapping[str, Any]) -> None:
    print(json.dumps(_finite(record)))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Progress:
    """A bar on a terminal: a share of the bytes for a file, a count of rows for a pipe."""

    def __init__(self, table: Table, wanted: bool = True) -> None:
        self._source = table.source
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(
            total=self._source.size,
            bar_format=layout if self._source.size else "{elapsed}{postfix}",
            disable=None if wanted else True,
            leave=False,
            delay=0.5,
        )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def show(self, status: str) -> None:
        self._bar.set_postfix_str(status, refresh=False)
        self._bar.update(self._source.position - self._bar.n if self._source.size else 1)


class Stopwatch:
    """Times a block, but for what numba spends compiling."""

    def __enter__(self) -> "Stopwatch":
        self._started, self._compiling = time.perf_counter(), event.TimingListener()
        event.register("numba:compiler_lock", self._compiling)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self._compiling)

    @property
    def seconds(self) -> float:
        compiling = self._compiling.duration if self._compiling.done else 0
        return time.perf_counter() - self._started - compiling


class CompileNotice(event.Listener):
    """Explains the wait when numba starts compiling, which a run from its cache never does.

    On a terminal it also counts the functions and the seconds.
    """

    def __init__(self) -> None:
        self._told, self._depth, self._functions = False, 0, 0

    def on_start(self, _: event.Event) -> None:
        if not self._told:
            self._told = True
            say("compiling for this machine, which can take a minute; later runs start at once")
        if self._depth == 0:
            self._done = threading.Event()
            self._ticker = threading.Thread(target=self._tick, daemon=True)
            self._ticker.start()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth, self._functions = self._depth - 1, self._functions + 1
        if self._depth == 0:
            self._done.set()
            self._ticker.join()

    def _tick(self) -> None:
        """It has a thread of its own, since the last function takes a third of the time."""
        layout = "compiled {n} functions; {elapsed} on this part"
        with tqdm(bar_format=layout, disable=None, leave=False, delay=0.5, miniters=0) as bar:
            while not self._done.wait(0.25):
                bar.update(self._functions - bar.n)
