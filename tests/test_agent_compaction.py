import itertools
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiBinary, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st

from tests.agents import agent_for, greedy_steps, q_table, random_steps
from tests.streams import saved_bytes
from xcsmix import XCSAgent
from xcsmix.compaction.agent import rewriting
from xcsmix.compaction.agent.cover import Coverer, Demands, as_flags, holds_everything
from xcsmix.compaction.agent.table import Table, _medians, demands_of
from xcsmix.envs import Maze, Multiplexer, PuddleWorld


@pytest.fixture(scope="module")
def woods():
    maze = Maze("woods2")
    agent = agent_for(maze, exploration=1)
    agent.train(maze, 500)
    return maze, agent


def meets(condition, row):
    return all(allowed >> row[j] & 1 for j, allowed in condition.items())


def test_a_compacted_copy_is_small_keeps_its_values_and_learns_on(woods):
    maze, agent = woods
    before = saved_bytes(agent)
    small = pickle.loads(pickle.dumps(agent.compact(copy=True)))
    assert saved_bytes(agent) == before
    assert small.n_rules <= 40  # of 560 state-action pairs
    np.testing.assert_allclose(
        q_table(small, maze.observations), maze.optimal_q_values(0.9), atol=3
    )
    for view in np.random.default_rng(0).integers(2, size=(20, 24)):
        assert not any(small.explain(view, action).is_fallback for action in range(8))
    small.train(maze, 50)
    assert greedy_steps(small, maze) == maze.optimal_steps


@pytest.mark.parametrize("mixing", ["fitness", "confidence"])
def test_default_rules_have_no_say_under_other_mixers(woods, mixing):
    maze, agent = woods
    agent = pickle.loads(pickle.dumps(agent))
    agent.mixing = mixing
    before = q_table(agent, maze.observations)
    errors = np.abs(q_table(agent.compact(), maze.observations) - maze.optimal_q_values(0.9))
    assert (errors <= np.abs(before - maze.optimal_q_values(0.9)) + 3).all()


def test_an_interrupted_compaction_changes_nothing(woods, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(rewriting, "enrol", interrupt)
    agent = pickle.loads(pickle.dumps(woods[1]))
    with pytest.raises(KeyboardInterrupt):
        agent.compact()
    assert saved_bytes(agent) == saved_bytes(woods[1])


def test_the_multiplexer_comes_down_to_its_minimal_set():
    env = Multiplexer(11)
    agent = agent_for(env)
    agent.train(env, 2000)
    assert [len(rule.categories) for rule in agent.compact().rules()] == [4] * 32
    inputs = np.arange(2048)[:, None] >> np.arange(11) & 1
    truth = 1000 * np.eye(2)[env.answer(inputs)]
    np.testing.assert_allclose(q_table(agent, inputs), truth, atol=1)


def test_random_bits_are_ignored_despite_a_wrong_step():
    agent = XCSAgent(MultiBinary(13), Discrete(1), seed=1)
    views = np.random.default_rng(0).integers(2, size=(2500, 13))
    for step, view in enumerate(views):
        agent.learn(view, 0, 5.0 if step == 2000 else view[0] + 2 * view[1], view, True)
    assert [set(rule.categories) for rule in agent.compact().rules()] == [{0, 1}] * 4


def test_a_gap_below_the_error_threshold_still_decides_and_symbols_are_merged():
    agent = XCSAgent(MultiDiscrete([6]), Discrete(2), gamma=1, seed=1, error_threshold=0.01)
    for _, cell, action in itertools.product(range(40), range(6), range(2)):
        agent.learn([cell], action, cell % 2 + 0.1 * (action == (cell < 2)), [0], True)
    agent._parts.engine.state.population.settings.error_threshold = 0.4
    assert "in {" in str(agent.compact().rules())
    assert [agent.act([cell], explore=False) for cell in range(6)] == [1, 1, 0, 0, 0, 0]


def test_a_population_at_a_tight_budget_does_not_grow():
    maze = Maze("maze4")
    agent = agent_for(maze, max_rules=30)
    agent.train(maze, 30)
    assert agent.n_rules >= agent.compact().n_rules > 0


@given(st.integers(0, 10**6))
def test_a_cover_holds_every_row_with_a_suitable_value_and_no_needless_test(seed):
    random = np.random.default_rng(seed)
    symbols = np.unique(random.integers([2, 3, 4], size=(8, 3)), axis=0)
    best = random.integers(4, size=len(symbols)).astype(float)
    demands = Demands(best - random.choice([0, 1, np.inf], len(best)), best + 0.2, best)
    patches = Coverer(symbols, demands, np.zeros((0, 3), np.uint64)).cover(100)
    assert all(any(meets(patch.condition, row) for patch in patches) for row in symbols)
    for condition, rows, value in patches:
        suits = (demands.low <= value) & (value <= demands.high)
        inside = [meets(condition, row) for row in symbols]
        assert inside == as_flags(rows, len(symbols)).tolist() and suits[inside].all()
        for j in condition:
            assert not suits[[meets(condition | {j: -1}, row) for row in symbols]].all()


@given(st.lists(st.dictionaries(st.integers(0, 2), st.integers(1, 7)), max_size=8))
def test_the_test_for_a_complete_cover_agrees_with_trying_every_input(conditions):
    inputs = itertools.product(range(3), repeat=3)
    twin = all(any(meets(condition, row) for condition in conditions) for row in inputs)
    assert holds_everything(conditions, [3, 3, 3]) == twin


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([-2.0, 0.0, 1.0, 5.0, np.nan]))))
def test_grouped_medians_agree_with_numpys(pairs):
    groups, values = np.reshape(pairs, (-1, 2)).T
    known = [values[(groups == group) & ~np.isnan(values)] for group in range(4)]
    twin = [np.median(some) if len(some) else np.nan for some in known]
    np.testing.assert_array_equal(_medians(groups.astype(int), values, 4), twin)


@given(st.integers(0, 10**6))
def test_any_values_that_meet_the_demands_choose_a_greedy_action(seed):
    random, tolerance = np.random.default_rng(seed), 0.5
    q_values, targets = random.normal(size=(2, 30, 4))
    q_values[:, 1:][random.random((30, 3)) < 0.2] = np.nan  # forbidden
    targets[random.random((30, 4)) < 0.3] = np.nan  # untried
    low, high, best = demands_of(Table(None, q_values, targets, None), tolerance, gamma=0.9)
    is_allowed = ~np.isnan(q_values)
    assert ((low <= best) & (best <= high))[is_allowed].all()
    extremes = np.clip(random.choice([-1e9, 1e9], q_values.shape), low, high)
    chosen = np.where(is_allowed, extremes, -np.inf).argmax(axis=1)
    assert (q_values[range(30), chosen] >= np.nanmax(q_values, axis=1) - tolerance / 5).all()


@pytest.mark.parametrize("local_model", ["quadratic", "linear"], ids=["shared", "separate"])
def test_pruning_keeps_some_of_the_rules_and_their_values(local_model):
    world, tolerance = PuddleWorld(max_steps=20), 20.0
    agent = agent_for(world, local_model=local_model, error_threshold=tolerance)
    steps = list(random_steps(world, 2000))
    for step in steps:
        agent.learn(*step)
    pruned, seen = agent.compact(copy=True), [step[0] for step in steps[::5]]
    assert 0 < pruned.n_rules < agent.n_rules
    assert set(map(str, pruned.rules())) <= set(map(str, agent.rules()))
    assert np.mean(np.abs(q_table(pruned, seen) - q_table(agent, seen)) <= tolerance) > 0.95
