import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import naive
from tests.core.naive import compiled
from tests.core.populations import evolved
from xcsmix import XCSFRegressor
from xcsmix.core.guided.breeding.regret import OWN, REGRET_DECAY, REGRET_PRIOR, SYSTEM
from xcsmix.core.guided.weighing.powers import SQUARES_PRIOR, tune_powers
from xcsmix.core.state.stepping import learn_rows, predict_rows
from xcsmix.core.xcs.credit import power_of
from xcsmix.testing import batch_fitness


@given(st.floats(1e-3, 10), st.one_of(st.integers(0, 30).map(float), st.floats(0, 30)))
def test_powers(base, power):
    assert compiled(power_of)(base, power) == pytest.approx(base**power, rel=1e-12)


@given(st.integers(0, 10**6))
def test_gradient_updates_reach_the_papers_convergence_points(seed):
    random = np.random.default_rng(seed)
    lower = np.array([0, random.uniform(0.2, 0.3), random.uniform(0.5, 0.6), 0])
    upper = np.array([0.4, 0.7, 1, 1])
    x = np.tile(random.permutation(np.linspace(0, 1, 100)), 300)
    model = XCSFRegressor.from_boxes(
        lower[:, None], upper[:, None], local_model="constant", learning_rate=0.001
    )
    model.learn_many(x[:, None], x**2)
    holds = (lower <= x[:100, None]) & (x[:100, None] <= upper)
    y = np.where(holds, x[:100, None] ** 2, np.nan)
    error = np.nanmean(abs(y - np.nanmean(y, axis=0)), axis=0)
    fitness = batch_fitness(holds, error, error_threshold=0.01)
    set_size = (holds * holds.sum(axis=1, keepdims=True)).sum(axis=0) / holds.sum(axis=0)
    rules = model._parts.engine.state.population.rules[:4]
    np.testing.assert_allclose(rules["error"], error, rtol=0.01)
    np.testing.assert_allclose(rules["fitness"], fitness, rtol=0.03)
    np.testing.assert_allclose(rules["set_size"], set_size, rtol=0.01)


def test_the_first_errors_are_averaged():
    model = XCSFRegressor.from_boxes([[0]], [[1]], local_model="constant", learning_rate=0.25)
    y = np.array([4.0, 0.0, 5.0, 1.0, 9.0])
    misses = abs(y - [0, 4, 2, 3, 2.5])
    model.learn_many(np.zeros((5, 1)), y)
    assert model._parts.engine.state.population.rules[0].error == pytest.approx(
        0.75 * misses[:4].mean() + 0.25 * misses[4]
    )


def predicted(state, x):
    means = np.empty((1, 1))
    predict_rows(state, x[None], means, means[:0])
    return means[0, 0]


def test_precision_follows_its_formula():
    state, X = evolved("adaptive")
    p = state.population
    assert np.all(state.powers.shift != 0)
    for x in X:
        predicted(state, x)
        rules = p.rules[naive.members(state)]
        prior = rules["recent_prior"] * p.settings.variance_prior * state.stream.pooled_variance
        losses = state.regrets.losses[naive.members(state)]
        shrink = REGRET_PRIOR * state.findings.typical_loss
        statistics = [
            (rules["recent_squares"] + prior) / (rules["recent_count"] + rules["recent_prior"]),
            1 + p.leverage[: len(rules)],
            (rules["experience"] + 1) / (state.stream.time - rules["first_row"] + 1),
            1 + rules["count"],
            (losses[:, OWN] + shrink) / (losses[:, SYSTEM] + shrink),
        ]
        powers = state.powers.shift + np.array([2, 2, 1, 0, 0])
        weights = rules["numerosity"] * np.prod(statistics ** -powers[:, None], axis=0)
        np.testing.assert_allclose(p.mixing_weight[: len(rules)], weights / weights.sum())


def test_the_powers_step_down_the_gradient_found_by_finite_differences():
    state, X = evolved("adaptive")
    x, y = X[0], np.array([predicted(state, X[0]) + 0.2])

    def loss(shift):
        moved = state.copy()
        moved.powers.shift[:] += shift
        return (y[0] - predicted(moved, x)) ** 2 / 2 / state.stream.pooled_variance

    gradient = np.array([(loss(step) - loss(-step)) / 2e-5 for step in 1e-5 * np.eye(5)])
    before, state.powers.squares[:] = state.powers.shift.copy(), 0.0
    compiled(tune_powers)(state.population, state.powers, y)
    step = state.powers.power_rate * gradient / np.sqrt(gradient**2 + SQUARES_PRIOR)
    np.testing.assert_allclose(before - state.powers.shift, step, rtol=1e-4, atol=1e-10)


def test_regret_sums_a_rules_losses_beside_the_systems():
    state, X = evolved("adaptive")
    state = state.without("effects")  # which would be taken off the target
    state.population.settings.breeds = False
    mixed = predicted(state, X[0])
    slots = naive.members(state)
    before, local = (
        state.regrets.losses[slots],
        state.population.prediction[: len(slots), 0].copy(),
    )
    learn_rows(state, X[:1], np.array([[0.5]]), np.ones(1), np.empty((1, 1)))
    after = state.regrets.losses[slots]
    for whose, guess in ((OWN, local), (SYSTEM, mixed)):
        np.testing.assert_allclose(
            after[:, whose], REGRET_DECAY * before[:, whose] + (0.5 - guess) ** 2
        )
