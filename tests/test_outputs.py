"""Several outputs share the rules, and none may spoil another."""

import numpy as np
import pytest

from xcsmix import XCSFRegressor

RANDOM = np.random.default_rng(0)
X, FRESH, NOISE = RANDOM.random((6000, 2)), RANDOM.random((3000, 2)), RANDOM.normal(size=(2, 6000))
Y = np.sin(9 * X[:, 0] * X[:, 1]) + 0.02 * NOISE[0]
OTHERS = {
    "nearly constant": 5 + 1e-9 * NOISE[1],
    "rounding errors": (X[:, 0] + 0.1) - X[:, 0],
    "pure noise": NOISE[1],
    "a noisy wave": np.cos(7 * X[:, 0]) + 0.3 * NOISE[1],
    "an exact plane": X[:, 0],
}


def error(targets, output):
    model = XCSFRegressor(seed=1)
    model.learn_many(X, targets)
    return np.std(model.predict(FRESH)[:, output] - np.sin(9 * FRESH[:, 0] * FRESH[:, 1]))


@pytest.mark.parametrize("name", OTHERS)
def test_an_output_is_learned_as_well_beside_another_as_alone(name):
    beside = error(np.c_[Y, OTHERS[name]], 0), error(np.c_[OTHERS[name], Y], 1)
    assert max(beside) < 1.3 * error(Y[:, None], 0)
