"""Does the agent solve the standard mazes with its defaults, and in how few rules?

python -m benchmarks.mazes
"""

import argparse
import time

import numpy as np

from benchmarks.agent_runs import (
    MAZES,
    cached,
    episodes_text,
    greedy_steps,
    new_agent,
    print_table,
    solve,
)
from xcsmix.envs import Maze

COMPACTED_AT = 1000  # episodes
COMPACTED_SEEDS = 5


def make_maze(name: str, seed: int) -> Maze:
    return Maze.random(9, seed=seed) if name == "random" else Maze(name)


@cached
def episodes_to_solve(name: str, seed: int, limit: int) -> tuple[float, float]:
    """Return them, and the CPU time of the run with its checks."""
    maze, started = make_maze(name, seed), time.process_time()
    return solve(new_agent(maze, seed), maze, limit).solved_at, time.process_time() - started


@cached
def compaction(name: str, seed: int) -> tuple[int, int, int, bool]:
    """Return the pairs, the rules before and after, and whether the policy is then optimal."""
    maze = make_maze(name, seed)
    agent = new_agent(maze, seed)
    agent.train(maze, COMPACTED_AT, progress=False)
    pairs = maze.action_space.n * len(np.unique(maze.observations, axis=0))
    before, after = agent.n_rules, agent.compact().n_rules
    return pairs, before, after, greedy_steps(agent, maze) == maze.optimal_steps


def describe(name: str, seeds: range) -> list[str]:
    limit = 3000 if name == "woods14" else 1000
    episodes, seconds = np.transpose([episodes_to_solve(name, seed, limit) for seed in seeds])
    compactions = np.array([compaction(name, seed) for seed in seeds[:COMPACTED_SEEDS]])
    return [
        name,
        f"{np.isfinite(episodes).sum()} of {len(seeds)}",
        episodes_text(np.median(episodes)),
        episodes_text(episodes.max()),
        *(f"{count:,.0f}" for count in np.median(compactions[:, :3], axis=0)),
        f"{compactions[:, 3].sum()} of {len(compactions)}",
        f"{np.median(seconds):.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(101, 101 + parser.parse_args().seeds)
    heading = ["Maze", "Solved", "Median episodes", "Slowest", "State-action pairs", "Rules"]
    heading += ["After `compact()`", "Optimal after it", "CPU seconds"]
    print_table(heading, (describe(name, seeds) for name in (*MAZES, "random")))


if __name__ == "__main__":
    main()
