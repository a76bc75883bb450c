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
    """They report in no fixed order, and each wanders by itself."""
    X, signal = table(random, 8000)
    sensors = random.integers(random.integers(3, 60), size=len(X))
    y, previous = random.uniform(0, 2) * signal + random.normal(0, 0.3, len(X)), np.zeros(len(X))
    for sensor in np.unique(sensors):
        own = np.flatnonzero(sensors == sensor)
        y[own] += np.cumsum(random.normal(random.uniform(0, 1), 1, len(own)))
        previous[own[1:]] = y[own[:-1]]
    columns = {f"x{j}": line for j, line in enumerate(X.T)} | {"sensor": [f"s{k}" for k in sensors]}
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


TROUBLES: dict[str, tuple[Callable[[Random, list[str]], float], str, str]] = {
    "A rare class": (rare_class, "AUC points behind the true risk", "sampling"),
    "Rare large claims": (large_claims, "Error over that of the true overall mean", "sampling"),
    "A burst of wild targets": (burst, "Later error over that without the burst", "outliers"),
    "Many sensors": (many_sensors, "Error over each one's previous value", "smoothers"),
    "Uneven noise": (uneven_noise, "90% interval score over the ideal", "noise"),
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
