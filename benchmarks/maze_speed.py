"""How many maze steps a second does the agent take from Python, beside xcsf?

    python -m benchmarks.maze_speed

Both learners walk Maze4 from an empty population, always exploring, one thread each, and learn from
every step. The time includes the environment.

xcsf's settings follow its `python/example_maze.py` (as of 2021): ε₀, α, β, ν, θ_EA, θ_sub, both
subsumptions, two-bit ternary conditions, integer actions and RLS planes, with 1,000 rules. Three
things differ. The example runs 8 threads. It leaves `p_explore` at its default, which here is 1.
And it follows each exploring trial with a greedy one, where here all explore.
"""

import argparse
import statistics
import time

import numpy as np

from xcsmix import XCSAgent
from xcsmix.envs import Maze


def agent_rate(maze: Maze, episodes: int, seed: int, **options) -> float:
    agent = XCSAgent(maze.observation_space, maze.action_space, seed=seed, exploration=1, **options)
    maze.reset(seed=seed)
    steps, start = 0, time.process_time()
    for _ in range(episodes):
        (observation, _), terminated, truncated = maze.reset(), False, False
        while not (terminated or truncated):
            action = agent.act(observation)
            next_observation, reward, terminated, truncated, _ = maze.step(action)
            agent.learn(observation, action, reward, next_observation, terminated)
            observation = next_observation
            steps += 1
    return steps / (time.process_time() - start)


def new_peer(seed: int, max_rules: int):
    import xcsf

    return xcsf.XCS(
        x_dim=8,
        y_dim=1,
        n_actions=8,
        omp_num_threads=1,
        random_state=seed,
        pop_size=max_rules,
        e0=0.001,
        alpha=0.1,
        beta=0.2,
        nu=5,
        p_explore=1.0,
        set_subsumption=True,
        theta_sub=100,
        ea={"theta_ea": 25, "subsumption": True},
        action={"type": "integer"},
        condition={"type": "ternary", "args": {"bits": 2}},
        prediction={"type": "rls_linear"},
    )


def peer_rate(maze: Maze, episodes: int, seed: int, max_rules: int) -> float:
    # xcsf takes a number in [0, 1) for each neighbour and makes two bits of it, and a payoff of 1.
    inputs = {view.tobytes(): view.reshape(8, 2) @ [0.5, 0.25] + 0.1 for view in maze.observations}
    peer = new_peer(seed, max_rules)
    maze.reset(seed=seed)
    steps, start = 0, time.process_time()
    for _ in range(episodes):
        (observation, _), terminated, truncated = maze.reset(), False, False
        peer.init_trial()
        while not (terminated or truncated):
            peer.init_step()
            action = peer.decision(inputs[observation.tobytes()], True)
            observation, reward, terminated, truncated, _ = maze.step(action)
            peer.update(reward / 1000, terminated)
            peer.end_step()
            steps += 1
        peer.end_trial()
    return steps / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    maze, seeds = Maze("maze4"), range(1, arguments.seeds + 1)
    agent_rate(maze, 1, seed=0, preset="classic")  # compiles
    agent_rate(maze, 1, seed=0)

    print("| Rule budget | xcsf, steps a second | classic | ratio | adaptive | ratio |")
    print("|---|---|---|---|---|---|")
    for max_rules in (1000, 3000):  # xcsf's example's, and the agent's default
        peer = statistics.median(peer_rate(maze, arguments.episodes, s, max_rules) for s in seeds)
        cells = [f"{max_rules:,}", f"{peer:,.0f}"]
        for preset in ("classic", "adaptive"):
            options = {"preset": preset, "max_rules": max_rules}
            rate = np.median([agent_rate(maze, arguments.episodes, s, **options) for s in seeds])
            cells += [f"{rate:,.0f}", f"{rate / peer:.1f}"]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
