"""A number for each run of successive rows, by which the same run is known in any file."""

import zlib
from collections.abc import Sequence

import numpy as np

from xcsmix.tables.batch import Batch

RUN_ROWS = 16
_STIRRING = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class RunMarks:
    """A mark does not depend on the order within its run, so a reversed file shows too."""

    def __init__(self) -> None:
        self._first = self._latest = np.zeros(0, np.uint64)

    def add(self, batch: Batch) -> np.ndarray:
        """Return the mark of the run that ends at each row."""
        hashes = row_hashes(batch, batch.features.dtype.names or ())
        self._first = np.concatenate([self._first, hashes[: RUN_ROWS - len(self._first)]])
        rows = np.concatenate([self._latest, hashes])
        self._latest = rows[-RUN_ROWS:]
        sums = np.cumsum(np.concatenate([np.zeros(RUN_ROWS, np.uint64), rows]))
        return _mark(sums[RUN_ROWS:] - sums[:-RUN_ROWS])[-len(hashes) :]

    def ends(self) -> list[int]:
        """Return the marks of the first and last runs. One whose rows repeat may come again."""
        runs = (run for run in (self._first, self._latest) if len(set(run.tolist())) == RUN_ROWS)
        return [int(_mark(run.sum(keepdims=True))[0]) for run in runs]


def _mark(sums: np.ndarray) -> np.ndarray:
    return (sums >> np.uint64(11)).astype(np.int64)  # Any reader of JSON holds 53 bits.


def row_hashes(batch: Batch, names: Sequence[str]) -> np.ndarray:
    hashes = np.ones(len(batch.lines), np.uint64)
    for column in [*(batch.features[name] for name in names), batch.target]:
        hashes = (hashes ^ _bits(column)) * _STIRRING
        hashes ^= hashes >> _HALF
    return hashes


def _bits(column: np.ndarray) -> np.ndarray:
    """Give a missing value the same bits as a number and as text."""
    if column.dtype != object:
        bits = np.where(np.isnan(column), 0, column.astype(float).view(np.uint64) + np.uint64(1))
        return bits ^ (bits >> _HALF)
    cells = column.tolist()
    codes = {cell: zlib.crc32(ascii(cell).encode()) for cell in set(cells) if cell == cell}
    return np.array([0 if cell is None else codes.get(cell, 0) for cell in cells], np.uint64)
