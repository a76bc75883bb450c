"""What the order of the rows means, and what is made of rows that come again."""

import pickle

import numpy as np
import pytest

from tests.streams import rmse, saved_bytes
from xcsmix import XCSClassifier, XCSFRegressor, merge
from xcsmix.core.monitor import lines
from xcsmix.learners.base import parts_of


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((rows, 3))
    return X, random.normal(np.sin(3 * X[:, 0]) + X[:, 1] + 2 * X[:, 2] ** 2, 0.2)


X, Y = table(2000)
NEW_X, NEW_Y = table(2000, 1)
TIME = np.arange(2000.0)


def streamed(X, y, kind=XCSFRegressor, **parameters):
    model = kind(seed=1, **parameters)
    model.learn_many(X, y)
    return model


def found(model):
    return parts_of(model).engine.state.findings


def covered(model, X, y):
    low, high = model.predict_interval(X, coverage=0.9)
    return np.mean((low <= y) & (y <= high))


def in_blocks(count):
    blocks = np.array_split(Y.argsort(), count)
    return np.concatenate([blocks[k] for k in np.random.default_rng(0).permutation(count)])


ORDERS = {
    "roughly": np.argsort(-Y - NEW_Y / 3),
    "in batches": np.lexsort([Y, TIME // 300]),
    "in blocks": in_blocks(8),
    "within bands of a feature": np.lexsort([Y, X[:, 1] // 0.2]),
}


@pytest.mark.parametrize("name", ORDERS)
def test_rows_picked_by_their_targets_leave_the_whole_relation(name):
    model = streamed(X[ORDERS[name]], Y[ORDERS[name]])
    assert found(model).is_sorted and found(model).last_alarm == 0
    assert rmse(model.predict(NEW_X), NEW_Y) < 0.25 and covered(model, NEW_X, NEW_Y) > 0.8


def test_categories_alone_can_show_that_classes_are_grouped():
    columns = {
        name: [f"v{k}" for k in (4 * line).astype(int)]
        for name, line in zip("abc", X.T, strict=True)
    }
    labels, order = Y > 1.8, np.argsort(Y > 1.8, kind="stable")
    grouped = streamed(
        {name: np.array(own)[order] for name, own in columns.items()}, labels[order], XCSClassifier
    )
    assert np.mean(grouped.predict(columns) == labels) > 0.8


def test_a_sorted_file_may_be_followed_by_a_stream_that_changes():
    model = streamed(X[Y.argsort()], np.sort(Y))
    model.learn_many(*table(3000, 2))
    assert not found(model).is_sorted
    model.learn_many(X[:500], -Y[:500])
    assert rmse(model.predict(NEW_X), -NEW_Y) < 0.3


def in_time(name):
    walk = np.random.default_rng(0).normal(size=2000).cumsum()
    if name == "lags":
        return np.c_[np.roll(walk, 1), np.roll(walk, 2)], walk
    if name == "seasons":
        return X + 0.2 * np.sin(TIME / 200)[:, None], Y + walk / 5
    return X + 0.3 * (TIME > 1000)[:, None], Y + 5 * (TIME > 1000)


@pytest.mark.parametrize("name", ["lags", "seasons", "a change that moves the inputs"])
def test_a_stream_in_time_is_no_sorted_file(name):
    X, y = in_time(name)
    model = XCSFRegressor(seed=1)
    for start in range(0, 2000, 50):
        model.learn_many(X[start : start + 50], y[start : start + 50])
        assert start < 300 or not found(model).is_sorted


def test_memory_is_the_mean_correlation_with_the_rows_before():
    values = lines.scaled(np.array([Y, Y.cumsum()]))
    twin = [values[:, row] * values[:, row - 5 : row].mean(axis=1) for row in range(6, 2000)]
    np.testing.assert_allclose(lines.memory(values, 5)[0], np.mean(twin, axis=0))


@pytest.mark.parametrize(
    "column", [TIME, 1.7e9 + Y.cumsum(), TIME // 100], ids=["row", "time", "batch"]
)
def test_a_column_that_only_counts_the_rows_changes_no_answer(column):
    model = streamed(np.c_[X, column], Y)
    soon, late = (np.c_[NEW_X, np.full(2000, own)] for own in (column[-1], 100 * column[-1]))
    np.testing.assert_allclose(model.predict(soon), model.predict(late), atol=0.01)
    assert rmse(model.predict(late), NEW_Y) < 0.22 and 0.87 < covered(model, late, NEW_Y) < 0.93


EFFECTS = {
    "a faint trend": lambda X: X[:, 3] / 5000,
    "a slope that turns": lambda X: (X[:, 1] - 0.5) * (X[:, 3] - 1000) / 300,
    "a late step": lambda X: 2.0 * (X[:, 3] > 1500),
}


@pytest.mark.parametrize("name", EFFECTS)
def test_a_clock_is_read_again_once_it_tells_something(name):
    old, new = np.c_[X, TIME], np.c_[NEW_X, TIME]
    model = streamed(old, Y + EFFECTS[name](old))
    assert not found(model).is_muted.any()
    assert rmse(model.predict(new[1600:]), (NEW_Y + EFFECTS[name](new))[1600:]) < 0.3


def test_a_flat_start_along_a_muted_feature_is_kept():
    model = streamed(TIME[:, None], 1.0 * (TIME > 1500))
    np.testing.assert_allclose(model.predict([[300], [1400], [1900]]), [0, 0, 1], atol=0.05)


def test_shards_that_have_muted_a_row_number_merge_without_it():
    rows = np.c_[X, TIME]
    merged = merge([streamed(rows[part], Y[part]) for part in np.s_[:1000, 1000:]])
    soon, late = (merged.predict(np.c_[NEW_X, np.full(2000, own)]) for own in (0, 1e4))
    np.testing.assert_array_equal(soon, late)


def test_a_long_cycle_is_not_muted():
    assert not found(streamed(np.c_[X, TIME % 200], Y)).is_muted.any()


@pytest.mark.parametrize("way", ["learn_many", "fit"])
@pytest.mark.parametrize(
    "rows", [np.tile(np.arange(600), 4), np.arange(600).repeat(4)], ids=["epochs", "in turn"]
)
def test_copies_do_not_narrow_the_intervals(way, rows):
    model = XCSFRegressor(seed=1)
    getattr(model, way)(X[rows], Y[rows] + np.random.default_rng(0).normal(0, 0.005, len(rows)))
    assert 0.83 < covered(model, NEW_X, NEW_Y) < 0.96  # 120 errors calibrate them
    assert rmse(model.predict(NEW_X), NEW_Y) < 0.23


def test_a_few_inputs_with_two_targets_do_not_hide_the_copies():
    order = np.random.default_rng(0).permutation(615)
    rows, y = np.r_[0:600, 0:15][order], np.r_[Y[:600], Y[:15] + 1][order]
    model = streamed(np.tile(X[rows], (3, 1)), np.tile(y, 3))
    assert covered(model, NEW_X, NEW_Y) > 0.86


@pytest.mark.parametrize("chances", [0.5, 0.1, 0.01])
def test_new_draws_at_the_same_inputs_are_all_evidence(chances):
    random = np.random.default_rng(0)
    items, labels = random.integers(100, size=20_000), random.random(20_000) < chances
    model = streamed(X[items], labels, XCSClassifier)
    assert parts_of(model).engine.state.copies.passed < 100
    assert model.predict_proba(X[:100])[:, 1].mean() == pytest.approx(labels.mean(), rel=0.15)


def test_an_input_that_keeps_its_target_is_answered_with_it():
    model = streamed(np.tile(X[:100], (5, 1)), np.tile(Y[:100], 5))
    np.testing.assert_array_equal(model.predict(X[:100]), Y[:100])
    assert covered(model, NEW_X, NEW_Y) > 0.85
    assert rmse(model.compact(2).predict(X[:100]), Y[:100]) > 0.1


def test_the_same_inputs_with_new_targets_are_a_change():
    model = streamed(np.tile(X[:500], (3, 1)), np.r_[Y[:500], Y[:500], -Y[:500]])
    assert rmse(model.predict(NEW_X), -NEW_Y) < 0.3


@pytest.mark.parametrize("name", ["sorted", "muted", "copies", "series"])
def test_reviews_fall_alike_however_the_rows_are_split(name):
    rows, y = {
        "sorted": (X[ORDERS["in blocks"]], Y[ORDERS["in blocks"]]),
        "muted": (np.c_[X, TIME], Y),
        "copies": (np.tile(X[:500], (4, 1)), np.tile(Y[:500], 4)),
        "series": (np.c_[X, TIME % 20], Y.reshape(100, 20).cumsum(axis=0).ravel()),
    }[name]
    parted = pickle.loads(pickle.dumps(streamed(rows[:777], y[:777])))
    for x, target in zip(rows[777:], y[777:], strict=True):
        parted.learn_one(x, target)
    assert saved_bytes(parted) == saved_bytes(streamed(rows, y))


@pytest.mark.parametrize("direction", [1, -1])
def test_intervals_widen_with_the_horizon_as_a_random_walk_does(direction):
    y = 10 * np.sin(TIME * np.pi / 12) + np.random.default_rng(0).normal(size=2000).cumsum()
    rows = np.c_[direction * TIME, TIME % 24]
    model, misses = streamed(rows[:1200], y[:1200]), []
    _, deviations = model.predict(rows[1200:1216], return_std=True)
    ratios = deviations / np.sqrt(np.arange(1, 17))
    assert ratios.min() > 0.9 and np.median(ratios) < 1.25
    assert model.predict(rows[1210:1211], return_std=True)[1] == pytest.approx(deviations[10])
    for start in range(1200, 2000, 8):
        misses.append(model.predict(rows[start : start + 8]) - y[start : start + 8])
        model.learn_many(rows[start : start + 8], y[start : start + 8])
    assert rmse(np.array(misses) / np.sqrt(np.arange(1, 9))) < 1.3
