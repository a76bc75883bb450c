"""When births come and when rules are subsumed."""

import numpy as np
import pytest
from scipy.stats import norm

from tests.core import naive
from tests.core.naive import compiled
from tests.core.test_evolution import niche
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.guided.breeding import rate, sequential
from xcsmix.core.guided.breeding.regret import OWN
from xcsmix.core.xcs.mixing.mix import mix
from xcsmix.core.xcs.models.local import predict_locally


def mixed_niche():
    state, x, _ = niche("adaptive")
    p = state.population
    compiled(predict_locally)(p, x, True)
    compiled(mix)(p, x)
    slots, y = naive.members(state), p.mixed + 0.3
    return state, slots, y, (p.prediction[: len(slots), 0] - y[0]) ** 2


def aged(rows, gain=-1.0, has_classes=False):
    """Return the parts of a model of this age, whose newborns gain so much on its old rules."""
    state, _, _ = niche("adaptive", rows=50)
    state.stream.time, state.ga_rate.newborn_gain = rows, gain
    state.population.settings.one_hot = has_classes
    return state.population, state.ga_rate, state.findings


def births(parts, losses=1.0):
    """Return the mean number that a row earns, with a loss of so many typical ones."""
    loss = losses * parts[2].typical_loss
    return np.mean([compiled(rate.earned_births)(*parts, loss) for _ in range(2000)])


def wait(parts, losses=1.0):
    """In units of `ga_interval`."""
    rows = compiled(rate.wait_for_birth)(*parts, losses * parts[2].typical_loss)
    return rows / parts[0].settings.ga_interval


def test_a_row_earns_fewer_births_with_age_and_more_with_its_loss():
    young, grown, old, ancient = (births(aged(rows)) for rows in (100, 2000, 10_000, 10**6))
    assert aged(100)[1].most_births == young > grown > old > 100 * ancient
    assert births(aged(5000), 0) < births(aged(5000), 1) < births(aged(5000), 5)


def test_a_row_that_is_far_off_earns_a_youths_births_at_any_age_but_fewer_if_the_inputs_move():
    parts = aged(10**6)
    assert births(parts, 99) == births(aged(100))
    parts[2].moved_until = 2 * 10**6
    assert 0 < births(parts, 99) < births(aged(100))


def test_a_change_makes_a_model_young_again():
    parts = aged(10**6)
    parts[2].changed_at = 10**6 - 100
    assert (births(parts), wait(parts)) == (births(aged(100)), 1)


def test_niches_wait_longer_and_shrink_with_age_up_to_a_limit_unless_newborns_gain():
    models = [aged(500), aged(8000, gain=0.05), aged(8000), aged(10**6), aged(10**8)]
    waits = [wait(parts) for parts in models]
    shares = [compiled(rate.niche_share)(*parts[1:]) for parts in models]
    assert 1 == waits[0] < waits[1] < waits[2] < waits[3] == waits[4]
    assert 1 == shares[0] > shares[1] > shares[2] > shares[3] == shares[4] > 0.1
    assert wait(aged(10**6, gain=1.0)) == 1


def test_only_a_grown_classifier_waits_less_while_its_loss_falls_and_only_on_hard_rows():
    def saving(fall, rows=50_000, has_classes=True, losses=1.0):
        parts = aged(rows, has_classes=has_classes)
        parts[1].early_loss, parts[1].late_loss = 2.0, 2.0 * (1 - fall)
        return wait(aged(rows)) / wait(parts, losses)

    assert saving(0.3) > saving(0.05) > saving(0.01) == saving(-0.3) == 1
    assert saving(0.3, losses=0.01) == saving(0.3, has_classes=False) == saving(0.3, 8000) == 1
    assert saving(0.3, 18_000) == wait(aged(18_000))  # never sooner than `ga_interval`


def test_the_two_means_of_the_loss_weigh_rows_by_powers_of_their_age():
    state, _, _ = niche("adaptive", rows=50)
    times = np.arange(1, 6000)
    for time in times:
        state.stream.time, state.findings.uncapped_loss = time, 1 / time
        compiled(rate.watch_progress)(state.ga_rate, state.findings)
    ages = np.maximum(times - 2000.0, 0)
    assert state.ga_rate.early_loss == pytest.approx(np.average(1 / times, weights=ages), rel=1e-3)
    assert state.ga_rate.late_loss == pytest.approx(
        np.average(1 / times, weights=ages**5), rel=1e-3
    )


def test_a_classifier_goes_on_finding_the_squares_of_a_checkerboard():
    X = np.random.default_rng(4).random((40_000, 3))
    y = (5 * X).astype(int).sum(axis=1) % 2
    predictions = XCSClassifier(seed=4).learn_many(X, y)
    assert np.mean(predictions[-10_000:] != y[-10_000:]) < 0.115  # 0.14 if births slow with age


def test_the_newborns_gain_is_the_difference_of_two_weighted_losses():
    state, slots, y, losses = mixed_niche()
    p = state.population
    is_young = np.arange(len(slots)) % 2 == 0
    p.rules["born"][slots] = np.where(is_young, 0.81, 0.79) * state.stream.time
    weights = p.precision[: len(slots)]
    old, young = (np.average(losses[own], weights=weights[own]) for own in (~is_young, is_young))
    state.ga_rate.newborn_gain = 0.0
    compiled(rate.watch_newborns)(p, state.ga_rate, state.findings, y)
    gain = (old - young) / state.findings.typical_loss
    assert 1000 * state.ga_rate.newborn_gain == pytest.approx(gain)


def test_a_rules_evidence_follows_its_advantage_over_the_system_and_can_be_overturned():
    state, slots, y, losses = mixed_niche()
    state.regrets.losses[:], state.sequential.log_ratio[:] = 20.0, 0.0  # 20 rows of variance 1
    state.findings.typical_loss = 1.0

    def ratios_after(rows, loss):
        for _ in range(rows):
            compiled(sequential.update_ratios)(state.population, state.sequential, y, loss)
        return state.sequential.log_ratio[slots]

    own, system = (norm.logpdf(np.sqrt(loss)) for loss in (losses, 0.09))
    np.testing.assert_allclose(ratios_after(1, 0.09), own - system, atol=5e-4)
    assert (ratios_after(1000, losses.max() + 1) > sequential.SURE_RATIO).all()
    state.population.prediction[:] = y + 1
    assert (ratios_after(20, 0.0) < 0).all()


def test_a_subsumer_takes_only_the_old_and_undistinguished_rules_inside_it():
    state, slots, _, _ = mixed_niche()
    p, (subsumer, young, proven, far_better, *rest) = state.population, slots
    p.rules["born"], state.sequential.log_ratio[:], state.regrets.losses[:] = -1000, 0.0, 1e6
    p.rules[young].born, state.regrets.losses[far_better, OWN] = state.stream.time, 0.0
    state.sequential.log_ratio[[subsumer, proven]] = 5.0
    p.rules[subsumer].experience = 10**6  # so it is the more general of the two
    p.lower[subsumer], p.upper[subsumer], p.allowed[subsumer] = -np.inf, np.inf, naive.ALL_SYMBOLS
    p.upper[subsumer, 0] = 1e9
    outside = [k for k in rest if p.upper[k, 0] == np.inf]
    assert compiled(sequential.subsume_if_sure)(p, state.sequential)
    assert 0 < len(outside) < len(rest)
    assert list(naive.members(state)) == [subsumer, young, proven, far_better, *outside]
    assert np.count_nonzero(p.rules["numerosity"][slots]) == 4 + len(outside)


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
