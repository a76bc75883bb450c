"""Do the gains hold on data that played no part in choosing the defaults?

    python -m benchmarks.unseen

The streams are the later rows of the long files, the numeric sets of the ensemble experiment
that are not among the sixteen, and generated or bundled sets of scikit-learn and river. The
peers run here, and the best on each stream is picked afterwards.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from river.datasets import synth
from sklearn import datasets

from benchmarks.accuracy import compare
from benchmarks.peers import from_river, peer_errors
from benchmarks.streams import Stream, add_data_option, load_streams

ROWS = 2000
CLASSES = ["australian", "balance", "cmc", "pageblock", "pendigits", "pima", "twonorm", "yeast"]


def unseen_streams(data: Path) -> Iterator[Stream]:
    for stream in load_streams(data, slice(15_000, 15_000 + ROWS)):
        if len(stream.y) == ROWS:
            yield stream._replace(name=f"{stream.name}, later")
    regressions = {
        "diabetes": datasets.load_diabetes(return_X_y=True, scaled=False),
        "friedman2": datasets.make_friedman2(ROWS, noise=60, random_state=0),
        "friedman3": datasets.make_friedman3(ROWS, noise=0.1, random_state=0),
        "planes2d": from_river(synth.Planes2D(seed=0), ROWS),
    }
    for name, (X, y) in regressions.items():
        yield Stream(name, X, y, False, False, {}, {})
    for name in CLASSES:
        table = pd.read_csv(data / "ensemble" / f"{name}.csv.gz").sample(frac=1, random_state=0)
        X, labels = table.iloc[:ROWS, :-1].to_numpy(float), table.iloc[:ROWS, -1]
        yield Stream(name, X, np.unique(labels, return_inverse=True)[1], True, False, {}, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    streams = unseen_streams(parser.parse_args().data)
    compare([stream._replace(peer_errors=peer_errors(stream)) for stream in streams], seeds=3)


if __name__ == "__main__":
    main()
