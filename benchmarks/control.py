"""How well does the agent control Gymnasium's classic tasks, from raw observations?

    python -m benchmarks.control

The agent has its defaults, but for γ where the table gives one. A seed's score is the mean return
of its final, frozen, greedy policy over fresh episodes. Three earlier tests in the second half of
the run give the swing: the best test less the worst, for the median seed and the worst.
LunarLander needs Box2D.
"""

import argparse
import time

import gymnasium
import numpy as np

from benchmarks.agent_runs import cached, new_agent, print_table
from xcsmix.learners.episodes import greedy_return

# task: (steps, γ, test episodes)
TASKS = {
    "CartPole-v1": (100_000, None, 30),
    "MountainCar-v0": (300_000, None, 30),
    "Acrobot-v1": (100_000, None, 30),
    "Pendulum-v1": (50_000, 0.95, 100),
    "MountainCarContinuous-v0": (30_000, None, 30),
    "LunarLander-v3": (300_000, 0.995, 30),
}
TESTED_AT = (1 / 2, 2 / 3, 5 / 6, 1)  # shares of the run


@cached
def score(task: str, seed: int, parameters: dict) -> tuple[list[float], float]:
    """Return the mean return at each test, and the CPU time of the training."""
    env, (steps, gamma, episodes) = gymnasium.make(task), TASKS[task]
    agent = new_agent(env, seed, gamma=gamma, **parameters)
    tests, seconds = [], 0.0
    for stretch in np.diff([0, *(round(share * steps) for share in TESTED_AT)]):
        started = time.process_time()
        agent.train(env, steps=stretch, progress=False)
        seconds += time.process_time() - started
        tests.append(np.mean([greedy_return(agent, env, episode) for episode in range(episodes)]))
    return tests, seconds


def describe(task: str, seeds: range, parameters: dict) -> list[str]:
    steps, gamma, _ = TASKS[task]
    tests, seconds = map(np.array, zip(*(score(task, s, parameters) for s in seeds), strict=True))
    return [
        task,
        f"{steps:,}",
        str(gamma or ""),
        f"{np.median(tests[:, -1]):.1f}",
        ", ".join(f"{value:.0f}" for value in np.sort(tests[:, -1])),
        f"{np.median(np.ptp(tests, axis=1)):.0f}; {np.ptp(tests, axis=1).max():.0f}",
        f"{np.median(seconds):.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--task", choices=TASKS, action="append", help="default: all")
    parser.add_argument("--local-model", help="default: the agent's, quadratic on these tasks")
    parser.add_argument("--retired-rules", type=int, help="0 lifts them out")
    arguments = parser.parse_args()
    parameters = {name: getattr(arguments, name) for name in ("local_model", "retired_rules")}
    seeds, tasks = range(101, 101 + arguments.seeds), arguments.task or TASKS
    heading = ["Task", "Steps", "γ", "Median return", "Each seed", "Swing", "CPU seconds"]
    print_table(heading, (describe(task, seeds, parameters) for task in tasks))


if __name__ == "__main__":
    main()
