"""Trouble drawn at random, and what the part that answers each kind is worth.

    python -m benchmarks.trouble

Each figure is a median and a ninth decile over the draws, at the defaults and with the part lifted
out. Lower is better.
"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from benchmarks.report import print_table
from benchmarks.streams import rmse
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.learners.base import parts_of

Random = np.random.Generator


def learner(kind: type, without: list[str]):
    model = kind(seed=1)
    parts_of(model).engine.options |= {"without": without}
    return model


def log_uniform(random: Random, low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def table(random: Random, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return normal inputs, and a small random network of them with a deviation of 1."""
    X = random.normal(size=(rows, random.integers(2, 9)))
    hidden = np.tanh(X @ random.normal(0, 0.7, (X.shape[1], 4)) + random.normal(size=4))
    signal = hidden @ random.normal(size=4)
    return X, (signal - signal.mean()) / signal.std()


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    positives = labels.sum()
    return (rankdata(scores)[labels].mean() - (positives + 1) / 2) / (len(labels) - positives)


def rare_class(random: Random, without: list[str]) -> float:
    X, signal = table(random, 70_000)
    risk = np.exp(signal)
    y = random.random(len(X)) < log_uniform(random, 0.004, 0.03) * risk / risk.mean()
    model = learner(XCSClassifier, without)
    model.learn_many(X[:40_000], y[:40_000])
    found = model.predict_proba(X[40_000:])[:, 1]
    return 100 * (auc(risk[40_000:], y[40_000:]) - auc(found, y[40_000:]))


def large_claims(random: Random, without: list[str]) -> float:
    X, signal = table(random, 35_000)
    chances = log_uniform(random, 0.01, 0.06) * 2 / (1 + np.exp(-1.5 * signal))
    y = (random.random(len(X)) < chances) * random.gamma(2, 500, len(X))
    model = learner(XCSFRegressor, without)
    model.learn_many(X[:30_000], y[:30_000])
    return rmse(model.predict(X[30_000:]), 1000 * chances[30_000:]) / (1000 * chances.std())


def burst(random: Random, without: list[str]) -> float:
    X, signal = table(random, 5000)
    y, start = random.normal(signal, 0.2), random.integers(100, 2500)
    spoiled, rows = y.copy(), random.integers(2, 50)
    spoiled[start : start + rows] += log_uniform(random, 100, 1e9) * random.uniform(0.5, 1, rows)
    errors = [
        rmse(learner(XCSFRegressor, lifted).learn_many(X, own)[3500:], signal[3500:])
        for own, lifted in ((spoiled, without), (y, []))
    ]
    return errors[0] / errors[1]


def many_sensors(random: Random, without: list[str]) -> float:
    """They report in no fixed order, under numbers, and each wanders by itself."""
    X, signal = table(random, 8000)
    sensors = random.integers(random.integers(3, 60), size=len(X))
    y, previous = random.uniform(0, 2) * signal + random.normal(0, 0.3, len(X)), np.zeros(len(X))
    for sensor in np.unique(sensors):
        own = np.flatnonzero(sensors == sensor)
        y[own] += np.cumsum(random.normal(random.uniform(0, 1), 1, len(own)))
        previous[own[1:]] = y[own[:-1]]
    columns = {f"x{j}": line for j, line in enumerate(X.T)} | {"sensor": 1000 + sensors}
    forecasts = learner(XCSFRegressor, without).learn_many(columns, y)
    return rmse(forecasts[2000:], y[2000:]) / rmse(previous[2000:], y[2000:])


def uneven_noise(random: Random, without: list[str]) -> float:
    """The noise grows along a random direction. The score is Gneiting and Raftery's (2007)."""
    X, signal = table(random, int(log_uniform(random, 3000, 30_000)) + 5000)
    direction = random.normal(size=X.shape[1])
    noise = 0.4 * np.exp(random.uniform(0.3, 0.8) * X @ direction / np.linalg.norm(direction))
    y, model = random.normal(signal, noise), learner(XCSFRegressor, without)
    model.learn_many(X[5000:], y[5000:])

    def score(low: np.ndarray, high: np.ndarray) -> float:
        return np.mean(high - low + 20 * abs(y[:5000] - np.clip(y[:5000], low, high)))

    ideal = (signal[:5000] + side * 1.645 * noise[:5000] for side in (-1, 1))
    return score(*model.predict_interval(X[:5000], coverage=0.9)) / score(*ideal)


def interval_score(model, X: np.ndarray, y: np.ndarray) -> float:
    """Gneiting and Raftery's (2007), for 90%."""
    low, high = model.predict_interval(X, coverage=0.9)
    return np.mean(high - low + 20 * abs(y - np.clip(y, low, high)))


def against_plain(random: Random, without: list[str], spoil: Callable, score: Callable) -> float:
    """Score fresh rows after a spoiled table, over the same after the plain one."""
    X, signal = table(random, int(log_uniform(random, 1000, 15_000)) + 2000)
    y = random.normal(signal, random.uniform(0.1, 0.7))
    plain, model = learner(XCSFRegressor, []), learner(XCSFRegressor, without)
    plain.learn_many(X[2000:], y[2000:])
    rows, columns = spoil(X, y[2000:])
    model.learn_many(columns[2000:][rows], y[2000:][rows])
    return score(model, columns[:2000], y[:2000]) / score(plain, X[:2000], y[:2000])


def error(model, X: np.ndarray, y: np.ndarray) -> float:
    return rmse(model.predict(X), y)


def picked_rows(random: Random, without: list[str]) -> float:
    """Several exports in turn, each in bands of a noisy copy of the target."""

    def spoil(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bands = np.floor(random.normal(y, random.uniform(0, 0.3)) * log_uniform(random, 1, 20))
        exports = np.arange(len(y)) * random.integers(1, 5) // len(y)
        return np.lexsort([bands * random.choice([-1, 1]), exports]), X

    return against_plain(random, without, spoil, error)


def idle_counter(random: Random, without: list[str]) -> float:
    def spoil(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counter = np.cumsum(random.poisson(log_uniform(random, 0.05, 100), len(X)))
        return np.arange(len(y)), np.c_[X, np.roll(counter, 2000)]

    return against_plain(random, without, spoil, error)


def copied_rows(random: Random, without: list[str]) -> float:
    """They are drawn with replacement."""

    def spoil(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return random.integers(len(y), size=random.integers(3, 7) * len(y)), X

    return against_plain(random, without, spoil, interval_score)


def rows_ahead(random: Random, without: list[str]) -> float:
    """A cycle of any length and shape, on a level that wanders."""
    period, horizon, time = random.integers(5, 31), random.integers(3, 20), np.arange(3000)
    walk = random.normal(size=len(time)).cumsum()
    X, y = np.c_[time, time % period], walk + random.normal(0, 5, period)[time % period]
    model, scores = learner(XCSFRegressor, without), []
    model.learn_many(X[:1500], y[:1500])
    for start in range(1500, len(time) - horizon, horizon):
        rows = slice(start, start + horizon)
        scores.append(interval_score(model, X[rows], y[rows]))
        model.learn_many(X[rows], y[rows])
    return np.mean(scores) / (4.125 * np.sqrt(np.arange(1, horizon + 1)).mean())


def many_slopes(random: Random, without: list[str]) -> float:
    X, signal = table(random, 22_000)
    shops = random.integers(random.integers(100, 500), size=len(X))
    truth = signal + random.normal(size=500)[shops] * X[:, 0]
    rows = [{**dict(enumerate(x)), "shop": f"s{k}"} for x, k in zip(X, shops, strict=True)]
    model = learner(XCSFRegressor, without)
    model.learn_many(rows[2000:], random.normal(truth[2000:], 0.3))
    return error(model, rows[:2000], truth[:2000])


TROUBLES: dict[str, tuple[Callable[[Random, list[str]], float], str, str]] = {
    "A rare class": (rare_class, "AUC points behind the true risk", "sampling"),
    "Rare large claims": (large_claims, "Error over that of the true overall mean", "sampling"),
    "A burst of wild targets": (burst, "Later error over that without the burst", "outliers"),
    "Many sensors": (many_sensors, "Error over each one's previous value", "smoothers"),
    "Uneven noise": (uneven_noise, "90% interval score over the ideal", "noise"),
    "Rows picked by their targets": (picked_rows, "Error over that when shuffled", "review"),
    "An idle counter": (idle_counter, "Error over that without it", "review"),
    "Copied rows": (copied_rows, "90% interval score over that without them", "copies"),
    "The next rows in one call": (rows_ahead, "90% interval score over the ideal", "seasons"),
    "A slope for each of many shops": (
        many_slopes,
        "Error over the slopes' spread",
        "random_slopes",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=12)
    draws = range(parser.parse_args().draws)

    def summary(trouble: Callable[[Random, list[str]], float], without: list[str]) -> str:
        scores = [trouble(np.random.default_rng(draw), without) for draw in draws]
        return " / ".join(f"{value:.3g}" for value in np.quantile(scores, [0.5, 0.9]))

    print_table(
        ["Trouble", "Score", "Defaults", "Without", "The part"],
        (
            [name, score, summary(trouble, []), summary(trouble, [part]), f"`{part}`"]
            for name, (trouble, score, part) in TROUBLES.items()
        ),
    )


if __name__ == "__main__":
    main()
