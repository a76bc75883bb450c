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
from xcsmix import XCSFRegressor
from xcsmix.learners.base import parts_of

CHUNK = 10_000
USUAL = {"rows": 30_000, "rules": 2000, "features": 10, "outputs": 1}


def peak_mebibytes() -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f}"


def run_case(rows: int, rules: int, features: int, outputs: int) -> list[str]:
    XCSFRegressor().learn_one([0.0], 0.0)  # load the compiled code
    model, elapsed = XCSFRegressor(max_rules=rules, seed=1), 0.0
    random = np.random.default_rng(0)
    for chunk in range(rows // CHUNK):
        X, y = friedman(CHUNK, chunk + 1)
        X = np.c_[X, random.random((CHUNK, features - 8))]
        elapsed += seconds(model.learn_many, X, random.normal(y, 1, (outputs, CHUNK)).T)
    return [f"{model.n_rules:,}", f"{elapsed / rows * 1e6:.0f}", peak_mebibytes()]


def scale() -> None:
    cases = {"Usual": USUAL}
    cases |= {f"{10 * size:,} {name}": USUAL | {name: 10 * size} for name, size in USUAL.items()}
    cases["20,000 rules"]["rows"] *= 10  # a large population takes many rows to grow
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table(
            ["Case", "Rules at the end", "µs a row", "Peak MiB"],
            ([name, *pool.apply(run_case, kwds=case)] for name, case in cases.items()),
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
        state = parts_of(model).engine.state
        live = state.rules["numerosity"] > 0
        values = [errors, state.weights[live], state.factor[live], *state.rules[live].tolist()]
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
