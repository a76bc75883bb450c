"""The engine of the regressor and the classifier."""

import copy
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from xcsmix.core.compiler import jit
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import MISSING_BIN, Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.supervised.adaptive import revisit_rows
from xcsmix.core.supervised.step import learn_rows, predict_rows
from xcsmix.engine.base import Engine, MatchSet
from xcsmix.engine.compaction import rules_to_keep
from xcsmix.engine.packing import live_slots
from xcsmix.mixing import Mixer
from xcsmix.parameters.checks import require
from xcsmix.parameters.stored import check_options
from xcsmix.parameters.supervised import to_settings
from xcsmix.storage.model_file import Arrays, Header

CHUNK = 1000  # rows between chances to stop: a running kernel ignores Ctrl-C

_direct: dict[Callable[..., bool], Callable[..., bool]] = {}


class Prediction(NamedTuple):
    means: Floats
    spreads: Floats  # empty unless they were asked for


class SupervisedEngine(Engine):
    """Its state is made at the first row, which gives the shapes."""

    @property
    def n_rules(self) -> int:
        if self.state is None and "boxes" in self.options:
            return len(self.options["boxes"][0])
        return super().n_rules

    @property
    def has_learned(self) -> bool:
        return self.state is not None and self.state.totals.time > 0

    def forget(self) -> None:
        self.state = self.memory_owner = None

    def count_symbols(self, is_text: Sequence[bool]) -> list[int]:
        """Return how many symbols each feature may take: 0 for a number."""
        of_a_number = 2 if self.options["condition"] == "ternary" else 0
        return [MISSING_BIN if text else of_a_number for text in is_text]

    def grow_to(self, is_text: Sequence[bool], outputs: int, first: Floats) -> None:
        """Make or enlarge the state for these features and outputs. `first` is the next input."""
        state, symbols = self.state, self.count_symbols(is_text)
        if state is None:
            sizes = Sizes(len(symbols), outputs, window=self.options["window"])
            state = allocation.new_state(to_settings(self.options), sizes, symbols, self.seed)
            if "boxes" in self.options:
                lower, upper = np.array(self.options["boxes"])
                allocation.place_boxes(state, lower, upper, first)
            self.adopt(state)
        elif symbols != state.symbol_count.tolist() or outputs != state.sizes.outputs:
            self.adopt(allocation.grown(state, symbols, outputs))

    def learn(self, X: Floats, Y: Floats, first_row: int | None = None) -> Floats:
        """Learn the rows, and return each one's prediction from before.

        `first_row` is the place of the first in the user's batch, for an error to name.
        """
        state, before = self.ready_state, np.empty_like(Y)
        for start in range(0, len(X), CHUNK):
            part = slice(start, start + CHUNK)
            try:
                learn_rows(state, _writable(X[part]), _writable(Y[part]), before[part])
            except UnusableWeightsError as error:
                row = None if first_row is None else first_row + start + state.work.row
                raise self.mixer_error(error, row) from None
        return before

    def learn_one(self, x: Floats, y: Floats | float) -> bool:
        """Learn a row, unless it has an infinite feature. Return whether it was learned."""
        state: Any = self.state
        state.lone_x[0], state.lone_y[0] = x, y
        return self._run_lone(learn_rows, state, state.lone_y, state.lone_mean)

    def revisit(self, rows: int) -> None:
        """Evolve in the niches of random rows of the window."""
        for start in range(0, rows, CHUNK):
            revisit_rows(self.ready_state, min(CHUNK, rows - start))

    @contextmanager
    def expecting_no_change(self) -> Iterator[None]:
        """For rows that are shuffled or rehearsed: a false alarm would discard those before it."""
        self.ready_state.settings.detects_change = False
        try:
            yield
        finally:
            self.ready_state.settings.detects_change = self.options["detects_change"]

    def predict_one(self, x: Floats) -> Floats | None:
        """Return the mixed outputs, which are scratch, or None if a feature is infinite."""
        state: Any = self.state
        state.lone_x[0] = x
        is_finite = self._run_lone(predict_rows, state, state.lone_mean, state.no_spreads)
        return state.mixed if is_finite else None

    def predict(self, X: Floats, *, spread: bool = False, threads: int = 1) -> Prediction:
        """Predict a batch. Call it within `mixing_by`."""
        state = self.ready_state
        means = np.empty((len(X), state.sizes.outputs))
        spreads = np.full_like(means, np.inf) if spread else means[:0]
        starts = iter(range(0, len(X), 4 * CHUNK))

        def predict_parts(own: State) -> None:
            for start in starts:  # shared, so that a quicker thread takes more
                part = slice(start, start + 4 * CHUNK)
                predict_rows(own, _writable(X[part]), means[part], spreads[part])

        if threads == 1:
            predict_parts(state)
            return Prediction(means, spreads)
        first, *views = (allocation.with_own_scratch(state) for _ in range(threads))
        with ThreadPoolExecutor(threads) as pool:
            others = [pool.submit(predict_parts, view) for view in views]
            try:
                predict_parts(first)
            finally:
                deque(starts, maxlen=0)  # after an error or Ctrl-C, leave the others no work
        for other in others:
            other.result()
        return Prediction(means, spreads)

    def match_set(self, x: Floats) -> MatchSet:
        self.predict_one(x)
        return self.last_match_set()

    def fit_mixer(self, X: Floats, Y: Floats) -> None:
        self.mixer.fit(self.ready_state, _writable(X), Y)
        self.ready_state.work.is_reusable = False

    def compact(self, max_rules: int | None) -> None:
        state = self.ready_state
        with self.mixing_by(None):
            allocation.keep_rules(state, rules_to_keep(state, max_rules))
        self.note_boxes()
        if not self.mixer.follows_evolution:
            self.memory_owner = None
            self.adopt(state)

    def note_boxes(self) -> None:
        """Let `fit` start a fixed population afresh from the boxes that it now has."""
        state = self.state
        if state is not None and not self.options["evolves"]:
            slots = live_slots(state)
            boxes = [state.lower[slots].tolist(), state.upper[slots].tolist()]
            self.options = self.options | {"boxes": boxes}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.restore(self.checkpoint())
        return twin

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays, mixer: Mixer) -> Self:
        check_options(header["options"])
        return super().from_parts(header, arrays, mixer)

    def check_widths(self, features: int, outputs: int) -> None:
        """Rows and targets reach the kernels unchecked, at these widths."""
        if "boxes" in self.options:
            lower, upper = (np.array(bounds, float) for bounds in self.options["boxes"])
            shape = (min(len(lower), self.options["max_rules"]), features)
            is_sound = lower.shape == upper.shape == shape and bool((lower <= upper).all())
            require(is_sound, "the boxes are damaged")
        if self.state is not None:
            fits = self.state.sizes[:3] == (features, outputs, 1)
            require(fits, "the features or the targets do not fit the rules")

    def _run_lone(
        self, step: Callable[..., bool], state: State, one: Floats, other: Floats
    ) -> bool:
        if step not in _direct:
            _direct[step] = jit.direct(step, state, state.lone_x, one, other)
        try:
            return _direct[step](state, state.lone_x, one, other)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None


def _writable(array: Floats) -> Floats:
    """numba would compile everything again for a read-only array."""
    return array if array.flags.carray else array.copy()
