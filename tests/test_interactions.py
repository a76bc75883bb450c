"""Structure that no feature shows alone is found, and named."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.structure import epistasis, exact_rules, multiplexer
from xcsmix import XCSClassifier, XCSFRegressor, merge
from xcsmix.engine import fitting


def wrong(model, X, y, rows):
    return np.mean(model.predict(X[rows:]) != y[rows:])


@pytest.fixture(scope="module")
def pair():
    X, y, causes = epistasis(np.random.default_rng(0), 2200, 80, noise=0.1)
    return XCSClassifier(seed=1).fit(X[:1200], y[:1200], passes=2), X, y, causes


def test_fit_finds_a_pair_among_many_features(pair):
    model, X, y, causes = pair
    assert wrong(model, X, y, 1200) < 0.13
    assert sum(model.importances()[j] for j in causes) > 0.95
    (best, share), *others = model.interactions().items()
    assert set(best) == set(causes) and share > 0.7 and all(own < 0.05 for _, own in others)


@pytest.mark.parametrize(("order", "is_coded"), [(2, False), (3, True)])
def test_a_stream_finds_pairs_and_triples(order, is_coded):
    X, y, _ = epistasis(
        np.random.default_rng(1), 4000, 50, order=order, is_coded=is_coded, noise=0.1
    )
    model = XCSClassifier(seed=1)
    model.learn_many(X[:3000], y[:3000])
    assert wrong(model, X, y, 3000) < 0.15


def test_a_weak_product_is_found_behind_strong_slopes():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 60))
    y = random.normal(3 * X[:, 0] + 2 * X[:, 1] + 0.7 * X[:, 27] * X[:, 39], 0.4)
    assert list(XCSFRegressor(seed=1).fit(X, y).interactions()) == [(27, 39)]


def test_the_37_bit_multiplexer_is_solved():
    X, y = multiplexer(np.random.default_rng(0), 7000, 5)
    model = XCSClassifier(seed=1).fit(X[:6000], y[:6000])
    assert wrong(model, X, y, 6000) < 0.01 and model.statistics()["findings"] == []


def test_boosted_rules_make_far_fewer_mistakes_on_a_tree_of_lookup_tables():
    random = np.random.default_rng(3)
    codes = random.integers(4, size=(5000, 9))
    merits = random.normal(size=(9, 4))[np.arange(9), codes].reshape(-1, 3, 3).sum(axis=2)
    X, y = pd.DataFrame(codes).astype("category"), (merits > np.median(merits, axis=0)).sum(axis=1)
    errors = []
    for without in ([], ["boosting"]):
        model = XCSClassifier(seed=1)
        model._parts.engine.options["without"] = without
        model.learn_many(X[:3000], y[:3000])
        errors.append(wrong(model, X, y, 3000))
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize(("rows", "features"), [(200, 5), (700, 40)])
@pytest.mark.parametrize("kind", [XCSClassifier, XCSFRegressor])
def test_in_pure_noise_nothing_is_named(kind, rows, features):
    random = np.random.default_rng(rows)
    X, y = random.random((rows, features)), random.random(rows)
    model = kind(seed=1).fit(X, y > 0.5 if kind is XCSClassifier else y)
    assert set(model.importances().values()) == {0} and model.interactions() == {}


def test_a_sum_has_no_interactions():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((800, 3)), columns=list("abc"))
    y = random.normal(X.a + np.sin(6 * X.b) + (X.c > 0.5), 0.1)
    assert XCSFRegressor(seed=1).fit(X, y).interactions() == {}


@pytest.mark.parametrize(
    ("losses", "revisits"),
    [
        ([0.4, 0.41], 100),
        ([0.4, 0.4, 0.39], 200),
        ([0.5, 0.4, 0.3, 0.2, 0.19], 800),
        ([0.5, 0.4, 0.1, 0.001], 400),
    ],
)
def test_fit_doubles_its_revisits_while_held_back_rows_gain(monkeypatch, losses, revisits):
    script, done = iter(losses), []
    monkeypatch.setattr(fitting, "REVISITS", 400)
    monkeypatch.setattr(fitting, "FOR_CLASSES", 1)
    monkeypatch.setattr(fitting._Fitting, "_losses", lambda _, X, Y: np.full(len(X), next(script)))
    X, y = multiplexer(np.random.default_rng(0), 300, 2)
    XCSClassifier(seed=1).fit(X, y, callback=lambda _, rows: done.append(rows))
    assert done[-1] == 300 + revisits and next(script, None) is None


def test_a_pair_is_compacted_to_a_few_short_rules(pair):
    model, X, y, causes = pair
    short = model.compact(copy=True)
    assert short.n_rules <= 9 and wrong(short, X, y, 1200) < 0.13
    assert {int(j) for j in re.findall(r"x(\d+)", str(short.rules()))} == set(causes)


def test_hinted_features_are_tried_first():
    X, y, causes = epistasis(np.random.default_rng(0), 2500, 80, order=4, is_coded=False, noise=0)
    X = pd.DataFrame(X > 0).add_prefix("f")
    for weights in ({f"f{j}": 1 for j in causes}, 1 + 9 * np.isin(range(80), causes), None):
        model = XCSClassifier(seed=1, feature_weights=weights).fit(X[:1500], y[:1500], passes=2)
        model = pickle.loads(pickle.dumps(model))
        assert (
            wrong(model, X, y, 1500) > 0.3 if weights is None else wrong(model, X, y, 1500) < 0.02
        )
        assert XCSClassifier(**model.parameters).parameters == model.parameters


@pytest.mark.parametrize(
    "weights", [{"a": -1}, {"a": np.nan}, [np.inf], {"a": "1"}, [0], {}, 3, "ab"]
)
def test_bad_weights_are_refused_at_once(weights):
    with pytest.raises((TypeError, ValueError), match="feature_weights"):
        XCSFRegressor(feature_weights=weights)


@pytest.mark.parametrize("method", ["fit", "learn_many"])
@pytest.mark.parametrize(("weights", "fault"), [({"c": 1}, "names 'c'"), ([1, 2, 3], "3 numbers")])
def test_weights_that_do_not_fit_the_features_change_nothing(weights, fault, method):
    model = XCSFRegressor(feature_weights=weights)
    with pytest.raises(ValueError, match=fault):
        getattr(model, method)(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [1, 2])
    getattr(model, method)(pd.DataFrame({"c": [1, 2], "d": [3, 4], "e": [0, 1]}), [1, 2])
    assert set(model.importances()) == set("cde")


def test_hints_reach_the_model_that_answers_under_a_delay():
    X, y, causes = epistasis(np.random.default_rng(0), 1500, 40, order=4, is_coded=False, noise=0)
    model = XCSClassifier(seed=1, delay=5, feature_weights=dict.fromkeys(causes, 1))
    assert np.mean((model.learn_many(X > 0, y) != y)[1000:]) < 0.05


def test_boosted_rules_mean_the_same_after_a_merge_of_other_orders():
    X, y = exact_rules(np.random.default_rng(0), 4000)
    X, shards = X.astype(str).add_prefix("c"), [XCSClassifier(seed=seed) for seed in (1, 2)]
    shards[0].learn_many(X[:1500].iloc[:, ::-1], y[:1500])
    shards[1].learn_many(X[1500:3000], y[1500:3000])
    best = min(wrong(shard, X, y, 3000) for shard in shards)
    assert wrong(merge(shards), X, y, 3000) < 1.1 * best


def test_two_pairs_are_not_drowned_by_slopes_on_noise():
    X, y, _ = epistasis(np.random.default_rng(0), 4600, 100, groups=2, noise=0.15)
    model = XCSClassifier(seed=1).fit(X[:1600], y[:1600])
    assert wrong(model, X, y, 1600) < 0.355  # 0.325 is the least: the pairs often disagree
    assert model.parameters == XCSClassifier(seed=1).parameters
    assert np.median([rule["slope_prior"] for rule in live_rules(model)]) < 0.1


def live_rules(model):
    rules = model._parts.engine.state.population.rules
    return rules[rules["numerosity"] > 0]
