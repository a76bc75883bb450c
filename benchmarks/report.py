"""Timing, and tables in Markdown."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def seconds(action: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - start


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print each row as soon as it is ready."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
