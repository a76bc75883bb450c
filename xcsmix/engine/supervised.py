"""The engine of the regressor and the classifier."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from xcsmix.core.adaptive.slopes import measure_slopes
from xcsmix.core.adaptive.upkeep import revisit_rows, start_new_concept
from xcsmix.core.corrections.effects import FEW_CATEGORIES
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import ALARM, FALSE_ALARM, NO_SIGNAL, REVIEW, SUSPICION
from xcsmix.core.monitor.wild_start import wild_start
from xcsmix.core.state.editing import place_boxes
from xcsmix.core.state.growth import grown
from xcsmix.core.state.layout import Sizes
from xcsmix.core.state.state import State
from xcsmix.core.state.stepping import learn_lone_row, learn_rows, predict_lone_row
from xcsmix.core.xcs.mixing.mix import UnusableWeightsError
from xcsmix.core.xcs.rows.stream import MISSING_BIN
from xcsmix.engine import concepts, reviewing, screening, sparse_arrays
from xcsmix.engine.base import Engine, MatchSet
from xcsmix.engine.conformal import Scores, new_rows
from xcsmix.engine.gaps import allow_for_gaps
from xcsmix.engine.horizons import allow_for_horizon, measure_horizon
from xcsmix.engine.inheritance import Inheritance
from xcsmix.engine.journal import CHANGE, INTERVAL, RECURRENCE, Journal, inputs_move, interval_of
from xcsmix.engine.packing import live_slots, nested, unnested
from xcsmix.engine.prediction import Prediction, predict_batch, writable
from xcsmix.mixing import Mixer
from xcsmix.parameters.checks import require
from xcsmix.parameters.stored import check_options
from xcsmix.parameters.supervised import for_core, for_width
from xcsmix.storage.model_file import Arrays, Header

CHUNK = 1000  # rows between chances to stop: a running kernel ignores Ctrl-C


class SupervisedEngine(Engine):
    """Its state is made at the first row, which gives the shapes."""

    repository: concepts.Repository = ()
    inheritance: Inheritance | None = None  # of a model that was exported

    def __init__(self, options: dict[str, Any], mixer: Mixer, seed: int | None) -> None:
        super().__init__(options, mixer, seed)
        self.journal, self.scores = Journal(), Scores()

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
        self.state = self.memory_owner = self.inheritance = None
        self.repository, self.journal, self.scores = (), Journal(), Scores()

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
                place_boxes(larger.population, lower, upper, first)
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
        return self._learn(X, Y, weights, first_row, self.journal, self.scores)

    def learn_one(self, x: Floats, y: Floats | float, weight: float = 1.0) -> bool:
        """Learn a row, unless it has an infinite feature. Return whether it was learned."""
        state: Any = self.state
        p, journal, one_hot = state.population, self.journal, self.options["one_hot"]
        p.lone_x[0], p.lone_y[0], p.lone_weight[0] = x, y, weight
        copies = one_hot and state.copies and state.copies.passed
        try:
            count = learn_lone_row(state)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None
        if not (count and weight):
            return count > 0
        journal.rows += 1
        if one_hot and not (state.copies and state.copies.passed > copies):
            label = int(p.lone_y.argmax())
            self.scores.add_one(label, self._given_answer(state).item(label))
        if state.cusum and state.findings.signal:
            self._act_on_signal(journal)
        if not (journal.rows % INTERVAL or journal.rows % interval_of(state)):
            journal.look(self.ready_state)
        return True

    def learn_at_once(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        """Learn rows that are no stream, so that none is late and none shows a change."""
        return self._learn_apart(X, Y, weights, self.scores)

    def _learn_apart(self, X: Floats, Y: Floats, weights: Floats, scores: Scores) -> Floats:
        state, options = self.ready_state, self.ready_state.options
        state.configure({**options, "detects_change": False, "reviews": False})
        try:
            return self._learn(X, Y, weights, None, None, scores)
        finally:
            state.configure(options)

    def _learn(
        self,
        X: Floats,
        Y: Floats,
        weights: Floats,
        first_row: int | None,
        journal: Journal | None,
        scores: Scores,
    ) -> Floats:
        X, Y, weights = writable(X), writable(Y), writable(weights)
        before, done = np.empty_like(Y), 0
        may_hurry = len(X) > INTERVAL and not np.isnan(X).any()
        while done < len(X):
            state, interval = self.ready_state, interval_of(self.ready_state)
            most, were_moving = CHUNK, inputs_move(state)
            if journal and not (may_hurry and journal.is_quiet(state)):
                most = interval - journal.rows % interval
            part = slice(done, done + (min(most, state.sizes.window) if state.copies else most))
            copies = (int(state.copies.count), int(state.copies.passed)) if state.copies else (0, 0)
            try:
                count = learn_rows(state, X[part], Y[part], weights[part], before[part])
            except UnusableWeightsError as error:
                row = None if first_row is None else first_row + done + state.population.row
                raise self.mixer_error(error, row) from None
            require(count, "a stored row has an infinite feature")  # the user's were checked
            learned, done = done + weights[done : done + count].nonzero()[0], done + count
            if self.options["one_hot"]:
                new = new_rows(state, learned, *copies)
                scores.add(Y[new].argmax(axis=1), before[new])
            if journal:
                journal.count(len(learned), interval, were_moving)
            self._act_on_signal(journal or Journal())
            if journal and len(learned) and not journal.rows % interval:
                journal.look(self.ready_state)
        return before

    def _given_answer(self, state: State) -> Floats:
        """Return what was said of the lone row that has just been learned."""
        return state.population.lone_mean

    def revisit(self, rows: int) -> None:
        """Evolve in the niches of random rows of the window."""
        for start in range(0, rows, CHUNK):
            revisit_rows(self.ready_state.system, min(CHUNK, rows - start))

    def predict_one(self, x: Floats) -> Floats | None:
        """Return the mixed outputs, which are scratch, or None if a feature is infinite."""
        state: Any = self.state
        state.population.lone_x[0] = x
        try:
            return state.population.lone_mean[0] if predict_lone_row(state) else None
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None

    def predict(self, X: Floats, *, spread: bool = False, threads: int = 1) -> Prediction:
        """Predict a batch. Call it within `mixing_by`."""
        state = self.ready_state
        prediction = predict_batch(state, X, spread, threads)
        if not spread:
            return prediction
        prediction = allow_for_gaps(state, X, prediction)
        if self.inheritance and self.inheritance.serves(state):
            errors, horizon, _ = self.inheritance
            return allow_for_horizon(horizon, X, prediction._replace(errors=errors))
        return allow_for_horizon(measure_horizon(state, X), X, prediction)

    def class_scores(self) -> tuple[Scores, Scores]:
        """Return those that sets go by, and those of learned rows. Call it within `mixing_by`."""
        state, inherited = self.ready_state, self.inheritance
        serves = inherited and inherited.serves(state)
        learned = inherited.learned if inherited and serves else Scores.of_latest_rows(state)
        return self.scores.or_stored_rows(state), learned

    def slopes(self, X: Floats) -> Floats:
        """Return the derivative of each output by each feature. Call it within `mixing_by`."""
        state = self.ready_state.for_adaptive_step()
        slopes = np.empty((len(X), state.sizes.outputs, X.shape[1]))
        for start in range(0, len(X), CHUNK):
            part = slice(start, start + CHUNK)
            measure_slopes(state.system, writable(X[part]), slopes[part])
        return slopes

    def match_set(self, x: Floats) -> MatchSet:
        self.predict_one(x)
        return self.last_match_set()

    def fit_mixer(self, X: Floats, Y: Floats) -> None:
        self.mixer.fit(self.ready_state, writable(X), Y)
        self.ready_state.population.is_reusable = False

    def replace_rules(self, rewritten: Callable[[State], State]) -> None:
        """`rewritten` returns a copy, so that an error or Ctrl-C leaves the model as it was."""
        with self.mixing_by(None):
            state = rewritten(self.ready_state)
        self.adopt(state)
        self.inheritance = None
        if (
            self.options["one_hot"]
            and state.population.rules["is_compact"][live_slots(state)].all()
        ):
            self.scores = Scores.of_stored_rows(self.ready_state)
        self.note_boxes()

    def note_boxes(self) -> None:
        """Let `fit` start a fixed population afresh from the boxes that it now has."""
        state = self.state
        if state is not None and not self.options["evolves"]:
            slots = live_slots(state)
            boxes = [state.population.lower[slots].tolist(), state.population.upper[slots].tolist()]
            self.options = self.options | {"boxes": boxes}

    def checkpoint(self) -> Self:
        twin = super().checkpoint()
        twin.journal, twin.scores = self.journal.copy(), self.scores.copy()
        return twin

    def restore(self, checkpoint: Self) -> None:
        super().restore(checkpoint)
        self.repository, self.inheritance = checkpoint.repository, checkpoint.inheritance
        self.journal, self.scores = checkpoint.journal, checkpoint.scores

    def to_parts(self) -> tuple[Header, Arrays]:
        header, arrays = super().to_parts()
        sizes, past_arrays = concepts.pack(self.repository)
        header |= {"concepts": sizes, "journal": self.journal.to_json()}
        if self.inheritance and self.inheritance.serves(self.ready_state):
            arrays |= nested("inherited", self.inheritance.pack())
        if self.state and self.options["one_hot"]:
            arrays |= nested("scores", self.scores.pack())
        return header, arrays | past_arrays

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays, mixer: Mixer) -> Self:
        check_options(header["options"])
        if header.get("is_export"):
            core_options, sizes = for_core(header["options"]), Sizes(**header["sizes"])
            arrays = arrays | sparse_arrays.dense(arrays, core_options, sizes)
        engine = super().from_parts(header, arrays, mixer)
        options = for_core(engine.options | {"is_held": False})  # none returns during a hold
        engine.repository = concepts.unpack(header["concepts"], arrays, options, engine.state)
        if state := engine.state:
            journal, inherited = header.get("journal"), unnested("inherited", arrays)
            engine.journal = (
                Journal.from_json(journal, state) if journal else Journal(state.rows_seen)
            )
            engine.scores = Scores.unpack(unnested("scores", arrays), state.sizes.outputs)
            engine.inheritance = Inheritance.unpack(inherited, state) if inherited else None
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

    def _start_again(self, first: int) -> None:
        """Learn the stored rows from the `first` on, as a new model."""
        state, stream = self.ready_state, self.ready_state.stream
        rows, seed = slice(first, stream.time), int(state.population.random[0])
        twin = SupervisedEngine(self.options, self.mixer, self.seed)
        fresh = State.new(state.options, state.sizes, stream.symbol_count, seed)
        twin.adopt(fresh)
        weights = stream.window_weight[rows] * stream.mean_weight
        twin.learn_at_once(stream.window_x.T[rows], stream.window_y.T[rows], weights)
        fresh = twin.ready_state
        fresh.arrays["outliers.passed"][...] += state.rows_seen - fresh.rows_seen
        self.adopt(fresh)

    def _act_on_signal(self, journal: Journal) -> None:
        """Follow up a sign of change: bring back an earlier concept, or start a new one."""
        state, cusum = self.ready_state, self.ready_state.cusum
        signal = cusum.findings.signal if cusum else NO_SIGNAL
        if cusum and state.review and signal == REVIEW:
            if wild := wild_start(state.stream, state.options["outlier_limit"]):
                self._start_again(wild)
                return
            self.adopt(reviewing.reviewed(state, state.review))
            screening.screen_if_due(self.ready_state)
            self.repository = () if cusum.findings.is_sorted else self.repository
        if cusum and signal == FALSE_ALARM:
            self.repository = concepts.without_last_alarm(self.repository, cusum)
            journal.take_back_change()
        if not (cusum and (signal == ALARM or (signal == SUSPICION and self.repository))):
            return
        X, Y, weights = concepts.rows_on_trial(cusum)
        back = concepts.find_recurring(self.repository, state, cusum, X, Y)
        if not (back or signal == ALARM):
            return
        self.repository = concepts.with_past_of(back.others if back else self.repository, state)
        journal.note(RECURRENCE if back else CHANGE)
        if back and not inputs_move(state):
            self.adopt(concepts.in_place_of(state, back))
            self._learn_apart(X[-back.rows :], Y[-back.rows :], weights[-back.rows :], Scores())
            concepts.carry_over(state, self.ready_state)
            return
        if signal == ALARM:
            if start_new_concept(state.system, cusum) and state.kalman:
                state.kalman.reset()  # the filters have been chasing the shift
            if state.review:
                reviewing.follow_alarm(state, state.review)
        if back:
            self.adopt(concepts.grafted(back, state, X[-back.rows :]))
