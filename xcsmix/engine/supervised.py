"""The engine of the regressor and the classifier."""

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from xcsmix.core.adaptation.effects import FEW_CATEGORIES
from xcsmix.core.compiler import jit
from xcsmix.core.data.records import ALARM, EVENTS, FALSE_ALARM, NO_SIGNAL, SUSPICION, Floats
from xcsmix.core.data.state import MISSING_BIN, Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.population.growth import grown
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.supervised.adaptive import revisit_rows, start_new_concept
from xcsmix.core.supervised.slopes import measure_slopes
from xcsmix.core.supervised.step import learn_rows, predict_rows
from xcsmix.engine import dormancy
from xcsmix.engine.base import Engine, MatchSet
from xcsmix.engine.compaction import compacted
from xcsmix.engine.gaps import allow_for_gaps
from xcsmix.engine.packing import live_slots
from xcsmix.engine.prediction import Prediction, predict_batch, writable
from xcsmix.mixing import Mixer
from xcsmix.parameters.checks import require
from xcsmix.parameters.stored import check_options
from xcsmix.parameters.supervised import for_width, for_core
from xcsmix.storage.model_file import Arrays, Header

CHUNK = 1000  # rows between chances to stop: a running kernel ignores Ctrl-C

_direct: dict[Callable[..., Any], Callable[..., Any]] = {}


class SupervisedEngine(Engine):
    """Its state is made at the first row, which gives the shapes."""

    dormant: dormancy.Dormant = ()

    @property
    def n_rules(self) -> int:
        if self.state is None and "boxes" in self.options:
            return len(self.options["boxes"][0])
        return super().n_rules

    @property
    def has_learned(self) -> bool:
        return self.state is not None and self.state.stream.time > 0

    @property
    def answering(self) -> "SupervisedEngine":
        """The engine whose answer for the next row is the one that will be judged."""
        return self

    @property
    def rows_unanswered(self) -> int:
        """How many of the next rows to be learned will have had no prediction."""
        return int(self.state is None)

    def forget(self) -> None:
        self.state = self.memory_owner = None
        self.dormant = ()

    def count_symbols(self, is_text: Sequence[bool]) -> list[int]:
        """Return how many symbols each feature may take: 0 for a number."""
        of_a_number = 2 if self.options["condition"] == "ternary" else 0
        return [MISSING_BIN if text else of_a_number for text in is_text]

    def grown_to(self, categories: Sequence[int], outputs: int, first: Floats) -> Self:
        """Return it with a state that has room, given each feature's categories and the next input.

        This engine stays as it is, so that Ctrl-C cannot leave it half grown.
        """
        state, symbols = self.state, self.count_symbols([count > 0 for count in categories])
        room, twin = self.room_for_effects(categories), copy.copy(self)
        if state is None:
            twin.options = options = for_width(self.options, len(symbols))
            sizes = Sizes(len(symbols), outputs, window=options["window"], categories=room)
            larger = State.new(for_core(options), sizes, symbols, self.seed)
            if "boxes" in options:
                lower, upper = np.array(options["boxes"])
                allocation.place_boxes(larger, lower, upper, first)
        else:
            larger = grown(state, symbols, outputs, max(room, state.sizes.categories))
        if larger is not state:
            twin.adopt(larger)
        return twin

    def room_for_effects(self, categories: Sequence[int]) -> int:
        """Return a power of two, so that the state is seldom remade."""
        most = max(categories)
        has_effects = self.options["calibrates"] and most > FEW_CATEGORIES
        return 1 << (most - 1).bit_length() if has_effects else 0

    def learn(self, X: Floats, Y: Floats, weights: Floats, first_row: int | None = None) -> Floats:
        """Learn the rows, and return each one's prediction from before.

        `first_row` is the place of the first in the user's batch, for an error to name.
        """
        X, Y, weights = writable(X), writable(Y), writable(weights)
        before, done = np.empty_like(Y), 0
        while done < len(X):
            state, part = self.ready_state, slice(done, done + CHUNK)
            try:
                count, signal = learn_rows(state, X[part], Y[part], weights[part], before[part])
            except UnusableWeightsError as error:
                row = None if first_row is None else first_row + done + state.population.row
                raise self.mixer_error(error, row) from None
            require(count, "a stored row has an infinite feature")  # the user's were checked
            done += count
            self._act_on(signal)
        return before

    def learn_one(self, x: Floats, y: Floats | float, weight: float = 1.0) -> bool:
        """Learn a row, unless it has an infinite feature. Return whether it was learned."""
        state: Any = self.state
        state.population.lone_x[0], state.population.lone_y[0], state.population.lone_weight[0] = x, y, weight
        count, signal = self._run_lone(
            learn_rows, state, state.population.lone_y, state.population.lone_weight, state.population.lone_mean
        )
        if signal != NO_SIGNAL:
            self._act_on(signal)
        return count > 0

    def learn_at_once(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        """Learn rows that are no stream, so that none is late and none shows a change."""
        with _switched_off(self.ready_state, "detects_change"):
            return SupervisedEngine.learn(self, X, Y, weights)

    def learn_stored(self, X: Floats, Y: Floats, weights: Floats) -> None:
        """Learn rows from the windows of the models that the rules come from.

        Their targets have had the effects taken off, and their errors are no fair test.
        """
        state = self.ready_state
        counts, state.effects.counts[:] = state.effects.counts.copy(), 0.0
        try:
            with _switched_off(state, "calibrates"):
                self.learn_at_once(X, Y, weights * state.stream.mean_weight)
        finally:
            state.effects.counts[:] = counts

    def revisit(self, rows: int) -> None:
        """Evolve in the niches of random rows of the window."""
        for start in range(0, rows, CHUNK):
            revisit_rows(self.ready_state, min(CHUNK, rows - start))

    def predict_one(self, x: Floats) -> Floats | None:
        """Return the mixed outputs, which are scratch, or None if a feature is infinite."""
        state: Any = self.state
        state.population.lone_x[0] = x
        is_finite = self._run_lone(predict_rows, state, state.population.lone_mean, state.population.no_spreads)
        return state.population.lone_mean[0] if is_finite else None

    def predict(self, X: Floats, *, spread: bool = False, threads: int = 1) -> Prediction:
        """Predict a batch. Call it within `mixing_by`."""
        prediction = predict_batch(self.ready_state, X, spread, threads)
        return allow_for_gaps(self.ready_state, X, prediction) if spread else prediction

    def slopes(self, X: Floats) -> Floats:
        """Return the derivative of each output by each feature. Call it within `mixing_by`."""
        state = self.ready_state
        slopes = np.empty((len(X), state.sizes.outputs, X.shape[1]))
        for start in range(0, len(X), CHUNK):
            part = slice(start, start + CHUNK)
            measure_slopes(state, writable(X[part]), slopes[part])
        return slopes

    def match_set(self, x: Floats) -> MatchSet:
        self.predict_one(x)
        return self.last_match_set()

    def fit_mixer(self, X: Floats, Y: Floats) -> None:
        self.mixer.fit(self.ready_state, writable(X), Y)
        self.ready_state.population.is_reusable = False

    def compact(self, max_rules: int | None, dates: Collection[int]) -> None:
        """Work on a copy, so that an error or Ctrl-C leaves the model as it was."""
        with self.mixing_by(None):
            state = compacted(self.ready_state, max_rules, dates)
        self.adopt(state)
        self.note_boxes()

    def note_boxes(self) -> None:
        """Let `fit` start a fixed population afresh from the boxes that it now has."""
        state = self.state
        if state is not None and not self.options["evolves"]:
            slots = live_slots(state)
            boxes = [state.population.lower[slots].tolist(), state.population.upper[slots].tolist()]
            self.options = self.options | {"boxes": boxes}

    def restore(self, checkpoint: Self) -> None:
        super().restore(checkpoint)
        self.dormant = checkpoint.dormant

    def to_parts(self) -> tuple[Header, Arrays]:
        header, arrays = super().to_parts()
        sizes, dormant_arrays = dormancy.pack(self.dormant)
        return header | {"dormant": sizes}, arrays | dormant_arrays

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays, mixer: Mixer) -> Self:
        check_options(header["options"])
        engine = super().from_parts(header, arrays, mixer)
        settings = for_core(engine.options | {"is_held": False})  # none wakes during a hold
        engine.dormant = dormancy.unpack(header["dormant"], arrays, settings, engine.state)
        return engine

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

    def _act_on(self, signal: int) -> None:
        """Follow up a sign of change: wake a dormant model, or start a new concept."""
        state = self.ready_state
        if signal == FALSE_ALARM:
            self.dormant = dormancy.without_last_alarm(self.dormant, state)
        if not (signal == ALARM or (signal == SUSPICION and self.dormant)):
            return
        X, Y, weights = dormancy.rows_on_trial(state)
        waking = dormancy.wake(self.dormant, state, X, Y)
        if waking or signal == ALARM:
            self.dormant = dormancy.with_past_of(waking.others if waking else self.dormant, state)
        if waking:
            for name in EVENTS:
                setattr(waking.state.totals, name, getattr(state.totals, name))
            self.adopt(waking.state)
            SupervisedEngine.learn_at_once(self, *(a[-waking.rows :] for a in (X, Y, weights)))
        elif signal == ALARM and start_new_concept(state):
            state.kalman.weights[:] = state.kalman.blend_sums[:] = 0.0  # they have been chasing the shift

    def _run_lone(self, step: Callable[..., Any], state: State, *arrays: Floats) -> Any:
        if step not in _direct:
            _direct[step] = jit.direct(step, state, state.population.lone_x, *arrays)
        try:
            return _direct[step](state, state.population.lone_x, *arrays)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None


@contextmanager
def _switched_off(state: State, setting: str) -> Iterator[None]:
    was_on = getattr(state.population.settings, setting)
    setattr(state.population.settings, setting, False)
    try:
        yield
    finally:
        setattr(state.population.settings, setting, was_on)
