"""The hinge loss and the grouping of symbols, against plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.core import naive
from tests.core.naive import compiled
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.guided.replay.fitting import fit_by_replay
from xcsmix.core.guided.replay.hinge import STRETCHES
from xcsmix.core.guided.replay.search import find_rows


def widest_replayed(model):
    state = model._parts.engine.state
    p = state.population
    k = naive.live(state)[p.rules["experience"][naive.live(state)].argmax()]
    p.lower[k], p.upper[k], p.allowed[k] = (-np.inf, np.inf, naive.ALL_SYMBOLS)
    rows = compiled(find_rows)(p, state.replay, k, 150, 0)
    compiled(fit_by_replay)(p, state.replay, k, rows)
    places = state.replay.places[:rows]
    design = np.array([naive.terms(state, k, x) for x in state.stream.window_x[:, places].T])
    return state, k, design, state.stream.window_y[:, places].T


@pytest.fixture
def sliced():
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = XCSClassifier(seed=1, max_rules=50)
    model.learn_many(X, np.digitize(X[:, 0] + X[:, 1], [0, 1]))
    return model


def missed(Y, scores):
    return np.where(Y > 0.5, np.maximum(1 - scores, 0), np.minimum(-scores, 0))


def test_a_newborn_takes_rounds_of_least_squares_down_the_hinge_loss(sliced):
    state, k, design, Y = widest_replayed(sliced)
    ridge = np.diag([0, 1, 1]) / state.population.rules[k].slope_prior
    fit = np.linalg.solve(design.T @ design + ridge, design.T)
    weights = plain = fit @ Y
    for stretch in STRETCHES:
        scores = design @ weights
        weights = fit @ (scores + stretch * missed(Y, scores))
    assert_allclose(state.population.weights[k], weights.T, atol=1e-9)
    assert np.sum(missed(Y, design @ weights) ** 2) < 0.9 * np.sum(missed(Y, design @ plain) ** 2)


def test_a_row_far_on_the_right_side_moves_no_weight(sliced):
    state, k, _, _ = widest_replayed(sliced)
    p = state.population
    state.rebuild()
    weights, count = p.weights[k].copy(), p.rules[k].count
    scores = p.weights[k] @ naive.terms(state, k, np.array([-2.0, -2.0]))
    assert scores[sliced._parts.targets.labels.index(0)] > 1
    sliced.learn_one([-2.0, -2.0], 0)
    is_unmoved = (p.weights[k] == weights).all(axis=1)
    assert p.rules[k].count > count
    assert (is_unmoved == ((scores > 1) | (scores < 0))).all()


def test_an_indicator_groups_the_few_symbols_with_which_the_target_runs_high():
    codes, model = np.arange(300) % 6, XCSFRegressor(seed=1, max_rules=50)
    model.learn_many(
        {"kind": np.array(list("abcdef"))[codes]}, np.array([0, 5, 4, 1, 0, 6.0])[codes]
    )
    state, k, _, _ = widest_replayed(model)
    assert state.population.indicator[k, 0] == 0b100110
