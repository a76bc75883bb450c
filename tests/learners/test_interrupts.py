"""Ctrl-C may fall between any two calls, and must leave a model that saves, loads and learns."""

import pickle
import sys
from itertools import count

import numpy as np
import pytest

from xcsmix import XCSClassifier, XCSFRegressor

X = np.random.default_rng(0).random((12, 2))


def is_interrupted(learn, model, at):
    """Raise KeyboardInterrupt as the `at`-th of the package's functions starts."""
    calls = count()

    def interrupt(frame, event, _):
        if frame.f_globals["__name__"].startswith("xcsmix") and next(calls) == at:
            raise KeyboardInterrupt

    before = sys.gettrace()
    sys.settrace(interrupt)
    try:
        learn(model)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


def new_classes(model):
    model.learn_many(X[:2], ["new", "newer"])


def new_key(model):
    model.learn_one({"a": 0.5, "b": 0.5, "new": 1.0}, 1.0)


@pytest.mark.parametrize("delay", [0, 1, 3])
@pytest.mark.parametrize(("kind", "grow"), [(XCSClassifier, new_classes), (XCSFRegressor, new_key)])
def test_ctrl_c_while_a_model_grows(kind, grow, delay):
    start = kind(delay=delay, max_rules=20, window=20, seed=1)
    rows = [{"a": a, "b": b} for a, b in X] if kind is XCSFRegressor else X
    targets = X[:, 0] if kind is XCSFRegressor else ["low", "high"] * 6
    start.learn_many(rows, targets)
    saved, at, tried = pickle.dumps(start), 0, set()
    grow(start)  # so that nothing is left to compile
    while is_interrupted(grow, model := pickle.loads(saved), at):
        left = pickle.dumps(model)  # which many interrupts leave alike
        for own in [model] if left in tried else [pickle.loads(left), model]:
            grow(own)
            assert len(own.learn_many(rows, targets)) == len(rows)
        tried.add(left)
        at += 1 + at // 40
    assert at > 40
