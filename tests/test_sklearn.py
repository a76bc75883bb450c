import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import xcsmix
from tests.streams import as_labels, saved_bytes, wave, weather
from xcsmix.sklearn import XCSClassifier, XCSFRegressor

QUICK = {"max_rules": 100, "passes": 2, "random_state": 0}
X, Y = wave(400)


RANDOM = {
    "check_sample_weight_equivalence_on_dense_data": "a repeated row takes other random draws"
}


@parametrize_with_checks(
    [XCSFRegressor(**QUICK), XCSClassifier(**QUICK)], expected_failed_checks=lambda _: RANDOM
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
def test_feature_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind(**QUICK))


def test_pipeline_search_and_cross_validation():
    pipeline = make_pipeline(StandardScaler(), XCSFRegressor(**QUICK))
    search = GridSearchCV(pipeline, {"xcsfregressor__max_rules": [1, 100]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"xcsfregressor__max_rules": 100}
    assert search.best_score_ > 0.9
    scores = cross_val_score(XCSClassifier(**QUICK), X, as_labels(Y), cv=2, error_score="raise")
    assert scores.min() > 0.75


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_text_and_gaps(frame):
    rows, y = weather(1000)
    estimator = XCSFRegressor(**QUICK).fit(frame(rows), y)
    assert set(estimator.feature_names_in_) == {"load", "season", "wind"}
    assert "season in {" in str(estimator.model_.rules())
    assert estimator.score(frame(rows), y) > 0.8


def test_partial_fit_is_the_learners_stream():
    estimator = XCSFRegressor(random_state=4, parameters={"forgetting": 0.99})
    estimator.partial_fit(X[:100], Y[:100]).partial_fit(X[100:], Y[100:])
    model = xcsmix.XCSFRegressor(seed=4, forgetting=0.99)
    model.learn_many(X, Y)
    assert saved_bytes(estimator.model_) == saved_bytes(model)


def test_classes_may_be_announced_or_appear():
    estimator = XCSClassifier(**QUICK).partial_fit([[0.0]], ["m"], classes=["a", "m"])
    assert estimator.predict_proba([[0.0]]).tolist() == [[0.0, 1.0]]
    assert estimator.partial_fit([[1.0]], ["c"]).classes_.tolist() == ["a", "c", "m"]


def test_a_refused_fit_changes_nothing():
    estimator = XCSFRegressor(**QUICK).fit(X, Y)
    before = estimator.predict(X)
    with pytest.raises(ValueError, match="row 0, column 2"):
        estimator.fit([[1, 2, np.inf]], [1.0])
    assert (estimator.predict(X) == before).all()


def test_a_masked_value_is_missing():
    X = np.ma.masked_equal([[1.0], [-999.0], [3.0]] * 10, -999.0)
    y = np.array([1.0, 2.0, 3.0] * 10)
    masked, plain = (
        XCSFRegressor(random_state=0).partial_fit(rows, y) for rows in (X, X.filled(np.nan))
    )
    assert np.array_equal(masked.predict(X), plain.predict(X.filled(np.nan)))
    with pytest.raises(ValueError, match="NaN"):
        masked.partial_fit(X, np.ma.masked_equal(y, 2.0))


def test_a_frame_of_targets_is_matched_by_name():
    X, y = [[0.0]] * 5, pd.DataFrame({"low": [1.0] * 5, "high": [9.0] * 5})
    model = XCSFRegressor(random_state=0).partial_fit(X, y).partial_fit(X, y[["high", "low"]])
    assert model.predict(X)[0] == pytest.approx([1, 9])


@pytest.mark.parametrize("labels", [[1, 0], [1, 2], [0.5, 7.0]])
def test_labels_that_are_not_text_go_by_position(labels):
    plain = XCSFRegressor(**QUICK).fit(X, Y)
    labelled = XCSFRegressor(**QUICK).fit(pd.DataFrame(X, columns=labels), Y)
    for estimator in (plain, labelled):
        for frame in (pd.DataFrame(X), pd.DataFrame(X, columns=labels)):
            assert (estimator.predict(frame) == plain.predict(X)).all()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_one_number_is_the_weight_of_every_row(method):
    one, each = (
        getattr(XCSFRegressor(**QUICK), method)(X, Y, sample_weight=weight)
        for weight in (2.0, np.full(len(Y), 2.0))
    )
    assert saved_bytes(one.model_) == saved_bytes(each.model_)
