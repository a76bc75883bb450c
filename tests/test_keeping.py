"""The model that a stream leaves behind, whatever the order of its rows."""

import pickle

import numpy as np
import pytest

import xcsmix
from tests.streams import as_labels, rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor

X, Y = wave(2000)
TEST_X, TEST_Y = wave(1000, seed=1)


def streamed(X, y, kind=XCSFRegressor, seed=1, **parameters):
    model = kind(seed=seed, **parameters)
    model.learn_many(X, y)
    return model


@pytest.mark.parametrize("direction", [1, -1])
def test_a_line_learned_from_one_end_is_known_all_along(direction):
    x = np.linspace(0, 10, 500)[::direction]
    model = streamed(x[:, None], np.random.default_rng(0).normal(2 * x + 1, 0.05))
    mean, std = model.predict(x[:, None], return_std=True)
    assert rmse(mean, 2 * x + 1) < 0.03 and 0.04 < std.mean() < 0.08


@pytest.mark.parametrize(
    ("key", "parameters"),
    [(X[:, 0], {}), (Y, {}), (-Y, {"window": 500}), (Y + TEST_X.ravel() / 5, {})],
    ids=["feature", "target", "target, past the window", "nearly the target"],
)
def test_sorted_rows_leave_nearly_the_model_that_shuffled_ones_do(key, parameters):
    model = streamed(X[key.argsort()], Y[key.argsort()], **parameters)
    shuffled = rmse(streamed(X, Y, **parameters).predict(TEST_X), TEST_Y)
    assert rmse(model.predict(TEST_X), TEST_Y) < 1.3 * shuffled
    low, high = model.predict_interval(TEST_X, 0.9)
    assert 0.83 < np.mean((low <= TEST_Y) & (high >= TEST_Y)) <= 0.98


@pytest.mark.parametrize("window", [1200, 10_000])
@pytest.mark.parametrize("drift", [True, False])
def test_rows_grouped_by_class_are_learned(window, drift):
    labels, truth = as_labels(Y), as_labels(TEST_Y)
    order = labels.argsort(kind="stable")
    grouped = streamed(X[order], labels[order], XCSClassifier, drift=drift, window=window)
    shuffled = streamed(X, labels, XCSClassifier, window=window)
    errors = [np.mean(model.predict(TEST_X) != truth) for model in (grouped, shuffled)]
    assert errors[0] < errors[1] + 0.03


def test_a_counter_with_a_clock_is_no_sorted_file():
    y = np.random.default_rng(0).exponential(size=1500).cumsum()
    before = XCSFRegressor(seed=1).learn_many(np.arange(1500.0)[:, None], y)
    assert rmse((before - y)[500:]) < 1.4  # the steps' deviation is 1


@pytest.mark.parametrize("side", [lambda X: X[:, 0] - 0.5, lambda X: X[:, 0] - X[:, 1]])
def test_a_region_outlasts_ten_windows_of_other_rows(side):
    (X, y), is_left = wave(24_000), side(TEST_X) < 0
    model = streamed(X[side(X) < 0][:1000], y[side(X) < 0][:1000], window=1000, max_rules=1000)
    before = rmse(model.predict(TEST_X[is_left]), TEST_Y[is_left])
    model.learn_many(X[side(X) > 0], y[side(X) > 0])
    assert rmse(model.predict(TEST_X[is_left]), TEST_Y[is_left]) < 1.5 * before
    assert rmse(model.predict(TEST_X[~is_left]), TEST_Y[~is_left]) < 1.5 * before


def test_a_concept_that_returns_is_recalled_also_after_a_save_and_row_by_row(tmp_path):
    X, y = wave(2600)
    y[1000:2000] = X[1000:2000, 0] - y[1000:2000]
    whole = XCSFRegressor(seed=1, max_rules=500)
    misses = whole.learn_many(X, y) - y
    assert rmse(misses[2050:2250]) < 1.3 * rmse(misses[700:1000])
    streamed(X[:1990], y[:1990], max_rules=500).save(tmp_path / "model")
    model = xcsmix.load(tmp_path / "model")
    for x, target in zip(X[1990:], y[1990:], strict=True):
        model.learn_one(x, target)
    assert saved_bytes(model) == saved_bytes(whole)


def kinds_of_event(model):
    return [event.kind for event in model.events()]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("levels", [4, 10**6], ids=["groups", "a number"])
@pytest.mark.parametrize("condition", ["box", "ellipsoid"])
def test_a_relation_that_returns_further_along_a_sorted_file_displaces_nothing(
    direction, levels, condition
):
    def table(X):
        X = np.c_[(levels * X[:, 0]).astype(int) / levels, X[:, 1]]
        return X, np.sin(5 * X[:, 1]) * np.where((4 * X[:, 0]).astype(int) % 2, 1, -1)

    rows, y = table(X[(direction * X[:, 0]).argsort()])
    model = streamed(rows, np.random.default_rng(0).normal(y, 0.05), condition=condition)
    assert "recurrence" in kinds_of_event(model)
    rows, y = table(TEST_X)
    assert np.quantile(abs(model.predict(rows) - y), 0.9) < 0.15  # a lost stretch gives 1.9


def dated_return(rows):
    """The second feature is the date, and the first relation returns at row 2,000."""
    X, y = wave(rows, n_features=3)
    X[:, 1], y[1000:2000] = np.arange(rows), X[1000:2000, 0] - y[1000:2000]
    return X, y


def test_a_concept_that_returns_at_a_later_date_is_recalled_also_after_a_save():
    X, y = dated_return(2600)
    whole = XCSFRegressor(seed=1)
    misses = whole.learn_many(X, y) - y
    assert kinds_of_event(whole)[-1] == "recurrence"
    assert rmse(misses[2050:2250]) < 1.3 * rmse(misses[700:1000])
    model = pickle.loads(pickle.dumps(streamed(X[:1990], y[:1990])))
    for x, target in zip(X[1990:], y[1990:], strict=True):
        model.learn_one(x, target)
    assert saved_bytes(model) == saved_bytes(whole)


@pytest.mark.parametrize("mixers", [("precision", "gate"), ("gate", "referee")])
def test_rules_return_to_a_model_whose_mixer_has_been_swapped(mixers):
    X, y = dated_return(2300)
    model = streamed(X[:1500], y[:1500], mixing=mixers[0])
    model.mixing = mixers[1]
    assert rmse((model.learn_many(X[1500:], y[1500:]) - y[1500:])[550:]) < 0.15
    assert "recurrence" in kinds_of_event(model)


def error_on_return(seed):
    model = XCSFRegressor(seed=seed, max_rules=100, window=300)
    settled = []
    for concept in range(6):
        y = Y[:500] + 2 * concept * X[:500, 1]
        settled.append(rmse((model.learn_many({"a": X[:500, 0], "b": X[:500, 1]}, y) - y)[300:]))
    assert len(model._parts.engine.repository) == 3
    rows = {"a": TEST_X[:100, 0], "b": TEST_X[:100, 1], "late": ["text"] * 100}
    y = TEST_Y[:100] + 6 * TEST_X[:100, 1]
    return rmse((pickle.loads(pickle.dumps(model)).learn_many(rows, y) - y)[30:]) / settled[3]


def test_dormant_concepts_are_few_and_wake_with_the_features_that_came_since():
    assert np.median([error_on_return(seed) for seed in range(1, 10)]) < 1.3


@pytest.mark.parametrize("clock", [0, 1])
def test_after_a_change_the_model_that_is_left_has_the_new_relation(clock):
    time = clock * np.arange(2000.0)
    model = streamed(np.c_[X, time], np.where(np.arange(2000) < 1000, Y, -Y))
    assert rmse(model.predict(np.c_[TEST_X, np.full(1000, time[-1])]), -TEST_Y) < 0.12


@pytest.mark.parametrize("end", [30, 30.25, 30.5, 30.75])
def test_a_trend_goes_on_from_any_season_and_wild_inputs_get_modest_answers(end):
    years = np.arange(0, end + 5, 1 / 52)
    y, past = 1.5 * years + 3 * np.sin(2 * np.pi * years), years < end
    model = streamed(years[past, None], y[past])
    assert rmse(model.predict(years[~past, None]), y[~past]) < 2.4  # the seasons alone make 2.1
    assert (abs(model.predict([[1e9], [-1e150]])) < 3 * y.max()).all()


@pytest.mark.parametrize("is_sorted", [True, False])
def test_a_new_region_far_above_the_old_leaves_both_right(is_sorted):
    X, y = wave(8000)
    order = X[:, 0].argsort() if is_sorted else np.argsort(X[:, 0] > 0.3, kind="stable")
    raised = (y + 100 * (X[:, 0] > 0.3))[order]
    models = [streamed(X[order], raised, max_rules=1000, seed=seed) for seed in (1, 2, 3)]
    misses = [model.predict(TEST_X) - TEST_Y - 100 * (TEST_X[:, 0] > 0.3) for model in models]
    assert np.quantile(np.abs(misses), 0.9) < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_meter_without_a_clock_is_followed(seed):
    X, y = wave(8000)[0], np.random.default_rng(seed).exponential(size=8000).cumsum()
    errors = XCSFRegressor(seed=1).learn_many(X, y) - y
    assert rmse(errors[500:]) < 1.2  # the last reading would miss by 1.4, and the mean by 2,300


@pytest.mark.parametrize("levels", [3, 8])
def test_sorting_by_a_feature_of_few_values_loses_none_of_them(levels):
    effects = np.random.default_rng(0).normal(0, 1, levels)
    level, test_level = np.arange(2000) * levels // 2000, np.arange(1000) % levels
    model = streamed(np.c_[X, level], Y + effects[level])
    assert rmse(model.predict(np.c_[TEST_X, test_level]), TEST_Y + effects[test_level]) < 0.1


def test_intervals_resume_exactly_while_the_inputs_move():
    order = X[:600, 0].argsort()
    resumed = pickle.loads(pickle.dumps(streamed(X[order[:550]], Y[order[:550]])))
    resumed.learn_many(X[order[550:]], Y[order[550:]])
    assert saved_bytes(resumed) == saved_bytes(streamed(X[order], Y[order]))


def test_a_delta_rule_follows_a_change_and_keeps_nothing_dormant():
    model = streamed(X, np.where(np.arange(2000) < 1000, Y, -3 * Y), update="nlms")
    assert (
        model._parts.engine.state.findings.last_alarm > 1000 and not model._parts.engine.repository
    )
    assert rmse(model.predict(TEST_X), -3 * TEST_Y) < 0.7 * np.std(3 * TEST_Y)
