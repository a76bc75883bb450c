"""When births come and when rules are absorbed, against what the descriptions say."""

import numpy as np
import pytest

from tests.core import naive
from tests.core.naive import compiled
from tests.core.test_evolution import niche
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.evolution import absorption, pace
from xcsmix.core.models.local import predict_locally
from xcsmix.core.prediction.mix import mix


def mixed_niche():
    state, x, _ = niche("adaptive")
    compiled(predict_locally)(state, x, True)
    compiled(mix)(state, x)
    slots, y = naive.members(state), state.mixed + 0.3
    return state, slots, y, (state.prediction[: len(slots), 0] - y[0]) ** 2


@pytest.mark.parametrize(
    ("age", "surprise", "births"),
    [(100, 0, 4), (2000, 1, 1.25), (5000, 0, 0.25), (10_000, 3, 0.25), (10**6, 11, 4)],
)
def test_a_row_earns_births_by_youth_and_by_surprise(age, surprise, births):
    state, _, _ = niche("adaptive", rows=50)
    state.totals.time, loss = age, surprise * state.totals.typical_loss
    drawn = [compiled(pace.earned_births)(state, loss) for _ in range(4000)]
    assert np.mean(drawn) == pytest.approx(births, abs=0.03)


def test_moving_inputs_earn_fewer():
    state, _, _ = niche("adaptive", rows=50)
    state.totals.moved_until = 1000
    assert compiled(pace.earned_births)(state, 99 * state.totals.typical_loss) == 2


@pytest.mark.parametrize(
    ("age", "lead", "wait"), [(500, -1, 1), (8000, -1, 4), (8000, 0.05, 2), (10**6, 0, 30)]
)
def test_the_wait_grows_with_age_unless_newborns_lead(age, lead, wait):
    state, _, _ = niche("adaptive", rows=50)
    state.totals.time, state.totals.newborn_lead = age, lead
    assert compiled(pace.patience)(state) == pytest.approx(wait)
    assert compiled(pace.wait_for_birth)(state, 1.0) == pytest.approx(100 * wait**1.5)
    assert compiled(pace.niche_size)(state) == pytest.approx(34 / wait**0.33)


@pytest.mark.parametrize(
    ("has_classes", "age", "fall", "surprise", "wait"),
    [
        (True, 50_000, 0.3, 1, 125 / 31),
        (True, 50_000, 0.05, 1, 125 / 16),
        (True, 18_000, 0.3, 1, 1),
        (True, 50_000, 0.03, 1, 125),
        (True, 50_000, -0.3, 1, 125),
        (True, 50_000, 0.3, 0.01, 125),
        (True, 8000, 0.3, 1, 8),
        (False, 50_000, 0.3, 1, 125),
    ],
)
def test_a_grown_classifier_waits_less_while_its_loss_falls(has_classes, age, fall, surprise, wait):
    state, _, _ = niche("adaptive", rows=50)
    state.settings.one_hot, state.totals.time, state.totals.newborn_lead = has_classes, age, -1
    state.totals.early_loss, state.totals.late_loss = 2.0, 2.0 * (1 - fall)
    loss = surprise * state.totals.typical_loss
    assert compiled(pace.wait_for_birth)(state, loss) == pytest.approx(100 * wait)


def test_the_two_means_of_the_loss_weigh_rows_by_powers_of_their_age():
    state, _, _ = niche("adaptive", rows=50)
    times = np.arange(1, 6000)
    for time in times:
        state.totals.time, state.totals.uncapped_loss = time, 1 / time
        compiled(pace.watch_progress)(state)
    ages = np.maximum(times - 2000.0, 0)
    assert state.totals.early_loss == pytest.approx(np.average(1 / times, weights=ages), rel=1e-3)
    assert state.totals.late_loss == pytest.approx(np.average(1 / times, weights=ages**5), rel=1e-3)


def test_a_classifier_goes_on_finding_the_squares_of_a_checkerboard():
    X = np.random.default_rng(4).random((40_000, 3))
    y = (5 * X).astype(int).sum(axis=1) % 2
    predictions = XCSClassifier(seed=4).learn_many(X, y)
    assert np.mean(predictions[-10_000:] != y[-10_000:]) < 0.115  # 0.14 if births slow with age


def test_the_newborns_lead_is_the_difference_of_two_weighted_losses():
    state, slots, y, losses = mixed_niche()
    is_young = np.arange(len(slots)) % 2 == 0
    state.rules["born"][slots] = np.where(is_young, 0.81, 0.79) * state.totals.time
    weights = state.precision[: len(slots)]
    old, young = (np.average(losses[own], weights=weights[own]) for own in (~is_young, is_young))
    state.totals.newborn_lead = 0.0
    compiled(pace.watch_newborns)(state, y)
    lead = (old - young) / state.totals.typical_loss
    assert 1000 * state.totals.newborn_lead == pytest.approx(lead)


def test_a_lead_gains_the_log_likelihood_ratio():
    state, slots, y, losses = mixed_niche()
    rules = state.rules[slots]
    variance = (rules["own_loss"] + rules["system_loss"] + 6 * state.totals.typical_loss) / 46
    compiled(absorption.update_leads)(state, y, 0.09)
    leads = np.clip(rules["lead"] + (1.005 * 0.09 - losses) / (2 * variance), -3, 6)
    np.testing.assert_allclose(state.rules["lead"][slots], leads)


def test_a_host_absorbs_only_the_old_and_undistinguished_rules_inside_it():
    state, slots, _, _ = mixed_niche()
    host, young, proven, far_better, *rest = slots
    state.rules["born"], state.rules["lead"] = -1000, 0.0
    state.rules["own_loss"] = state.rules["system_loss"] = 1e6
    state.rules[young].born, state.rules[far_better].own_loss = state.totals.time, 0.0
    state.rules["lead"][[host, proven]] = 5.0
    state.lower[host], state.upper[host] = -np.inf, np.inf
    state.allowed[host] = naive.ALL_SYMBOLS
    state.upper[host, 0] = 1e9
    outside = [k for k in rest if state.upper[k, 0] == np.inf]
    compiled(absorption.absorb_into)(state, host)
    assert 0 < len(outside) < len(rest)
    assert list(naive.members(state)) == [host, young, proven, far_better, *outside]
    assert np.count_nonzero(state.rules["numerosity"][slots]) == 4 + len(outside)


def test_a_noisy_plane_keeps_few_rules_and_is_fitted_like_least_squares():
    random = np.random.default_rng(0)
    X = np.c_[random.uniform(-1, 1, (20_000, 4)), np.ones(20_000)]
    truth = X @ [1, -2, 0.5, 0, 3]
    y = random.normal(truth, 0.3)
    model = XCSFRegressor(seed=1)
    model.learn_many(X[:, :4], y)
    batch = X @ np.linalg.lstsq(X, y)[0]
    assert model.n_rules <= 200
    assert np.linalg.norm(model.predict(X[:, :4]) - truth) < 2.5 * np.linalg.norm(batch - truth)


def test_a_bend_that_grows_slowly_out_of_a_plane_is_still_learned():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (20_000, 2))
    truth = X[:, 0] + np.clip(np.arange(20_000) / 5000 - 2, 0, 1) * abs(X[:, 1])
    before = XCSFRegressor(seed=1).learn_many(X, random.normal(truth, 0.3))
    assert np.std((before - truth)[-2000:]) < 0.08  # a plane's is 0.29


def test_a_settled_model_still_learns_a_change_in_one_small_place():
    random = np.random.default_rng(0)
    X, patch = random.random((120_000, 2)), random.uniform(0.4, 0.5, (500, 2))
    is_raised = (abs(X - 0.45) < 0.05).all(axis=1) & (np.arange(len(X)) > 100_000)
    model = XCSFRegressor(seed=1)
    model.learn_many(X, random.normal(X @ [1, 2] + is_raised, 0.1))
    assert np.median(model.predict(patch) - patch @ [1, 2]) == pytest.approx(1, abs=0.1)
