"""How many times as fast as an earlier release are the defaults, and at what late error?

    git worktree add ../release b2e54df
    python -m benchmarks.release ../release

The two take turns, each in a process of its own. The late error is that of the last quarter's
predictions, against the noise-free function where there is one; for classes, it is the rate of
mistakes. Medians of three seeds.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.functions import crossed_ridge, friedman
from benchmarks.report import print_table

ROWS, WIDE_ROWS = 60_000, 20_000


def generated(name: str, features: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return inputs, noisy targets and the function."""
    rows, random = ROWS if features <= 10 else WIDE_ROWS, np.random.default_rng(seed + 100)
    X, truth = (crossed_ridge if name == "Crossed ridge" else friedman)(rows, seed)
    X = np.c_[X, random.random((rows, features - X.shape[1]))]
    if name == "Friedman, and all matter":
        truth = truth + X[:, 5:] @ random.normal(size=features - 5)
    return X, random.normal(truth, 0.05 if name == "Crossed ridge" else 1.0), truth


def banded(classes: int, features: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return inputs and, twice, the band in which Friedman's noisy target lies."""
    X, y, _ = generated("Friedman", features, seed)
    labels = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return X, labels, labels


def multiplexer(bits: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return real inputs, each a bit by its side of 0.5, and twice the bit that is addressed."""
    from xcsmix.envs import Multiplexer  # at the top, it would fix each worker's release

    X = np.random.default_rng(seed + 100).random((ROWS, bits))
    labels = Multiplexer(bits).answer(X > 0.5)
    return X, labels, labels


def real(path: Path, seed: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Without a seed the rows stay in their order. Up to ten whole numbers are classes."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    table = table if seed is None else np.random.default_rng(seed).permutation(table)
    y = table[:, -1].astype(int if len(np.unique(table[:, -1])) <= 10 else float)
    return table[:, :-1].copy(), y, y


def learn(X: np.ndarray, y: np.ndarray, truth: np.ndarray, seed: int) -> tuple[float, float]:
    """Return the µs a row and the late error of whichever release this process finds."""
    from xcsmix import XCSClassifier, XCSFRegressor

    has_labels = y.dtype.kind == "i"
    learner = XCSClassifier if has_labels else XCSFRegressor
    shift = np.repeat([0, 5], 600)  # so that the code for a change is loaded, too
    learner(seed=1).learn_many(X[:1200, :1], y[:1200] + shift * (1 if has_labels else y.std()))
    start = time.process_time()
    predictions = learner(seed=seed).learn_many(X, y)
    elapsed, quarter = time.process_time() - start, len(y) // 4
    late = np.asarray(predictions[-quarter:], float) - truth[-quarter:]
    error = np.mean(late != 0) if has_labels else np.sqrt(np.mean(late**2))
    return 1e6 * elapsed / len(y), float(error)


def look_first_in(folder: Path) -> None:
    sys.path.insert(0, str(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    seeds, context = range(1, options.seeds + 1), multiprocessing.get_context("spawn")

    def row(name: str, problems: list[tuple[np.ndarray, ...]]) -> list[str]:
        runs = np.array(
            [
                [pool.apply(learn, (*problem, seed)) for pool in (present, earlier)]
                for seed, problem in zip(seeds, problems, strict=True)
            ]
        )
        slowness, error = np.median(runs[:, 0] / runs[:, 1], axis=0)
        rows, features = problems[0][0].shape
        cost = np.median(runs[:, 0, 0])
        return [name, f"{rows:,}", features, f"{cost:.1f}", f"{1 / slowness:.2f}", f"{error:.2f}"]

    def rows() -> object:
        for name, features in [("Crossed ridge", 2), ("Friedman", 8), ("Friedman", 10)]:
            yield row(name, [generated(name, features, seed) for seed in seeds])
        for name in ("ccpp", "protein", "magic", "phoneme", "segment"):
            yield row(name, [real(options.data / "streams" / f"{name}.csv", s) for s in seeds])
        for name in ("gas_turbine_nox", "elec2", "weather"):
            stream = real(options.data / "streams" / f"{name}.csv", None)
            yield row(f"{name}, in order of time", [stream] * len(seeds))
        for features in (30, 100):
            for name in ("Friedman", "Friedman, and all matter"):
                yield row(name, [generated(name, features, seed) for seed in seeds])
        for classes, features in [(2, 8), (3, 10), (2, 30), (2, 100)]:
            problems = [banded(classes, features, seed) for seed in seeds]
            yield row(f"Friedman, cut into {classes} classes", problems)
        yield row("Real multiplexer", [multiplexer(20, seed) for seed in seeds])

    with context.Pool(1) as present, context.Pool(1, look_first_in, [options.release]) as earlier:
        header = ["Stream", "Rows", "Features", "µs a row", "Times as fast", "Late error over its"]
        print_table(header, rows())


if __name__ == "__main__":
    main()
