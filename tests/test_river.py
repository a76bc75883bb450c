import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import checks, datasets, evaluate, metrics, preprocessing

from xcsmix.river import XCSClassifier, XCSFRegressor


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
def test_estimator_checks(kind):
    checks.check_estimator(kind(**next(kind._unit_test_params())))


def test_progressive_validation_of_a_pipeline():
    pipeline = preprocessing.StandardScaler() | XCSClassifier(max_rules=200, seed=1)
    assert (
        evaluate.progressive_val_score(datasets.Phishing(), pipeline, metrics.Accuracy()).get()
        > 0.85
    )


def test_a_row_of_only_new_features_is_predicted_and_learned():
    model = XCSFRegressor(seed=1)
    model.learn_one({"old": 1.0}, 5.0)
    assert model.predict_one({"new": 1.0}) == 5.0
    for step in range(300):
        model.learn_one({"new": step % 10}, 2.0 * (step % 10))
    assert model.predict_one({"new": 7}) == pytest.approx(14, abs=0.5)


def test_a_clone_keeps_every_parameter_and_the_mixer_mutates():
    model = XCSFRegressor(forgetting=0.9)
    model.mutate({"mixing": "fitness"})
    clone = model.clone()
    assert (clone.model.mixing, clone.parameters) == ("fitness", {"forgetting": 0.9})


def test_a_clone_with_another_preset_takes_its_mixer_unless_one_was_chosen():
    assert XCSFRegressor().clone({"preset": "classic"}).mixing == "fitness"
    assert XCSFRegressor("uniform").clone({"preset": "classic"}).mixing == "uniform"


@pytest.mark.parametrize("name", ["max_rules", "window", "seed"])
def test_setting_a_fixed_parameter_is_refused(name):
    with pytest.raises(AttributeError, match="clone"):
        setattr(XCSFRegressor(), name, 10)


@pytest.mark.parametrize("change", [{"max_rules": 50}, {"window": 50}, {"preset": "classic"}])
def test_a_clone_with_attributes_has_its_new_parameters_in_force_or_is_refused(change):
    model = XCSFRegressor(max_rules=500, window=100)
    clone = model.clone(change, include_attributes=True)
    assert change.items() <= clone.model.parameters.items()
    assert change.items() <= clone._get_params().items()
    model.learn_one({"x": 1.0}, 5.0)
    with pytest.raises(ValueError, match="fixed once a model has learned"):
        model.clone(change, include_attributes=True)


def test_a_clone_keeps_what_was_learned_under_another_mixer():
    model = XCSFRegressor(max_rules=500)
    model.learn_one({"x": 1.0}, 5.0)
    clone = model.clone({"mixing": "fitness", "max_rules": 500}, include_attributes=True)
    assert (clone.predict_one({"x": 1.0}), clone.mixing, model.mixing) == (
        5,
        "fitness",
        "precision",
    )


@pytest.mark.parametrize(
    ("frame", "series"),
    [(pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series), (pa.table, pa.ChunkedArray)],
)
def test_batches_are_answered_in_their_own_library(frame, series):
    X, regressor, classifier = frame({"x": [0.0, 9.0] * 30}), XCSFRegressor(), XCSClassifier()
    regressor.learn_many(X, [1.0, 5.0] * 30, w=2.0)
    classifier.learn_many(X, [False, True] * 30)
    for model in (regressor, classifier):
        found, wanted = model.predict_many(X), [model.predict_one({"x": x}) for x in (0.0, 9.0)]
        assert isinstance(found, series) and np.asarray(found).tolist() == pytest.approx(
            wanted * 30
        )
    chances = classifier.predict_proba_many(X)
    assert type(chances) is type(X) and np.asarray(chances)[:2].round().tolist() == [[1, 0], [0, 1]]


def test_a_feature_may_be_replaced_but_not_misspelt():
    model = XCSFRegressor(seed=1)
    for step in range(60):
        model.learn_one({"temp": step, "load": 1.0}, 5.0)
    assert model.predict_one({"wind": 1.0, "load": 1.0}) == model.predict_one({"load": 1.0})
    with pytest.raises(ValueError, match="lacks 'temp', and has 'Temp'"):
        model.predict_one({"Temp": 1.0, "load": 1.0})
    model.learn_many(pd.DataFrame({"wind": [1.0], "load": [1.0]}), [5.0])
