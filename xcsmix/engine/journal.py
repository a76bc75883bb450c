"""What a learner has noticed in its stream, and at which row.

The core stops at a change of concept, so that is noted at once. The rest is looked for after every
so many rows, which gives the same entries however the stream is cut into batches.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.order import LATEST_ROWS
from xcsmix.core.state.state import State
from xcsmix.parameters.checks import require

KINDS = CHANGE, RECURRENCE, INPUT_SHIFT, NEW_CLASS, MISSING_COLUMN = (
    "change",
    "recurrence",
    "input_shift",
    "new_class",
    "missing_column",
)
MOST_ENTRIES = 1000
INTERVAL, TEXTBOOK_INTERVAL = 32, 256  # rows; the textbook's take a tenth of the time
STEADY_ROWS = 200  # before which moving is no news, as with a column that tells the time
GAP_MEMORY = 8  # looks
USUAL_GAPS = 0.5  # of the rows: a column that has more is not missed
ROWS_PER_CLASS = 20  # until there are so many for each, a class is one of the first


class Entry(NamedTuple):
    row: int
    kind: str
    subject: int = -1  # a feature or an output


@dataclass
class Journal:
    """Nothing in it changes in place, so a shallow copy is a checkpoint."""

    rows: int = 0  # that the model has been given
    entries: tuple[Entry, ...] = ()
    steady_rows: int = 0  # since the inputs last moved
    gap_shares: Floats = field(default_factory=lambda: np.ones(0))  # of each feature, lately
    unsent: tuple[Entry, ...] = ()  # to the log; these are not saved

    def note(self, kind: str, subject: int = -1, row: int | None = None) -> None:
        """Add an entry, by default for the row that has just been learned."""
        entry = Entry(self.rows - 1 if row is None else row, kind, subject)
        self.entries = (*self.entries, entry)[-MOST_ENTRIES:]
        self.unsent = (*self.unsent, entry)[-MOST_ENTRIES:]

    def note_class(self, output: int) -> None:
        """Note a class that the next row brings."""
        if self.rows >= ROWS_PER_CLASS * max(output, 1):
            self.note(NEW_CLASS, output, self.rows)

    def take_back_change(self) -> None:
        last = next((entry for entry in self.entries[::-1] if entry.kind == CHANGE), None)
        self.entries = tuple(entry for entry in self.entries if entry is not last)

    def is_quiet(self, state: State) -> bool:
        """Return whether looks would find nothing until a gap comes, or the movement changes."""
        has_begun = state.stream.time >= INTERVAL and len(self.gap_shares) == state.sizes.features
        is_settled = has_begun and not (inputs_move(state) and self.steady_rows)
        return is_settled and not (self.gap_shares.any() or np.isnan(_latest_inputs(state)).any())

    def count(self, rows: int, interval: int, were_moving: bool) -> None:
        """Count rows that have been learned, and the quiet looks before the last of them."""
        looks = (self.rows % interval + max(rows - 1, 0)) // interval
        self.rows, self.steady_rows = (
            self.rows + rows,
            self.steady_rows + interval * looks * (not were_moving),
        )

    def look(self, state: State) -> None:
        is_moving = inputs_move(state)
        if is_moving and self.steady_rows >= STEADY_ROWS and not self._lacks_column():
            self.note(INPUT_SHIFT)
        self.steady_rows = 0 if is_moving else self.steady_rows + interval_of(state)
        if state.stream.time >= INTERVAL:
            is_gap = np.isnan(_latest_inputs(state))
            if len(is_gap) > len(self.gap_shares) or is_gap.any() or self.gap_shares.any():
                self._look_for_gaps(is_gap.mean(axis=1))

    def _lacks_column(self) -> bool:
        """That leaves rules idle, as moving inputs do, but has been noted already."""
        return any(
            kind == MISSING_COLUMN and self.gap_shares[j] == 1 for _, kind, j in self.entries
        )

    def _look_for_gaps(self, shares: Floats) -> None:
        usual = self.gap_shares
        if len(usual) < len(shares):
            usual = np.r_[usual, shares[len(usual) :]]
        is_gone = shares == 1
        for j in np.flatnonzero(is_gone & (usual < USUAL_GAPS)).tolist():
            self.note(MISSING_COLUMN, j)
        self.gap_shares = np.where(is_gone, 1.0, usual + (shares - usual) / GAP_MEMORY)

    def copy(self) -> Self:
        return replace(self)

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "entries": list(map(list, self.entries)),
            "steady_rows": self.steady_rows,
            "gap_shares": self.gap_shares.tolist(),
        }

    @classmethod
    def from_json(cls, record: Any, state: State) -> Self:
        rows, entries = record["rows"], tuple(Entry(*entry) for entry in record["entries"])
        shares, sizes = np.array(record["gap_shares"], float), state.sizes
        subjects = {NEW_CLASS: range(sizes.outputs), MISSING_COLUMN: range(len(shares))}
        is_sound = type(rows) is int and rows >= 0 and shares.ndim == 1
        is_sound &= len(shares) <= sizes.features and all(
            type(row) is type(subject) is int
            and kind in KINDS
            and subject in subjects.get(kind, [-1])
            for row, kind, subject in entries
        )
        require(is_sound, "the list of events is damaged")
        return cls(rows, entries, int(record["steady_rows"]), shares)


def inputs_move(state: State) -> bool:
    return bool(state.findings and state.stream.time < state.findings.moved_until)


def interval_of(state: State) -> int:
    return INTERVAL if state.order else TEXTBOOK_INTERVAL


def _latest_inputs(state: State) -> Floats:
    """The window will not do where the inputs move, since it may then keep older rows instead."""
    held = state.order.latest_x if state.order else state.stream.window_x
    room = LATEST_ROWS if state.order else state.sizes.window
    time = int(state.stream.time)
    return held[:, np.arange(time - min(INTERVAL, room), time) % room]
