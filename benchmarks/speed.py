"""How many times faster than xcsf and river's forest is xcsmix?

    python -m benchmarks.speed

Every ratio is from one run on one machine, as a median over seeds. xcsf has its defaults,
`hyperrectangle_csr` and `rls_linear`; both have 2,000 rules, but for "at the defaults".
"""

import argparse

import numpy as np

from benchmarks.functions import crossed_ridge, friedman
from benchmarks.peers import Xcsf, river_learners, river_predictions
from benchmarks.report import print_table, seconds
from benchmarks.streams import Stream, add_data_option, load_streams, rmse
from xcsmix import XCSFRegressor

ROWS = {crossed_ridge: 100_000, friedman: 40_000}
TEST_ROWS, LOOP_ROWS = 10_000, 20_000
REPEATS = 30  # of xcsmix's test batch, so that it takes long enough to time

QUANTITIES = {
    "xcsf learns, rows a second": ("xcsf learn", None),
    "`learn_many`, classic, times xcsf": ("learn", "xcsf learn"),
    "xcsf's test RMSE": ("xcsf error", None),
    "Test RMSE, classic, over xcsf's": ("error", "xcsf error"),
    "xcsf predicts, rows a second": ("xcsf predict", None),
    "`predict`, classic, times xcsf": ("predict", "xcsf predict"),
    "`predict`, two threads over one": ("predict 2", "predict"),
    "xcsf learning, two threads over one": ("xcsf learn 2", "xcsf learn"),
    "xcsf predicting, two threads over one": ("xcsf predict 2", "xcsf predict"),
    "xcsf row by row, rows a second": ("xcsf loop", None),
    "`predict_one` and `learn_one` at the defaults, times xcsf": ("loop", "xcsf loop"),
    "The same with xcsf's budget of 2,000 rules": ("loop 2000", "xcsf loop"),
}


def loop(model: XCSFRegressor, X: np.ndarray, y: np.ndarray) -> None:
    for x, target in zip(X, y, strict=True):
        model.predict_one(x)
        model.learn_one(x, target)


def measure(problem, seed: int) -> dict[str, float]:
    (X, y), (fresh, truth) = problem(ROWS[problem], seed), problem(TEST_ROWS, seed + 50)
    found, batch = {}, np.tile(fresh, (REPEATS, 1))
    for threads, suffix in ((2, " 2"), (1, "")):
        peer = Xcsf(X, y, seed, threads)
        found["xcsf learn" + suffix] = len(y) / seconds(peer.learn_many, X, y)
        found["xcsf predict" + suffix] = TEST_ROWS / seconds(peer.predict, fresh)
    model = XCSFRegressor(preset="classic", max_rules=2000, seed=seed)
    found["learn"] = len(y) / seconds(model.learn_many, X, y)
    found["predict"] = len(batch) / seconds(model.predict, batch)
    found["predict 2"] = len(batch) / seconds(model.predict, batch, threads=2)
    if (model.predict(batch) != model.predict(batch, threads=2)).any():
        raise AssertionError("two threads gave other predictions")
    found["error"], found["xcsf error"] = (rmse(m.predict(fresh), truth) for m in (model, peer))
    first = X[:LOOP_ROWS], y[:LOOP_ROWS]
    found["xcsf loop"] = LOOP_ROWS / seconds(Xcsf(X, y, seed).predict_then_learn, *first)
    found["loop"] = LOOP_ROWS / seconds(loop, XCSFRegressor(seed=seed), *first)
    found["loop 2000"] = LOOP_ROWS / seconds(loop, XCSFRegressor(max_rules=2000, seed=seed), *first)
    return found


def summary(runs: list[dict[str, float]], top: str, bottom: str | None) -> str:
    values = [run[top] / run.get(bottom, 1) for run in runs]
    low, middle, high = (
        f"{v:,.0f}" if v > 99 else f"{v:.3g}" for v in np.quantile(values, [0, 0.5, 1])
    )
    return f"{middle} ({low} to {high})"


def against_the_forest(stream: Stream) -> list[str]:
    forest = river_learners(False, seed=1)["arf"]
    theirs = seconds(river_predictions, forest, stream)
    own = np.median([seconds(stream.learn, seed) for seed in (1, 2, 3)])
    rows = len(stream.y)
    return [
        stream.name,
        *stream.X.shape,
        f"{rows / own:,.0f}",
        f"{rows / theirs:.0f}",
        f"{theirs / own:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for preset in ("adaptive", "classic"):  # load the compiled code
        loop(XCSFRegressor(preset=preset), *friedman(5))
    runs = [
        [measure(problem, seed) for seed in range(1, options.seeds + 1)]
        for problem in (crossed_ridge, friedman)
    ]
    print_table(
        ["", "Crossed ridge", "Friedman"],
        ([name, *(summary(own, *keys) for own in runs)] for name, keys in QUANTITIES.items()),
    )
    streams = [s for s in load_streams(options.data) if not s.is_classification]
    print_table(
        ["Stream", "Rows", "Features", "xcsmix, rows a second", "Forest", "Ratio"],
        (against_the_forest(s) for s in streams if s.X.shape[1] <= 10 and len(s.y) > 4000),
    )


if __name__ == "__main__":
    main()
