"""What `from_rules` makes of edited rules, and what it carries over."""

import json

import numpy as np
import pytest

import xcsmix
from tests.released.cases import CASES, spikes
from tests.streams import wave, weather
from xcsmix import XCSClassifier, XCSFRegressor


def with_condition(*tests):
    model = XCSFRegressor(seed=1, max_rules=10)
    model.learn_many(*weather(100))
    document = json.loads(model.rules()[:1].to_json())
    document["rules"][0]["condition"] = list(tests)
    return XCSFRegressor.from_rules(json.dumps(document)).rules()[0]


def test_every_test_of_a_feature_counts():
    rule = with_condition(
        {"feature": "load", "lower": 20},
        {"feature": "season", "in": ["winter", "spring"]},
        {"feature": "load", "lower": 10, "upper": 60},
        {"feature": "season", "in": ["spring", "summer"]},
        {"feature": "load", "upper": 70},
    )
    assert (rule.bounds, rule.categories) == ({"load": (20, 60)}, {"season": {"spring"}})


@pytest.mark.parametrize(
    "tests",
    [
        ({"feature": "load", "lower": 60}, {"feature": "load", "upper": 20}),
        ({"feature": "season", "in": ["winter"]}, {"feature": "season", "in": ["summer"]}),
    ],
)
def test_tests_that_contradict_each_other_are_refused(tests):
    with pytest.raises(ValueError, match=f"no value of '{tests[0]['feature']}'.*rule 0"):
        with_condition(*tests)


def test_seeded_rules_outlast_a_wild_target_and_an_alarm_in_the_first_rows():
    (X, y), model = wave(1000), XCSFRegressor(seed=1)
    model.learn_many(X, y)
    seeded = XCSFRegressor.from_rules(model.rules(), seed=1)
    seeded.learn_many(X[:20], np.r_[y[:12] + 5, 1e6, y[13:20] + 5])
    assert seeded._parts.engine.state.findings.last_alarm in range(16)
    assert seeded.n_rules > 0.9 * len(model.rules())


@pytest.mark.parametrize(
    ("remake", "is_lifted"),
    [
        (lambda model: xcsmix.merge([model, model]), True),
        (lambda model: XCSFRegressor.from_rules(model.rules()), True),
        (lambda model: XCSFRegressor.from_rules(model.rules(), outlier_limit=8), False),
        (lambda model: model.fit(*wave(100), passes=1), False),
    ],
)
def test_a_lifted_outlier_limit_is_carried_over(remake, is_lifted):
    model = remake(CASES["limit-lifted"].make())
    model.learn_many(*spikes(30))
    model.learn_one([0.5, 0.5], 1e4)
    assert (model._parts.engine.state.stream.window_y.max() == 1e4) == is_lifted


def test_a_classifier_takes_no_outlier_limit_by_any_way():
    model = XCSClassifier()
    model.learn_one([1.0], "cat")
    with pytest.raises(ValueError, match=r"^outlier_limit is for regression"):
        XCSClassifier.from_rules(model.rules(), outlier_limit=3)
