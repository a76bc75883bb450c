"""The sixteen real streams, in the order that the peers saw them."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xcsmix import XCSClassifier, XCSFRegressor

ROWS = 10_000


class Stream(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    is_classification: bool
    is_ordered: bool
    peer_errors: dict[str, float]  # RMSE or error rate
    holdout: dict[str, float]

    @property
    def best_peer_error(self) -> float:
        return min(self.peer_errors.values())

    @property
    def learner(self) -> type[XCSClassifier] | type[XCSFRegressor]:
        return XCSClassifier if self.is_classification else XCSFRegressor

    def learn(self, seed: int) -> np.ndarray:
        """Return xcsmix's prediction of each row from before it was learned."""
        return self.learner(seed=seed).learn_many(self.X, self.y)

    def error(self, predictions: np.ndarray, rows: slice | np.ndarray = slice(None)) -> float:
        """Score the rows. As for the peers, a regressor's first guess is the target's midrange."""
        if self.is_classification:
            return float(np.mean((predictions != self.y)[rows]))
        predictions = np.array(predictions, float)
        predictions[0] = (self.y.min() + self.y.max()) / 2
        return rmse(predictions[rows], self.y[rows])


def rmse(predictions: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predictions - truth) ** 2)))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")


def load_streams(data: Path, rows: slice = slice(ROWS)) -> list[Stream]:
    peers = json.loads((data / "streams" / "peers.json").read_text())
    streams = []
    for name, record in peers["prequential"].items():
        table = np.loadtxt(data / "streams" / f"{name}.csv", delimiter=",", skiprows=1)
        if not record["ordered"]:
            table = table[np.random.default_rng(0).permutation(len(table))]
        X, y = np.ascontiguousarray(table[rows, :-1]), table[rows, -1].copy()
        classes = record["metric"] == "accuracy"
        errors = {peer: 1 - score if classes else score for peer, score in record["peers"].items()}
        streams.append(
            Stream(name, X, y, classes, record["ordered"], errors, peers["holdout"][name])
        )
    return streams
