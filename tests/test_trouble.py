"""Ordinary trouble at the defaults. `benchmarks/trouble.py` draws more of it."""

import copy
import pickle

import numpy as np
import pytest

from tests.streams import rmse, saved_bytes
from xcsmix import XCSClassifier, XCSFRegressor, merge
from xcsmix.learners.base import parts_of


def findings(model):
    return " ".join(model.statistics()["findings"])


def rare_class(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((rows, 4))
    chances = 0.002 * np.exp(3 * X[:, 0])
    return X, random.random(rows) < chances, chances


def test_a_rare_class_is_ranked_at_its_true_rate():
    X, y, chances = rare_class(35_000)
    model = XCSClassifier(seed=1)
    model.learn_many(X[:30_000], y[:30_000])
    found = model.predict_proba(X[30_000:])[:, 1]
    assert np.corrcoef(found, chances[30_000:])[0, 1] > 0.85
    assert found.mean() == pytest.approx(chances.mean(), rel=0.2)
    assert "the rules learn 1 in" in findings(model)
    assert parts_of(model).engine.state.findings.last_alarm == 0


def test_the_sampled_rows_stand_for_them_all():
    X, y, _ = rare_class(30_000)
    model = XCSClassifier(seed=1)
    model.learn_many(X, y)
    state = parts_of(model).engine.state
    held = state.stream.time
    assert held < 6000 and state.rows_seen == 30_000
    weights, rare = state.stream.window_weight[:held], state.stream.window_y[1, :held]
    assert rare.mean() > 4 * y.mean()
    assert np.average(rare, weights=weights) == pytest.approx(y.mean(), rel=0.1)


def test_a_sampling_model_is_the_same_across_calls_and_saves():
    X, y, _ = rare_class(6000)
    whole, parted = XCSClassifier(seed=1), XCSClassifier(seed=1)
    whole.learn_many(X, y)
    parted.learn_many(X[:3333], y[:3333])
    parted = pickle.loads(pickle.dumps(parted))
    parted.learn_many(X[3333:], y[3333:])
    assert "1 in" in findings(whole) and saved_bytes(parted) == saved_bytes(whole)


@pytest.mark.parametrize(
    "noise", [lambda r: r.normal(size=5000), lambda r: r.exponential(size=5000)]
)
def test_ordinary_targets_are_all_learned(noise):
    random = np.random.default_rng(0)
    X, model = random.random((5000, 2)), XCSFRegressor(seed=1)
    model.learn_many(X, X[:, 0] + noise(random))
    assert parts_of(model).engine.state.stream.time == 5000


def test_a_fixed_payout_counts_in_the_mean_and_is_named():
    random = np.random.default_rng(0)
    X = random.random((20_000, 2))
    y = random.normal(50, 10, 20_000) + 10_000 * (random.random(20_000) < 0.015)
    model = XCSFRegressor(seed=1)
    with pytest.warns(UserWarning, match="a target of about 10,0[456]0 recurs"):
        model.learn_many(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.1)
    low, high = model.predict_interval(X, coverage=0.9)
    assert 0.87 < np.mean((low <= y) & (y <= high)) < 0.97


@pytest.mark.filterwarnings("error")
def test_claims_of_many_sizes_are_not_named():
    random = np.random.default_rng(0)
    X, model = random.random((10_000, 2)), XCSFRegressor(seed=1)
    model.learn_many(X, X[:, 0] + (random.random(10_000) < 0.03) * random.gamma(2, 500, 10_000))
    assert "rare large errors" in findings(model)


def test_an_amount_is_never_predicted_to_be_negative():
    X = np.random.default_rng(0).random((1000, 1))
    amounts, balances = XCSFRegressor(seed=1), XCSFRegressor(seed=1)
    amounts.learn_many(X, X[:, 0])
    balances.learn_many(X, X[:, 0] - 0.1)
    assert amounts.predict_one([-0.2]) == 0
    assert balances.predict_one([-0.2]) == pytest.approx(-0.3, abs=0.01)


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_burst_leaves_nothing_behind(has_clock):
    random = np.random.default_rng(0)
    X = np.c_[random.random((3000, 2)), np.arange(3000) * has_clock]
    truth = np.sin(6 * X[:, 0]) + X[:, 1]
    y = random.normal(truth, 0.2)
    spoiled, model = np.r_[y[:800], np.full(40, -1e7), y[840:]], XCSFRegressor(seed=1)
    before = model.learn_many(X, spoiled)
    clean = XCSFRegressor(seed=1).learn_many(X, y)
    assert rmse(before[841:], truth[841:]) < 1.25 * rmse(clean[841:], truth[841:])
    assert before[820] == pytest.approx(-1e7, rel=1e-3)  # it might have been a new level
    assert "40 wild targets" in findings(model)


@pytest.mark.parametrize("rows", [np.s_[:10], np.s_[5:40], np.r_[500:520, 1000:1020]], ids=str)
def test_so_do_bursts_at_the_start_and_two_alike(rows):
    random = np.random.default_rng(0)
    X, model = random.random((2000, 2)), XCSFRegressor(seed=1)
    truth = np.sin(6 * X[:, 0]) + X[:, 1]
    y = random.normal(truth, 0.2)
    y[rows] = 1e6
    model.learn_many(X, y)
    assert rmse(model.predict(X), truth) < 0.08 and parts_of(model).engine.state.rows_seen == 2000


def sensors(count, rows=4000):
    random = np.random.default_rng(0)
    x, walks = random.random(rows), np.cumsum(random.normal(2, 1, (rows // count, count)), axis=0)
    return {"site": [f"s{k % count}" for k in range(rows)], "x": x}, walks.ravel() + 10 * x


@pytest.mark.parametrize(("count", "is_numbered"), [(4, False), (20, False), (20, True)])
def test_each_of_many_meters_is_followed(count, is_numbered):
    columns, y = sensors(count)
    if is_numbered:
        columns["site"] = [7919 * int(name[1:]) ** 2 for name in columns["site"]]
    model = XCSFRegressor(seed=1)
    assert rmse(model.learn_many(columns, y)[1000:], y[1000:]) < 0.4 * rmse(y[count:], y[:-count])
    assert "one for each value of 'site'" in findings(model)


def test_meters_in_the_order_of_their_levels_are_no_sorted_file():
    columns, y = sensors(40)
    y += 10 * (np.arange(len(y)) % 40)
    assert rmse(XCSFRegressor(seed=1).learn_many(columns, y)[1000:], y[1000:]) < 1.5


def test_the_quickest_smoother_is_least_squares_on_the_differences():
    (columns, y), model = sensors(20), XCSFRegressor(seed=1)
    model.learn_many(columns, y)
    x = np.asarray(columns["x"])
    slope, _ = np.polyfit(x[20:] - x[:-20], y[20:] - y[:-20], 1)
    smoothers = parts_of(model).engine.state.smoothers
    assert smoothers.slopes[0, 0, 4] == pytest.approx(slope, rel=0.05)
    np.testing.assert_allclose(
        smoothers.means[:20, 0, 0, 0], y[-20:][smoothers.names[:20].astype(int)]
    )


@pytest.mark.parametrize("seed", range(8))
def test_wild_targets_on_both_sides_never_get_in(seed):
    random, model = np.random.default_rng(seed), XCSFRegressor(seed=1, max_rules=100)
    X, is_wild = random.random((4000, 2)), random.random(4000) < 0.01
    is_wild[seed] = True  # among the rows that set the scale
    model.learn_many(X, random.normal(X[:, 0], np.where(is_wild, 1e4, 0.1)))
    assert abs(parts_of(model).engine.state.stream.window_y).max() < 20
    assert "a few rows tell most" not in findings(model)


def walks(seed, sites, rows=3000):
    random, site = np.random.default_rng(seed), np.arange(rows) % sites
    y = random.normal(size=(rows // sites, sites)).cumsum(axis=0).ravel() + 10 * site
    return {"x": random.random(rows), "site": [f"s{k}" for k in site]}, y


@pytest.mark.parametrize("sites", [1, 5, 40])
def test_a_glitch_leaves_nothing_behind_in_a_series(sites):
    X, y = walks(0, sites)
    before = XCSFRegressor(seed=1).learn_many(X, y + 1e4 * (np.arange(len(y)) == 2000))
    assert rmse(before[2001:], y[2001:]) < 1.2  # each step has a deviation of 1


@pytest.mark.filterwarnings("ignore:a target of about")
@pytest.mark.parametrize("seed", range(3))
def test_series_are_found_despite_glitches_that_recur(seed):
    (X, y), model = walks(seed, 3), XCSFRegressor(seed=1)
    model.learn_many(X, y + 1e4 * (np.arange(len(y)) % 400 == 250))
    assert "several series" in findings(model)


@pytest.mark.parametrize("size", [1e-158, 1e-161, 1e-170])
def test_a_feature_that_has_died_away_blows_up_no_smoother(size):
    (X, y), model = walks(0, 1, rows=600), XCSFRegressor(seed=1)
    X["x"][300:500] *= size
    X["z"] = X["x"] * np.random.default_rng(1).normal(1, 0.01, 600)
    model.learn_many({name: own[:400] for name, own in X.items()}, y[:400])
    smoothers = parts_of(model).engine.state.smoothers
    smoothers.rows, smoothers.counts[:] = 0, 0.0  # as when the series are found anew
    before = model.learn_many({name: own[400:] for name, own in X.items()}, y[400:])
    assert abs(before - y[400:]).max() < 20


def test_steady_categories_are_no_series():
    random = np.random.default_rng(0)
    codes, model = random.integers(20, size=5000), XCSFRegressor(seed=1)
    model.learn_many({"shop": [f"s{k}" for k in codes]}, random.normal(3 * codes, 1))
    assert findings(model) == ""


def test_nor_are_they_with_rare_spikes():
    random = np.random.default_rng(0)
    codes, model = random.integers(10, size=5000), XCSFRegressor(seed=1)
    y = 3 * codes + (random.random(5000) < 0.05) * random.gamma(2, 10, 5000)
    model.learn_many({"shop": [f"s{k}" for k in codes], "x": random.random(5000)}, y)
    assert "series" not in findings(model)


def test_intervals_follow_the_noise_where_the_mean_is_a_plane():
    random = np.random.default_rng(0)
    X = random.random((26_000, 4))
    is_loud = X[:, 3] < 0.2
    y, model = random.normal(X[:, 0], np.where(is_loud, 2, 0.3)), XCSFRegressor(seed=1)
    model.learn_many(X[6000:], y[6000:])
    low, high = model.predict_interval(X[:6000], coverage=0.9)
    is_loud, holds = is_loud[:6000], (low <= y[:6000]) & (y[:6000] <= high)
    assert holds[is_loud].mean() == pytest.approx(0.9, abs=0.05)
    assert np.mean((high - low)[~is_loud]) == pytest.approx(0.3 * 3.29, rel=0.15)


def changed(seed, later):
    random = np.random.default_rng(seed)
    X, model = random.random((3000 + later, 2)), XCSFRegressor(seed=seed)
    model.learn_many(X, random.normal(np.r_[10 * X[:3000, 0], 10 - 10 * X[3000:, 0]], 0.1))
    return model


def error_after_change(model):
    X = np.random.default_rng(9).random((1000, 2))
    return rmse(model.predict(X), 10 - 10 * X[:, 0])


@pytest.mark.parametrize("later", [100, 500])
def test_compacting_soon_after_a_change_keeps_the_new_relation(later):
    model = changed(1, later)
    assert error_after_change(copy.copy(model).compact()) < 2 * error_after_change(model)


@pytest.mark.parametrize("later", [50, 100])
def test_so_does_merging(later):
    models = [changed(seed, later) for seed in (1, 2)]
    assert error_after_change(merge(models)) < max(map(error_after_change, models))


def test_the_first_of_a_rare_class_is_no_change():
    X, _, _ = rare_class(1000)
    model = XCSClassifier(seed=1)
    model.learn_many(X, np.arange(1000) % 240 == 239)
    assert "changed" not in findings(model)


def test_each_of_many_shops_has_its_own_slope_also_after_a_merge():
    random = np.random.default_rng(0)
    shops, x = random.integers(200, size=14_000), random.normal(size=14_000)
    rows = [{"shop": f"s{k}", "x": own} for k, own in zip(shops, x, strict=True)]
    truth = random.normal(size=200)[shops] * x
    y, models = random.normal(truth, 0.1), [XCSFRegressor(seed=seed) for seed in (1, 2)]
    for model, part in zip(models, (slice(6000), slice(6000, 12_000)), strict=True):
        model.learn_many(rows[part], y[part])
    for model in (*models, merge(models)):
        assert rmse(model.predict(rows[12_000:]), truth[12_000:]) < 0.16


def test_a_feature_that_starts_to_vary_late_is_soon_learned():
    random = np.random.default_rng(0)
    X = random.random((13_000, 2))
    X[:11_000, 1] = 0
    truth, model = np.sin(6 * X).sum(axis=1), XCSFRegressor(seed=1)
    model.learn_many(X[:11_500], random.normal(truth[:11_500], 0.05))
    assert rmse(model.predict(X[11_500:]), truth[11_500:]) < 0.1  # a new model has 0.045


@pytest.mark.parametrize("seed", range(3))
def test_merged_shards_of_a_simple_target_are_no_worse_than_one(seed):
    random = np.random.default_rng(seed)
    X = random.random((5000, 3))
    truth = 5 * abs(X[:, 0] - 0.4) + X[:, 1]
    y, models = random.normal(truth, 0.1), [XCSFRegressor(seed=own) for own in (1, 2)]
    for model, part in zip(models, (slice(1500), slice(1500, 3000)), strict=True):
        model.learn_many(X[part], y[part])
    merged, *shards = (
        rmse(own.predict(X[3000:]), truth[3000:]) for own in (merge(models), *models)
    )
    assert merged < max(shards)
