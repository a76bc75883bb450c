import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix.compaction
from tests.rules.by_hand import by_hand, outputs_by_hand
from tests.streams import as_labels, rmse, saved_bytes, wave, weather
from xcsmix import XCSClassifier, XCSFRegressor

ROWS, Y = weather(600)
KINDS = {
    "linear": {},
    "constant": {"local_model": "constant"},
    "quadratic": {"local_model": "quadratic"},
    "ellipsoid": {"condition": "ellipsoid"},
    "classic": {"preset": "classic", "update": "nlms"},
    "late": {"delay": 3, "mixing": "k1"},
}


def streamed(X, y, kind=XCSFRegressor, **options):
    model = kind(seed=1, max_rules=400, **options)
    model.learn_many(X, y)
    return model


def texts(model):
    return {rule.condition: rule.formula for rule in model.rules()}


@pytest.fixture(scope="module", params=KINDS)
def short(request):
    return streamed(ROWS, Y, **KINDS[request.param]).compact(4)


def test_exactly_one_rule_matches_any_input(short):
    odd = [{}, {"season": "monsoon"}, {"load": -1e9, "wind": 1e9}, {"season": "winter"}]
    for x in [*odd, *weather(30, seed=1)[0]]:
        why = short.explain(x)
        assert (len(why.rules), why.is_fallback, why.adjustment) == (1, False, 0)


def test_the_printed_rules_give_the_prediction(short):
    rules = list(short.rules())
    for x in ROWS[:60]:
        said = outputs_by_hand(rules, {"wind": np.nan} | x)["y"]
        assert said == pytest.approx(short.predict_one(x), abs=0.02 * Y.std())


def test_it_survives_export_and_resumes_exactly(short):
    seeded, gaps = XCSFRegressor.from_rules(short.rules().to_json()), [{}, {"season": "?"}]
    assert seeded.rules() == short.rules()
    assert_allclose(seeded.predict(ROWS), short.predict(ROWS))
    # A new kind of gap counts as halfway between the clamps, which the extreme rows had placed.
    assert_allclose(seeded.predict(gaps), short.predict(gaps), atol=0.02 * Y.std())
    one, other = short.compact(2, copy=True), pickle.loads(pickle.dumps(short)).compact(2)
    other = pickle.loads(pickle.dumps(other))
    assert_array_equal(one.learn_many(ROWS, Y), other.learn_many(ROWS, Y))


def test_a_smooth_model_says_that_it_blends_its_rules():
    model = streamed(ROWS, Y, smooth=True, local_model="linear").compact(3)
    assert "are blended" in str(model.rules()) and not model.explain({}).is_fallback


def test_a_plane_is_one_rule_without_idle_terms():
    X = wave(1000, n_features=5)[0]
    model = streamed(X, 1 + 2 * X[:, 0] - 3 * X[:, 3])
    for size in (None, 5):
        assert texts(model.compact(size, copy=True)) == {"always": "y = 1 + 2*x0 - 3*x3"}


def test_a_plane_of_many_features_is_one_rule_and_a_footnote():
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 30))
    y = X @ random.normal(size=30) + random.normal(0, 0.3, 800)
    model = streamed(X, y).compact()
    (rule,), footnote = model.rules(), str(model.rules()).splitlines()[-1]
    x = {f"x{j}": value for j, value in enumerate(X[0])}
    x["summary"] = by_hand(footnote.removeprefix("<linear y> = "), x)
    said = by_hand(rule.formula.removeprefix("y = ").replace("<linear y>", "summary"), x)
    assert said == pytest.approx(model.predict_one(X[0]), abs=0.05)
    assert rmse(model.predict(X), y) < 0.35


def test_among_many_features_a_rule_reads_its_own_and_a_gap_finds_one_rule():
    X = np.random.default_rng(0).normal(size=(800, 20))
    X[::10, 15] = np.nan
    y = np.where(X[:, 15] > 0, 5 + 2 * X[:, 19], -X[:, 13])
    model = streamed(X, y).compact(2)
    assert sorted(texts(model).values()) == ["y = -x13", "y = 5 + 2*x19"]
    why = model.explain(X[0])
    assert not why.is_fallback and why.rules[0].condition.endswith("or x15 is missing)")


def test_three_planes_are_three_rules_with_the_true_borders():
    a, b, c = wave(2000, n_features=3)[0].T
    y = np.select([a <= 0.3, a <= 0.7], [1 + 2 * b, 3 - c + a], 4 * b - 2 * a)
    y += np.random.default_rng(1).normal(0, 0.1, len(y))
    model = streamed({"a": a, "b": b, "c": c}, y).compact()
    assert set(texts(model)) == {"a <= 0.3", "0.3 < a <= 0.7", "a > 0.7"}


def test_the_multiplexer_is_its_sixteen_rules():
    bits = np.random.default_rng(0).integers(0, 2, (3000, 11))
    y = bits[np.arange(len(bits)), 3 + bits[:, :3] @ [4, 2, 1]]
    model = XCSClassifier(condition="ternary", local_model="constant", seed=1)
    model.learn_many(bits, y)
    assert model.compact().n_rules == 16 and (model.predict(bits) == y).all()
    assert texts(model)["x0 = 1 and x1 = 1 and x2 = 1 and x10 = 1"] == "P(1) = 1"


def test_the_population_shows_the_borders_of_a_parity():
    bits = np.random.default_rng(0).integers(0, 2, (1500, 6))
    y = bits[:, :4].sum(axis=1) % 2
    model = streamed(bits, y, XCSClassifier, condition="ternary").compact()
    assert model.n_rules == 8 and (model.predict(bits) == y).all()


def test_a_rare_corner_is_a_rule_and_not_a_steep_term():
    X = wave(2000)[0]
    labels = np.where((X[:, 0] > 0.8) & (X[:, 1] <= 0.2), "fault", "ok")
    found = texts(streamed(X, labels, XCSClassifier).compact())
    assert sorted(found.values()) == ["P(fault) = 1", "P(ok) = 1", "P(ok) = 1"]


def test_a_term_may_level_off():
    X = wave(1000)[0]
    model = streamed(X, 4 * np.minimum(X[:, 0], 0.5) + X[:, 1]).compact(1)
    assert "*min(x0, 0.5" in model.rules()[0].formula


def test_copy_and_an_interruption_leave_the_model_alone(monkeypatch):
    model = streamed(ROWS[:200], Y[:200])
    before = saved_bytes(model)
    assert model.compact(2, copy=True).n_rules == 2

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(xcsmix.compaction, "recalibrate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.compact(2)
    assert saved_bytes(model) == before


def test_intervals_are_calibrated_at_once_for_each_output():
    (X, y), (new_X, new_y) = wave(2000), wave(2000, seed=1)
    model = streamed(X, np.c_[y, 100 * y * X[:, 1]]).compact(2)
    low, high = model.predict_interval(new_X, 0.9)
    truth = np.c_[new_y, 100 * new_y * new_X[:, 1]]
    assert_allclose(((low <= truth) & (truth <= high)).mean(axis=0), 0.9, atol=0.035)


def test_a_classifier_says_its_class_first_and_is_calibrated():
    rows, y = weather(8000)
    labels = as_labels(y + np.random.default_rng(0).normal(0, 0.4, len(y)))
    model = streamed(rows[:1500], labels[:1500], XCSClassifier).compact(4)
    rules, predicted = list(model.rules()), model.predict(rows[1500:])
    assert all(f"then {rule.label}: P({rule.label}) = " in repr(rule) for rule in rules)
    for x, label in zip(rows[1500:1560], predicted, strict=False):
        scores = outputs_by_hand(rules, {"wind": np.nan} | x)
        assert scores[f"P({label})"] > max(scores.values()) - 0.02
    confidence = model.predict_proba(rows[1500:]).max(axis=1)
    assert confidence.mean() == pytest.approx(np.mean(predicted == labels[1500:]), abs=0.04)


def test_dates_are_written_as_dates():
    days = np.arange(400)
    frame = pd.DataFrame({"day": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")})
    model = XCSFRegressor(seed=1, max_rules=200).fit(frame, np.where(days < 151, 0.5 * days, 9))
    assert " 2021-" in str(model.rules()) and "days(day - 202" in str(model.rules())
    assert texts(pickle.loads(pickle.dumps(model)).compact()) == {
        "day <= 2021-05-31": "y = -2.5 + 0.5*days(day - 2020-12-27)",
        "day > 2021-05-31": "y = 9",
    }


def test_the_effects_of_many_categories_are_printed():
    random = np.random.default_rng(0)
    shops, x = random.integers(100, size=3000), random.uniform(size=3000)
    X, y = {"shop": [f"s{shop}" for shop in shops], "x": x}, x + random.normal(size=100)[shops]
    model = streamed(X, y).compact(1)
    assert "Add to y the effect of shop: s" in str(model.rules())
    assert rmse(model.predict(X), y) < 0.3


def test_weights_count_and_outdated_rows_do_not():
    X = wave(1200)[0]
    model = XCSFRegressor(seed=1, max_rules=200)
    model.learn_many(X, np.arange(1200) % 2, weights=1 + 3 * (np.arange(1200) % 2))
    assert model.compact(1, copy=True).predict(X).mean() == pytest.approx(0.8, abs=0.03)
    model.learn_many(X, 3 + X[:, 0] + wave(1200)[1] / 100)
    assert rmse(model.compact(1).predict(X), 3 + X[:, 0]) < 0.05


def test_a_seeded_model_with_few_rows_keeps_what_its_rules_know():
    X, y = wave(1500)
    seeded = XCSFRegressor.from_rules(streamed(X, y).rules(), seed=1)
    seeded.learn_many(X[:3], y[:3])
    assert rmse(seeded.compact(4).predict(X), y) < 0.12


def test_a_fixed_population_learns_on_as_least_squares_would():
    X = wave(2000)[0]
    model = XCSFRegressor.from_boxes([[0, 0], [0, 0]], [[1, 1], [0.5, 1]])
    model.learn_many(X[:500], X[:500, 0])
    model.compact(1).learn_many(X[500:], 2 * X[500:, 0])
    assert model.n_rules == 1 and "x1" not in model.rules()[0].formula
    assert 1.4 < model.predict_one([1, 0]) < 1.8


def test_importances_go_by_variance_and_give_noise_little():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 10))
    y = 2 * X[:, 4] + X[:, 1] + random.normal(size=2000)
    for model in (streamed(X, y), streamed(X, y > 0, XCSClassifier)):
        before, shares = saved_bytes(model), model.importances()
        assert list(shares)[:2] == [4, 1] and shares[4] + shares[1] > 0.95
        assert shares[1] == pytest.approx(0.2, abs=0.07) and saved_bytes(model) == before
    assert set(streamed(X[:50], np.ones(50)).importances().values()) == {0}
    with pytest.raises(ValueError, match="learn some rows first"):
        XCSFRegressor().importances()


@pytest.mark.parametrize("size", [10, None])
def test_steps_get_their_own_rules_and_no_more(size):
    random = np.random.default_rng(1)
    X, fresh = random.random((2, 500, 3))
    y, truth = (2.0 * ((x[:, 0] > 0.5) ^ (x[:, 1] > 0.4)) for x in (X, fresh))
    model = streamed(X, random.normal(y, 0.05)).compact(size)
    assert model.n_rules == 4
    assert np.quantile(abs(model.predict(fresh) - truth), 0.97) < 0.05


def test_an_old_model_grows_again_after_it_is_compacted():
    errors = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        X = random.uniform(-1, 1, (33_000, 3))
        truth = np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2
        y = random.normal(truth, 0.3)
        model = streamed(X[:30_000], y[:30_000]).compact(2)
        assert rmse(model.predict(X), truth) > 0.3
        model.learn_many(X[30_000:], y[30_000:])
        assert model.n_rules > 250
        errors.append(rmse(model.predict(X), truth))
    assert np.mean(errors) < 0.15


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
def test_where_no_partition_is_as_good_some_overlapping_rules_stay(kind):
    random = np.random.default_rng(1)
    X = random.uniform(size=(3000, 4))
    y = np.sin(6 * X[:, 0] * X[:, 1] + 4 * X[:, 2]) * np.cos(3 * X[:, 3])
    y = y + random.normal(0, 0.05, 3000) if kind is XCSFRegressor else np.digitize(y, [-0.3, 0.3])
    whole = kind(seed=1).fit(X[:1000], y[:1000])
    short, (X, y) = whole.compact(copy=True), (X[1000:], y[1000:])
    assert short.n_rules <= whole.n_rules / 5 and len(short.explain(X[0]).rules) > 1
    assert not any(short.explain(x).is_fallback for x in random.normal(0, 100, (20, 4)))
    if kind is XCSFRegressor:
        low, high = short.predict_interval(X, 0.8)
        assert rmse(short.predict(X), y) < 1.12 * rmse(whole.predict(X), y)
        assert np.mean((low < y) & (y < high)) == pytest.approx(0.82, abs=0.07)
    else:
        right = np.mean(short.predict(X) == y)
        assert right > np.mean(whole.predict(X) == y) - 0.02
        assert short.predict_proba(X).max(axis=1).mean() == pytest.approx(right, abs=0.04)
    twin = pickle.loads(pickle.dumps(short))
    assert_array_equal(short.learn_many(X[:200], y[:200]), twin.learn_many(X[:200], y[:200]))


def test_a_rule_for_everything_does_not_take_over_a_mix_by_fitness():
    X = np.random.default_rng(0).uniform(size=(3000, 4))
    y = np.sin(6 * X[:, 0] * X[:, 1] + 4 * X[:, 2]) * np.cos(3 * X[:, 3])
    whole = streamed(X[:1500], y[:1500], mixing="fitness")
    errors = [rmse(m.predict(X[1500:]), y[1500:]) for m in (whole, whole.compact(copy=True))]
    assert errors[1] < 1.25 * errors[0]
