"""How close does the agent come to a linear-quadratic regulator that knows the plant?

    python -m benchmarks.plants

Each draw couples one to three masses by random springs, and most draws are unstable. Each mass has
a bounded force, and the cost of a step is the state's distance from rest. The agent has its
defaults. The regulator's forces are clipped to the same bounds.
"""

import argparse
import time
from functools import partial

import gymnasium
import numpy as np
from scipy.linalg import solve_discrete_are

from benchmarks.agent_runs import cached, new_agent, print_table

STEPS, EPISODE, TESTS = 40_000, 50, 20
WALL, EFFORT = 5.0, 0.1  # the limit of the state; the regulator's price of force


class Plant(gymnasium.Env):
    def __init__(self, seed: int):
        random = np.random.default_rng(seed)
        n, tick = int(random.integers(1, 4)), random.uniform(0.1, 0.3)
        springs, friction = random.normal(0, 0.2 * tick, (n, n)), random.uniform(0.85, 1)
        self.drift = np.kron([[1, tick], [0, friction]], np.eye(n))
        self.drift[n:, :n] = springs
        self.push = np.kron([[0], [tick]], np.eye(n) + random.normal(0, 0.3, (n, n)))
        self.observation_space = gymnasium.spaces.Box(-WALL, WALL, (2 * n,), float)
        self.action_space = gymnasium.spaces.Box(-1, 1, (n,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        n = self.push.shape[1]
        self.state = np.r_[self.np_random.uniform(-1, 1, n), np.zeros(n)]
        return self.state, {}

    def step(self, action):
        self.state = np.clip(self.drift @ self.state + self.push @ action, -WALL, WALL)
        return self.state, -float(np.linalg.norm(self.state)), False, False, {}


def regulator(plant: Plant):
    A, B = plant.drift, plant.push
    price = EFFORT * np.eye(B.shape[1])
    P = solve_discrete_are(A, B, np.eye(len(A)), price)
    gain = np.linalg.solve(price + B.T @ P @ B, B.T @ P @ A)
    return lambda state: np.clip(-gain @ state, -1, 1)


def cost(plant: Plant, policy) -> float:
    total = 0.0
    for test in range(TESTS):
        plant.reset(seed=test)
        total -= sum(plant.step(policy(plant.state))[1] for _ in range(EPISODE))
    return total


@cached
def score(seed: int) -> tuple[int, float, float]:
    """Return the number of forces, the greedy cost over the regulator's, and the CPU time."""
    plant = Plant(seed)
    agent, started = new_agent(plant, seed), time.process_time()
    agent.train(gymnasium.wrappers.TimeLimit(plant, EPISODE), steps=STEPS, progress=False)
    seconds = time.process_time() - started
    ratio = cost(plant, partial(agent.act, explore=False)) / cost(plant, regulator(plant))
    return plant.push.shape[1], ratio, seconds


def describe(name: str, runs: np.ndarray) -> list[str]:
    ratios = [f"{ratio:.2f}" for ratio in np.quantile(runs[:, 1], [0.5, 0.9, 1])]
    return [name, str(len(runs)), *ratios, f"{np.median(runs[:, 2]):.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=20)
    runs = np.array([score(seed) for seed in range(101, 101 + parser.parse_args().draws)])
    groups = {f"{forces:.0f}": runs[runs[:, 0] == forces] for forces in np.unique(runs[:, 0])}
    heading = ["Forces", "Plants", "Median", "Ninth decile", "Worst", "CPU seconds"]
    print_table(heading, (describe(*group) for group in (groups | {"All": runs}).items()))


if __name__ == "__main__":
    main()
