"""The parameters that undo the classic preset's departures from the textbook."""

from collections import Counter

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiBinary

from tests.core.naive import compiled
from xcsmix import XCSAgent, XCSFRegressor
from xcsmix.core.xcs.conditions.operators import cross_conditions
from xcsmix.learners.base import parts_of


def agent(space=None, **parameters):
    return XCSAgent(space or Discrete(3), Discrete(2), preset="classic", seed=1, **parameters)


def population(learner):
    return parts_of(learner).engine.state.population


@pytest.mark.parametrize("crossover", ["one_point", "two_point"])
def test_crossover_swaps_a_stretch_between_evenly_drawn_places(crossover):
    model = XCSFRegressor(preset="classic", crossover=crossover, seed=1)
    model.learn_one([0.0, "a", 0.0], 1.0)
    p, seen = population(model), Counter()
    for _ in range(3600):
        for k in (0, 1):
            p.lower[k], p.upper[k], p.allowed[k] = k, k, k
        compiled(cross_conditions)(p, 0, 1)
        mine, theirs = (
            np.r_[p.lower[k, 0], p.upper[k, 0], p.allowed[k, 1], p.lower[k, 2], p.upper[k, 2]]
            for k in (0, 1)
        )
        assert (mine + theirs == 1).all()
        seen[tuple(np.flatnonzero(mine))] += 1
    ends = [5] * 6 if crossover == "one_point" else range(6)
    expected = Counter(tuple(range(*sorted([a, b]))) for a in range(6) for b in ends)
    assert seen.keys() == expected.keys()
    assert all(abs(seen[key] - 100 * expected[key]) < 40 * expected[key] ** 0.5 for key in seen)


def bred_from(**parameters):
    """Return two parents with unlike numbers, and the children of the next step."""
    own = agent(MultiBinary(12), ga_interval=0, crossover_probability=1, **parameters)
    zeros, p = np.zeros(12, int), population(own)
    own.learn(zeros, 0, 0.0, zeros, True)
    while np.count_nonzero(p.rules["numerosity"] * (p.rules["action"] == 0)) < 12:
        own.learn(zeros, 0, 0.0, zeros, True)
    live = np.flatnonzero(p.rules["numerosity"] * (p.rules["action"] == 0))
    p.weights[live, 0, 0], before = 100.0 * np.arange(len(live)), p.rules["numerosity"] > 0
    own.learn(zeros, 0, 0.0, zeros, True)
    return p, live, np.flatnonzero((p.rules["numerosity"] > 0) > before)


def test_a_crossed_child_predicts_its_parents_mean():
    for choice in ("parent", "mean"):
        p, live, children = bred_from(child_prediction=choice, mutation_probability=0.3)
        parents, (one, other) = p.weights[live, 0, 0], p.weights[children, 0, 0]
        assert (one == other) == (choice == "mean")
        assert np.isclose((one + other) / 2, (parents + parents[:, None]) / 2).any()
    with pytest.raises(ValueError, match='needs local_model="constant"'):
        XCSFRegressor(preset="classic", child_prediction="mean")


@pytest.mark.parametrize(("choice", "copies"), [("copy", 5), ("rule", 1)])
def test_a_childs_fitness(choice, copies):
    own = agent(MultiBinary(12), ga_interval=0, mutation_probability=0.5, child_fitness=choice)
    zeros, p = np.zeros(12, int), population(own)
    own.learn(zeros, 0, 0.0, zeros, True, evolve=False)
    p.rules["numerosity"][0], p.numerosity = 5, 6
    own.learn(zeros, 0, 0.0, zeros, True)
    np.testing.assert_allclose(p.rules["fitness"][2:4], 0.1 * p.rules["fitness"][0] / copies)


def test_a_step_without_evolution_learns_but_does_not_breed():
    own = agent(ga_interval=0)
    for _ in range(20):
        own.learn(0, 1, 5.0, 1, True, evolve=False)
    assert own.statistics()["births"] == 0 and own.q_values(0)[1] == 5
    own.learn(0, 1, 5.0, 1, True)
    assert own.statistics()["births"] == 2


@pytest.mark.parametrize(("covering", "value"), [("learning", 5), ("matching", 0)])
def test_the_value_of_an_action_that_no_rule_advocates(covering, value):
    own = agent(wildcard_probability=0, covering=covering)
    own.learn(0, 1, 5.0, 1, True)
    assert own.q_values(2)[1] == value


@pytest.mark.parametrize(
    ("clips", "is_final", "future"), [(True, False, 2.0), (True, True, 1.0), (False, True, 1000.0)]
)
def test_the_bootstrapped_value(clips, is_final, future):
    own = agent(wildcard_probability=0, gamma=0.5, clip_values=clips)
    own.learn(0, 1, 1.0, 1, is_final)
    population(own).weights[:] = 1000.0
    own.learn(2, 0, 0.0, 0, False)
    assert own.q_values(2)[0] == 0.5 * future


@pytest.mark.parametrize(("order", "error"), [("before", (8 + 4) / 2), ("after", (0 + 2) / 2)])
def test_which_prediction_the_error_measures(order, error):
    own = agent(error_update=order)
    for reward in (8.0, 4.0):
        own.learn(0, 0, reward, 1, True)
    assert population(own).rules["error"][0] == error
