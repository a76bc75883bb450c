"""Where the true rules and features are known, do `compact()` and `importances()` find them?

    python -m benchmarks.known_rules

Each model has streamed its rows once, with the default parameters unless the row says otherwise.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.report import print_table
from benchmarks.streams import add_data_option, load_streams, rmse
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.envs import Multiplexer

SEEDS = (1, 2, 3, 4, 5)
ROWS, NOISE = 10_000, 0.1
IDLE_FEATURES = 5


def plane(X: np.ndarray) -> np.ndarray:
    return 1 + 2 * X[:, 0] - 3 * X[:, 1]


def three_planes(X: np.ndarray) -> np.ndarray:
    a, b, c = X.T[:3]
    return np.select([a <= 0.4, b <= 0.7], [1 + 2 * b, 3 - c + a], 4 * c - 2 * a)


def bent_line(X: np.ndarray) -> np.ndarray:
    return np.interp(X[:, 0], [0, 0.3, 0.7, 1], [0, 3, 1, 4]) + X[:, 1]


def friedman(X: np.ndarray) -> np.ndarray:
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def streamed(truth: Callable[..., np.ndarray], features: int, noise: float, seed: int) -> Any:
    random, model = np.random.default_rng(seed), XCSFRegressor(seed=seed)
    X = random.uniform(size=(ROWS, features))
    model.learn_many(X, random.normal(truth(X), noise))
    return model


def planes_row(name: str, truth: Callable[..., np.ndarray], borders: list[Any]) -> list[str]:
    """`borders` are the true ones, each a feature and a value."""
    X, sizes, gaps, errors = np.random.default_rng(0).uniform(size=(ROWS, 4)), [], [0.0], []
    for seed in SEEDS:
        model = streamed(truth, 4, NOISE, seed).compact()
        sizes.append(model.n_rules)
        errors.append(rmse(model.predict(X), truth(X)))
        gaps += [
            min((abs(end - value) for j, value in borders if j == feature), default=1.0)
            for rule in model.rules()
            for feature, ends in rule.bounds.items()
            for end in filter(np.isfinite, ends)
        ]
    found = f"borders within {max(gaps):.3f}, " * bool(borders)
    return [name, str(len(borders) + 1), str(sizes), f"{found}RMSE {np.mean(errors):.3f}"]


def multiplexer_row(**parameters: str) -> list[str]:
    inputs = np.arange(2048)[:, None] >> np.arange(11) & 1
    answers, sizes, right = Multiplexer(11).answer(inputs), [], []
    for seed in SEEDS:
        drawn = np.random.default_rng(seed).integers(2048, size=ROWS)
        model = XCSClassifier(seed=seed, **parameters)
        model.learn_many(inputs[drawn], answers[drawn])
        sizes.append(model.compact().n_rules)
        right.append(np.mean(model.predict(inputs) == answers))
    name = ", ".join(["11-multiplexer", *(f'`{key}="{own}"`' for key, own in parameters.items())])
    return [name, "16", str(sizes), f"{np.mean(right):.1%} right"]


def idle_share(model: Any, relevant: int) -> float:
    return sum(share for feature, share in model.importances().items() if feature >= relevant)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    args = parser.parse_args()
    print_table(
        ["Target", "True rules", "Found, by seed", "Against the truth"],
        [
            planes_row("One plane", plane, []),
            planes_row("Three planes with jumps", three_planes, [(0, 0.4), (1, 0.7)]),
            planes_row("Three planes that meet", bent_line, [(0, 0.3), (0, 0.7)]),
            multiplexer_row(local_model="constant"),
            multiplexer_row(preset="classic", condition="ternary", local_model="constant"),
            multiplexer_row(),
        ],
    )
    shares = {
        f"Friedman 1, with {features - 5} idle features": np.mean(
            [idle_share(streamed(friedman, features, 1.0, seed), 5) for seed in SEEDS[:3]]
        )
        for features in (10, 50)
    }
    for stream in load_streams(args.data):
        if not stream.is_ordered:
            idle = np.random.default_rng(0).normal(size=(len(stream.y), IDLE_FEATURES))
            model = stream.learner(seed=1)
            model.learn_many(np.c_[stream.X, idle], stream.y)
            name = f"{stream.name}, with {IDLE_FEATURES} added"
            shares[name] = idle_share(model, stream.X.shape[1])
    print_table(
        ["Target", "Idle features' share"], ([name, f"{own:.1%}"] for name, own in shares.items())
    )


if __name__ == "__main__":
    main()
