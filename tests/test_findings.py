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


def test_a_clock_that_tells_something_and_one_that_does_not():
    clock = np.arange(len(X))
    assert "inputs move over time" in findings(np.c_[X, clock], Y + clock / 1000)[0]
    assert findings(np.c_[X, clock], Y) == ["no rule reads 2, which only creeps and tells nothing"]


def test_copies():
    (said,) = findings(np.r_[X, X], np.r_[Y, Y])
    count, words = said.split(" ", 1)
    assert words == "rows were copies of earlier ones, and were passed over"
    assert 2900 < int(count.replace(",", "")) <= 3000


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


@pytest.mark.parametrize("sigma", [1.0, 2.0])
def test_a_long_tail(sigma):
    y = 3 * Y + np.random.default_rng(1).lognormal(0, sigma, len(Y))
    said = [words for words in findings(X, y) if not (sigma > 1 and "a few rows tell" in words)]
    assert said == ["rare large errors fall on one side"]
