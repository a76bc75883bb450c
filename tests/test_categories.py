"""Many categories, ids, and missing values that tell something."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import xcsmix
from tests.streams import rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor

EFFECTS = np.random.default_rng(0).normal(size=300)


def shops(rows, seed):
    (X, y), codes = wave(rows, seed), np.random.default_rng(seed + 10).integers(300, size=rows)
    table = {"a": X[:, 0], "b": X[:, 1], "shop": [f"shop {code}" for code in codes]}
    return table, y + EFFECTS[codes]


def streamed(X, y, kind=XCSFRegressor):
    model = kind(seed=1, max_rules=1000)
    model.learn_many(X, y)
    return model


def test_each_of_many_categories_gets_its_effect_which_rules_and_merges_keep():
    first, second = streamed(*shops(5000, 1)), streamed(*shops(5000, 2))
    X, y = shops(1000, 3)
    assert rmse(first.predict(X), y) < 0.1
    assert rmse(xcsmix.merge([first, second]).predict(X), y) < 0.15
    assert_allclose(XCSFRegressor.from_rules(first.rules()).predict(X), first.predict(X), atol=0.02)
    assert abs(first.predict_one({"a": 0.0, "b": 0.5, "shop": "new"}) - 0.5) < 0.4


def test_a_classifier_uses_many_categories():
    (X, y), (fresh, truth) = shops(6000, 1), shops(1000, 2)
    assert np.mean(streamed(X, y > 0.6, XCSClassifier).predict(fresh) == (truth > 0.6)) > 0.84


def test_many_categories_that_say_nothing_cost_next_to_nothing():
    (X, _), (fresh, _), y, truth = (
        shops(3000, 1),
        shops(1000, 2),
        wave(3000, 1)[1],
        wave(1000, 2)[1],
    )
    assert rmse(streamed(X, y).predict(fresh), truth) < 0.06  # the noise is 0.05


def test_an_id_column_stays_bounded_and_says_so_once():
    (X, y), model, sizes = wave(6000), XCSFRegressor(seed=1, max_rules=50, window=100), []
    with pytest.warns(UserWarning, match="'id'.*like an id") as caught:
        for rows in np.split(np.arange(6000), 6):
            model.learn_many({"a": X[rows, 0], "id": [f"id {row}" for row in rows]}, y[rows])
            sizes.append(len(saved_bytes(model)))
    assert len(caught) == 1 and sizes[5] < 1.01 * sizes[4]


def past_the_limit(names):
    return [f"id {row}" for row in range(4096)] + names


FORMS = {
    "columns": lambda names: {"shop": names},
    "mappings": lambda names: [{"shop": name} for name in names],
    "lists": lambda names: [[name] for name in names],
}


@pytest.mark.filterwarnings("ignore:column")
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    "late",
    [["new", None, "id 7"] * 30, [f"shop {row % 500}" for row in range(3000)]],
    ids=["one common", "many small"],
)
def test_categories_that_recur_and_find_no_room_are_refused(form, late):
    model = XCSFRegressor(seed=1, max_rules=50, window=100)
    model.learn_many(form(past_the_limit([])), np.ones(4096))
    before = saved_bytes(model)
    with pytest.raises(ValueError, match=r"past the limit of 4,096.*Group or hash") as refusal:
        model.learn_many(form(late), np.ones(len(late)))
    assert saved_bytes(model) == before
    with pytest.raises(ValueError, match="past the limit"):
        for row, name in enumerate(late):  # noqa: B007 (the refused row)
            model.learn_one({"shop": name} if form is not FORMS["lists"] else [name], 1.0)
    assert str(refusal.value).startswith(f"row {row}:")


def test_rare_categories_past_the_limit_cost_nothing():
    random = np.random.default_rng(0)
    codes = random.integers(20, size=12_000)
    is_rare = random.random(12_000) < 0.5
    names = [f"once {row}" if is_rare[row] else f"shop {code}" for row, code in enumerate(codes)]
    y = np.where(is_rare, 0, EFFECTS[codes]) + random.normal(0, 0.1, 12_000)
    with pytest.warns(UserWarning, match="costs little while later ones are rare"):
        before = XCSFRegressor(seed=1, max_rules=200).learn_many({"shop": names}, y)
    assert rmse(before[-2000:], y[-2000:]) < 0.11


@pytest.mark.filterwarnings("ignore:column")
def test_a_merge_may_lose_ids_but_no_common_categories():
    def shard(names):
        model = XCSFRegressor(seed=1, max_rules=50, window=100)
        model.learn_many({"shop": names}, np.arange(len(names)) % 7)
        return model

    full = shard(past_the_limit([]))
    xcsmix.merge([full, shard([f"other {row}" for row in range(100)])])
    with pytest.raises(ValueError, match="limit of 4,096 categories in column 'shop'"):
        xcsmix.merge([full, shard(["a", "b"] * 50)])


@pytest.mark.parametrize("is_text", [False, True])
def test_a_rule_can_test_for_a_missing_value(is_text):
    X, y = wave(3000)
    is_missing = np.random.default_rng(1).random(3000) < 0.2
    values = np.where(X[:, 1] > 0.5, "high", "low") if is_text else X[:, 1]
    table = {"a": X[:, 0], "b": np.where(is_missing, None, values)}
    y = X[:, 0] + 3 * is_missing
    model = streamed(table, y)
    assert rmse(model.predict(table), y) < 0.03
    rules = model.rules()
    assert any("b is missing" in rule.condition and rule.missing == {"b"} for rule in rules)
    assert XCSFRegressor.from_rules(rules).rules() == rules


@pytest.mark.parametrize(
    ("test", "condition"),
    [
        ({"feature": "a", "missing": True}, "a is missing"),
        ({"feature": "a", "missing": False}, "a is present"),
        ({"feature": "b", "in": ["u"], "or_missing": True}, "(b in {u} or b is missing)"),
    ],
)
def test_missing_values_in_edited_rules(test, condition):
    document = json.loads(streamed([{"a": 1.0, "b": "u"}] * 9, [1.0] * 9).rules().to_json())
    document["rules"][0]["condition"] = [test]
    rules = XCSFRegressor.from_rules(json.dumps(document)).rules()
    assert rules[0].condition == condition
    assert json.loads(rules.to_json())["rules"][0]["condition"] == [test]


@pytest.mark.parametrize("method", ["learn_many", "fit"])
def test_a_warning_points_at_the_line_of_the_caller(method):
    rows = {"id": [f"row {i}" for i in range(400)]}
    with pytest.warns(UserWarning, match="like an id") as caught:
        getattr(XCSFRegressor(seed=1), method)(rows, np.arange(400.0) % 7)
    assert [warning.filename for warning in caught] == [__file__]
