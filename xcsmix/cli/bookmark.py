"""Where an unfinished run was in its file, so that --resume learns no row twice."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from xcsmix.tables.batch import Batch


class Bookmark:
    """Counts rows, and fingerprints them by all their targets and the last one's features."""

    def __init__(self) -> None:
        self.rows = 0
        self._targets = 0
        self._last_row: tuple[Any, ...] = ()

    def advance(self, batch: Batch) -> None:
        self.rows += len(batch.lines)
        if batch.target.dtype == object:
            content = "".join(f"{label}\n" for label in batch.target).encode()
        else:
            content = batch.target.astype("<f8").tobytes()
        self._targets = zlib.crc32(content, self._targets)
        self._last_row = batch.features[-1].item()

    def to_dict(self) -> dict[str, int]:
        # Missing is NaN or None, depending on whether its column is known to be text yet.
        cells = [None if cell != cell else cell for cell in self._last_row]
        return {"rows": self.rows, "checksum": zlib.crc32(repr(cells).encode(), self._targets)}

    def skip(self, batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
        """Advance over the first `rows` rows, and yield the rest."""
        for batch in batches:
            if (left := rows - self.rows) > 0:
                self.advance(batch.select(slice(left)))
                batch = batch.select(slice(left, None))
            if len(batch.lines):
                yield batch


def rows_learned_already(batches: Iterable[Batch], saved: Any) -> int:
    """Return how many rows a saved bookmark covers, or 0 if these batches start otherwise."""
    rows = saved.get("rows") if isinstance(saved, dict) else None
    if not isinstance(rows, int):
        return 0
    bookmark = Bookmark()
    next(bookmark.skip(batches, rows), None)
    return rows if bookmark.to_dict() == saved else 0
