"""The agent's step against plain twins."""

import copy
import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st

import xcsmix
from tests.agents import agent_for, random_steps
from xcsmix import XCSAgent
from xcsmix.envs import Maze, PuddleWorld


def latest_target(agent):
    return agent._parts.engine.state.stream.window_y[0, agent._parts.engine.state.stream.time - 1]


def action_set(state, observation, action):
    bits = np.uint64(1) << observation.astype(np.uint64)
    matches = ((state.population.allowed & bits) != 0).all(axis=1)
    rules = state.population.rules
    return np.flatnonzero(matches & (rules["numerosity"] > 0) & (rules["action"] == action))


def test_the_prediction_array_is_the_fitness_weighted_mean_when_classic():
    maze = Maze("maze4")
    agent = agent_for(maze, preset="classic")
    agent.train(maze, 40)
    state = agent._parts.engine.state
    for observation in maze.observations:
        sets = [action_set(state, observation, action) for action in range(8)]
        twin = [
            np.average(
                state.population.weights[k, 0, 0], weights=state.population.rules["fitness"][k]
            )
            for k in sets
        ]
        np.testing.assert_allclose(agent.q_values(observation), twin, rtol=1e-12)


@pytest.mark.parametrize("gradient", [False, True])
def test_a_classic_step_is_the_textbooks(gradient):
    maze = Maze("maze4")
    agent = agent_for(maze, preset="classic", gradient=gradient, max_rules=20_000)
    agent.train(maze, 60)
    state = agent._parts.engine.state
    p = state.population
    for observation, action, reward, after, terminated in random_steps(maze, 200):
        target = reward + (0 if terminated else 0.71 * agent.q_values(after).max())
        members = action_set(state, observation, action)
        rules, prediction = p.rules[members], p.weights[members, 0, 0]
        experience = rules["experience"] + 1
        rate = np.maximum(0.2, 1 / experience)
        error = rules["error"] + rate * (np.abs(target - prediction) - rules["error"])
        if gradient:
            rate = np.where(experience > 4, 0.2 * rules["fitness"] / rules["fitness"].sum(), rate)
        agent.learn(observation, action, reward, after, terminated)
        expected = prediction + rate * (target - prediction)
        np.testing.assert_allclose(p.weights[members, 0, 0], expected, rtol=1e-9)
        np.testing.assert_allclose(p.rules["error"][members], error, rtol=1e-9, atol=1e-9)


def test_changing_the_mixer_changes_the_bootstrapped_target():
    @xcsmix.mixer
    def hopeful(rules, weights):
        for i in range(len(weights)):
            weights[i] = 1.0 + rules.prediction[i, 0] ** 2

    maze = Maze("maze4")
    trained = agent_for(maze, preset="classic")
    trained.train(maze, 60)
    targets = np.zeros((4, 6))
    for row, mixing in enumerate(("precision", "fitness", "uniform", hopeful)):
        for column, there in enumerate(maze.observations[::5]):
            agent = copy.deepcopy(trained)
            agent.mixing = mixing
            expected = 3 + 0.71 * agent.q_values(there).max()
            agent.learn(maze.observations[0], 2, 3.0, there, False)
            targets[row, column] = latest_target(agent)
            assert targets[row, column] == pytest.approx(expected, rel=1e-12)
    for one, other in itertools.combinations(targets, 2):
        assert np.abs(one - other).max() > 1


@pytest.mark.parametrize(("terminated", "value"), [(True, 1.0), (False, 1 / (1 - 0.8))])
def test_only_termination_ends_the_return(terminated, value):
    agent = XCSAgent(Discrete(1), Discrete(1), gamma=0.8, seed=1)
    for _ in range(300):
        agent.learn(0, 0, 1.0, 0, terminated)
    assert agent.q_values(0) == pytest.approx([value], rel=0.01)


@given(st.integers(2, 6), st.lists(st.sampled_from("ccctj"), min_size=20, max_size=20))
def test_a_lookahead_sums_rewards_to_the_episodes_end(lookahead, endings):
    """A step continues, terminates, or is followed by a jump: a truncation."""
    agent = XCSAgent(
        Box(0, 99, (1,)), Discrete(1), lookahead=lookahead, gamma=0.5, window=8, replays=0
    )
    agent.mixing = "uniform"
    for time, ending in enumerate(endings):
        after = [time + (0.5 if ending == "j" else 1)]
        first = last = max(time + 1 - lookahead, 0)
        while last < time and endings[last] == "c":
            last += 1
        future = agent.q_values([last + (0.5 if endings[last] == "j" else 1)])[0]
        future = 0 if endings[last] == "t" else np.clip(future, 0, (time + 1) * 2)
        rewards = sum((t + 1) * 0.5 ** (t - first) for t in range(first, last + 1))
        agent.learn([time], 0, time + 1, after, ending == "t")
        expected = rewards + 0.5 ** (last + 1 - first) * future
        assert agent._parts.engine.state.stream.window_y[0, first % 8] == pytest.approx(expected)


def test_a_bootstrap_stays_within_what_the_rewards_can_add_up_to():
    world = PuddleWorld()
    agent = agent_for(world, gamma=0.9, lookahead=1)
    agent.train(world, steps=200)
    agent._parts.engine.state.population.weights[:, 0, 0] = 1e6
    agent._parts.engine.transitions.settings.replays = 0
    agent.learn([0.1, 0.1], 0, -1.0, [0.1, 0.15], False)
    assert latest_target(agent) == -1


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 2, st.integers(0, 2)), min_size=1, max_size=60))
def test_repeats_are_stored_once_and_share_their_mean_target(steps):
    agent = XCSAgent(Discrete(2), Discrete(2), seed=1)
    frequencies, absences = {}, {}
    for observation, action, reward in steps:
        agent.learn(observation, action, reward, 0, True)
        counts = frequencies.setdefault((observation, action), np.zeros(3))
        absence = absences.setdefault((observation, action), np.zeros(3))
        absence -= np.log(1 - counts / (counts.sum() + 1))
        absence[reward] = 0
        counts *= np.where(absence > np.log(1e4), 0.5, 0.999)
        counts[reward] += 1
    state = agent._parts.engine.state
    assert state.stream.time == len(set(steps))
    for place in range(state.stream.time):
        counts = frequencies[state.stream.window_x[0, place], state.stream.window_action[place]]
        assert state.stream.window_y[0, place] == pytest.approx(
            np.average([0, 1, 2], weights=counts)
        )


def test_an_outcome_that_has_stopped_is_soon_forgotten():
    agent = XCSAgent(Discrete(1), Discrete(1), seed=1)
    for reward in [0.0] * 500 + [1.0] * 20:
        agent.learn(0, 0, reward, 0, True)
    assert agent.q_values(0) == pytest.approx([1], abs=0.01)
