import pickle

import numpy as np
import pandas as pd
import pytest

from benchmarks.handing.contributions import brute_force
from xcsmix import XCSClassifier, XCSFRegressor, plot, river, sklearn


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "idle"])
    X["kind"] = random.choice(["up", "$do$wn", None], len(X))
    y = X.a * X.b + np.where(X.kind == "up", 2, -X.a) + random.normal(0, 0.1, len(X))
    return XCSFRegressor(seed=1).fit(X, y), X, y


def test_they_are_near_brute_force():
    random = np.random.default_rng(0)
    X = random.normal(size=(305, 5))
    X[:, 4] += X[:, 0]
    model = XCSFRegressor(seed=1)
    model.learn_many(X[:300], (X[:, 0] * X[:, 1] * (X[:, 2] > 0) + np.sin(X[:, 3]))[:300])
    exact = np.array([brute_force(model.predict, X[:300], x) for x in X[300:]])
    found = model.contributions(X[300:])
    assert np.linalg.norm(found[:, :-1] - exact) < 0.06 * np.linalg.norm(exact)
    np.testing.assert_allclose(found[:, -1], model.predict(X[:300]).mean())


def test_a_plane_of_many_features_gets_its_slopes():
    random = np.random.default_rng(0)
    X, slopes = random.normal(size=(1500, 30)), random.normal(size=30)
    model = XCSFRegressor(seed=1)
    model.learn_many(X, X @ slopes)
    exact = (X[:5] - X.mean(axis=0)) * slopes
    assert np.linalg.norm(model.contributions(X[:5])[:, :-1] - exact) < 0.1 * np.linalg.norm(exact)


def test_they_sum_to_the_prediction_whatever_the_batch(fitted):
    model, X, _ = fitted
    rows, before = X[:6].assign(a=[np.nan, 1e6, 0, 1, 2, 3], kind="new"), pickle.dumps(model)
    found = model.contributions(rows)
    np.testing.assert_allclose(found.sum(axis=1), model.predict(rows), atol=1e-12)
    np.testing.assert_array_equal(pickle.loads(before).contributions(rows[4:]), found[4:])
    assert pickle.dumps(model) == before and model.contributions(rows[:0]).shape == (0, 5)


def test_columns_are_in_the_order_of_x(fitted):
    model, X, _ = fitted
    found = model.contributions(X[:2])
    shuffled = model.contributions(X[:2].assign(other=1)[["kind", "other", "idle", "b", "a"]])
    np.testing.assert_array_equal(shuffled, np.insert(found[:, [3, 2, 1, 0, 4]], 1, 0, axis=1))
    lacking = model.contributions([{"b": 1.0, "kind": "up", "idle": 0.0}])
    whole = model.contributions([{"b": 1.0, "kind": "up", "idle": 0.0, "a": None}])
    np.testing.assert_array_equal(lacking, whole)


def test_they_follow_the_model_as_it_changes(fitted):
    model, X, y = pickle.loads(pickle.dumps(fitted))
    model.contributions(X[:1])
    for change in (lambda: model.learn_many(X[:9] * 1, y[:9] + 1), lambda: model.compact(4)):
        change()
        fresh = pickle.loads(pickle.dumps(model))
        np.testing.assert_array_equal(model.contributions(X[:2]), fresh.contributions(X[:2]))
    assert model.contributions(X[:5])[:, 2].any() == ("idle" in str(model.rules()))


def test_classes_and_several_targets(fitted):
    _, X, y = fitted
    model = XCSClassifier(seed=1).fit(X, np.array(["c", "a", "b"])[np.digitize(y, [0, 1])])
    np.testing.assert_allclose(model.contributions(X[:3]).sum(axis=2), model.predict_proba(X[:3]))
    assert plot.waterfall(model, X.iloc[0], output="b").axes[0].get_xlabel() == "probability of b"
    model = XCSFRegressor(seed=1).fit(X, np.c_[y, X.idle])
    np.testing.assert_allclose(model.contributions(X[:3]).sum(axis=2), model.predict(X[:3]))
    with pytest.raises(ValueError, match="learn some rows first"):
        XCSClassifier().contributions(X)


def test_a_waterfall_leads_from_the_base_to_the_prediction(fitted):
    model, *_ = fitted
    x = {"a": 2.0, "b": None, "idle": 0.5, "kind": "$do$wn"}
    figure = plot.waterfall(model, x)
    figure.canvas.draw()
    bars, names = figure.axes[0].patches, [t.get_text() for t in figure.axes[0].get_yticklabels()]
    assert bars[0].get_x() == pytest.approx(model.contributions([x])[0, -1])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(model.predict_one(x))
    assert {"a = 2", "b = missing", r"kind = \$do\$wn"} < set(names)


def test_the_adapters(fitted, tmp_path):
    _, X, y = fitted
    estimator = sklearn.XCSClassifier(random_state=0).partial_fit(
        X, 1 * (y > 0), classes=[-1, 0, 1]
    )
    shares = estimator.contributions(X[:2]).sum(axis=2)
    np.testing.assert_allclose(shares, estimator.predict_proba(X[:2]))
    assert estimator.predict_set(X).any(axis=0).tolist() == [False, True, True]
    assert '"a"' in estimator.compact(3).to_sql() and estimator.to_onnx().graph.node
    estimator.export(tmp_path / "shared.xcs")
    assert estimator.events() == [] and (tmp_path / "shared.xcs").exists()
    model, x = river.XCSClassifier(seed=1), {"a": 2.0, "b": -2.0, "idle": 0.0, "kind": "$do$wn"}
    model.learn_many(X, y > 0)
    shares = model.contributions_one(x | {"new": 1})
    assert list(shares) == [*x, None] and model.predict_set_one(x) == {False}
    assert sum(shares.values()) == pytest.approx(model.predict_proba_one(x)[False])
    assert model.events() == []
