"""`fit` on two islands, and on tables longer than the window."""

import pickle

import numpy as np
import pytest

from tests.streams import rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor

X, Y = wave(1500)


@pytest.mark.parametrize("options", [{}, {"mixing": "gate"}, {"max_rules": 2001, "delay": 3}])
def test_two_threads_fit_the_same_model_as_one(options):
    one, two = (
        XCSFRegressor(seed=1, **options).fit(X, Y, passes=3, validation=(X[:50], Y[:50]), threads=n)
        for n in (1, 2)
    )
    assert saved_bytes(one) == saved_bytes(two)
    assert rmse(pickle.loads(pickle.dumps(two)).predict(X), Y) < 0.12


def test_the_budget_grows_only_if_the_user_has_set_none():
    def budget(**options):
        model = XCSClassifier(seed=1, **options).fit(X, Y > 0, passes=1)
        assert model.n_rules <= model._parts.engine.options["max_rules"]
        return model._parts.engine.options["max_rules"]

    assert [budget(), budget(max_rules=5000), budget(max_rules=30)] == [10_000, 5000, 30]


def test_rules_are_fitted_to_the_whole_table_and_the_window_keeps_its_size():
    model = XCSFRegressor(seed=1, window=40).fit(X, Y)
    state = model._parts.engine.state
    assert rmse(model.predict(X), Y) < 0.12
    assert state.stream.window_time.tolist() == np.roll(np.arange(1460, 1500), 1500).tolist()


@pytest.mark.parametrize("window", [100, 10_000])
@pytest.mark.parametrize("interrupts", [False, True])
def test_a_stop_keeps_both_islands_and_the_model_learns_on(window, interrupts):
    def stop(*_):
        if interrupts:
            raise KeyboardInterrupt
        return True

    model = XCSFRegressor(seed=1, window=window)
    try:
        model.fit(X, Y, callback=stop, threads=2)
    except KeyboardInterrupt:
        assert interrupts
    state = model._parts.engine.state
    assert (
        state.stream.window_time.tolist()[:1000]
        == np.roll(np.arange(1000)[-window:], 1000).tolist()
    )
    assert rmse(pickle.loads(pickle.dumps(model)).learn_many(X, Y), Y) < 0.2


@pytest.mark.parametrize("threads", [0, 1.5, "2"])
def test_bad_threads_are_refused_and_nothing_is_lost(threads):
    model = XCSFRegressor(seed=1)
    model.learn_many(X[:50], Y[:50])
    before = saved_bytes(model)
    with pytest.raises((TypeError, ValueError), match="threads"):
        model.fit(X, Y, threads=threads)
    assert saved_bytes(model) == before


def test_the_statistics_count_the_events_of_both_islands():
    X = np.random.default_rng(0).uniform(size=(400, 2))
    counts = XCSFRegressor(seed=1).fit(X, np.sin(9 * X[:, 0]) * X[:, 1]).statistics()
    assert counts["births"] + counts["coverings"] - counts["deletions"] == counts["micro_rules"]
