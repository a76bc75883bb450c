import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.streams import as_labels, rmse, saved_bytes, wave, weather
from xcsmix import XCSClassifier, XCSFRegressor, merge
from xcsmix.engine.packing import unpack_state
from xcsmix.learners.alignment import aligned, joint_columns, joint_targets

X, Y = wave(4000)
TEST_X, TEST_Y = wave(1000, seed=1)


def trained(X, y, kind=XCSFRegressor, seed=1, **parameters):
    model = kind(seed=seed, **{"max_rules": 200} | parameters)
    model.learn_many(X, y)
    return model


@pytest.mark.parametrize("order", [np.arange(len(X)), X[:, 0].argsort()], ids=["random", "regions"])
def test_four_shards_come_near_one_model(order):
    parts = [np.sort(part) for part in np.split(order, 4)]
    merged = merge(trained(X[part], Y[part], seed=seed) for seed, part in enumerate(parts))
    assert merged._parts.engine.state.population.numerosity <= 200
    assert rmse(merged.predict(TEST_X), TEST_Y) < 1.15 * rmse(trained(X, Y).predict(TEST_X), TEST_Y)


@pytest.mark.parametrize(
    "parameters", [{}, {"preset": "classic"}, {"condition": "ellipsoid"}, {"window": 70}], ids=str
)
def test_the_result_is_repeatable_within_budget_and_goes_on(parameters):
    models = [trained(X[part], Y[part], **parameters) for part in np.s_[:300, 300:1000]]
    before = list(map(saved_bytes, models))
    merged = merge(models, max_rules=30)
    assert saved_bytes(merged) == saved_bytes(merge(models, max_rules=30))
    assert list(map(saved_bytes, models)) == before
    assert rmse(merged.learn_many(X, Y), Y) < 0.6 * Y.std()
    assert merged._parts.engine.state.population.numerosity <= 30


@pytest.mark.parametrize(
    "parameters", [{}, {"local_model": "quadratic"}, {"condition": "ellipsoid"}], ids=str
)
def test_alignment_keeps_every_score_and_leverage(parameters):
    rows, y = weather(600)
    frame, labels = pd.DataFrame(rows), as_labels(y)
    model = trained(frame, labels, XCSClassifier, **parameters)
    row = {"wind": 1.0, "extra": 1.0, "season": "monsoon", "load": 1.0}
    other = trained(pd.DataFrame([row, row | {"season": "winter"}]), ["new", "low"], XCSClassifier)
    columns = joint_columns([other._parts.columns, model._parts.columns])
    targets = joint_targets([other._parts.targets, model._parts.targets])
    matched = [x for x in rows[:60] if not model.explain(x).is_fallback]

    def local_results():
        for x in matched:
            model.predict_one(x)
            p = model._parts.engine.state.population
            count = p.n_members
            weights = p.weights[p.members[:count], model._parts.targets.labels.index("high")]
            yield np.c_[(weights * p.terms[:count]).sum(axis=1), p.leverage[:count]]

    expected = np.vstack(list(local_results()))
    sizes = model._parts.engine.state.sizes._replace(features=4, outputs=4)
    options = model._parts.engine.state.options
    model._parts.engine.adopt(
        unpack_state(aligned(model._parts, columns, targets, sizes.categories), options, sizes)
    )
    model._parts.columns, model._parts.targets = columns, targets
    assert_allclose(np.vstack(list(local_results())), expected, rtol=1e-6, atol=1e-9)


def test_shards_with_their_own_categories_and_classes():
    random = np.random.default_rng(0)
    models = []
    for town in ("north", "south"):
        heat = random.uniform(size=500)
        labels = np.where(heat > 0.5, f"warm {town}", "cold")
        models.append(trained({"town": [town] * 500, "heat": heat}, labels, XCSClassifier))
    merged = merge([XCSClassifier(max_rules=200), *models])
    predictions = merged.predict({"town": ["south", "north", "south"], "heat": [0.9, 0.9, 0.1]})
    assert predictions.tolist() == ["warm south", "warm north", "cold"]


def test_categories_past_the_limit_become_other():
    ids = np.arange(700) % 70
    shards, answers = [({"id": [f"{y}-{i}" for i in ids]}, np.full(700, y)) for y in (0, 9)], []
    for seed in range(5):  # both shards claim to be exact everywhere, so chance has a say
        merged = merge([trained(*shard, seed=seed) for shard in shards])
        answers.append(merged.predict({"id": ["0-3", "9-3", "new"]}))
    known, late, unseen = np.transpose(answers)
    assert np.median(known) < 1 and late == pytest.approx(unseen) and np.median(unseen) > 4.5


def test_fixed_populations_are_pooled_as_they_are():
    left = XCSFRegressor.from_boxes([[0]], [[1]]).fit([[0], [1]], [0.0, 1.0])
    right = XCSFRegressor.from_boxes([[2]], [[3]]).fit([[2], [3]], [9.0, 7.0])
    merged = merge([left, right])
    assert_allclose(merged.predict([[0.5], [2.5]]), [0.5, 8])
    assert merged.fit([[0], [2]], [1.0, 2.0]).n_rules == 2


@pytest.mark.parametrize(
    ("make_other", "message"),
    [
        (lambda: trained([[1, 2]], ["a"], XCSClassifier), "another an XCSClassifier"),
        (lambda: trained([[1, 2]], [1.0], local_model="constant"), "local_model='constant'"),
        (lambda: trained([[1, 2, 3]], [1.0]), r"features \(0, 1\), another \(0, 1, 2\)"),
        (lambda: trained([{"a": 1, "b": 2}], [1.0]), "features"),
        (lambda: trained([[1, "text"]], [1.0]), "feature 1 is numeric in one and text"),
        (lambda: trained([[1, 2]], [[1.0, 2.0]]), "1 outputs, another 2"),
    ],
)
def test_models_that_do_not_fit_are_refused(make_other, message):
    with pytest.raises(ValueError, match=f"cannot merge.*{message}"):
        merge([trained([[1, 2]], [1.0]), make_other()])


def test_other_mistakes_are_named():
    with pytest.raises(ValueError, match="empty"):
        merge([])
    with pytest.raises(ValueError, match="none has learned"):
        merge([XCSFRegressor()])
    with pytest.raises(TypeError, match="list of models"):
        merge(XCSFRegressor())
    with pytest.raises(TypeError, match="regressors or classifiers"):
        merge(["model.xcs"])


@pytest.mark.parametrize("preset", ["adaptive", "classic"])
@pytest.mark.parametrize(
    "sizes", [(120, 5), (120,), (101, 99), (100, 100), (250, 3, 1), (1,)], ids=str
)
def test_shards_of_any_sizes_fill_the_window_with_distinct_rows(sizes, preset):
    shards = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    merged = merge(trained(X[rows], Y[rows], window=100, preset=preset) for rows in shards)
    state = merged._parts.engine.state
    stored = state.stream.window_x[0, : state.stream.time]
    assert state.stream.time == sum(sizes)
    assert len(set(stored)) == min(sum(sizes), 100) and set(stored) <= set(X[: sum(sizes), 0])
    assert np.isfinite(merged.predict(TEST_X)).all()


def test_a_short_shards_rules_outlast_the_review_of_the_first_rows():
    model = trained(X[:30], Y[:30], preset="classic")
    assert merge([model]).n_rules >= model.n_rules > 1


def test_a_seeded_model_that_lost_its_rare_categories_merges_with_a_new_one():
    x = np.random.default_rng(0).random(300)
    common = ["p", "q", "r"] * 100
    first, second = XCSFRegressor(seed=1), XCSFRegressor(seed=2)
    first.learn_many({"x": x, "kind": [f"rare {k}" for k in range(20)] + common[20:]}, x)
    second.learn_many({"x": x, "kind": common}, x)
    merged = merge([XCSFRegressor.from_rules(first.rules()), second])
    assert merged.predict_one({"x": 0.5, "kind": "q"}) == pytest.approx(0.5, abs=0.05)
