"""What does a fitted model cost beside 300 LightGBM trees, and how accurate is it beside CatBoost?

    python -m benchmarks.fitted

Each table is fitted on up to 10,000 shuffled rows, and scored on the quarter that is left. All have
one thread and their defaults. Sizes are of `save`'s file and of the pickled trees, and times are
the processor's. A cell is the median ratio of three seeds. The error for classes is the root of
the Brier score. "Untrimmed" lifts out the dropping of narrow rules and of idle digits.
"""

import argparse
import pickle
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import catboost
import lightgbm
import numpy as np

from benchmarks.report import print_table
from benchmarks.streams import ROWS, Stream, add_data_option, geometric_mean, load_streams, rmse
from xcsmix.engine import trimming

FEWEST_ROWS, PREDICTED_ROWS = 300, 20_000
COLUMNS = ["File", "`fit`", "`predict`", "Error", "Error over CatBoost's", "Error over untrimmed"]


def timed(call: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def measure(stream: Stream, rows: int, seed: int) -> list[float]:
    order = np.random.default_rng(seed).permutation(len(stream.y))
    train, test = order[:rows], order[len(order) * 3 // 4 :]
    table, asked = (stream.X[train], stream.y[train]), np.resize(test, PREDICTED_ROWS)
    kind = "Classifier" if stream.is_classification else "Regressor"
    own, untrimmed = stream.learner(seed=seed), stream.learner(seed=seed)
    trees = getattr(lightgbm, f"LGBM{kind}")(n_estimators=300, n_jobs=1, verbose=-1)
    cat = getattr(catboost, f"CatBoost{kind}")(
        thread_count=1, verbose=0, allow_writing_files=False, random_seed=seed
    )

    def error(model: Any) -> float:
        if not stream.is_classification:
            return rmse(model.predict(stream.X[test]), stream.y[test])
        return rmse(model.predict_proba(stream.X[test]), stream.y[test, None] == model.classes_)

    with mock.patch.multiple(
        trimming, drop_narrow_rules=mock.DEFAULT, drop_idle_digits=mock.DEFAULT
    ):
        untrimmed.fit(*table)
    fitting = timed(own.fit, *table) / timed(trees.fit, *table)
    predicting = timed(own.predict, stream.X[asked]) / timed(trees.predict, stream.X[asked])
    with tempfile.TemporaryDirectory() as folder:
        own.save(path := Path(folder, "model.xcs"))
        size = path.stat().st_size / len(pickle.dumps(trees))
    errors = [error(own) / error(other) for other in (trees, cat.fit(*table), untrimmed)]
    return [own.n_rules, size, fitting, predicting, *errors]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    streams = [s for s in load_streams(options.data, slice(ROWS * 4 // 3)) if not s.is_ordered]
    cases = [(s, len(s.y) * 3 // 4) for s in streams]
    cases += [(s, FEWEST_ROWS) for s in streams if s.name in ("concrete", "segment")]
    measure(streams[-1], FEWEST_ROWS, 0)  # loads the compiled code
    ratios = []

    def line(stream: Stream, rows: int) -> list[str]:
        runs = [measure(stream, rows, seed) for seed in range(1, options.seeds + 1)]
        rules, *own = np.median(runs, axis=0)
        ratios.append(own)
        return [stream.name, f"{rows:,}", f"{rules:,.0f}", *(f"{ratio:.2f}" for ratio in own)]

    cases.sort(key=lambda case: case[1])
    print_table(["Table", "Rows", "Rules", *COLUMNS], (line(*case) for case in cases))
    means = (f"{geometric_mean(own):.3f}" for own in zip(*ratios, strict=True))
    print("Geometric means:", ", ".join(map(" ".join, zip(COLUMNS, means, strict=True))))


if __name__ == "__main__":
    main()
