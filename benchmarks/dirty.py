"""What do outliers, heavy tails, gaps and useless columns cost?

    python -m benchmarks.dirty

Friedman's function with noise of sd 1, 6,000 rows, damaged in one way each. The score is the RMSE
against the noise-free function on clean inputs, after the stream; means of three seeds.
"""

import numpy as np

from benchmarks.functions import friedman
from benchmarks.report import print_table
from benchmarks.streams import rmse
from xcsmix import XCSFRegressor

ROWS = 6000


def wild(values: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    return np.where(
        random.random(values.shape) < share, random.normal(0, 1e4, values.shape), values
    )


# Each gives the columns for both tables, and then damages the training table alone.
def _same(values, random):
    return values


CASES = {
    "Clean": (_same, _same, _same),
    "1% of targets wild": (_same, _same, lambda y, r: wild(y, 0.01, r)),
    "1% of feature values wild": (_same, lambda X, r: wild(X, 0.01, r), _same),
    "Added Cauchy noise": (_same, _same, lambda y, r: y + r.standard_cauchy(len(y))),
    "10% of feature values missing": (
        _same,
        lambda X, r: np.where(r.random(X.shape) < 0.1, np.nan, X),
        _same,
    ),
    "Every column three times": (lambda X, r: np.tile(X, 3), _same, _same),
    "40 features, 35 irrelevant": (lambda X, r: np.c_[X, r.random((len(X), 32))], _same, _same),
    "100 features, 95 irrelevant": (lambda X, r: np.c_[X, r.random((len(X), 92))], _same, _same),
}


def error(case: tuple, seed: int) -> float:
    (columns, features, targets), random = case, np.random.default_rng(seed + 100)
    (X, y), (fresh, truth) = friedman(ROWS, seed, noise=1), friedman(2000, seed + 50)
    model = XCSFRegressor(seed=seed)
    model.learn_many(features(columns(X, random), random), targets(y, random))
    return rmse(model.predict(columns(fresh, random)), truth)


def noise_ratio(seed: int) -> float:
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(ROWS, 8)), random.normal(size=ROWS)
    running_mean = np.r_[0, y.cumsum()[:-1] / np.arange(1, ROWS)]
    return rmse(XCSFRegressor(seed=seed).learn_many(X, y), y) / rmse(running_mean, y)


def main() -> None:
    seeds = (1, 2, 3)
    print_table(
        ["Stream", "RMSE"],
        ([name, f"{np.mean([error(case, s) for s in seeds]):.2f}"] for name, case in CASES.items()),
    )
    print(f"The function's own standard deviation: {friedman(ROWS)[1].std():.2f}")
    print(
        f"Pure noise, prequential: {np.mean([*map(noise_ratio, seeds)]):.4f} of the running mean's"
    )


if __name__ == "__main__":
    main()
