"""How do time and memory grow with rows, rules, features and outputs? Do they stay flat for long?

    python -m benchmarks.scaling [--soak ROWS]

Each case runs in a process of its own, whose peak memory is reported.
"""

import argparse
import multiprocessing
import resource
import sys
import time

import numpy as np

from benchmarks.functions import friedman
from benchmarks.report import print_table, seconds
from benchmarks.streams import rmse
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.learners.base import parts_of

CHUNK = 10_000
ROWS = 30_000
CROWDED = {"preset": "classic", "rows": 2 * ROWS, "ga_interval": 5}  # it fills any budget
CASES = {
    "Usual": {},
    "300,000 rows": {"rows": 10 * ROWS},
    "300,000 rows, and room for 20,000 rules": {"rows": 10 * ROWS, "max_rules": 20_000},
    "100 features": {"features": 100},
    "1,000 features": {"features": 1000},
    "2,000 features": {"features": 2000},
    "10 outputs": {"outputs": 10},
    "Classic, 2,000 rules": {"max_rules": 2000, **CROWDED},
    "Classic, 20,000 rules": {"max_rules": 20_000, **CROWDED},
}


def peak_mebibytes() -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f}"


def run_case(
    rows: int = ROWS, features: int = 10, outputs: int = 1, **options: object
) -> list[str]:
    XCSFRegressor().learn_one([0.0], 0.0)  # load the compiled code
    model, elapsed = XCSFRegressor(seed=1, **options), 0.0
    random, chunk = np.random.default_rng(0), CHUNK // 10
    for start in range(0, rows, chunk):
        X, truth = friedman(chunk, start + 1)
        X, Y = (
            np.c_[X, random.random((chunk, features - 8))],
            random.normal(truth, 1, (outputs, chunk)).T,
        )
        elapsed += seconds(model.learn_many, X, Y)
    error = rmse(model.predict(X), truth[:, None])
    return [f"{model.n_rules:,}", f"{elapsed / rows * 1e6:.1f}", peak_mebibytes(), f"{error:.2f}"]


def run_classes(classes: int, rows: int) -> list[str]:
    """Each class is a cluster. A new one arrives at every step, until half the rows are past."""
    random = np.random.default_rng(0)
    known = np.minimum(1 + 2 * np.arange(rows) * classes // rows, classes)
    y = np.where(np.diff(known, prepend=0) > 0, known - 1, random.integers(known))
    X = random.normal(3 * random.normal(size=(classes, 6))[y], 0.3)
    XCSClassifier().learn_many(X[:200], y[:200])
    model, start = XCSClassifier(seed=1), time.process_time()
    for x, label in zip(X, y.tolist(), strict=True):
        model.learn_one(x, label)
    elapsed, right = time.process_time() - start, np.mean(model.predict(X) == y)
    return [f"{elapsed:.2f}", peak_mebibytes(), f"{right:.1%}"]


def scale() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table(
            ["Case", "Rules at the end", "µs a row", "Peak MiB", "RMSE at the end"],
            ([name, *pool.apply(run_case, kwds=case)] for name, case in CASES.items()),
        )
        sizes = [(classes, rows) for rows in (600, 3000) for classes in (30, 300)]
        print_table(
            ["Classes", "Rows", "Seconds", "Peak MiB", "Right at the end"],
            ([*size, *pool.apply(run_classes, size)] for size in sizes),
        )


def soak(rows: int) -> None:
    """The ripple turns steadily, and the whole function flips every 250,000 rows."""
    model, random = XCSFRegressor(forgetting=0.999, seed=1), np.random.default_rng(0)

    def part(first: int) -> list[str]:
        elapsed, errors = 0.0, []
        for start in range(first, first + rows // 5, CHUNK):
            X, times = random.random((CHUNK, 3)), start + np.arange(CHUNK)
            X[:, 2] = 1.0  # a constant column tempts forgetting to blow up
            ripple = np.sin(6 * X[:, 0] + times / 50_000) * X[:, 1]
            y = random.normal(np.where(times // 250_000 % 2, -ripple, ripple), 0.1)
            began = time.process_time()
            errors.append(rmse(model.learn_many(X, y), y))
            elapsed += time.process_time() - began
        p = parts_of(model).engine.state.population
        live = p.rules["numerosity"] > 0
        values = [errors, p.weights[live], p.factor[live], *p.rules[live].tolist()]
        is_finite = all(np.isfinite(array).all() for array in values)
        rate = f"{rows // 5 / elapsed:,.0f}"
        return [
            f"{first + rows // 5:,}",
            rate,
            peak_mebibytes(),
            f"{np.mean(errors):.4f}",
            is_finite,
        ]

    header = ["Rows", "Rows a second", "Peak MiB", "RMSE (noise 0.1)", "All finite"]
    print_table(header, map(part, range(0, rows, rows // 5)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", type=int, metavar="ROWS", help="one long drifting stream instead")
    rows = parser.parse_args().soak
    soak(rows) if rows else scale()


if __name__ == "__main__":
    main()
