"""The six promises and the population's invariants, over any sequence of calls.

`model` is subjected to everything. `twin` only learns the same rows, one by one, and swaps the
same mixers, and `scaled` learns them in other units: by powers of two, so rounding is the same.
"""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix
from tests.streams import SEASONS, saved_bytes
from xcsmix.core.xcs.population import SPARE_SLOTS
from xcsmix.engine.packing import pack_state, unpack_state
from xcsmix.mixing import _names

MAX_RULES, WINDOW = 25, 60
UNITS = {"a": 2.0**20, "b": 2.0**-12, "late": 2.0}
mixers = st.sampled_from(_names(evolves=True))
extremes = st.sampled_from([0.0, 0.5, -1e150, 1e150, 5e-324, 1e9, None])
setups = st.fixed_dictionaries(
    {
        "preset": st.sampled_from(["adaptive", "classic"]),
        "condition": st.sampled_from(["box", "ellipsoid"]),
        "local_model": st.sampled_from(["constant", "linear", "quadratic"]),
        "update": st.sampled_from(["rls", "rls", "nlms"]),
        "forgetting": st.sampled_from([None, 0.9]),
        "drift": st.sampled_from([True, True, False]),
        "delay": st.sampled_from([0, 0, 4]),
        "set_subsumption": st.booleans(),
        "seed": st.integers(0, 9),
    }
)


def in_other_units(row):
    return {name: value * UNITS[name] if name in UNITS else value for name, value in row.items()}


class Promises(RuleBasedStateMachine):
    @initialize(classifies=st.booleans(), setup=setups)
    def start(self, classifies, setup):
        kind = xcsmix.XCSClassifier if classifies else xcsmix.XCSFRegressor
        self.model, self.twin, self.scaled = (
            kind(max_rules=MAX_RULES, window=WINDOW, ga_interval=3, **setup) for _ in range(3)
        )
        self.classifies, self.random = classifies, np.random.default_rng(setup["seed"])
        self.learn(1, gaps=False, late=False)

    def draw_rows(self, count, gaps=False, late=False):
        rows, y = [], []
        for a, b, chance in self.random.uniform(size=(count, 3)).tolist():
            row = {"a": a} if gaps and chance < 0.3 else {"a": a, "b": b}
            rows.append(row | ({"late": chance, "text": SEASONS[int(4 * b)]} if late else {}))
            y.append(int(3 * a + late) if self.classifies else float(np.sin(6 * a) + b))
        return rows, y

    def outputs(self, model, rows, **options):
        return (model.predict_proba if self.classifies else model.predict)(rows, **options)

    @rule(count=st.sampled_from([1, 2, 15, 80]), gaps=st.booleans(), late=st.booleans())
    def learn(self, count, gaps, late):
        rows, y = self.draw_rows(count, gaps, late)
        self.model.learn_many(rows, y)
        for x, target in zip(rows, y, strict=True):
            self.twin.learn_one(x, target)
        self.scaled.learn_many(
            map(in_other_units, rows), y if self.classifies else np.multiply(y, 64)
        )

    @rule(swap=st.none() | mixers)
    def predict_then_learn_one_row(self, swap):
        [x], [y] = self.draw_rows(1)
        self.model.predict([x], mixing=swap)
        self.model.learn_one(x, y)
        self.twin.learn_one(x, y)
        self.scaled.learn_one(in_other_units(x), y if self.classifies else 64 * y)

    @rule(a=extremes, b=extremes, mixing=mixers)
    def every_input_gets_a_finite_prediction(self, a, b, mixing):
        x = {"a": a, "b": b, "text": "unseen"}
        assert np.isfinite(self.outputs(self.model, [x, x], mixing=mixing)).all()
        explanation = self.model.explain(x)
        assert len(explanation.rules) > 0 and np.isfinite(explanation.value).all()

    @rule()
    def units_do_not_matter(self):
        rows, _ = self.draw_rows(5)
        scaled = self.outputs(self.scaled, list(map(in_other_units, rows)))
        assert_allclose(
            scaled / (1 if self.classifies else 64), self.outputs(self.model, rows), atol=1e-6
        )

    @rule(mixing=mixers)
    def swap(self, mixing):
        self.model.mixing = self.twin.mixing = self.scaled.mixing = mixing

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(Path(folder, "model"))
            self.model = xcsmix.load(Path(folder, "model"))

    @rule()
    def pickle_and_unpickle(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @rule(fault=st.sampled_from([np.inf, "text", [1], "target"]))
    def a_refused_call_names_the_place(self, fault):
        rows, y = self.draw_rows(3, late=True)
        if fault == "target":
            y[2] = np.nan
        else:
            rows[2]["a"] = fault
        place = "row 2" if fault == "target" else "row 2, column 'a'"
        with pytest.raises((ValueError, TypeError), match=place):
            self.model.learn_many(rows, y)
        with pytest.raises((ValueError, TypeError)):
            self.model.learn_one(rows[2], y[2])

    @invariant()
    def only_learning_changes_the_model(self):
        assert saved_bytes(self.model) == saved_bytes(self.twin)

    @invariant()
    def the_population_is_sound(self):
        state = self.model._parts.engine.state
        packed = pack_state(state)
        rebuilt = unpack_state(packed, state.options, state.sizes)  # which checks it
        assert_array_equal(state.population.alive, rebuilt.population.alive)
        assert_array_equal(state.population.block_votes, rebuilt.population.block_votes)
        assert_array_equal(
            state.population.index & state.population.alive, rebuilt.population.index
        )
        assert state.population.fitness == pytest.approx(packed["rules"]["fitness"].sum(), abs=1e-9)
        assert all(np.isfinite(packed[name]).all() for name in ("weights", "factor", "mixer_state"))

    @invariant()
    def memory_is_bounded(self):
        state = self.model._parts.engine.state
        assert 1 <= self.model.n_rules <= state.population.numerosity <= MAX_RULES
        assert (len(state.population.rules), state.sizes.window) == (
            MAX_RULES + SPARE_SLOTS,
            WINDOW,
        )


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=25, stateful_step_count=12)
