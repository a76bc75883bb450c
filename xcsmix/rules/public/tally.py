"""How many rows each category and class has had, also outside the window.

A row that is taught again must not make a name look common. So a name keeps marks, which are
checksums, of its first few distinct rows.
"""

from collections.abc import Iterable
from typing import Any
from zlib import crc32

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.targets import Classes, Targets
from xcsmix.parameters.checks import require
from xcsmix.rules.reader import FEWEST_ROWS

CLASSES = -1  # in place of a feature's position
ROWS_MARKED = 200  # of a name. Where rows are so alike, marking each would never end

# The rows, the sums of their weights and of the squares of those, and the marks.
Entry = tuple[int, float, float, tuple[int, ...]]
_NONE: Entry = (0, 0.0, 0.0, ())


class Tally:
    """An entry for each position and code."""

    def __init__(self, entries: Iterable[tuple[tuple[int, int], Entry]] = ()) -> None:
        self.entries = dict(entries)
        self._closed_classes: set[int] = set()

    def add(self, X: Floats, Y: Floats, weights: Floats, columns: Columns, known: Targets) -> None:
        for x, y, weight in zip(X, Y, weights.tolist(), strict=True):
            if not self.add_one(x, y, weight, columns, known):
                break

    def add_one(self, x: Floats, y: Any, weight: float, columns: Columns, known: Targets) -> bool:
        """Return whether there is anything to count. A class has no effect, so its count ends."""
        places = []
        for j in columns.text_positions:
            if (code := x.item(j)) < len(columns.categories[j]):
                places.append((j, int(code)))
        is_open = isinstance(known, Classes) and len(known.labels) > len(self._closed_classes)
        if is_open:
            places.append((CLASSES, int(y.argmax())))
        mark = None
        for place in places if weight else ():
            rows, total, squares, marks = self.entries.get(place, _NONE)
            if len(marks) < FEWEST_ROWS and rows < ROWS_MARKED:
                mark = _mark(x, y, columns, known) if mark is None else mark
                marks += (mark,) * (mark not in marks)
            elif place[0] == CLASSES:
                self._closed_classes.add(place[1])
                continue
            self.entries[place] = rows + 1, total + weight, squares + weight * weight, marks
        return is_open or bool(columns.text_positions)

    def of(self, j: int, codes: int) -> Floats:
        """Return each code's distinct rows, up to five, and its two sums."""
        entries = (self.entries.get((j, code), _NONE) for code in range(codes))
        return np.array([(len(marks), *sums) for _, *sums, marks in entries]).reshape(-1, 3).T

    def include(
        self, other: "Tally", own: tuple[Columns, Targets], its: tuple[Columns, Targets]
    ) -> None:
        """Add the counts of a model that has other codes for the same names."""
        places = {name: place for place, name in _names(*own).items()}
        for its_place, name in _names(*its).items():
            if its_place in other.entries and (place := places.get(name)):
                a, b = self.entries.get(place, _NONE), other.entries[its_place]
                marks = tuple(dict.fromkeys(a[3] + b[3]))[:FEWEST_ROWS]
                self.entries[place] = a[0] + b[0], a[1] + b[1], a[2] + b[2], marks

    def to_json(self) -> list[list[Any]]:
        return [[*place, *entry[:3], *entry[3]] for place, entry in sorted(self.entries.items())]

    @classmethod
    def from_json(cls, record: Any) -> "Tally":
        is_sound = all(0 <= number < 1e300 for entry in record for number in entry[1:])
        require(is_sound, "the tally is damaged")
        return cls(
            ((int(j), int(code)), (int(rows), float(total), float(squares), tuple(map(int, marks))))
            for j, code, rows, total, squares, *marks in record
        )


def _mark(x: Floats, y: Any, columns: Columns, targets: Targets) -> int:
    """It is the same whatever the order of features and codes, and after new ones have come."""
    values = x.copy()
    for j in columns.text_positions:
        known, code = columns.categories[j], x.item(j)
        values[j] = crc32(ascii(known[int(code)]).encode()) if code < len(known) else 0
    target = targets.labels[y.argmax()] if isinstance(targets, Classes) else np.ravel(y).tolist()
    return crc32(np.sort(values[abs(values) > 0]).tobytes(), crc32(ascii(target).encode()))


def _names(columns: Columns, targets: Targets) -> dict[tuple[int, int], tuple]:
    labels = enumerate(getattr(targets, "labels", ()))
    return {(CLASSES, code): (label,) for code, label in labels} | {
        (j, code): (columns.keys[j], name)
        for j in columns.text_positions
        for code, name in enumerate(columns.categories[j])
    }
