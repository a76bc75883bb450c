"""Values whose squares underflow are refused, unless they lie among ordinary ones."""

import numpy as np
import pytest

from tests.streams import rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor

X, Y = wave(600)


def new(kind=XCSFRegressor):
    return kind(seed=1, max_rules=300)


@pytest.mark.parametrize(
    ("kind", "rows", "y", "name"),
    [
        (XCSFRegressor, X * [1, 1e-170], Y, "column 1"),
        (XCSClassifier, X * [-1e-140, 1], Y > 0.5, "column 0"),
        (XCSFRegressor, X, Y * 1e-170, "the target"),
        (XCSFRegressor, X, np.c_[Y, Y * 1e-300], "the target"),
    ],
)
def test_a_tiny_column_is_refused_and_nothing_changes(kind, rows, y, name):
    model, message = new(kind), f"every value of {name} .*Rescale"
    for learn in (model.learn_many, model.fit):
        with pytest.raises(ValueError, match=message):
            learn(rows, y)
    assert saved_bytes(model) == saved_bytes(new(kind))
    with pytest.raises(ValueError, match=message):
        for x, target in zip(rows[:50], y, strict=False):
            before = saved_bytes(model)
            model.learn_one(x, target)
    assert saved_bytes(model) == before


def test_the_smallest_scale_that_is_taken_is_learned_as_well_as_any():
    errors = [rmse(new().learn_many(X * s, Y * s)[300:] / s, Y[300:]) for s in (1, 1e-134)]
    assert errors[1] < 1.15 * errors[0]


@pytest.mark.parametrize(
    "column",
    [
        np.where(np.arange(600) % 3, X[:, 0], 1e-170 * X[:, 0]),
        np.r_[np.zeros(597), 1e-170, 2e-170, 3e-170][::-1],
        np.geomspace(1e-300, 1, 600),
        np.r_[X[:100, 0], 1e-170 * X[100:, 0]],
        np.full(600, 1e-300),
    ],
    ids=["among others", "specks", "a rising tail", "died away", "constant"],
)
def test_tiny_values_among_others_are_learned(column):
    model = XCSFRegressor(seed=1, max_rules=300, window=200)
    for x, y in zip(np.c_[X, column], Y, strict=True):
        model.learn_one(x, y)
    assert rmse(model.predict(np.c_[X, column])[400:], Y[400:]) < 0.1
    model = new()
    for x, y in zip(X, column, strict=True):
        model.learn_one(x, y)
