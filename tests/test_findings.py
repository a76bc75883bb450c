"""What `statistics()` says has been found out about a stream."""

import pickle

import numpy as np
import pytest

from tests.streams import wave
from xcsmix import XCSFRegressor

X, Y = wave(3000)


def findings(X, y, **parameters):
    model = XCSFRegressor(seed=1, max_rules=300, **parameters)
    model.learn_many(X, y)
    said = model.statistics()["findings"]
    assert pickle.loads(pickle.dumps(model)).statistics()["findings"] == said
    return said


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_found_in_a_plain_stream(seed):
    assert findings(*wave(3000, seed)) == []


def test_nothing_is_found_before_any_row_or_by_the_textbook():
    assert XCSFRegressor().statistics()["findings"] == []
    assert findings(X[Y.argsort()], np.sort(Y), preset="classic") == []


def test_a_clock():
    assert findings(np.c_[X, np.arange(len(X))], Y) == [
        "the inputs move over time, so rows from where they have been are kept"
    ]


def test_a_sorted_target():
    said = findings(X[Y.argsort()], np.sort(Y))
    assert "the rows are sorted by the target" in said
    assert all("sorted" in words or "inputs move" in words for words in said)


def test_errors_in_runs():
    level = np.sin(np.arange(len(Y)) / 10)
    assert findings(X, Y + level) == ["each error is like the one before"]


def test_a_change_and_its_row():
    (said,) = findings(X, np.where(np.arange(len(Y)) < 1500, Y, -Y))
    words, row = said.rsplit(" ", 1)
    assert words == "the relation changed at about row"
    assert abs(int(row.replace(",", "")) - 1500) < 20


@pytest.mark.parametrize(("sigma", "more"), [(1.0, ""), (2.0, ", and dwarf the others")])
def test_a_long_tail_and_a_heavy_one(sigma, more):
    y = 3 * Y + np.random.default_rng(1).lognormal(0, sigma, len(Y))
    said = [words for words in findings(X, y) if not (more and "a few rows tell most" in words)]
    assert said == [f"rare large errors fall on one side{more}"]
