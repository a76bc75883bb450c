"""Checks on the files that a command will write, made before the work that would be lost."""

import os
from pathlib import Path

from xcsmix._extras import require


def check_writable(path: str | os.PathLike[str], *others: str | None) -> None:
    """Refuse a path that cannot be written, or that names one of the `others` files."""
    file = Path(path)
    if file.is_dir() or os.fspath(path).endswith(os.sep):
        raise ValueError(f"cannot write {path}: it is a folder")
    if not file.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {file.parent}")
    if not os.access(file.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: the folder is read-only")
    if any(other and is_same_file(file, Path(other)) for other in others):
        raise ValueError(f"cannot write {path}: this command uses that file for something else")


def is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def check_picture(path: str | os.PathLike[str], *others: str | None) -> None:
    """Check that a picture can be drawn and saved, and choose a backend that needs no screen."""
    require("matplotlib", extra="plot").use("agg")
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise ValueError(f"cannot write {path}: a picture's name ends in .png, .svg, .pdf or .jpg")
    check_writable(path, *others)
