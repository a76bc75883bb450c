"""A fork waits for a compile in another thread, or the child would inherit its locks for ever."""

import os

from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock


def _hold_compiler() -> None:
    global_compiler_lock.acquire()
    ffi.lib._lock.__enter__()


def _release_compiler() -> None:
    ffi.lib._lock.__exit__()
    global_compiler_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_hold_compiler, after_in_parent=_release_compiler, after_in_child=_release_compiler
    )
