"""Replaces a file in one step, so that it is always the old one or the new one, whole."""

import contextlib
import os
import re
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a new file that takes the place of `path` once it is whole and on the disk.

    It has the old file's permissions, or else the usual ones. A `private` file is made for its
    owner alone.
    """
    target = Path(path).resolve()  # write through a link, not over it
    if target.exists() and not target.is_file():
        raise OSError(f"cannot save to {os.fspath(path)}: it is not a regular file")
    prefix = f".{target.name[:40]}."
    _remove_abandoned_drafts(target.parent, prefix)
    try:
        with _new_draft(target.parent, prefix, 0o600 if private else 0o666) as draft:
            with open(draft, "r+b") as file:
                if target.exists():
                    draft.chmod(_mode_after(target.stat(), draft.stat(), private))
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _mode_after(old: os.stat_result, new: os.stat_result, private: bool) -> int:
    """A private file stays open to a group that was chosen for it, but never to everyone."""
    is_chosen = not old.st_mode & stat.S_IRWXO and old.st_gid == new.st_gid
    return stat.S_IMODE(old.st_mode) if is_chosen or not private else old.st_mode & stat.S_IRWXU


@contextlib.contextmanager
def _new_draft(folder: Path, prefix: str, mode: int) -> Iterator[Path]:
    """Make an empty file, with a lock that lasts no longer than this process."""
    while True:
        draft = folder / f"{prefix}{uuid.uuid4().hex[:12]}.tmp"
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as holder:
                if sys.platform == "win32":
                    holder.close()  # Windows cannot rename an open file.
                else:
                    with contextlib.suppress(OSError):  # Some network drives have no locks.
                        fcntl.flock(holder, fcntl.LOCK_EX)
                if draft.exists():  # Another save may have removed it before it was locked.
                    yield draft
                    return
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def _remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    """Remove what killed saves have left. A draft that is in use refuses the lock."""
    pattern = re.compile(re.escape(prefix) + r"[0-9a-f]{12}\.tmp")
    with contextlib.suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(folder)):
            with contextlib.suppress(OSError):
                _remove_unless_in_use(folder / name)


def _remove_unless_in_use(draft: Path) -> None:
    if sys.platform == "win32":
        # Windows keeps an open file. The wait covers the moment between closing and renaming.
        if time.time() - draft.stat().st_mtime > 10:
            draft.unlink()
    elif draft.is_file():
        with open(draft, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()
