"""Rules that all actions share, and their fitting, against plain twins."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from tests.agents import agent_for, random_steps
from xcsmix import XCSAgent
from xcsmix.envs import PuddleWorld


def terms_of(state, k, x):
    z = np.clip((x - state.population.centre[k]) * state.population.inverse_scale[k], -4, 4)
    return np.concatenate([[1], z, np.outer(z, z)[np.tril_indices(len(z))]])


def holds(state, k, x):
    return ((state.population.lower[k] <= x) & (x <= state.population.upper[k])).all(axis=-1)


def test_a_value_is_the_mix_of_the_matching_rules_quadratics():
    world = PuddleWorld()
    agent = agent_for(world, "fitness")
    agent.train(world, steps=1500)
    state = agent._parts.engine.state
    p = state.population
    alive = np.flatnonzero(p.rules["numerosity"])
    assert np.isinf(p.lower[alive, 2:]).all() and np.isinf(p.upper[alive, 2:]).all()
    for observation, action, *_ in random_steps(world, 20):
        x = np.concatenate([observation, np.eye(4)[action, 1:]])
        members = [k for k in alive if holds(state, k, x)]
        values = [p.weights[k, 0] @ terms_of(state, k, x) for k in members]
        twin = np.average(values, weights=p.rules["fitness"][members])
        assert agent.q_values(observation)[action] == pytest.approx(twin)


@pytest.mark.parametrize("seed", range(6))
def test_no_return_exceeds_a_reward_that_only_the_goal_pays(seed):
    random = np.random.default_rng(seed)
    agent, place = (
        XCSAgent(Box(-1, 1, (2,), float), Box(-1, 1, (2,), float), seed=seed),
        np.zeros(2),
    )
    for _ in range(1000):
        action = agent.act(place)
        after = np.clip(place + 0.1 * action, -1, 1)
        is_there = bool(np.linalg.norm(after - 0.3) < 0.2)
        agent.learn(place, action, float(is_there), after, is_there)
        place = random.uniform(-1, 1, 2) if is_there or random.random() < 0.05 else after
    assert agent._parts.engine.state.stream.window_y.max() == 1


@pytest.mark.parametrize("has_explored", [False, True])
def test_the_sweep_cuts_returns_after_other_actions_unless_the_value_is_unearned(has_explored):
    env = gymnasium.make("CartPole-v1", max_episode_steps=15)
    agent = agent_for(env, gamma=0.9, lookahead=10, max_rules=1, replays=1)
    steps = list(random_steps(env, 40))
    state, transitions = agent._parts.engine.state, agent._parts.engine.transitions
    for step in steps:
        transitions.progress.refits_owed = 0.999
        agent.learn(*step)
    assert transitions.best_stretch == pytest.approx(sum(0.9**age for age in range(40)))
    assert not transitions.has_explored
    if has_explored:
        agent.act(steps[0][0])
    p = state.population
    (k,) = np.flatnonzero(p.rules["numerosity"])
    p.settings.breeds = False
    progress, transitions.settings.replays = transitions.progress, 2
    progress.swept_to = 0
    earned = np.median([agent.q_values(step[3]).max() for step in steps])
    for _ in range(21):  # two steps are swept for each new one
        progress.refits_owed, transitions.stretch, transitions.best_stretch = 0.0, 0.0, earned
        agent.learn(*steps[0][:2], 0.0, steps[0][3], True)
    later, cuts, spared = 0.0, 0, 0
    for place in reversed(range(40)):
        observation, action, reward, after, terminated = steps[place]
        best = 0.0 if terminated else np.clip(agent.q_values(after).max(), 0, 10)
        goes_on = place < 39 and np.array_equal(after, steps[place + 1][0])
        if goes_on and not transitions.was_greedy[place + 1]:
            strays = agent.act(after, explore=False) != steps[place + 1][1]
            goes_on = not strays or (has_explored and best > earned)
            cuts, spared = cuts + (not goes_on), spared + (strays and goes_on)
        later = reward + 0.9 * (0.1 * best + 0.9 * later if goes_on else best)
        at_mean = p.weights[k, 0] @ terms_of(state, k, [*observation, p.centre[k, 4]])
        value = agent.q_values(observation)[action]
        assert state.stream.window_y[0, place] == pytest.approx(later)
        assert transitions.own_target[place] == pytest.approx(value)
        assert transitions.promise[place] == pytest.approx(value - at_mean)
    assert cuts > 0 and (spared > 0) == has_explored


def test_the_lookahead_is_a_small_part_of_the_horizon():
    world = PuddleWorld()
    agents = [agent_for(world, gamma=gamma) for gamma in (0.1, 0.95, None, 1)]
    assert [agent._parts.engine.options["lookahead"] for agent in agents] == [2, 3, 15, 30]


def test_a_refit_is_weighted_ridge_regression_that_credits_the_action_with_advantages_alone():
    agent = XCSAgent(Box(0, 1, (2,)), Discrete(3), seed=1, max_rules=6)
    random = np.random.default_rng(0)
    state, transitions = agent._parts.engine.state, agent._parts.engine.transitions
    for step, x in enumerate(random.random((300, 2))):
        if step == 299:
            transitions.progress.refits_owed = 0.999
        action = step % 3
        after = np.array([x[1] ** 2, (x[0] + action) / 3])
        agent.learn(x, action, np.sin(5 * x[0]) * action + x[1], after, step % 7 == 0)
    k, X = transitions.progress.refitted, state.stream.window_x[:, :300].T
    inside = np.flatnonzero(holds(state, k, X))
    returns, rewards = state.stream.window_y[0, inside], transitions.reward[inside]
    values, goes_on = transitions.own_target[inside], ~transitions.terminated[inside]
    weights = np.exp(np.clip((values - values.mean()) / values.std(), -2, 2))
    design, without_action = (
        np.array([terms_of(state, k, x) for x in X[inside]]),
        [0, 1, 2, 5, 6, 7],
    )
    successors = np.array(
        [terms_of(state, k, x)[without_action] for x in transitions.next_x[inside]]
    )

    def ridge_fit(terms, y, weights=weights):
        penalty = np.diag([0, *[0.5] * (terms.shape[1] - 1)])
        return np.linalg.solve(terms.T * weights @ terms + penalty, terms.T * weights @ y)

    outlook = ridge_fit(successors, returns - rewards, weights * goes_on)
    gains = rewards + goes_on * (successors @ outlook) - design[:, without_action] @ outlook
    advantages = 0.4 * gains + 0.6 * transitions.promise[inside]
    twin = ridge_fit(design, advantages)
    twin[without_action] += ridge_fit(design[:, without_action], returns - advantages)
    np.testing.assert_allclose(state.population.weights[k, 0], twin, atol=1e-7)
    assert not np.allclose(twin, ridge_fit(design, returns), atol=1e-3)
    assert state.population.rules[k].experience == len(inside)
    assert (state.stream.window_weight[:300] == 1).all()


def test_some_children_are_boxes_of_one_radius_around_an_observation():
    agent, random = XCSAgent(Box(0, 100, (3,)), Discrete(2), seed=1), np.random.default_rng(0)
    X = random.random((4000, 3)) * [1, 100, 1]
    X[::2, 2] = np.nan
    agent.learn_many(X, np.arange(4000) % 2, np.sin(9 * X[:, 0]), X, np.ones(4000, bool))
    p = agent._parts.engine.state.population
    alive = p.rules["numerosity"] > 0
    lower, upper = p.lower[alive, :3], p.upper[alive, :3]
    assert not np.isnan([lower, upper]).any()
    closed = np.isfinite(upper - lower)[:, :2].all(axis=1)
    centres, widths = (lower[closed, :2] + upper[closed, :2]) / 2, (upper - lower)[closed]
    is_centred = np.isclose(centres[:, None], X[:, :2]).all(axis=2).any(axis=1)
    assert is_centred.sum() >= 5
    assert np.median(widths[is_centred, 1] / widths[is_centred, 0]) == pytest.approx(100, rel=0.2)


def test_the_best_continuous_action_is_found_inside_its_box_and_on_its_edge():
    def reward(x, action):
        miss = action - [4 * x[0] - 1, 12 + x[0]]
        return -(miss[0] ** 2) - miss[1] ** 2 - 0.3 * miss[0] * miss[1]

    actions = Box(np.float32([-2, 10]), np.float32([2, 15]))
    agent = XCSAgent(Box(0, 1, (1,)), actions, seed=1)
    for x in np.random.default_rng(0).random((1500, 1)):
        action = agent.act(x)
        assert action in actions
        agent.learn(x, action, reward(x, action), x, True)
    assert agent.act([0.3], explore=False) == pytest.approx([0.2, 12.3], abs=0.05)
    assert agent.act([0.95], explore=False) == pytest.approx([2, 13.07], abs=0.05)
    why = agent.explain([0.3], [1, 11])
    assert why.value == pytest.approx(why.weights @ why.predictions)
    assert why.value == pytest.approx(reward([0.3], np.array([1, 11])), abs=0.1)
    assert agent.q_values([0.3]) == pytest.approx([agent.explain([0.3]).value])
    assert "action.1" in why.rules[0].formula and why.rules[0].action is None
    assert agent.compact().n_rules < 10
    assert agent.act([0.3], explore=False) == pytest.approx([0.2, 12.3], abs=0.05)
