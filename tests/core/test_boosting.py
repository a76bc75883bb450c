"""The boosted rules' kernels against plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from tests.core.naive import compiled
from xcsmix import XCSClassifier
from xcsmix.core.boosting import breeding, fitting, rules


@pytest.fixture
def state():
    """Its window has wrapped, and its boosted rules have outgrown their room."""
    random = np.random.default_rng(0)
    a, b, kind = *random.random((2, 1100)), random.choice(list("pqrst"), 1100)
    y = (a > 0.3).astype(int) + ((b > 0.5) != (kind < "r"))
    X = {"a": np.where(random.random(1100) < 0.1, np.nan, a), "b": b.round(1), "kind": kind}
    model = XCSClassifier(seed=1, window=500, max_rules=100)
    model.learn_many(X, y, weights=random.uniform(0.5, 2, 1100))
    state = model._parts.engine.state
    compiled(fitting.score_new_rows)(state.stream, state.boosting)
    assert state.boosting.count == 100
    return state


def matches(state):
    own, bins = state.boosting, state.replay.row_bins[:, :500].astype(np.uint64)
    is_shut = own.shut_bins[: own.count, :, None] >> bins[own.features[: own.count]] & np.uint64(1)
    return ~is_shut.any(axis=1)


def chances(state):
    return softmax(matches(state).T @ state.boosting.scores[: state.boosting.count], axis=1)


def test_the_kept_margins_are_exactly_the_sums_of_the_matching_rules(state):
    assert_array_equal(state.boosting.margins, matches(state).T @ state.boosting.scores[:100])
    assert_allclose(state.boosting.chances.T, chances(state))


def test_a_refit_is_a_damped_newton_step_on_the_rules_rows(state):
    for k in range(0, 100, 7):
        before, own = state.boosting.scores[k].copy(), chances(state)
        weights = state.stream.window_weight * matches(state)[k]
        gradient = weights @ (state.stream.window_y.T - own) - fitting.RIDGE * before
        step = gradient / (weights @ (own * (1 - own)) + fitting.RIDGE)
        step = step.clip(-fitting.LONGEST_STEP, fitting.LONGEST_STEP) * (1 - 1 / len(step))
        compiled(fitting.refit_rule)(state.findings, state.boosting, k)
        wanted = before + fitting.LEARNING_RATE * step
        assert_allclose(state.boosting.scores[k], wanted, atol=fitting.GRAIN)


def test_the_answer_is_a_softmax_of_both_populations_evidence(state):
    own, classes = state.boosting, state.sizes.outputs
    mixed, least = softmax(np.arange(classes)), rules.LEAST_SHARE / classes
    for x, boosted in zip(state.stream.window_x.T[:40].copy(), chances(state), strict=False):
        evidence = np.log(mixed + least), np.log(boosted + least), boosted
        compiled(rules.add_boosted)(state.stream, own, x, answer := mixed.copy())
        assert_allclose(answer, softmax(np.log(mixed) + own.theta @ evidence), atol=1e-5)


def test_the_sampled_rows_stand_for_all(state):
    own, totals = state.boosting, []
    for _ in range(100):
        arguments = state.population, own, state.findings, 1
        total = compiled(breeding._measure_errors)(*arguments)
        rows = compiled(breeding._sample_rows)(*arguments, total)
        totals.append(own.sample[:, :rows].sum(axis=1))
    errors, weights = state.stream.window_y[1] - own.chances[1], state.stream.window_weight
    wanted = weights @ errors, weights @ (own.chances[1] * (1 - own.chances[1]))
    assert_allclose(np.mean(totals, axis=0), wanted, atol=0.03 * weights @ abs(errors))


@pytest.mark.parametrize("seed", range(5))
def test_the_best_side_is_the_best_of_all_that_keep_the_seed(state, seed):
    random, own = np.random.default_rng(seed), state.boosting
    own.histogram[:] = 0
    own.histogram[:, :10] = random.normal(0.5, 1, 10), random.random(10)
    sides = [range(end + 1) for end in range(4, 10)] + [range(start, 10) for start in range(5)]
    sums = np.array([own.histogram[:, side].sum(axis=1) for side in sides])
    gains = sums[:, 0] * abs(sums[:, 0]) / (sums[:, 1] + fitting.RIDGE)
    gain, bins = compiled(breeding._best_side)(own, np.uint64(1023), 4)
    assert gain == pytest.approx(gains.max())
    assert [place for place in range(10) if int(bins) >> place & 1] == [*sides[gains.argmax()]]


def test_a_set_takes_the_symbols_that_pull_as_the_seeds_does(state):
    state.boosting.histogram[:, :4] = [3, -2, 4, 0.1], [1, 1, 1, 1]
    gain, bins = compiled(breeding._best_set)(state.boosting, np.uint64(0b1111), 2)
    assert (gain, bins) == (pytest.approx(49 / (2 + fitting.RIDGE)), 0b101)
