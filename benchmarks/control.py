"""How well does the agent control CartPole and MountainCar, from raw observations?

    python -m benchmarks.control

The agent has its defaults. A seed's score is the mean return of its final, frozen, greedy policy
over fresh episodes.
"""

import argparse

import gymnasium
import numpy as np

from benchmarks.agent_runs import cached, new_agent, print_table
from xcsmix import XCSAgent

TRAINING_STEPS = {"CartPole-v1": 100_000, "MountainCar-v0": 300_000}
TEST_EPISODES = 30


def greedy_return(agent: XCSAgent, env: gymnasium.Env, seed: int) -> float:
    (observation, _), total, terminated, truncated = env.reset(seed=seed), 0.0, False, False
    while not (terminated or truncated):
        action = agent.act(observation, explore=False)
        observation, reward, terminated, truncated, _ = env.step(action)
        total += reward
    return total


@cached
def score(task: str, seed: int, steps: int, local_model: str | None) -> tuple[float, int]:
    env = gymnasium.make(task)
    agent = new_agent(env, seed, local_model=local_model)
    agent.train(env, steps=steps)
    returns = [greedy_return(agent, env, episode) for episode in range(TEST_EPISODES)]
    return float(np.mean(returns)), agent.n_rules


def describe(task: str, seeds: range, local_model: str | None) -> list[str]:
    steps = TRAINING_STEPS[task]
    returns, rules = np.transpose([score(task, seed, steps, local_model) for seed in seeds])
    each = ", ".join(f"{value:.0f}" for value in np.sort(returns))
    return [task, f"{steps:,}", f"{np.median(returns):.0f}", each, f"{np.median(rules):,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--task", choices=TRAINING_STEPS, help="default: both")
    parser.add_argument("--local-model", help="default: the agent's, quadratic on these tasks")
    arguments = parser.parse_args()
    seeds = range(101, 101 + arguments.seeds)
    tasks = [arguments.task] if arguments.task else TRAINING_STEPS
    heading = ["Task", "Steps", "Median return", "Each seed", "Rules"]
    print_table(heading, (describe(task, seeds, arguments.local_model) for task in tasks))


if __name__ == "__main__":
    main()
