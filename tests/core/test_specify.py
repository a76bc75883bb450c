import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from xcsmix import XCSAgent
from xcsmix.core.agent.significance import specify_by_significance
from xcsmix.core.agent.specify import specify
from xcsmix.core.compiler import jit
from xcsmix.core.xcs.population import ALL_SYMBOLS
from xcsmix.envs import Multiplexer

run_specify = jit.compile_function(
    lambda p, memory, x, target: specify(p, memory, 0, x, target), cache=False, _nrt=False
)
run_significance = jit.compile_function(
    lambda p, memory, x, target: specify_by_significance(p, memory, 0, x, target),
    cache=False,
    _nrt=False,
)


def specified(X, actions, targets, is_fixed, run=run_specify):
    """Return which features rule 0, of action 0, fixes once it is specified at the first row."""
    space = MultiDiscrete([3] * X.shape[1])
    agent = XCSAgent(space, Discrete(2), seed=1, window=len(X) + 1, error_threshold=0.5)
    state = agent._parts.engine.state
    p = state.population
    state.stream.window_x[:, : len(X)], state.stream.time = X.T, len(X)
    state.stream.window_action[: len(X)], state.stream.window_y[0, : len(X)] = actions, targets
    symbols = np.uint64(1) << X[0].astype(np.uint64)
    p.allowed[0] = np.where(is_fixed, symbols, ALL_SYMBOLS)
    run(p, agent._parts.engine.transitions, X[0].astype(float), float(targets[0]))
    is_fixed = p.allowed[0] != ALL_SYMBOLS
    assert (p.allowed[0] == symbols)[is_fixed].all()
    return is_fixed


@given(st.integers(0, 2**32), st.integers(1, 80), st.integers(1, 7))
def test_the_condition_shuts_out_all_it_can_and_needs_every_feature(seed, rows, features):
    random = np.random.default_rng(seed)
    X, actions = random.integers(3, size=(rows, features)), random.integers(2, size=rows)
    targets = random.choice([0.0, 0.3, 2.0], rows)
    is_fixed = specified(X, actions, targets, random.random(features) < 0.4)
    differs = X[(actions == 0) & (np.abs(targets - targets[0]) > 0.5)] != X[0]
    misses = differs[differs.any(axis=1)][:, is_fixed]
    assert misses.any(axis=1).all()
    assert misses[misses.sum(axis=1) == 1].any(axis=0).all()


def test_it_completes_a_multiplexer_rule():
    X = np.random.default_rng(0).integers(2, size=(1500, 11))
    X[0] = 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0
    is_fixed = specified(X, 0, Multiplexer(11).answer(X), np.isin(np.arange(11), [0, 1, 4]))
    assert np.flatnonzero(is_fixed).tolist() == [0, 1, 2, 3 + 0b101]


@pytest.mark.parametrize("seed", range(10))
def test_significance_follows_t_tests_and_passes_over_noise(seed):
    random = np.random.default_rng(seed)
    X = random.integers(3, size=(400, 6))
    targets = 9.0 * (X[:, 1] == X[0, 1]) + 4 * (X[:, 4] == X[0, 4]) + random.normal(size=400)
    inside, twin = np.ones(400, bool), []
    while True:
        splits = {
            j: (targets[inside & alike], targets[inside & ~alike])
            for j, alike in enumerate((X[0] == X).T)
            if j not in twin
        }
        scores = {j: ttest_ind(*split).statistic ** 2 for j, split in splits.items()}
        best = max(scores, key=scores.get)
        if scores[best] <= 16:
            break
        twin.append(best)
        inside &= X[:, best] == X[0, best]
    is_fixed = specified(X, 0, targets, np.ones(6, bool), run_significance)
    assert np.flatnonzero(is_fixed).tolist() == sorted(twin) == [1, 4]
