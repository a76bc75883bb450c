"""Knows learned rows by the model's window, where no bookmark tells of them."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from xcsmix.classifier import XCSClassifier
from xcsmix.cli.bookmark import RepeatedRows
from xcsmix.cli.fingerprints import RUN_ROWS, row_hashes
from xcsmix.cli.models import Model
from xcsmix.learners.base import parts_of
from xcsmix.tables.batch import Batch, structured
from xcsmix.tables.schema import Schema

_NEARLY_ALL = 0.95  # A wild target is pulled in before it is stored, and then differs.


class StoredRows:
    """Compares the rows of one table with those that the model had stored at the start."""

    def __init__(self, model: Model, schema: Schema) -> None:
        keys = parts_of(model).columns.without_spares().keys
        is_named = set(keys) == set(schema.feature_names)
        self._names = list(map(str, keys)) if is_named else schema.feature_names
        self._learned = int(parts_of(model).engine.ready_state.stream.time)
        self._stored = row_hashes(_window(model, self._names), self._names)
        self._counts = Counter(self._stored.tolist())
        telling = len(self._stored) - max(self._counts.values(), default=0)
        self._most_misplaced = (1 - _NEARLY_ALL) * telling
        self._rows = 0
        self._in_place = 0
        self._met: Counter[int] = Counter()
        self._last_line = 0

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            hashes = row_hashes(batch, self._names)
            places = self._rows + np.arange(len(hashes)) - (self._learned - len(self._stored))
            is_held = (places >= 0) & (places < len(self._stored))
            self._in_place += int(np.sum(hashes[is_held] == self._stored[places[is_held]]))
            self._rows += len(hashes)
            for row, line in zip(hashes.tolist(), batch.lines.tolist(), strict=True):
                if row in self._counts:
                    self._met[row] += 1
                    self._last_line = line
            yield batch

    def rows_to_skip(self) -> int:
        """Return how many rows are learned, if the table starts with just those, or else 0."""
        misplaced = len(self._stored) - self._in_place
        is_start = self._rows >= self._learned and misplaced < self._most_misplaced
        return self._learned if is_start else 0

    def refuse_repeats(self) -> None:
        """Where the data has few distinct rows, new ones are like the old by chance."""
        met, stored = len(self._met), len(self._counts)
        unique_share = min(stored / max(1, len(self._stored)), met / max(1, self._met.total()))
        are_many = met >= max(RUN_ROWS, min(stored, self._rows) / 4)
        if self.rows_to_skip() or (are_many and unique_share >= _NEARLY_ALL):
            raise RepeatedRows(self._last_line)

    def refusing_repeats(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in self.watch(batches):
            self.refuse_repeats()
            yield batch


def _window(model: Model, names: list[str]) -> Batch:
    """Return the stored rows as a table would deliver them, oldest first."""
    parts = parts_of(model)
    state = parts.engine.ready_state
    stream = state.stream
    learned, size = int(stream.time), stream.window_x.shape[1]
    places = np.arange(max(0, learned - size), learned) % size
    features = {}
    for name, values, known in zip(names, stream.window_x, parts.columns.categories, strict=False):
        if known:
            by_code = dict(enumerate(known))
            features[name] = np.array([by_code.get(v) for v in values[places].tolist()], object)
        else:
            features[name] = values[places]
    targets = stream.window_y[:, places]
    if isinstance(model, XCSClassifier):
        target = np.array(parts.targets.array, object)[targets.argmax(axis=0)]
    else:
        target = targets[0]
    return Batch(structured(features, len(places)), target, places, [])
