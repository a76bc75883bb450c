"""What the agent's tests share."""

import numpy as np

from xcsmix import XCSAgent


def agent_for(env, mixing=None, seed=1, **parameters):
    return XCSAgent(env.observation_space, env.action_space, mixing, seed=seed, **parameters)


def q_table(agent, observations, **options):
    return np.array([agent.q_values(observation, **options) for observation in observations])


def greedy_steps(agent, maze):
    return maze.mean_steps(lambda observation: agent.act(observation, explore=False))


def random_steps(env, count, seed=0):
    """Yield the arguments of `learn` along a random walk."""
    random = np.random.default_rng(seed)
    observation, _ = env.reset(seed=seed)
    for action in random.integers(env.action_space.n, size=count):
        next_observation, reward, terminated, truncated, _ = env.step(action)
        yield observation, action, reward, next_observation, terminated
        observation = env.reset()[0] if terminated or truncated else next_observation
