"""Zip archives, which hold either one table or the parts of a workbook."""

from typing import IO
from zipfile import ZipFile

from xcsmix.tables.options import TableError, quoted

ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = frozenset(["[Content_Types].xml", "META-INF/manifest.xml"])
_NAMES_SHOWN = 5


def open_only_member(file: IO[bytes]) -> IO[bytes] | None:
    """Open the one file in an archive. Return None if the archive is a workbook."""
    archive = ZipFile(file)
    if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
        return None
    # Folders are no files, and neither is what macOS hides beside each.
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        listed = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
        raise TableError(f"the archive holds {len(names)} files ({listed}); unpack the one to read")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # A password, or a method that Python lacks.
        raise TableError(f"the archive cannot be opened ({error}); unpack it first") from error
