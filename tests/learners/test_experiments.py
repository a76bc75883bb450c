"""`evolving`, `parameters` and `statistics`."""

import copy
import math
import pickle

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import xcsmix
from tests.core import naive
from tests.streams import as_labels, saved_bytes, wave
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor, plot
from xcsmix.envs import Maze
from xcsmix.mixing import _names
from xcsmix.mixing._least_squares import EVOLVED_ROOT_RIDGE
from xcsmix.parameters import agent, supervised

EVENTS = ("births", "coverings", "deletions", "subsumptions")
SMALL = {"max_rules": 40, "ga_interval": 5, "seed": 1}


class Table:
    """Later rows are sorted and move to a new region, and their relation changes."""

    def __init__(self, kind=XCSFRegressor, **parameters):
        self.model = kind(**SMALL | parameters)

    def teach(self, later=False):
        X, y = wave(900, seed=later)
        if later:
            X, y = 3 * X[X[:, 0].argsort()], -y[X[:, 0].argsort()]
        self.model.learn_many(X, as_labels(y) if isinstance(self.model, XCSClassifier) else y)

    def answers(self):
        return self.model.explain([0.5, 0.5]).value


class Episodes:
    def __init__(self, env, **parameters):
        self.env = env
        self.model = XCSAgent(env.observation_space, env.action_space, **SMALL | parameters)

    def teach(self, later=False):
        self.model.train(self.env, steps=300)

    def answers(self):
        return self.model.q_values(self.env.reset(seed=0)[0])


RUNS = {
    "adaptive": Table,
    "ellipsoid": lambda: Table(condition="ellipsoid", delay=3),
    "classic": lambda: Table(preset="classic", set_subsumption=True, error_threshold=0.3),
    "classes": lambda: Table(XCSClassifier),
    "discrete agent": lambda: Episodes(Maze("maze4")),
    "classic agent": lambda: Episodes(Maze("woods1"), preset="classic", set_subsumption=True),
    "shared agent": lambda: Episodes(gymnasium.make("Pendulum-v1"), window=400),
}


def state_of(model):
    return model._parts.engine.state


def conditions(model):
    state = state_of(model)
    parts = (
        state.population.rules["numerosity"],
        state.population.lower,
        state.population.upper,
        state.population.allowed,
    ) + ((state.ellipsoids.to_ball,) if state.population.shape else ())
    slots = naive.live(state)
    slots = slots[state.population.rules["action"][slots] < state.sizes.actions]  # not the retired
    return [part[slots].tobytes() for part in parts if len(part)]


def events(model):
    return [model.statistics()[name] for name in EVENTS]


@pytest.mark.parametrize("kind", RUNS)
def test_a_held_population_learns_with_its_conditions_still_and_then_evolves_again(kind):
    run = RUNS[kind]()
    run.teach()
    found = run.model.statistics()
    assert found["births"] > 0 and found["coverings"] > 0 and found["deletions"] > 0
    assert found["micro_rules"] == found["births"] + found["coverings"] - found["deletions"]

    run.model.evolving = False
    run.model = pickle.loads(pickle.dumps(run.model))
    assert run.model.statistics() == found and not run.model.evolving
    before, weights = conditions(run.model), state_of(run.model).population.weights.copy()
    run.teach(later=True)
    assert conditions(run.model) == before and events(run.model) == [found[e] for e in EVENTS]
    assert not np.array_equal(state_of(run.model).population.weights, weights)

    run.model.evolving = True
    run.teach()
    assert conditions(run.model) != before and run.model.statistics()["births"] > found["births"]


@pytest.mark.parametrize("kind", ["adaptive", "classes", "discrete agent", "shared agent"])
def test_all_eleven_mixers_learn_on_a_held_population_and_resume_exactly(kind):
    run = RUNS[kind]()
    run.teach()
    run.model.evolving = False
    assert len(_names(evolves=False)) == 11
    for name in _names(evolves=False):
        run.model.mixing = name
        twin = copy.copy(run)
        twin.model = copy.deepcopy(run.model)
        for each in (run, twin) if name.startswith("least") else (run,):
            each.teach()
        assert np.isfinite(run.answers()).all()
        assert not name.startswith("least") or saved_bytes(twin.model) == saved_bytes(run.model)


def test_least_squares_on_held_rules_is_a_ridge_fit_that_evolution_makes_it_forget():
    (X, y), model = wave(900), XCSFRegressor(preset="classic", **SMALL)
    model.learn_many(X, y)
    model.evolving, model.mixing = False, "least_squares"
    state, X, y = state_of(model), X[-150:], y[-150:]
    matches = np.array([[naive.matches(state, k, x) for k in naive.live(state)] for x in X])
    local = [
        [state.population.weights[k, 0] @ naive.terms(state, k, x) for k in naive.live(state)]
        for x in X
    ]
    design, is_covered = (matches * local)[:, matches.any(axis=0)], matches.any(axis=1)
    ridge = EVOLVED_ROOT_RIDGE**2 * (design**2).sum(axis=0) / (design != 0).sum(axis=0)
    expected = design @ np.linalg.solve(design.T @ design + np.diag(ridge), design.T @ y)
    assert_allclose(model.fit_mixing(X, y).predict(X)[is_covered], expected[is_covered], atol=1e-8)

    with pytest.raises(ValueError, match="least_squares fits the weights of all rules together"):
        model.evolving = True
    assert not model.evolving
    model.mixing, model.evolving = "precision", True
    model.evolving = False
    assert_allclose(model.predict(X, mixing="least_squares"), model.predict(X))


def test_a_held_rule_takes_exact_least_squares_steps_from_where_it_was():
    model = XCSFRegressor(preset="classic", **SMALL)
    model.learn_many(*wave(900))
    model.evolving, state, (X, y) = False, state_of(model), wave(200, seed=1)
    k = max(naive.live(state), key=state.population.rules["experience"].item)
    rows = [naive.matches(state, k, x) for x in X]
    design = np.array([naive.terms(state, k, x) for x in X[rows]])
    precision = np.linalg.inv(naive.covariance(state, k))
    moments = precision @ state.population.weights[k, 0] + design.T @ y[rows]
    model.learn_many(X, y)
    assert_allclose(
        state.population.weights[k, 0], np.linalg.solve(precision + design.T @ design, moments)
    )


def test_a_returning_concept_waits_for_the_hold_to_end_and_keeps_the_counts():
    X, y = wave(1200)
    model = XCSFRegressor(max_rules=100, seed=1)
    for sign in (1, -1):
        model.learn_many(X, sign * y)
    model.evolving = False
    model, held, counts = copy.deepcopy(model), conditions(model), events(model)
    model.learn_many(X[:30], y[:30])
    assert conditions(model) == held and model._parts.engine.repository
    model.evolving = True
    model.learn_many(X[:200], y[:200])
    assert state_of(model).stream.time < 2400  # the first concept's clock
    assert state_of(model).population.settings.breeds and model.statistics()["births"] > counts[0]


def test_what_would_replace_held_rules_is_refused_and_changes_nothing():
    table, episodes = Table(), Episodes(Maze("woods1"))
    for run in (table, episodes):
        with pytest.raises(ValueError, match="no rules to hold still"):
            run.model.evolving = False
        run.teach()
        with pytest.raises(ValueError, match="must be one of True, False"):
            run.model.evolving = "no"
        run.model.evolving = False
    model, before = table.model, saved_bytes(table.model)
    calls = (lambda: model.fit(*wave(9)), lambda: xcsmix.merge([model, model]))
    for call in (*calls, model.compact, episodes.model.compact):
        with pytest.raises(ValueError, match="evolving = True"):
            call()
    assert saved_bytes(model) == before
    assert not XCSFRegressor.from_rules(model.rules()).evolving
    assert XCSFRegressor.from_rules(model.rules()[:0]).evolving


def test_given_boxes_never_evolve():
    model = XCSFRegressor.from_boxes([[0]], [[1]])
    model.evolving = False
    with pytest.raises(ValueError, match="from_boxes"):
        model.evolving = True
    assert not model.fit([[0.5]], [1.0]).evolving and events(model) == [0] * 4


@pytest.mark.parametrize("kind", ["adaptive", "classic", "discrete agent", "shared agent"])
def test_the_statistics_equal_a_count_by_hand_and_change_nothing(kind):
    run = RUNS[kind]()
    assert math.isnan(run.model.statistics()["generality"])
    run.teach()
    state, before = state_of(run.model), saved_bytes(run.model)
    slots, X = naive.live(state), naive.window_rows(state)[2]
    matches = np.array([[naive.matches(state, k, x) for k in slots] for x in X])
    found, copies = run.model.statistics(), state.population.rules["numerosity"][slots]
    assert (found["macro_rules"], found["micro_rules"]) == (len(slots), copies.sum())
    assert found["match_set_size"] == pytest.approx(matches.sum(axis=1).mean())
    assert found["generality"] == pytest.approx(np.average(matches.mean(axis=0), weights=copies))
    assert saved_bytes(run.model) == before


def test_statistics_between_predicting_a_row_and_learning_it_do_not_disturb_it():
    plain, watched = XCSFRegressor(**SMALL), XCSFRegressor(**SMALL)
    for x, y in zip(*wave(60), strict=True):
        plain.learn_one(x, y)
        watched.predict_one(x)
        watched.statistics()
        watched.learn_one(x, y)
    assert saved_bytes(watched) == saved_bytes(plain)


@pytest.mark.parametrize(
    ("parameters", "subsumes"),
    [
        ({"preset": "classic", "ga_subsumption": False}, False),
        ({"preset": "classic"}, True),
        ({"preset": "classic", "ga_subsumption": False, "set_subsumption": True}, True),
        ({"max_rules": 300, "ga_interval": 100}, True),
    ],
)
def test_each_kind_of_subsumption_is_counted(parameters, subsumes):
    X, model = wave(2500)[0], XCSFRegressor(error_threshold=0.1, **SMALL | parameters)
    model.learn_many(X, X[:, 0] + np.random.default_rng(0).normal(0, 0.02, len(X)))
    found = model.statistics()
    assert (found["subsumptions"] > 0) == subsumes
    assert found["micro_rules"] == found["births"] + found["coverings"] - found["deletions"]


def test_a_merged_model_counts_on_from_the_sums():
    run = Table()
    run.teach()
    assert events(xcsmix.merge([run.model, run.model]))[0] >= 2 * events(run.model)[0]


def test_parameters_are_the_constructors_with_the_values_in_force():
    model, (X, y) = XCSFRegressor("gate", smooth=True, window=300, seed=4), wave(300)
    chosen = {"mixing": "gate", "seed": 4, "preset": "adaptive", "window": 300, "absent": None}
    assert model.parameters.keys() == {"mixing", "seed", "preset", *supervised.PARAMETERS}
    assert chosen.items() <= model.parameters.items()
    assert model.parameters["local_model"] is model.parameters["error_threshold"] is None
    model.learn_many(X, y)
    assert model.parameters["local_model"] is model.parameters["error_threshold"] is None
    in_force = model.parameters_in_force()
    assert (in_force["local_model"], in_force["absent"]) == ("quadratic", "missing")
    assert in_force["error_threshold"] == pytest.approx(0.01 * y.std(), rel=0.1)
    assert XCSFRegressor(**model.parameters).parameters == model.parameters
    assert XCSClassifier(update="nlms").parameters["preset"] == "adaptive"


@pytest.mark.parametrize("kind", ["discrete agent", "classic agent", "shared agent"])
def test_an_agents_parameters_are_its_constructors(kind):
    run = RUNS[kind]()
    found, spaces = run.model.parameters, (run.env.observation_space, run.env.action_space)
    assert found.keys() == {"mixing", "seed", "preset", *agent.ALL_PARAMETERS}
    assert found["preset"] == ("classic" if "classic" in kind else "adaptive")
    assert XCSAgent(*spaces, **found).parameters == found


class Tuned(XCSFRegressor):
    def __init__(self, **parameters):
        self.parameters = parameters
        super().__init__(**parameters)


def test_parameters_cannot_be_set_except_as_a_subclasss_own():
    with pytest.raises(TypeError):
        XCSFRegressor().parameters["window"] = 5
    with pytest.raises(AttributeError, match="fixed when a model is made"):
        XCSFRegressor().parameters = {}
    assert copy.deepcopy(Tuned(window=5)).parameters == {"window": 5}


def test_the_plot_draws_every_statistic_in_order_of_time():
    run = Table()
    start = run.model.statistics()
    run.teach()
    end = run.model.statistics()
    figure = plot.statistics({900: end, 0: start})
    lines = [line for ax in figure.axes for line in ax.lines]
    numbers = [value for name, value in end.items() if name != "findings"]
    assert sorted(line.get_ydata()[-1] for line in lines) == sorted(numbers)
    assert all(list(line.get_xdata()) == [0, 900] for line in lines)
    for history in ({}, end, [end]):
        with pytest.raises(ValueError, match="history must map"):
            plot.statistics(history)
