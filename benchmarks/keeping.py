"""Is the model that a stream leaves behind right, whatever the order of the rows?

    python -m benchmarks.keeping

A ratio is the hold-out error after one sorted pass over that after a shuffled pass. Rows with
equal keys keep the file's order, as they do in a sorted export.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.functions import crossed_ridge, friedman
from benchmarks.report import print_table
from benchmarks.streams import add_data_option, rmse
from xcsmix import XCSClassifier, XCSFRegressor

TABLES = ["ccpp", "concrete", "california", "airfoil", "abalone", "wine_white", "protein"]
CLASSES = ["phoneme", "magic", "segment", "phishing"]


def split(data: Path, name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return three quarters of the rows, in the file's order, and up to 3,000 of the others."""
    table = np.loadtxt(data / "streams" / f"{name}.csv", delimiter=",", skiprows=1)
    order, cut = np.random.default_rng(seed).permutation(len(table)), len(table) * 3 // 4
    return table[np.sort(order[:cut])], table[order[cut:][:3000]]


def error_after(train: np.ndarray, test: np.ndarray, key: int | None, model) -> float:
    """Stream the rows, sorted by a column or else shuffled, and score the test rows."""
    shuffled = np.random.default_rng(0).permutation(len(train))
    rows = train[shuffled if key is None else train[:, key].argsort(kind="stable")]
    model.learn_many(rows[:, :-1], rows[:, -1])
    predictions = model.predict(test[:, :-1])
    if isinstance(model, XCSClassifier):
        return float(np.mean(predictions != test[:, -1]))
    return rmse(predictions, test[:, -1])


def sorted_ratios(data: Path, name: str, seed: int) -> np.ndarray:
    train, test = split(data, name, seed)
    other = 1 + seed % (train.shape[1] - 2)
    runs = [(None, {}), (0, {}), (other, {}), (-1, {}), (-1, {"drift": False})]
    errors = [error_after(train, test, key, XCSFRegressor(seed=seed, **own)) for key, own in runs]
    return np.array(errors[1:]) / errors[0]


def grouped_errors(data: Path, name: str, seed: int) -> list[float]:
    train, test = split(data, name, seed)
    runs = [(None, {}), (-1, {"drift": False}), (-1, {})]
    return [error_after(train, test, key, XCSClassifier(seed=seed, **own)) for key, own in runs]


def line(seed: int) -> float:
    """Return the RMSE on [0, 10] after y = 2x + 1, with noise of 0.05, from left to right."""
    random, x = np.random.default_rng(seed), np.linspace(0, 10, 2000)
    model = XCSFRegressor(seed=seed)
    model.learn_many(x[:, None], random.normal(2 * x + 1, 0.05))
    return rmse(model.predict(x[:, None]), random.normal(2 * x + 1, 0.05))


REGIONS = {
    "Friedman, a half": (friedman, 1.0, lambda X: X[:, 0] < 0.5, False),
    "Ridge, a half": (crossed_ridge, 0.02, lambda X: X[:, 0] < 0, False),
    "Ridge, a quarter, after all of it": (crossed_ridge, 0.02, lambda X: X.max(axis=1) < 0, True),
    "Ridge, below the diagonal": (crossed_ridge, 0.02, lambda X: X.sum(axis=1) < 0, False),
}


def unseen_region(name: str, seed: int) -> float:
    """Return how the region's error, against the noise-free function, grows in 100,000 rows."""
    function, noise, is_inside, starts_everywhere = REGIONS[name]
    X, y = function(300_000, seed, noise)
    first = np.arange(10_000) if starts_everywhere else np.flatnonzero(is_inside(X))[:10_000]
    later = np.flatnonzero(~is_inside(X))[-100_000:]
    fresh, truth = function(4000, seed + 100)
    model, errors = XCSFRegressor(seed=seed), []
    for rows in (first, later):
        model.learn_many(X[rows], y[rows])
        errors.append(rmse(model.predict(fresh[is_inside(fresh)]), truth[is_inside(fresh)]))
    return errors[1] / errors[0]


def returning_concept(name: str, seed: int) -> float:
    """Return the error of rows 50 to 350 of a concept's return, over that before it left."""
    random, stay = np.random.default_rng(seed), 4000
    X, first = friedman(3 * stay, seed)
    other = 10 * np.sin(np.pi * X[:, 3] * X[:, 5]) + 20 * (X[:, 1] - 0.5) ** 2 + 15 * X[:, 2]
    y = np.where(np.arange(3 * stay) // stay == 1, other, first)
    if name == "Classes":
        misses = XCSClassifier(seed=seed).learn_many(X, y > 14) != (y > 14)
    else:
        y = random.normal(y, 1.0 if name == "Noisy" else 0.1)
        misses = (XCSFRegressor(seed=seed).learn_many(X, y) - y) ** 2
    ratio = misses[2 * stay + 50 : 2 * stay + 350].mean() / misses[stay - 1000 : stay].mean()
    return ratio if name == "Classes" else ratio**0.5


def carbon_dioxide(last_year: int, seed: int) -> list[float]:
    """Return the RMSE on five more years of Mauna Loa, from the date and with the season."""
    from statsmodels.datasets import co2

    weekly = co2.load_pandas().data["co2"].dropna()[: str(last_year)]
    season = weekly.index.day_of_year.to_numpy() / 366
    years, y = weekly.index.year.to_numpy() + season, weekly.to_numpy()
    past, errors = years < years[-1] - 5, []
    for X in (years[:, None], np.c_[years, season]):
        model = XCSFRegressor(seed=seed)
        model.learn_many(X[past], y[past])
        errors.append(rmse(model.predict(X[~past]), y[~past]))
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()

    def mean(measure, *arguments) -> np.ndarray:
        return np.mean([measure(*arguments, seed) for seed in options.seeds], axis=0)

    ratios = {name: mean(sorted_ratios, options.data, name) for name in TABLES}
    ratios["Mean"] = np.mean(list(ratios.values()), axis=0)
    print_table(
        ["Table", "By the first feature", "By another", "By the target", "And `drift=False`"],
        ([name, *(f"{ratio:.2f}" for ratio in row)] for name, row in ratios.items()),
    )
    print_table(
        ["Error rate", "Shuffled", "Grouped, `drift=False`", "Grouped, defaults"],
        (
            [name, *(f"{e:.1%}" for e in mean(grouped_errors, options.data, name))]
            for name in CLASSES
        ),
    )
    print_table(
        ["Unseen region", "Growth"], ([n, f"{mean(unseen_region, n):.2f}"] for n in REGIONS)
    )
    print_table(
        ["Returning concept", "Over its settled error"],
        ([name, f"{mean(returning_concept, name):.2f}"] for name in ("Noisy", "Clean", "Classes")),
    )
    print(f"The line: RMSE {mean(line):.4f}\n")
    print_table(
        ["CO2, five years up to", "From the date", "With the season"],
        (
            [year, *(f"{e:.2f}" for e in mean(carbon_dioxide, year))]
            for year in range(2001, 1980, -5)
        ),
    )


if __name__ == "__main__":
    main()
