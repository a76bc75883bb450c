import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.core.naive import compiled
from tests.mixing.naive import AVERAGING, Boxes, matched, shares
from tests.streams import saved_bytes, wave
from xcsmix import XCSFRegressor
from xcsmix.core.guided.breeding.regret import regret

problems = st.builds(Boxes, st.integers(0, 10**6), st.sampled_from(["constant", "linear"]))


@given(problems)
def test_the_papers_heuristics_equal_their_batch_formulas(boxes):
    model, uncertainty = boxes.model(), boxes.variance * boxes.leverage
    best = np.where(boxes.match, uncertainty, np.inf).min(axis=1, keepdims=True)
    twins = {
        "inverse_variance": 1 / boxes.variance,
        "confidence": uncertainty**-0.5,
        "max_confidence": uncertainty == best,
        "uniform": 1.0,
    }
    for name, weights in twins.items():
        assert_allclose(model.predict(boxes.X, mixing=name), boxes.average(weights), atol=1e-9)


@given(problems, st.sampled_from([0.01, 0.2, 0.4]))
def test_fitness_is_fitted_to_its_convergence_point(boxes, threshold):
    model = boxes.model("fitness", error_threshold=threshold).fit_mixing(boxes.X, boxes.Y)
    assert_allclose(
        model._parts.engine.state.population.rules["fitness"][:6],
        boxes.fitness(threshold),
        rtol=1e-8,
    )
    assert_allclose(model.predict(boxes.X), boxes.average(boxes.fitness(threshold)), atol=1e-9)


def test_fitted_fitness_keeps_the_total_and_the_deletion_votes_true():
    X, y = wave(2000)
    model = XCSFRegressor("fitness", preset="classic", max_rules=200, seed=1)
    model.learn_many(X, y)
    state = model._parts.engine.state
    live = state.population.rules["numerosity"] > 0
    before, weights = state.population.rules[live], state.population.weights.copy()
    rules = model.fit_mixing(X, y)._parts.engine.state.population.rules[live]

    assert not np.allclose(rules["fitness"], before["fitness"])
    assert_array_equal(state.population.weights, weights)
    assert state.population.fitness == pytest.approx(rules["fitness"].sum())
    lag = (
        rules["fitness"].sum() / rules["numerosity"].sum() * rules["numerosity"] / rules["fitness"]
    )
    is_unfit = (rules["experience"] > 20) & (lag > 10)
    votes = 256 * rules["set_size"] * rules["numerosity"] * np.where(is_unfit, lag, 1)
    assert is_unfit.any()
    assert_allclose(rules["vote"], np.minimum(votes, 2**42), atol=1.01)
    assert state.population.block_votes.sum() == rules["vote"].sum()


@pytest.mark.parametrize("preset", ["adaptive", "classic"])
def test_precision_and_fitness_equal_their_twins_under_evolution(preset):
    X, y = wave(1000)
    model = XCSFRegressor(preset=preset, max_rules=200, seed=1)
    model.learn_many(X, y)
    state = model._parts.engine.state
    power, shift = state.population.settings.precision_power, state.arrays.get("powers.shift", 0)
    powers = np.array([power, power, 1, 0, 0]) + shift
    assert np.any(shift) == (preset == "adaptive")
    regret_of = compiled(regret)
    for x in X[-20:]:
        rules, weights = matched(model, x, "precision")
        stored = state.population.rules[rules.slot]
        regrets = [regret_of(state.regrets, k) if state.adaptive else 1 for k in rules.slot]
        evidence = np.c_[rules.recent_variance, 1 + rules.leverage, rules.generality]
        evidence = np.c_[evidence, 1 + stored["count"], regrets]
        assert_allclose(weights, shares(rules.numerosity * np.prod(evidence**-powers, axis=1)))
        assert_allclose(matched(model, x, "fitness")[1], shares(rules.fitness))


@given(problems, st.sampled_from(AVERAGING))
def test_theorem_4_1_corollary_4_2_and_lying_between_the_rules(boxes, mixing):
    model = boxes.model(mixing).fit_mixing(boxes.X, boxes.Y)
    weights = np.zeros(boxes.match.shape)
    for row, x in enumerate(boxes.X):
        rules, weights_here = matched(model, x)
        weights[row, rules.slot] = weights_here
    mixed, local = model.predict(boxes.X)[:, 0], np.where(boxes.match, boxes.local[..., 0], np.nan)
    errors, bounds = (boxes.Y[:, 0] - mixed) ** 2, (weights * boxes.residuals**2).sum(axis=1)

    assert (errors <= bounds + 1e-9).all()
    assert errors.sum() <= bounds.sum() + 1e-9
    assert (np.nanmin(local, axis=1) - 1e-9 <= mixed).all()
    assert (mixed <= np.nanmax(local, axis=1) + 1e-9).all()


@pytest.mark.parametrize("mixing", ["inverse_variance", "confidence", "max_confidence"])
def test_an_exact_rule_wins_and_one_without_a_variance_counts_only_alone(mixing):
    model = XCSFRegressor.from_boxes([[0], [0], [3]], [[1], [3], [9]], local_model="constant")
    model.fit([[0], [1], [2], [9]], [5.0, 5.0, 2.0, 70.0])
    assert_allclose(model.predict([[0.5], [3], [8]], mixing=mixing), [5, 4, 70], rtol=1e-4)


def test_a_mixer_with_nothing_to_fit_leaves_the_model_as_it_was():
    boxes = Boxes(0)
    model = boxes.model("confidence")
    before = saved_bytes(model)
    assert saved_bytes(model.fit_mixing(boxes.X, -boxes.Y)) == before
