"""`smooth=True` and `gradient`."""

import datetime
from collections import namedtuple

import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix
from benchmarks.arm import GRAVITY, inverse_dynamics, torques
from benchmarks.smooth import SURFACES, slope_error
from tests.streams import rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.learners.base import parts_of


def largest_jump(predict, start, end, points=2000):
    """Halve the steepest stretches of a line until only a jump could be left in them."""
    line = np.linspace(start, end, points)
    steepest = np.argsort(abs(np.diff(predict(line))))[-200:]
    low, high = line[steepest], line[steepest + 1]
    for _ in range(25):
        middle = (low + high) / 2
        is_left = abs(predict(middle) - predict(low)) > abs(predict(high) - predict(middle))
        low, high = (
            np.where(is_left[:, None], low, middle),
            np.where(is_left[:, None], middle, high),
        )
    return abs(predict(high) - predict(low)).max()


def learned(rows=1000, **options):
    model = XCSFRegressor(seed=1, **{"max_rules": 200} | options)
    model.learn_many(*wave(rows))
    return model


@pytest.mark.parametrize(
    "options",
    [{}, {"condition": "ellipsoid"}, {"preset": "classic"}, {"local_model": "constant"}]
    + [{"mixing": name} for name in ("inverse_variance", "confidence", "gate")],
    ids=str,
)
def test_predictions_have_no_jump_inside_the_data_or_outside(options):
    line = [-1, -0.7], [2, 1.8]
    assert largest_jump(learned(**options).predict, *line) > 1e-3
    assert largest_jump(learned(smooth=True, **options).predict, *line) < 1e-6


def test_gaps_and_shared_borders_between_boxes_make_no_jump():
    lower, upper = [[0], [1], [5], [8]], [[1], [2], [6], [9]]
    model = XCSFRegressor.from_boxes(lower, upper, local_model="constant", smooth=True)
    model.fit([[0.4], [0.6], [1.4], [1.6], [5.4], [5.6]], [0, 0.2, 1, 1.2, 3, 3.2])
    assert_allclose(model.predict([[0.5], [1], [1.5], [5.5], [8.5]]), [0.1, 0.6, 1.1, 3.1, 3.1])
    assert largest_jump(model.predict, [-3], [12]) < 1e-6
    assert "from the 2 nearest rules" in str(model.explain([1]))


def test_the_fast_layer_makes_no_jump_and_is_part_of_the_gradient():
    time = np.arange(1500)
    X = np.column_stack([time, np.sin(time / 30)])
    model = XCSFRegressor(smooth=True, max_rules=200, seed=1)
    model.learn_many(X, X[:, 1] + np.random.default_rng(0).normal(0, 0.1, 1500).cumsum())
    assert model.explain(X[-1]).adjustment != 0
    assert largest_jump(model.predict, X[-1] - [90, 0.5], X[-1] + [90, 0.5]) < 1e-6
    x, steps = X[-1] + [1, 0.01], np.diag([1e-4, 1e-6])
    differences = (model.predict(x + steps) - model.predict(x - steps)) / 2 / steps.diagonal()
    assert_allclose(model.gradient([x])[0], differences, rtol=1e-3)


def test_class_probabilities_have_no_jump():
    X, y = wave(1000)
    model = XCSClassifier(smooth=True, max_rules=200, seed=1)
    model.learn_many(X, y > 0.5)
    assert largest_jump(lambda X: model.predict_proba(X)[:, 0], [0, 0], [1, 0.9]) < 1e-6


@pytest.mark.parametrize("mixing", ["max_confidence", "referee", "k1"])
def test_a_mixer_that_would_still_jump_is_refused(mixing):
    model = learned(50, smooth=True)
    for use in (
        lambda: XCSFRegressor(mixing, smooth=True),
        lambda: setattr(model, "mixing", mixing),
        lambda: model.predict([[0, 0]], mixing=mixing),
    ):
        with pytest.raises(ValueError, match=f"smooth=True needs .* {mixing} does not"):
            use()
    assert model.mixing == "precision"


def test_the_agent_is_not_smooth():
    with pytest.raises(TypeError, match="no parameter 'smooth'"):
        xcsmix.XCSAgent(gymnasium.spaces.Box(0, 1), gymnasium.spaces.Discrete(2), smooth=True)


@pytest.mark.parametrize(
    ("features", "given", "used"),
    [(10, None, "quadratic"), (11, None, "linear"), (2, "linear", "linear")],
)
def test_smooth_rules_are_quadratic_where_features_are_few(features, given, used):
    model, blank = (XCSFRegressor(smooth=True, local_model=given, max_rules=9) for _ in range(2))
    model.learn_many(*wave(20, n_features=features))
    assert parts_of(xcsmix.merge([blank, model])).engine.options["local_model"] == used


@pytest.mark.parametrize("condition", ["box", "ellipsoid"])
def test_the_gradient_is_that_of_predict_and_changes_nothing(condition):
    model, X = learned(smooth=True, condition=condition), wave(200, seed=1)[0] * 1.4 - 0.2
    before, steps = saved_bytes(model), 1e-7 * np.eye(2)
    differences = [(model.predict(X + step) - model.predict(X - step)) / 2e-7 for step in steps]
    assert_allclose(model.gradient(X), np.transpose(differences), rtol=1e-3, atol=1e-5)
    assert saved_bytes(model) == before


def test_without_smoothing_the_gradient_mixes_the_slopes_even_at_an_edge():
    model = XCSFRegressor.from_boxes([[0], [1]], [[1], [2]], mixing="uniform")
    model.fit([[0.0], [0.5], [1.5], [2.0]], [0.0, 1.0, 9.0, 7.0])
    assert_allclose(model.gradient([[0.3], [1], [1.9], [50]])[:, 0], [2, -1, -4, -4], rtol=1e-6)


def test_the_slopes_of_a_noisy_surface_are_within_a_tenth():
    assert slope_error(SURFACES["sin 6a · cos 4b"], 0.05, 0, {"smooth": True}) < 0.1


@pytest.mark.parametrize("smooth", [False, True])
def test_slopes_are_in_the_callers_units_and_columns(smooth):
    random, start = np.random.default_rng(0), pd.Timestamp("2024-01-01")
    size, days = random.uniform(size=(2, 1500)) * [[1e-6], [10]]
    when = start + pd.to_timedelta(days, "D")
    X = pd.DataFrame({"size": size, "town": ["a", "b"] * 750, "when": when})
    model = XCSFRegressor(smooth=smooth, max_rules=200, seed=1)
    model.learn_many(X, np.column_stack([3e6 * size + days, -days + 1e6 * size]))
    day = datetime.timedelta(days=1).total_seconds()
    slopes = model.gradient(X[:5])
    assert_allclose(slopes, [[[3e6, np.nan, 1 / day], [1e6, np.nan, -1 / day]]] * 5, rtol=0.03)
    assert_array_equal(model.gradient(X[:5].to_numpy()), slopes)
    assert_array_equal(model.gradient(X[:5].itertuples(index=False)), slopes)
    turned = X[:5].assign(other=1.0)[["when", "other", "size", "town"]]
    tuples = list(map(namedtuple("Row", turned.columns)._make, turned.to_numpy()))
    for form in (turned, turned.to_dict("records"), turned.to_dict("list"), tuples):
        assert_array_equal(model.gradient(form), slopes[..., [2, 1, 0, 1]])
    assert np.isnan(model.gradient(X[:1].assign(size=None))[0, 0]).tolist() == [True, True, False]
    assert model.gradient(X[:0]).shape == (0, 2, 3)


def test_gradient_refuses_what_it_cannot_answer():
    with pytest.raises(ValueError, match="needs a model that has learned"):
        XCSFRegressor().gradient([[1.0]])
    with pytest.raises(ValueError, match="row 0, column 1"):
        learned(20).gradient([[1.0, np.inf]])


def test_the_simulated_arm_obeys_the_textbooks_equations():
    (a, b), (da, db), (dda, ddb) = state = np.random.default_rng(0).normal(size=(3, 2))
    found = torques(*state[:, None], np.ones(2), np.ones(2))[0] - 0.3 * state[1]
    elbow = (1 + np.cos(b)) * dda + ddb + np.sin(b) * da**2 + GRAVITY * np.cos(a + b)
    inertia = (3 + 2 * np.cos(b)) * dda + (1 + np.cos(b)) * ddb
    weight = GRAVITY * (2 * np.cos(a) + np.cos(a + b))
    assert_allclose(found, [inertia - np.sin(b) * (2 * da * db + db**2) + weight, elbow])


def test_on_a_path_new_ground_is_no_change_but_a_new_load_is():
    X, Y = inverse_dynamics(2, 4000, seed=4, step=0.05)
    plain, smooth = (XCSFRegressor(smooth=flag, max_rules=500, seed=1) for flag in (False, True))
    for model in (plain, smooth):
        model.learn_many(X[:3000], Y[:3000])
    errors = [rmse(model.predict(X[3000:]), Y[3000:]) for model in (plain, smooth)]
    found = parts_of(smooth).engine.state.findings
    assert errors[1] < errors[0] / 2 and found.last_alarm == 0
    smooth.learn_many(X[3000:3300], 1.5 * Y[3000:3300])
    assert found.last_alarm > 3000


def test_the_waves_bridge_the_gaps_of_a_path_and_leave_a_corner_to_the_rules():
    X, Y = inverse_dynamics(2, 3200, seed=2, step=0.05)
    ratios = []
    for seed in (1, 2, 3, 4):  # one seed's ratio may be anything from 0.25 to 0.8
        arm = XCSFRegressor(smooth=True, max_rules=300, seed=seed)
        arm.learn_many(X[:3000], Y[:3000])
        said, by_waves = arm.predict(X[3000:]), [arm.explain(x).adjustment for x in X[3000::4]]
        ratios.append(rmse(said[::4], Y[3000::4]) / rmse(said[::4] - by_waves, Y[3000::4]))
    assert np.mean(ratios) < 0.7
    assert_allclose(XCSFRegressor.from_rules(arm.rules()).predict(X[3100:]), said[100:], atol=0.03)
    assert np.isfinite(arm.predict([[np.nan] * 6, [1e150] * 6])).all()
    X, corner = wave(3000)[0], XCSFRegressor(smooth=True, max_rules=300, seed=1)
    corner.learn_many(X, abs(X[:, 0] - 0.5))
    assert max(abs(corner.explain(x).adjustment) for x in X[:50]) < 0.002


@pytest.mark.parametrize("wild", ["target", "input"])
def test_a_wild_row_does_the_waves_no_lasting_harm(wild):
    X = np.random.default_rng(0).uniform(size=(4500, 3))
    y, errors = np.sin(3 * X[:, 0] + 2 * X[:, 1]) + X[:, 2] * np.cos(2 * X[:, 0]), []
    noisy = np.random.default_rng(1).normal(y, 0.001)
    for value in (None, 9999):
        if value:
            (noisy if wild == "target" else X[:, 0])[1500] = value
        model = XCSFRegressor(smooth=True, max_rules=100, seed=1)
        model.learn_many(X[:4000], noisy[:4000])
        errors.append(rmse(model.predict(X[4000:]), y[4000:]))
    assert errors[1] < 1.5 * errors[0]
