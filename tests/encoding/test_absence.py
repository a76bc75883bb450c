"""A renamed column is refused, and one that is only missing or new is not."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.streams import saved_bytes
from xcsmix import XCSClassifier, XCSFRegressor, merge

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (200, 2)), columns=["temp", "load"])
Y = FRAME["temp"] + FRAME["load"] / 2
FORMS = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
    "columns": lambda frame: frame.to_dict("list"),
    "mappings": lambda frame: frame.to_dict("records"),
}


def learned(X, kind=XCSFRegressor, y=Y):
    model = kind(max_rules=50, seed=1)
    model.learn_many(X, y)
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("name", ["Temp", "temp ", "heat"])
@pytest.mark.parametrize("taught", ["pandas", "mappings"])
def test_no_prediction_is_made_with_a_renamed_column(taught, name):
    renamed, message = FRAME.rename(columns={"temp": name}), f"lacks 'temp', and has '{name}'"
    regressor, classifier = learned(FORMS[taught](FRAME)), learned(FRAME, XCSClassifier, Y > 70)
    seeded, brief = XCSFRegressor.from_rules(regressor.rules()), learned(FRAME[:9], y=Y[:9])
    own = regressor.predict, regressor.predict_interval, regressor.gradient
    for predict in (*own, classifier.predict_proba, seeded.predict, brief.predict):
        for form in FORMS.values():
            with pytest.raises(ValueError, match=message):
                predict(form(renamed))
    for row in (renamed.iloc[0], renamed.iloc[0].to_dict(), renamed[:1]):
        with pytest.raises(ValueError, match=message):
            regressor.predict_one(row)
    with pytest.raises(ValueError, match=f"row 200 {message}"):
        regressor.predict(FRAME.to_dict("records") + renamed.to_dict("records"))


def test_a_renamed_column_is_not_learned():
    model = learned(FRAME)
    before = saved_bytes(model)
    with pytest.raises(ValueError, match="lacks 'temp', and has 'heat'"):
        model.learn_many(FRAME.rename(columns={"temp": "heat"}), Y)
    with pytest.raises(ValueError, match="lacks 'temp', and has 'Temp'"):
        model.learn_one({"Temp": 1.0, "load": 1.0}, 1.0)
    for learn in (model.learn_one, lambda x, y: model.learn_many([x], [y])):
        with pytest.raises(ValueError, match="lacks 'temp', and has 'heat'"):
            learn({"heat": 1.0, "load": 1.0}, 1.0)
    assert saved_bytes(model) == before
    with pytest.raises(ValueError, match="row 1 lacks 'temp', and has 'Temp'"):
        XCSFRegressor().learn_many([{"temp": 1.0}, {"Temp": 1.0}], [1.0, 1.0])


def test_a_table_is_judged_by_a_few_rows_too():
    rows, renamed = FRAME[:20].to_dict("records"), FRAME.rename(columns={"temp": "heat"})
    with pytest.raises(ValueError, match="lacks 'temp', and has 'heat'"):
        learned(rows, y=Y[:20]).predict(renamed)
    with pytest.raises(ValueError, match="lacks 'temp', and has 'heat'"):
        XCSFRegressor().fit(rows, Y[:20], validation=(renamed, Y))


def test_shards_that_spell_a_column_in_two_ways_do_not_merge():
    with pytest.raises(ValueError, match=r"cannot merge.*lacks 'temp', and has 'Temp'"):
        merge([learned(FRAME), learned(FRAME.rename(columns={"temp": "Temp"}))])


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_column_may_be_extra_or_missing(form):
    model = learned(FRAME)
    assert (model.predict(form(FRAME.assign(Temp=0))) == model.predict(FRAME)).all()
    said = model.predict(form(FRAME.assign(temp=None, heat=1)))
    assert (said == model.predict(form(FRAME[["load"]]))).all()


def test_keys_of_a_stream_may_come_and_go():
    rows = FRAME.to_dict("records")
    model = learned([*rows[:-1], {"load": 1.0}])
    assert model.predict_one({"load": 5.0, "id": 7}) == model.predict_one({"load": 5.0})
    model = learned(rows)
    model.learn_one({"load": 5.0, "wind": 1.0}, 1.0)
    assert model.importances().keys() == {"temp", "load", "wind"}
