"""Does the mixing model matter in reinforcement learning?

    python -m benchmarks.maze_mixers            # the table and docs/images/maze-mixers.png
    python -m benchmarks.maze_mixers --search   # looks for the best settings of `fitness`
    python -m benchmarks.maze_mixers --classic  # the same question of the textbook system

Each averaging mixer drives both the policy and the target, under the agent's defaults. Those
were chosen with `precision`, so `fitness` also runs at the best settings that a search on other
seeds found for it. Intervals are 95% bootstrap intervals of the median over the seeds.
"""

import argparse
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.agent_runs import (
    CHECK_EVERY,
    MAZES,
    Run,
    cached,
    episodes_text,
    new_agent,
    print_table,
    solve,
)
from xcsmix.envs import Maze

LIMIT = 500  # episodes within which a run must be solved
CURVE = 250  # episodes that every run lasts at least; its Q values are scored there
MIXERS = ("precision", "inverse_variance", "confidence", "max_confidence", "fitness", "uniform")
BEST_FOR_FITNESS = {
    "step_size": 0.2,
    "learning_rate": 0.2,
    "error_threshold": 1.0,
    "ga_interval": 10_000.0,
}
CONTENDERS = {name: {"mixing": name} for name in MIXERS} | {
    "fitness, tuned": {"mixing": "fitness", **BEST_FOR_FITNESS}
}
SEARCHED = {
    "gradient": [False],
    "step_size": [0.1, 0.2, 0.8],
    "learning_rate": [0.05, 0.2],
    "accuracy_power": [10.0, 20.0],
    "error_threshold": [1.0, 8.0],
    "fitness_reduction": [0.02, 1.0],
    "ga_interval": [400.0, 10_000.0],
}
# The textbook system, with the gradient term and settings of Lanzi's kind: no replay, no specify.
CLASSIC = {
    "preset": "classic",
    "max_rules": 4000,
    "mutation_probability": 0.04,
    "error_threshold": 5.0,
    "selection": "tournament",
    "ga_subsumption": False,
    "gradient": True,
    "exploration": 1.0,
}
CLASSIC_LIMIT = 1000
PICTURE = Path(__file__).parent.parent / "docs" / "images" / "maze-mixers.png"


@cached
def _run(name: str, seed: int, options: dict, limit: int, at_least: int) -> tuple:
    maze = Maze(name)
    return tuple(solve(new_agent(maze, seed, **options), maze, limit, at_least))


def runs_of(name: str, options: dict, seeds: range, at_least: int = CURVE) -> list[Run]:
    return [Run(*_run(name, seed, options, LIMIT, at_least)) for seed in seeds]


def median_and_interval(values: np.ndarray) -> np.ndarray:
    """Return the median over the first axis and its interval. Values may be infinite."""
    draws = np.random.default_rng(0).integers(len(values), size=(2000, len(values)))
    medians = np.median(values[draws], axis=1)
    low, high = np.quantile(medians, [0.025, 0.975], axis=0, method="nearest")
    return np.array([np.median(values, axis=0), low, high])


def summarise(runs: list[Run], scored_at: int) -> list[str]:
    episodes = np.array([run.solved_at for run in runs])
    errors = np.array([run.q_errors[scored_at // CHECK_EVERY - 1] for run in runs])
    return [
        str(np.isfinite(episodes).sum()),
        interval_text(episodes, episodes_text),
        interval_text(errors, error_text),
    ]


def interval_text(values: np.ndarray, show) -> str:
    median, low, high = median_and_interval(values)
    if high < 0.001:
        return show(high)
    return f"{show(median)} ({show(low)} to {show(high)})" if math.isfinite(low) else "–"


def error_text(error: float) -> str:
    return f"{error:.0f}" if error >= 10 else f"{error:.2g}" if error >= 0.001 else "<0.001"


def describe(name: str, label: str, seeds: range) -> list[str]:
    runs, defaults = (runs_of(name, CONTENDERS[key], seeds) for key in (label, "precision"))
    if label == "precision":
        return [name, label, *summarise(runs, CURVE), ""]
    p = stats.mannwhitneyu(*([run.solved_at for run in each] for each in (runs, defaults))).pvalue
    return ["", label, *summarise(runs, CURVE), f"{p:.2f}" if p >= 0.01 else "<0.01"]


def describe_classic(mixing: str, seeds: range) -> list[str]:
    options = CLASSIC | {"mixing": mixing}
    runs = [Run(*_run("maze6", seed, options, CLASSIC_LIMIT, LIMIT)) for seed in seeds]
    return [mixing, *summarise(runs, LIMIT)]


def draw(seeds: range) -> None:
    figure = Figure(figsize=(13, 5.4), layout="constrained")
    axes = figure.subplots(2, len(MAZES), sharex=True, sharey="row")
    episodes = np.arange(CHECK_EVERY, CURVE + 1, CHECK_EVERY)
    for name, (above, below) in zip(MAZES, axes.T, strict=True):
        above.set_title(name.capitalize())
        below.set(xlabel="episodes", yscale="log")
        for label, options in CONTENDERS.items():
            runs = runs_of(name, options, seeds)
            steps = np.array([run.steps[: len(episodes)] for run in runs])
            errors = np.array([run.q_errors[: len(episodes)] for run in runs])
            for ax, curves in ((above, steps / Maze(name).optimal_steps), (below, errors)):
                median, low, high = median_and_interval(curves)
                (line,) = ax.plot(episodes, median, label=label)
                ax.fill_between(episodes, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
                ax.spines[["top", "right"]].set_visible(False)
    axes[0, 0].set_ylabel("greedy steps / optimal steps")
    axes[1, 0].set(ylabel="mean error of Q", ylim=(1e-3, 1e3))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    figure.savefig(PICTURE, dpi=80)


def search() -> None:
    """Change one setting of `fitness` at a time, and keep each change that solves sooner."""

    def cost(settings: dict) -> float:
        options = {"mixing": "fitness", **settings}
        runs = [run for name in MAZES[-3:] for run in runs_of(name, options, range(1, 5), 0)]
        mean = np.mean(
            [run.solved_at if math.isfinite(run.solved_at) else 2 * LIMIT for run in runs]
        )
        print(f"{mean:6.0f} episodes with {settings}", flush=True)
        return mean

    best, least = {}, cost({})
    for name, values in SEARCHED.items():
        for settings in [best | {name: value} for value in values]:
            if (mean := cost(settings)) < least:
                best, least = settings, mean
    print("best:", best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--classic", action="store_true")
    arguments = parser.parse_args()
    if arguments.search:
        search()
        return
    seeds = range(101, 101 + arguments.seeds)
    heading = ["Mixer", "Solved", "Episodes to solve", "Q error"]
    if arguments.classic:
        print_table(heading, (describe_classic(mixing, seeds) for mixing in MIXERS[:-1]))
        return
    rows = (describe(name, label, seeds) for name in MAZES for label in CONTENDERS)
    print_table(["Maze", *heading, "p"], rows)
    draw(seeds)


if __name__ == "__main__":
    main()
