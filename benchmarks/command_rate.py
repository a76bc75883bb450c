"""How near does `xcsmix learn` on a long CSV come to the in-memory rate, and is its memory flat?

The command runs as a process of its own, so its time includes starting up. Both sides learn the
same rows with the same seed, which the equal errors confirm. They take turns, and each figure is a
median. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from xcsmix import XCSFRegressor

FEATURES = 10
# A child's peak memory starts at its parent's, so a small go-between launches the command.
GO_BETWEEN = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_friedman(path, rows, digits):
    random = np.random.default_rng(0)
    X = random.uniform(size=(rows, FEATURES))
    a, b, c, d, e = X.T[:5]
    y = random.normal(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)
    header = ",".join([*(f"x{j}" for j in range(FEATURES)), "y"])
    np.savetxt(path, np.c_[X, y], fmt=f"%.{digits}g", delimiter=",", header=header, comments="")


def run_command(path):
    """Return the seconds, the RMSE and the peak memory in MiB."""
    command = [sys.executable, "-m", "xcsmix", "learn", os.fspath(path), "--target", "y"]
    command += ["--task", "regression", "--seed", "1", "--json"]
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", GO_BETWEEN, *command], text=True)
    seconds = time.perf_counter() - started
    report, peak = output.splitlines()
    return (
        seconds,
        json.loads(report)["rmse"],
        int(peak) / 2 ** (20 if sys.platform == "darwin" else 10),
    )


def run_in_memory(path):
    """Return the seconds and the RMSE."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X, y = table[:, :-1].copy(), table[:, -1].copy()
    started = time.perf_counter()
    before = XCSFRegressor(seed=1).learn_many(X, y)
    return time.perf_counter() - started, np.sqrt(np.mean((before - y)[1:] ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--digits", type=int, default=6, help="of each number; 17 is exact")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    XCSFRegressor().learn_many([[0.0]], [0.0])  # Compiles, for both sides.
    print(f"{'rows':>10} {'in memory':>12} {'command':>12} {'share':>6} {'peak':>8}  RMSE of each")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (args.rows // 10, args.rows):
            path = Path(folder) / "friedman.csv"
            write_friedman(path, rows, args.digits)
            turns = [(*run_in_memory(path), *run_command(path)) for _ in range(args.turns)]
            memory_seconds, memory_rmse, seconds, rmse, peak = np.median(turns, axis=0)
            print(
                f"{rows:>10,} {rows / memory_seconds:>10,.0f}/s {rows / seconds:>10,.0f}/s "
                f"{memory_seconds / seconds:>6.0%} {peak:>4.0f} MiB  {memory_rmse:.6f} {rmse:.6f}"
            )


if __name__ == "__main__":
    main()
