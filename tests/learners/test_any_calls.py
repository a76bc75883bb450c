"""No sequence of public calls loses a model.

Budgets and windows are small, so that every limit is reached. A new public call gets a rule here.
"""

import copy
import json
import pickle
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_array_equal

import xcsmix
from tests.agents import q_table
from tests.streams import as_labels, saved_bytes, weather
from xcsmix.envs import History, Maze, Multiplexer

mixers = st.sampled_from(["precision", "fitness", "inverse_variance", "gate", "referee", "k1"])
seeds = st.integers(0, 99)
row_counts = st.sampled_from([1, 3, 15, 16, 45, 130])
common = {
    "preset": st.sampled_from(["adaptive", "adaptive", "classic"]),
    "max_rules": st.sampled_from([8, 20]),
    "window": st.sampled_from([8, 40]),
    "ga_interval": st.sampled_from([1, 10]),
    "set_subsumption": st.booleans(),
    "seed": seeds,
}
table_setups = st.fixed_dictionaries(
    common
    | {
        "condition": st.sampled_from(["box", "box", "ellipsoid"]),
        "local_model": st.sampled_from(["constant", "linear", "quadratic"]),
        "update": st.sampled_from(["rls", "rls", "nlms"]),
        "drift": st.sampled_from([True, True, False]),
        "delay": st.sampled_from([0, 0, 5]),
        "absent": st.sampled_from(["missing", "zero"]),
        "smooth": st.sampled_from([False, False, True]),
    }
)


def reloaded(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return xcsmix.load(Path(folder, "model"))


class Calls(RuleBasedStateMachine):
    @rule(mixing=mixers)
    def change_the_mixer(self, mixing):
        if not (self.setup.get("smooth") and mixing in ("referee", "k1")):
            self.model.mixing = mixing

    @precondition(lambda self: self.model.n_rules)
    @rule()
    def hold_or_release(self):
        self.model.evolving = not self.model.evolving

    @rule(way=st.sampled_from([reloaded, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]))
    def go_on_with_a_copy(self, way):
        self.model = way(self.model)

    @invariant()
    def it_is_within_its_budget(self):
        rules = json.loads(self.model.rules().to_json())["rules"]
        assert sum(rule["statistics"]["numerosity"] for rule in rules) <= self.setup["max_rules"]
        assert self.model.parameters["max_rules"] == self.setup["max_rules"]

    @invariant()
    def it_answers_in_finite_numbers_as_its_saved_copy_does(self):
        answers = self.answers(self.model)
        assert np.isfinite(answers).all()
        twin = pickle.loads(pickle.dumps(reloaded(self.model)))
        assert saved_bytes(twin) == saved_bytes(self.model)
        assert_array_equal(self.answers(twin), answers)
        assert (twin.evolving, twin.statistics()) == (self.model.evolving, self.model.statistics())


class TableCalls(Calls):
    @initialize(setup=table_setups, rows=row_counts)
    def start(self, setup, rows):
        self.model, self.setup = self.kind(**setup), setup
        self.learn_many(rows, setup["seed"])

    @rule(rows=row_counts, seed=seeds)
    def learn_many(self, rows, seed):
        self.model.learn_many(*self.table(rows, seed))
        self.has_rows = True

    @rule(seed=seeds, weight=st.sampled_from([1, 0, 1e-9, 1e9]))
    def learn_one(self, seed, weight):
        [x], [y] = self.table(1, seed)
        self.model.learn_one(x, y, weight=weight)
        self.has_rows |= weight > 0

    @rule(rows=st.sampled_from([45, 400]), seed=seeds, is_sorted=st.booleans())
    def learn_weighted_rows_with_many_categories(self, rows, seed, is_sorted):
        X, y = self.table(rows, seed)
        order = np.argsort([row["load"] for row in X]) if is_sorted else range(rows)
        X = [X[row] | {"shop": f"shop {(row + seed) % 70}"} for row in order]
        self.model.learn_many(X, np.array(y)[order], weights=1 + np.arange(rows) % 3)
        self.has_rows = True

    @precondition(lambda self: self.setup["local_model"] != "quadratic")
    @rule(seed=seeds)
    def learn_rows_that_bring_new_keys(self, seed):
        X, y = self.table(12, seed)
        X = [x | {f"word {3 * row + j}": 1 for j in range(3)} for row, x in enumerate(X)]
        self.model.learn_many([{}, *X[1:]], y)
        self.has_rows = True

    @precondition(lambda self: self.model.evolving)
    @rule(rows=row_counts, seed=seeds, validates=st.booleans())
    def fit(self, rows, seed, validates):
        validation = self.table(10, seed + 1) if validates else None
        self.model.fit(*self.table(rows, seed), passes=3, validation=validation)
        self.has_rows = True

    @precondition(lambda self: self.has_rows)
    @rule(seed=seeds)
    def fit_mixing(self, seed):
        self.model.fit_mixing(*self.table(20, seed))

    @precondition(lambda self: self.has_rows and self.model.evolving)
    @rule(max_rules=st.sampled_from([None, 1, 4]), copy=st.booleans())
    def compact(self, max_rules, copy):
        self.model = self.model.compact(max_rules, copy=copy)

    @precondition(lambda self: self.model.n_rules)
    @rule()
    def importances(self):
        assert round(sum(self.model.importances().values()), 9) in (0, 1)

    @precondition(lambda self: self.model.evolving)
    @rule(others=st.lists(row_counts, max_size=2), is_first=st.booleans())
    def merge(self, others, is_first):
        models = [self.kind(**self.setup) for _ in others]
        for seed, (model, rows) in enumerate(zip(models, others, strict=True)):
            model.learn_many(*self.table(rows, seed))
        self.model = xcsmix.merge([self.model, *models] if is_first else [*models, self.model])

    @rule(kept=st.sampled_from([1, 5, None]), as_text=st.booleans())
    def from_rules(self, kept, as_text):
        rules = self.model.rules()[:kept]
        seeded = self.kind.from_rules(rules.to_json() if as_text else rules, seed=1)
        assert seeded.n_rules == len(rules)
        if rules:  # a model of very few rows shows none
            self.model, self.has_rows = seeded, False


class RegressorCalls(TableCalls):
    kind = xcsmix.XCSFRegressor

    def table(self, rows, seed):
        X, y = weather(rows, seed)
        y[-1] += 1e6 * (seed % 10 == 0)
        return X, y + 50 * (seed % 3)

    @precondition(lambda self: self.has_rows)
    @rule()
    def gradient(self):
        slopes = self.model.gradient([{"season": "winter", "load": 30.0}])
        assert np.isnan(slopes[0, 0]) and np.isfinite(slopes[0, 1])

    def answers(self, model):
        X = weather(6, seed=100)[0]
        return np.array(
            [*model.predict(X, return_std=True), *model.predict_quantiles(X, [0.01, 0.7]).T]
        )


class ClassifierCalls(TableCalls):
    kind = xcsmix.XCSClassifier

    def table(self, rows, seed):
        X, y = weather(rows, seed)
        return X, [f"{label} {seed % 2}" for label in as_labels(y)]

    def answers(self, model):
        return model.predict_proba(weather(6, seed=100)[0])


class AgentCalls(Calls):
    @initialize(
        make=st.sampled_from(
            [
                lambda: Maze("woods1"),
                lambda: Multiplexer(6),
                lambda: gymnasium.make("CartPole-v1"),
                lambda: gymnasium.make("Blackjack-v1"),
                lambda: History(Maze("woods101")),
                lambda: History(gymnasium.make("MountainCar-v0")),
                lambda: gymnasium.make("Pendulum-v1"),
            ]
        ),
        setup=st.fixed_dictionaries(common),
    )
    def start(self, make, setup):
        self.env, self.setup = make(), setup
        if isinstance(self.env.action_space, gymnasium.spaces.Box):
            setup["preset"] = "adaptive"
        self.model = xcsmix.XCSAgent(self.env.observation_space, self.env.action_space, **setup)
        self.views = [self.env.reset(seed=seed)[0] for seed in range(4)]

    @rule(steps=st.sampled_from([1, 7, 60, 200]))
    def train(self, steps):
        self.model.train(self.env, steps=steps)

    @rule(start=st.integers(0, 3), reward=st.sampled_from([0, -1, 1e6]), terminated=st.booleans())
    def act_and_learn(self, start, reward, terminated):
        view = self.views[start]
        self.model.learn(view, self.model.act(view), reward, self.views[0], terminated)

    @precondition(lambda self: isinstance(self.env.action_space, gymnasium.spaces.Discrete))
    @rule(start=st.integers(0, 3), only=st.integers(0, 1), terminated=st.booleans())
    def act_and_learn_under_a_mask(self, start, only, terminated):
        view, mask = self.views[start], np.arange(self.env.action_space.n) == only
        assert self.model.act(view, action_mask=mask) == only
        masks = {"action_mask": mask, "next_action_mask": ~mask}
        self.model.learn(view, only, 1.0, self.views[0], terminated, **masks)

    @precondition(lambda self: self.model.evolving)
    @rule()
    def compact(self):
        self.model.compact()

    def answers(self, model):
        return q_table(model, self.views)


TestRegressor, TestClassifier = RegressorCalls.TestCase, ClassifierCalls.TestCase
TestAgent = AgentCalls.TestCase
# Shrinking a failure would take minutes.
for case in (TestRegressor, TestClassifier, TestAgent):
    case.settings = settings(max_examples=16, stateful_step_count=12, phases=[Phase.generate])
del case
