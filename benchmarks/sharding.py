"""Does a model merged from four shards match one that saw every row, and do two workers pay?

python -m benchmarks.sharding [accuracy | speed] [--data DIR]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import xcsmix
from benchmarks.functions import crossed_ridge, friedman
from benchmarks.streams import add_data_option, geometric_mean, rmse

SHARDS = 4
FILES = {
    "ccpp": xcsmix.XCSFRegressor,
    "california": xcsmix.XCSFRegressor,
    "protein": xcsmix.XCSFRegressor,
    "magic": xcsmix.XCSClassifier,
    "phoneme": xcsmix.XCSClassifier,
}
GENERATED_ROWS = 200_000


def problems(data: Path) -> Iterator[tuple[str, type, np.ndarray, np.ndarray]]:
    """Real files, whose shards fit in a window, and generated streams, whose shards do not."""
    for name, kind in FILES.items():
        table = np.loadtxt(data / "streams" / f"{name}.csv", delimiter=",", skiprows=1)
        table = np.random.default_rng(0).permutation(table)
        yield name, kind, table[:, :-1], table[:, -1]
    yield "crossed ridge", xcsmix.XCSFRegressor, *crossed_ridge(GENERATED_ROWS, noise=0.01)
    yield "Friedman", xcsmix.XCSFRegressor, *friedman(GENERATED_ROWS, noise=0.3)


def error_ratios(kind: type, X: np.ndarray, y: np.ndarray, seed: int, preset: str) -> list[float]:
    """Return the hold-out errors of a lone shard and of two merges, over that of one model."""
    cut = len(X) * 3 // 4

    def error(model: xcsmix.XCSFRegressor) -> float:
        predictions = model.predict(X[cut:])
        if kind is xcsmix.XCSClassifier:
            return float(np.mean(predictions != y[cut:]))
        return rmse(predictions, y[cut:])

    def streamed(rows: int) -> float:
        model = kind(preset=preset, seed=seed)
        model.learn_many(X[:rows], y[:rows])
        return error(model)

    def merged(order: np.ndarray) -> float:
        shards = [(X[rows], y[rows]) for rows in map(np.sort, np.array_split(order, SHARDS))]
        return error(xcsmix.learn_shards(kind(preset=preset, seed=seed), shards, n_jobs=1))

    by_region = np.argsort(X[:cut, 0], kind="stable")
    errors = [streamed(cut // SHARDS), merged(np.arange(cut)), merged(by_region)]
    return list(np.divide(errors, streamed(cut)))


def report_accuracy(data: Path, seeds: int, preset: str) -> None:
    print(f"Hold-out error over that of one model that saw all the rows; {seeds} seeds\n")
    print("| Data | Training rows | One shard alone | Random shards | Shards by region |")
    print("|---|---|---|---|---|")
    table = []
    for name, kind, X, y in problems(data):
        table.append(np.mean([error_ratios(kind, X, y, s, preset) for s in range(seeds)], axis=0))
        cells = " | ".join(f"{ratio:.2f}" for ratio in table[-1])
        print(f"| {name} | {len(X) * 3 // 4:,} | {cells} |", flush=True)
    cells = " | ".join(f"{geometric_mean(column):.2f}" for column in np.transpose(table))
    print(f"| Geometric mean | | {cells} |")


def report_speed(rows: int, preset: str) -> None:
    """Time whole calls, with the transfer of the shards and the merge, on started workers."""
    X, y = friedman(rows, noise=0.3)
    shards = list(zip(np.array_split(X, SHARDS), np.array_split(y, SHARDS), strict=True))
    model, seconds = xcsmix.XCSFRegressor(preset=preset, seed=0), {}
    for workers in (1, 2):
        xcsmix.learn_shards(model, [(X[:5000], y[:5000])] * SHARDS, n_jobs=workers)
        start = time.perf_counter()
        xcsmix.learn_shards(model, shards, n_jobs=workers)
        seconds[workers] = time.perf_counter() - start
        print(f"{rows:,} rows in {SHARDS} shards, n_jobs={workers}: {seconds[workers]:.1f} s")
    print(f"Two workers are {seconds[1] / seconds[2]:.2f} times as fast as one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", choices=["accuracy", "speed"], help="default: both")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=1_000_000, help="for the speed")
    parser.add_argument("--preset", default="adaptive")
    add_data_option(parser)
    arguments = parser.parse_args()
    if arguments.question != "speed":
        report_accuracy(arguments.data, arguments.seeds, arguments.preset)
    if arguments.question != "accuracy":
        report_speed(arguments.rows, arguments.preset)


if __name__ == "__main__":
    main()
