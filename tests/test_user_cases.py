"""Inputs on which other streaming learners have hurt their users, each with the right result.

test_sklearn.py has the case of pipelines and searches, and test_docs.py that of snippets.
"""

import _thread
import json
import threading

import gymnasium
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import xcsmix
from tests.streams import as_labels, rmse, saved_bytes, wave
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor

X, Y = wave(3000)
TEST_X, TEST_Y = wave(1000, seed=1)
both_learners = pytest.mark.parametrize(
    ("kind", "y"), [(XCSFRegressor, Y), (XCSClassifier, as_labels(Y))], ids=["numbers", "classes"]
)


def trained(X, y, kind=XCSFRegressor, **parameters):
    model = kind(**{"seed": 1} | parameters)
    model.learn_many(X, y)
    return model


@pytest.fixture(scope="module")
def clean_error():
    return rmse(trained(X, Y).predict(TEST_X), TEST_Y)


@both_learners
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, None])
def test_a_bad_target_is_refused_with_its_whole_batch(kind, y, bad):
    model = trained(X[:100], y[:100], kind)
    before = saved_bytes(model)
    with pytest.raises(ValueError, match="row 1500"):
        model.learn_many(X[:1501], [*y[:1500], bad])
    with pytest.raises(ValueError, match="row 0"):
        model.learn_one(X[0], bad)
    assert saved_bytes(model) == before


@both_learners
@pytest.mark.parametrize("rows_learned", [0, 100])
def test_an_infinite_feature_is_refused_with_its_whole_batch(kind, y, rows_learned):
    model = trained(X[:rows_learned], y[:rows_learned], kind)
    before, bad = saved_bytes(model), X.copy()
    bad[1500, 1] = np.inf
    for call in (
        lambda: model.learn_many(bad, y),
        lambda: model.fit(bad, y),
        lambda: model.predict(bad),
    ):
        with pytest.raises(ValueError, match="row 1500, column 1"):
            call()
    for call in (lambda x: model.learn_one(x, y[0]), model.predict_one, model.explain):
        with pytest.raises(ValueError, match="row 0, column 1"):
            call(bad[1500])
    assert saved_bytes(model) == before


def test_nan_none_and_an_absent_key_are_all_missing(clean_error):
    def rows(gap):
        return [{"a": a} | (gap if i % 10 == 5 else {"b": b}) for i, (a, b) in enumerate(X)]

    models = [trained(rows(gap), Y) for gap in ({"b": np.nan}, {"b": None}, {})]
    assert len(set(map(saved_bytes, models))) == 1
    assert rmse(models[0].predict({"a": TEST_X[:, 0], "b": TEST_X[:, 1]}), TEST_Y) < 2 * clean_error
    assert models[0].predict_one({"a": 0.3}) == pytest.approx(np.sin(1.5) + 0.5, abs=0.3)


@pytest.mark.parametrize("row", [0, 3, 1000])
def test_the_error_recovers_from_one_wild_target(row, clean_error):
    y = Y.copy()
    y[row] = 1e6
    assert rmse(trained(X, y).predict(TEST_X), TEST_Y) < 1.3 * clean_error


@pytest.mark.parametrize(("scale", "offset"), [(100, 0), (1, 1e9), (1e-9, 0)])
def test_the_features_units_do_not_matter(scale, offset, clean_error):
    model = trained(X * scale + offset, Y)
    assert rmse(model.predict(TEST_X * scale + offset), TEST_Y) == pytest.approx(
        clean_error, rel=0.1
    )


@pytest.mark.parametrize(("scale", "offset"), [(1000, 1e6), (1e-9, 0)])
def test_the_targets_units_do_not_matter(scale, offset, clean_error):
    predictions = trained(X, Y * scale + offset).predict(TEST_X)
    assert rmse((predictions - offset) / scale, TEST_Y) == pytest.approx(clean_error, rel=0.1)


def test_forty_features_beat_the_running_mean():
    X, y = wave(1500, n_features=40)
    running_mean = np.cumsum(y)[:-1] / np.arange(1, len(y))
    predictions = XCSFRegressor(seed=1).learn_many(X, y)
    assert rmse(predictions[1:], y[1:]) < 0.9 * rmse(running_mean, y[1:])


def test_degenerate_columns_under_forgetting_stay_finite_and_then_learn():
    random = np.random.default_rng(0)
    moving = random.uniform(size=100_000)
    dull = np.c_[np.full_like(moving, 0.5), np.zeros_like(moving), moving, moving]
    model = XCSFRegressor(forgetting=0.99, max_rules=100, seed=1)
    assert np.isfinite(model.learn_many(dull, moving)).all()
    lively = random.uniform(size=(3000, 4))
    y = lively @ [3, -2, 1, 2]
    predictions = model.learn_many(lively, y)
    assert np.isfinite(predictions).all()
    assert rmse(predictions[-500:], y[-500:]) < 0.1 * y.std()


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda X: pl.DataFrame(X, orient="row"),
        lambda X: np.repeat(X, 2, axis=0)[::2],
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        lambda X: np.frombuffer(X.tobytes()).reshape(X.shape),
    ],
    ids=["fortran", "list", "pandas", "polars", "slice", "float32", "integers", "read-only"],
)
def test_every_container_gives_the_same_model(convert):
    whole, y = np.round(100 * X[:300]), np.round(100 * Y[:300])
    model = trained(convert(whole), convert(y) if convert is not pd.DataFrame else pd.Series(y))
    assert_array_equal(np.ravel(model.predict(convert(whole))), trained(whole, y).predict(whole))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_in_another_order_are_matched_by_name(frame):
    columns = {"a": X[:300, 0], "b": X[:300, 1]}
    straight, turned = frame(columns), frame(dict(reversed(columns.items())))
    one, other = trained(straight, Y[:300]), trained(straight, Y[:300])
    assert_array_equal(one.predict(turned), one.predict(straight))
    assert_array_equal(one.learn_many(turned, Y[:300]), other.learn_many(straight, Y[:300]))


@both_learners
def test_a_wrong_shape_is_refused_with_both_shapes(kind, y):
    model = trained(X[:10], y[:10], kind)
    with pytest.raises(ValueError, match=r"\(1, 4\).*\(n_rows, 2\)"):
        model.predict(np.ones((1, 4)))
    with pytest.raises(ValueError, match=r"\(2,\).*\(n_rows, 2\)"):
        model.predict(np.ones(2))
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        model.learn_one(np.ones(3), y[0])


@both_learners
@pytest.mark.parametrize("rows_learned", [0, 10])
@pytest.mark.parametrize("empty", [[], np.empty((0, 2))], ids=["list", "array"])
def test_an_empty_table_gives_an_empty_result(kind, y, rows_learned, empty):
    model = trained(X[:rows_learned], y[:rows_learned], kind)
    before = saved_bytes(model)
    assert model.predict(empty).shape == model.learn_many(empty, []).shape == (0,)
    assert saved_bytes(model) == before


@pytest.mark.parametrize(
    ("parameters", "choices"),
    [
        ({"mixing": "precison"}, "precision, inverse_variance"),
        ({"condition": "boxes"}, "'box', 'ellipsoid', 'ternary'"),
        ({"max_rule": 10}, "max_rules"),
        ({"max_rules": 0}, "at least 1"),
        ({"forgetting": 1.5}, "at most 1"),
    ],
)
def test_a_bad_parameter_gets_the_valid_choices(parameters, choices):
    with pytest.raises((TypeError, ValueError), match=choices):
        XCSFRegressor(**parameters)


@both_learners
def test_a_large_predict_changes_nothing(kind, y):
    model = trained(X[:500], y[:500], kind, preset="classic", max_rules=100)
    before = saved_bytes(model)
    for n_rows in (1, 5000, 20_000):
        model.predict(20 * wave(n_rows)[0] - 10)
    assert saved_bytes(model) == before


def test_models_trained_in_turn_equal_their_solo_runs():
    models = {seed: XCSFRegressor(seed=seed) for seed in (1, 2)}
    for x, y in zip(X[:300], Y[:300], strict=True):
        for model in models.values():
            model.learn_one(x, y)
    for seed, model in models.items():
        assert saved_bytes(model) == saved_bytes(trained(X[:300], Y[:300], seed=seed))


@both_learners
def test_save_load_continue_equals_the_unbroken_run(kind, y, tmp_path):
    trained(X[:1000], y[:1000], kind).save(tmp_path / "model")
    resumed = xcsmix.load(tmp_path / "model")
    resumed.learn_many(X[1000:], y[1000:])
    assert saved_bytes(resumed) == saved_bytes(trained(X, y, kind))


@pytest.mark.parametrize("edge", [0.1, 0.7])
def test_bounds_are_closed(edge):
    model = XCSFRegressor.from_boxes([[0.1], [-1]], [[0.7], [1]]).fit(X[:50, :1], Y[:50])
    beyond = np.nextafter(edge, 2 * edge - 0.4)
    assert [len(model.explain([x]).rules) for x in (edge, beyond)] == [2, 1]


def test_exported_rules_read_back_the_same_even_if_there_are_none():
    rules = trained(X[:500], Y[:500]).rules()
    for some in (rules, rules[:0]):
        assert len(json.loads(some.to_json())["rules"]) == len(some)
        assert XCSFRegressor.from_rules(some.to_json()).rules() == some


def test_printed_rules_have_names_and_units_and_give_the_match_set():
    frame = pd.DataFrame({"volts": 200 + 40 * X[:500, 0], "when": 1e9 + X[:500, 1]})
    model = trained(frame, Y[:500])
    conditions = [rule.condition for rule in model.rules()]
    for x in frame[:20].to_dict("records"):
        by_hand = [text for text in conditions if eval(text, {"always": True} | x)]
        matching = [rule.condition for rule in model.explain(x).rules]
        assert sorted(by_hand) == sorted(text for text in matching if text != "<withheld>")


def test_a_learner_keeps_no_reference_to_its_arguments():
    model, buffer = XCSFRegressor(seed=1), np.empty(2)
    for x, y in zip(X[:300], Y[:300], strict=True):
        buffer[:] = x[::-1]
        model.predict_one(buffer)
        buffer[:] = x
        model.learn_one(buffer, y)
        buffer[:] = np.nan
    assert saved_bytes(model) == saved_bytes(trained(X[:300], Y[:300]))


def test_an_agent_keeps_no_reference_to_its_observations():
    def run(hand_over):
        agent = XCSAgent(
            gymnasium.spaces.Box(0, 1, (2,), float), gymnasium.spaces.Discrete(2), seed=1
        )
        for step in range(300):
            action = agent.act(hand_over(X[step]))
            agent.learn(X[step].copy(), action, Y[step], hand_over(X[step + 1]), step % 10 == 9)
            hand_over(np.zeros(2))
        return saved_bytes(agent)

    buffer = np.empty(2)
    assert run(lambda x: np.positive(x, out=buffer)) == run(np.copy)


def test_a_callback_stops_a_long_fit_and_leaves_a_usable_model():
    calls = []
    model = XCSFRegressor(seed=1)
    model.fit(X, Y, passes=50, callback=lambda _, rows: calls.append(rows) or rows >= 2000)
    assert calls[-1] == max(calls) == 2000 and len(calls) == 2
    assert rmse(model.predict(TEST_X), TEST_Y) < 0.2


def test_ctrl_c_stops_a_long_fit_and_leaves_a_usable_model():
    def press_ctrl_c_soon(_, rows):
        calls.append(rows)
        if len(calls) == 2:
            threading.Timer(0.005, _thread.interrupt_main).start()

    model, calls = XCSFRegressor(seed=1), []
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y, passes=300, callback=press_ctrl_c_soon)
    assert len(calls) < 300
    assert rmse(model.learn_many(TEST_X, TEST_Y), TEST_Y) < 0.2


@pytest.mark.parametrize("noise", [0.1, 10])
def test_the_spread_is_the_noise_and_intervals_cover(noise):
    random = np.random.default_rng(0)
    model = trained(X, random.normal(X @ [2, -1], noise))
    rows = random.uniform(size=(8000, 2))
    y = random.normal(rows @ [2, -1], noise)
    assert model.predict(rows, return_std=True)[1].mean() == pytest.approx(noise, rel=0.1)
    low, high = model.predict_interval(rows)
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.95, abs=0.025)
