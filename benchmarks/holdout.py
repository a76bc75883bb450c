"""Does `fit` match a random forest, do its intervals cover, and what does `compact` cost?

    python -m benchmarks.holdout

The first 75% of each shuffled regression set trains and the rest tests. Means of three seeds.
"""

import argparse

import numpy as np

from benchmarks.report import print_table
from benchmarks.streams import Stream, add_data_option, geometric_mean, load_streams, rmse
from xcsmix import XCSFRegressor


def measure(stream: Stream, seed: int) -> list[float]:
    split = len(stream.y) * 3 // 4
    X, y = stream.X[split:], stream.y[split:]
    model = XCSFRegressor(seed=seed).fit(stream.X[:split], stream.y[:split])
    error, rules = rmse(model.predict(X), y), model.n_rules
    low, high = model.predict_interval(X, 0.95)
    coverage = np.mean((low <= y) & (y <= high))
    model.compact()
    return [error, coverage, rules, model.n_rules, rmse(model.predict(X), y) / error]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    streams = load_streams(parser.parse_args().data)
    ratios, costs = [], []

    def row(stream: Stream) -> list[str]:
        error, coverage, rules, kept, cost = np.mean([measure(stream, s) for s in (1, 2, 3)], 0)
        ratios.append(error / stream.holdout["rf"])
        costs.append(cost)
        fitted = [f"{error:.4g}", f"{ratios[-1]:.2f}", f"{coverage:.1%}", f"{rules:.0f}"]
        return [stream.name, *fitted, f"{kept:.0f}", f"{cost - 1:+.1%}"]

    print_table(
        ["Set", "RMSE", "Over the forest's", "95% covers", "Rules", "Compacted", "Its extra error"],
        (row(s) for s in streams if not (s.is_classification or s.is_ordered)),
    )
    print(f"Geometric means: {geometric_mean(ratios):.3f} of the forest's RMSE,", end=" ")
    print(f"{geometric_mean(costs) - 1:+.1%} after compact()")


if __name__ == "__main__":
    main()
