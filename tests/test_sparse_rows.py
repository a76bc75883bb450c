"""Absent keys, keys and classes that keep appearing, and rows with no key at all."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from river import datasets, feature_extraction, preprocessing, time_series

import xcsmix
from tests.streams import rmse, saved_bytes
from xcsmix import XCSClassifier, XCSFRegressor, river
from xcsmix.core.state.layout import Layout
from xcsmix.encoding import naming
from xcsmix.learners.base import parts_of

SMALL = {"max_rules": 60, "window": 300, "seed": 1}


def bags(rows, words=60, seed=0):
    """Word counts, whose vocabulary grows. Each word adds its own amount to the target."""
    random = np.random.default_rng(seed)
    X = [
        {f"w{word}": 1 + word % 2 for word in random.integers(min(2 + row, words), size=3).tolist()}
        for row in range(rows)
    ]
    return X, np.array([sum(n * (int(word[1:]) % 5) for word, n in x.items()) for x in X], float)


def window_of(model):
    parts = parts_of(model)
    stored = parts.engine.state.stream.window_x[:, : parts.engine.state.stream.time]
    return {name: stored[place].tolist() for name, place in parts.columns.positions.items()}


@pytest.mark.parametrize("way", ["learn_many", "fit"])
def test_an_absent_number_is_zero_also_in_earlier_rows_and_absent_text_is_missing(way):
    X = [{"a": 1, "text": None}, {"a": None}, {"b": 2}, {"a": 3, "text": "u"}, {}]
    model = XCSFRegressor(absent="zero", **SMALL)
    getattr(model, way)(X, [0, 1, 2, 3, 4])
    order = parts_of(model).engine.state.stream.window_y[0, :5].argsort()
    stored = [np.array(window_of(model)[name])[order] for name in ("a", "b", "text")]
    nan = np.nan
    assert_array_equal(stored, [[1, nan, 0, 3, 0], [0, 0, 2, 0, 0], [nan, nan, nan, 0, nan]])


def test_one_hot_rows_without_their_zeros_are_learned_as_with_them():
    def errors(drop_zeros):
        encoder = preprocessing.OneHotEncoder(drop_zeros=drop_zeros)
        model = encoder | river.XCSFRegressor(absent="zero", **SMALL)
        for town in np.random.default_rng(0).integers(6, size=400).tolist():
            yield abs(model.predict_one({"town": town}) - town**2)
            model.learn_one({"town": town}, town**2)

    sparse = list(errors(True))
    assert sparse == list(errors(False)) and np.quantile(sparse[-100:], 0.95) < 0.1


def test_a_bag_of_words_is_classified():
    random = np.random.default_rng(0)
    model = feature_extraction.BagOfWords() | river.XCSClassifier(absent="zero", **SMALL)
    hits = []
    for is_spam in (random.random(500) < 0.3).tolist():
        words = [f"word{word}" for word in random.integers(40, size=4)]
        text = " ".join(words + [random.choice(["prize", "winner"])] * is_spam)
        hits.append(model.predict_one(text) == is_spam)
        model.learn_one(text, is_spam)
    assert np.mean(hits[250:]) > 0.97


@pytest.mark.parametrize("absent", ["zero", "missing"])
@pytest.mark.parametrize("delay", [0, 4])
def test_growth_is_the_same_row_by_row_in_batches_and_across_saves(absent, delay):
    X, labels = bags(150)[0], [row % (2 + row // 3) for row in range(150)]
    X[0], X[2]["kind"], X[70]["late kind"] = {}, "u", "v"
    single, batch = (XCSClassifier(absent=absent, delay=delay, **SMALL) for _ in range(2))
    for row, (x, label) in enumerate(zip(X, labels, strict=True)):
        single.learn_one(x, label)
        single = pickle.loads(pickle.dumps(single)) if row % 35 == 0 else single
    batch.learn_many(X[:61], labels[:61]), batch.learn_many(X[61:], labels[61:])
    parts = parts_of(batch)
    assert parts.targets.spare and parts.columns.n_features > parts.columns.n_known
    assert saved_bytes(single) == saved_bytes(batch)


def test_the_state_is_remade_only_a_few_times(monkeypatch):
    widths, allocate = [], Layout.allocate
    monkeypatch.setattr(Layout, "allocate", lambda own: widths.append(own.sizes) or allocate(own))
    model = XCSClassifier(absent="zero", local_model="constant", **SMALL)
    model.learn_many([{row: 1} for row in range(300)], range(300))
    assert len([sizes for sizes in widths if sizes.features > 32]) <= 10
    assert widths[-1].features == widths[-1].outputs < 1.25 * 300


def test_spare_room_does_not_show():
    X, labels = bags(200, words=35)[0], np.arange(200) % 35
    model = XCSClassifier(absent="zero", **SMALL)
    model.learn_many(X, labels)
    probabilities = model.predict_proba(X[:9])
    assert model.classes_.tolist() == list(range(35)) and probabilities.shape == (9, 35)
    assert_allclose(model.explain(X[0]).value, probabilities[0])
    assert "spare" not in str(model.rules()) and "new class" not in str(model.rules())
    seeded = XCSClassifier.from_rules(model.rules().to_json())
    assert_allclose(seeded.predict_proba(X[:9]), probabilities, atol=0.05)
    assert parts_of(model.fit(X, labels, passes=1)).engine.state.sizes[:2] == (35, 35)


def test_absent_stays_zero_in_files_rules_and_merged_shards(tmp_path):
    X, y = bags(1200, words=36)
    model = XCSFRegressor(absent="zero", max_rules=200, seed=1)
    model = xcsmix.learn_shards(model, [(X[:20], y[:20]), (X[20:], y[20:])], n_jobs=1)
    assert not np.isnan(list(window_of(model).values())).any()
    model.save(tmp_path / "model")
    dense = pd.DataFrame(X[-50:]).fillna(0)
    for twin in (
        xcsmix.load(tmp_path / "model"),
        XCSFRegressor.from_rules(model.rules().to_json()),
    ):
        assert_array_equal(twin.predict(X[-50:]), twin.predict(dense))
        assert rmse(twin.predict(X[-50:]), y[-50:]) < 0.3 * y.std()
        assert twin.predict_one({"unheard of": 1}) == twin.predict_one({})
    with pytest.raises(ValueError, match="one has absent='zero'"):
        xcsmix.merge([model, XCSFRegressor()])


def test_models_with_spare_classes_merge():
    models = [XCSClassifier(**SMALL | {"max_rules": 400}) for _ in range(2)]
    for model, first in zip(models, (0, 3), strict=True):
        labels = np.random.default_rng(first).integers(first, first + 34, 600)
        model.learn_many(labels[:, None], labels)
    merged = pickle.loads(pickle.dumps(xcsmix.merge(models)))
    assert np.mean(merged.predict(np.arange(37)[:, None]) == np.arange(37)) > 0.7


def caught(learn):
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("always")
        learn()
    return [str(warning.message) for warning in found]


def one_by_one(model, X):
    return lambda: [model.learn_one(x, 1.0) for x in X]


def drawn(keys, size, value):
    random = np.random.default_rng(0)
    picks = (random.choice(keys, size, replace=False) for _ in range(220))
    return [{f"w{key}": value(random) for key in picked} for picked in picks]


@pytest.mark.parametrize(
    "X",
    [
        bags(220, words=30)[0],
        [{"size": row, f"town {row % 3}": True} for row in range(220)],
        drawn(60, 5, lambda random: random.random()),
        drawn(20, 6, lambda random: random.normal()),
        drawn(15, 5, lambda random: int(random.integers(1, 4))),
    ],
    ids=["bags", "one-hot", "tf-idf", "amounts", "counts"],
)
def test_sparse_rows_are_refused_until_absent_is_given(X):
    model = XCSFRegressor(**SMALL)
    for learn in (model.learn_many, model.fit):
        with pytest.raises(ValueError, match='absent="zero"'):
            learn(iter(X), np.ones(220))
    assert saved_bytes(model) == saved_bytes(XCSFRegressor(**SMALL))
    with pytest.raises(ValueError, match='absent="zero"'):
        for x in X:
            before = saved_bytes(model)
            model.learn_one(x, 1.0)
    with pytest.raises(ValueError, match='absent="zero"'):
        model.learn_one(x, 1.0)
    assert saved_bytes(model) == before
    for absent in ("zero", "missing"):
        assert caught(one_by_one(XCSFRegressor(absent=absent, **SMALL), X)) == []
    nothing = dict.fromkeys(key for x in X for key in x)
    assert caught(one_by_one(XCSFRegressor(**SMALL), [nothing | x for x in X])) == []


def test_readings_that_begin_late_do_not_look_sparse():
    random = np.random.default_rng(0)
    late = [{j: random.normal() for j in range(20) if random.random() < 0.9} for _ in range(30)]
    X = [{0: random.normal()} for _ in range(180)] + late
    assert caught(one_by_one(XCSFRegressor(**SMALL), X)) == []


def test_readings_with_gaps_do_not_look_sparse():
    random = np.random.default_rng(0)
    X = [{j: random.normal() for j in range(12) if random.random() < 0.5} for _ in range(120)]
    assert caught(one_by_one(XCSFRegressor(**SMALL), X)) == []


def test_a_reading_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(naming, "MAX_FEATURES", 40)
    model = XCSFRegressor(absent="missing", **SMALL)
    model.learn_many([{row: 1.5} for row in range(40)], np.ones(40))
    before = saved_bytes(model)
    with pytest.raises(ValueError, match="41 features are more than the limit of 40"):
        model.learn_one({"late": 1.5}, 1.0)
    assert saved_bytes(model) == before


def test_rows_whose_keys_mostly_find_no_room_are_refused(monkeypatch):
    monkeypatch.setattr(naming, "MAX_FEATURES", 40)
    X, model = drawn(400, 5, lambda _: 1), XCSFRegressor(absent="zero", **SMALL)
    with (
        pytest.raises(ValueError, match="past the limit"),
        warnings.catch_warnings(action="ignore"),
    ):
        for row, x in enumerate(X):  # noqa: B007 (the refused row)
            before = saved_bytes(model)
            model.learn_one(x, 1.0)
    assert saved_bytes(model) == before
    with pytest.raises(ValueError, match=f"row {row}: .*hash them"):
        XCSFRegressor(absent="zero").learn_many(X, np.ones(len(X)))


def test_a_common_key_past_the_limit_is_refused_and_a_tail_of_rare_ones_costs_nothing(monkeypatch):
    monkeypatch.setattr(naming, "MAX_FEATURES", 40)
    X = drawn(40, 12, lambda _: 1)
    y = np.array([sum(int(key[1:]) % 5 for key in x) for x in X], float)
    model = XCSFRegressor(absent="zero", **SMALL)
    model.learn_many(X, y)
    with_a_tail = [x | {f"once {row}": 1, "never": 0} for row, x in enumerate(X)]
    assert len(caught(lambda: model.learn_many(with_a_tail, y))) == 1
    assert rmse(model.predict(with_a_tail), y) < 0.1 * y.std()
    before, late = saved_bytes(model), [x | {"late": 1} for x in X]
    for form in (late, pd.DataFrame(late).fillna(0).to_dict("list")):
        with pytest.raises(ValueError, match=r"row 20: keys such as 'late'.*hash them"):
            model.learn_many(form, y + 10)
    assert saved_bytes(model) == before


def test_a_vocabulary_past_the_limit_stays_bounded(monkeypatch):
    monkeypatch.setattr(naming, "MAX_FEATURES", 40)
    X = [{f"w{row}": 1, f"v{row}": 1} for row in range(1, 45)]
    single, batch = (XCSFRegressor(absent="zero", **SMALL) for _ in range(2))
    [message] = caught(one_by_one(single, X))
    assert "further ones are ignored" in message
    assert caught(lambda: batch.learn_many(X, np.ones(44))) == [message]
    assert saved_bytes(single) == saved_bytes(batch) and len(window_of(batch)) == 40
    assert single.predict_one(X[-1]) == pytest.approx(1)


@pytest.mark.parametrize("then", [{"a": 1.0, "b": "u"}, [1.0, "u"], pd.Series({"b": 1, "a": 2})])
def test_an_empty_first_row_is_a_row_with_every_value_missing(then):
    model = XCSFRegressor(**SMALL)
    model.learn_one({}, 5.0)
    model = pickle.loads(pickle.dumps(model))
    assert model.predict_one({}) == model.predict_one(then) == model.predict([then])[0] == 5.0
    model.learn_one(then, 7.0)
    assert np.isnan([values[0] for values in window_of(model).values()]).tolist() == [True, True]


def test_snarimax_forecasts_with_it():
    passengers, errors = [y for _, y in datasets.AirlinePassengers()], []
    for seed in range(3):
        regressor = river.XCSFRegressor(**SMALL | {"seed": seed})
        model = time_series.SNARIMAX(p=12, d=1, q=0, regressor=regressor)
        for y in passengers[:-6]:
            model.learn_one(y)
        errors.append(rmse(np.array(model.forecast(6)), passengers[-6:]))
    assert np.median(errors) < 0.25 * np.std(passengers[-6:])
