"""The two indexes against a scan of every rule and every row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import naive
from tests.core.naive import compiled
from tests.core.populations import KINDS, evolved
from xcsmix import XCSFRegressor
from xcsmix.core.guided.replay.search import find_rows
from xcsmix.core.xcs.conditions.matching import match


@given(st.sampled_from(list(KINDS)), st.integers(0, 10**6))
def test_the_match_set_is_every_matching_rule(kind, seed):
    state, X = evolved(kind, seed, rows=300)
    p = state.population
    slots = naive.live(state)
    if kind in ("adaptive", "classic"):
        for row, k in enumerate(slots[:6]):  # exactly on an edge
            X[row, 0] = np.clip((p.lower, p.upper)[row % 2][k, 0], -9, 9)
    for x in X[:12]:
        compiled(match)(p, x)
        assert naive.members(state).tolist() == [k for k in slots if naive.matches(state, k, x)]


@pytest.mark.parametrize("kind", ["adaptive", "ellipsoid"])
@pytest.mark.parametrize(
    ("rows", "window", "changed_at"),
    [(90, 500, 0), (700, 130, 0), (700, 500, 333), (4700, 4200, 0)],
)
def test_a_rule_finds_its_latest_rows(kind, rows, window, changed_at):
    state, _ = evolved(kind, rows=rows, window=window)
    times, places, X = naive.window_rows(state)
    for k in naive.live(state)[:: 4 if rows < 1000 else 40]:
        holds = np.array([naive.matches(state, k, x) for x in X]) & (times >= changed_at)
        for wanted in (7, state.replay.replay_rows):
            found = state.replay.places[
                : compiled(find_rows)(state.population, state.replay, k, wanted, changed_at)
            ]
            assert found.tolist() == places[holds][::-1][:wanted].tolist()
    assert state.stream.window_time[places].tolist() == times.tolist()


def test_the_nearest_trained_rule_answers_where_none_matches():
    model = XCSFRegressor.from_boxes([[0], [10], [6]], [[1], [11], [7]], local_model="constant")
    model.learn_many([[0.5], [10.5]], [3.0, 8.0])
    assert model.predict([[-1e100], [4], [8], [1e100]]).tolist()[:3] == [3.0, 3.0, 8.0]


def test_timestamps_a_second_apart_are_told_apart():
    start = 1.8e9
    lower, upper = [[start], [start + 1]], [[start + 0.5], [start + 1.5]]
    model = XCSFRegressor.from_boxes(lower, upper, local_model="constant").fit(lower, [1.0, 2.0])
    assert model.predict(upper).tolist() == [1.0, 2.0]
