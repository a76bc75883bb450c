"""Do the model's means, probabilities and quantiles mean what they say?

    python -m benchmarks.honesty [PART ...]

The parts are means, probabilities, quantiles, delay, categories and missing.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss

from benchmarks.keeping import split
from benchmarks.report import print_table
from benchmarks.streams import Stream, add_data_option, geometric_mean, load_streams, rmse
from xcsmix import XCSClassifier, XCSFRegressor

SEEDS = (1, 2, 3)
MANY_SEEDS = range(1, 13)  # for what differs much between seeds
LEVELS = [0.05, 0.5, 0.95]
DELAY = 48


def mean(measure: Callable, *arguments, seeds: Sequence[int] = SEEDS) -> np.ndarray:
    return np.mean([measure(*arguments, seed) for seed in seeds], axis=0)


def claims(usual: float, tail: float, seed: int) -> list[float]:
    """Return the mean prediction over the mean target: streaming, afterwards and after fit."""
    random = np.random.default_rng(seed)
    X, fresh = random.uniform(size=(2, 20_000, 4))
    is_large = random.random(len(X)) < 0.1 * X[:, 0]
    y = np.where(is_large, random.lognormal(5 + X[:, 1], tail), usual * (1 + X[:, 2]))
    model = XCSFRegressor(seed=seed)
    said = [model.learn_many(X, y), model.predict(fresh), model.fit(X, y).predict(fresh)]
    return [predictions.mean() / y.mean() for predictions in said]


def means(data: Path) -> None:
    cases = {"0, σ = 1": (0, 1), "1 to 2, σ = 1": (1, 1), "1 to 2, σ = 1.5": (1, 1.5)}

    def row(name: str) -> list[str]:
        runs = np.array([claims(*cases[name], seed) for seed in MANY_SEEDS]).T
        return [name, *(f"{own.mean():.2f} ({own.min():.2f} to {own.max():.2f})" for own in runs)]

    print_table(
        ["Usual target, and tail", "Streaming", "Afterwards", "After `fit`"], map(row, cases)
    )


def holdout_log_loss(stream: Stream, seed: int) -> list[float]:
    cut, X, y = len(stream.y) * 3 // 4, stream.X, stream.y
    boosting = HistGradientBoostingClassifier(max_iter=1000, early_stopping=True, random_state=seed)
    streamed = XCSClassifier(seed=seed)
    streamed.learn_many(X[:cut], y[:cut])
    models = (
        streamed,
        XCSClassifier(seed=seed).fit(X[:cut], y[:cut]),
        boosting.fit(X[:cut], y[:cut]),
    )
    return [log_loss(y[cut:], model.predict_proba(X[cut:])) for model in models]


def rare_events(seed: int) -> np.ndarray:
    """Return for each band of predicted probability its rows, predicted events and true events."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(80_000, 4))
    truth = 1 / (1 + np.exp(4 - 2 * X[:, 0] - np.sin(2 * X[:, 1]) - X[:, 2] * (X[:, 3] > 0)))
    model = XCSClassifier(seed=seed)
    model.learn_many(X[:30_000], random.random(30_000) < truth[:30_000])
    said = model.predict_proba(X[30_000:])[:, 1]
    bands = np.digitize(said, [0.0003, 0.003, 0.03, 0.3])
    return np.array([np.bincount(bands, w, 5) for w in (None, said, truth[30_000:])]).T


def probabilities(data: Path) -> None:
    streams = [s for s in load_streams(data) if s.is_classification and not s.is_ordered]
    losses = {stream.name: mean(holdout_log_loss, stream) for stream in streams}
    print_table(
        ["Hold-out log loss", "One pass", "`fit`", "Boosting"],
        ([name, *(f"{loss:.3f}" for loss in row)] for name, row in losses.items()),
    )
    ratios = [geometric_mean(row[own] / row[2] for row in losses.values()) for own in (0, 1)]
    print("Over boosting's: {:.2f} after one pass, {:.2f} after fit\n".format(*ratios))
    bands = ["under 0.0003", "to 0.003", "to 0.03", "to 0.3", "above"]
    print_table(
        ["Predicted", "Rows", "Mean prediction", "True rate"],
        (
            [band, f"{rows:.0f}", f"{said / rows:.2g}", f"{truth / rows:.2g}"]
            for band, (rows, said, truth) in zip(bands, mean(rare_events), strict=True)
            if rows
        ),
    )


def skewed_quantiles(fits: bool, seed: int) -> list[float]:
    """Return the shares below each quantile, in the calm half and in the noisy one."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(20_000, 3))
    is_noisy = X[:, 1] > 0.5
    y = 2 + np.sin(6 * X[:, 0]) + np.where(is_noisy, 2, 0.2) * random.lognormal(0, 0.8, len(X))
    model, test = XCSFRegressor(seed=seed), slice(10_000, None)
    (model.fit if fits else model.learn_many)(X[:10_000], y[:10_000])
    below = y[test, None] < model.predict_quantiles(X[test], LEVELS)
    return [*below[~is_noisy[test]].mean(axis=0), *below[is_noisy[test]].mean(axis=0)]


def coverage(data: Path, name: str, seed: int) -> list[float]:
    """Return what 90% intervals hold after `fit`, and after a pass sorted by the first feature."""
    train, test = split(data, name, seed)
    fitted, streamed = XCSFRegressor(seed=seed), XCSFRegressor(seed=seed)
    fitted.fit(train[:10_000, :-1], train[:10_000, -1])
    rows = train[train[:, 0].argsort(kind="stable")]
    streamed.learn_many(rows[:, :-1], rows[:, -1])
    intervals = [model.predict_interval(test[:, :-1], 0.9) for model in (fitted, streamed)]
    return [np.mean((low <= test[:, -1]) & (test[:, -1] <= high)) for low, high in intervals]


def quantiles(data: Path) -> None:
    print_table(
        [
            "Share below",
            *(f"{half}, {level:.0%}" for half in ("Calm", "Noisy") for level in LEVELS),
        ],
        (
            [name, *(f"{share:.1%}" for share in mean(skewed_quantiles, fits, seeds=MANY_SEEDS))]
            for name, fits in (("One pass", False), ("`fit`", True))
        ),
    )
    names = ["ccpp", "concrete", "california", "airfoil", "abalone", "wine_white"]
    print_table(
        ["90% intervals hold", "After `fit`", "After a sorted pass"],
        ([name, *(f"{share:.1%}" for share in mean(coverage, data, name))] for name in names),
    )


def refitted(make: Callable, X: np.ndarray, y: np.ndarray, start: int) -> np.ndarray:
    """Predict from `start` on, refitting every 250 rows on those whose targets have arrived."""
    blocks = [
        make().fit(X[: row - DELAY], y[: row - DELAY]).predict(X[row : row + 250])
        for row in range(start, len(y), 250)
    ]
    return np.concatenate(blocks)


def late_targets(X: np.ndarray, y: np.ndarray) -> list[str]:
    start, model, forecasts = len(y) // 5, XCSFRegressor(delay=DELAY, seed=1), []
    for row in range(len(y)):
        if row >= start:
            forecasts.append(
                [model.predict_one(X[row]), *np.ravel(model.predict_interval(X[[row]], 0.9))]
            )
        if row >= DELAY:
            model.learn_one(X[row - DELAY], y[row - DELAY])
    (own, low, high), truth = np.transpose(forecasts), y[start:]
    peers = LinearRegression, lambda: LGBMRegressor(verbose=-1, n_jobs=1)
    errors = [rmse(p, truth) for p in (own, *(refitted(make, X, y, start) for make in peers))]
    return [f"{np.mean((low <= truth) & (truth <= high)):.1%}", *(f"{e:.4g}" for e in errors)]


def delay(data: Path) -> None:
    streams = {s.name: (s.X, s.y) for s in load_streams(data) if s.is_ordered}
    random, hours = np.random.default_rng(0), np.arange(8000)
    weather = np.convolve(random.normal(size=8200), 0.97 ** np.arange(201), "valid")
    level = np.convolve(random.normal(size=8200), 0.98 ** np.arange(201), "valid")
    load = 10 * np.sin(hours * np.pi / 12) + 0.3 * weather**2 + level
    power, _ = streams["elec2"]
    cases = {
        "gas_turbine_nox": streams["gas_turbine_nox"],
        "trump_approval": streams["trump_approval"],
        "elec2's demand, from the hour and that of two days before": (
            np.c_[power[96:, 0], power[:-96, 2]],
            power[96:, 2],
        ),
        "A generated load curve": (np.c_[hours % 24, weather], load),
    }
    print_table(
        [f"delay={DELAY}", "90% intervals hold", "RMSE", "Least squares", "LightGBM"],
        ([name, *late_targets(*case)] for name, case in cases.items()),
    )


def many_categories(count: int, rows: int, seed: int) -> float:
    """Return the error against the noise-free target, in units of the effects' spread."""
    random = np.random.default_rng(seed)
    effects, codes, x = (
        random.normal(size=count),
        random.integers(count, size=rows + 3000),
        random.random(rows + 3000),
    )
    X = np.array([x, [f"shop {code}" for code in codes]], object).T
    truth, model = effects[codes] + np.sin(6 * x), XCSFRegressor(seed=seed)
    model.learn_many(X[:rows], random.normal(truth[:rows], 0.1))
    return rmse(model.predict(X[rows:]), truth[rows:]) / effects.std()


def categories(data: Path) -> None:
    cases = [(30, 3000), (300, 6000), (300, 20_000), (3000, 40_000)]
    print_table(
        ["Categories", "Rows", "Error over the effects' spread"],
        ([*case, f"{mean(many_categories, *case):.3f}"] for case in cases),
    )


def telling_gap(seed: int) -> float:
    """A fifth of one feature's values are missing, and the target is then 3 higher."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(8000, 3))
    X[random.random(len(X)) < 0.2, 0] = np.nan
    truth, model = np.where(np.isnan(X[:, 0]), 3, X[:, 0]) + X[:, 1], XCSFRegressor(seed=seed)
    model.learn_many(X[:5000], random.normal(truth[:5000], 0.05))
    return rmse(model.predict(X[5000:]), truth[5000:])


def missing(data: Path) -> None:
    print(f"A missing value that tells something: RMSE {mean(telling_gap):.4f}\n")


def main() -> None:
    parts = {p.__name__: p for p in (means, probabilities, quantiles, delay, categories, missing)}
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
