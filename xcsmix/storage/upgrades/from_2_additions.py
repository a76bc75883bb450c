"""From format 2 to 3: the parts that it did not have start with nothing learned."""

import numpy as np

_SMOOTHERS = 3
_REPEATS = 7  # a sum that only the guess at codes for missing targets read


def new(arrays: dict) -> dict:
    outputs, features = len(arrays["target_mean"]), len(arrays["span"])
    symbolic, categories = arrays["effect_counts"].shape
    series, read = min(max(categories, 16), 1024) if symbolic else 1, min(features, 32)
    regression = (outputs, _SMOOTHERS, 3 + read)
    shapes = {
        **dict.fromkeys(("outliers.burst_miss", "outliers.former_miss"), (outputs,)),
        "noise.level": (outputs,),
        "series.losses": (symbolic,),
        **dict.fromkeys(("series.stream_loss", "series.rules_loss"), ()),
        "smoothers.counts": (series,),
        "smoothers.means": (series, *regression),
        "smoothers.gram": (*regression, 3 + read),
        **dict.fromkeys(("smoothers.moments", "smoothers.slopes"), regression),
        "noise.means": (read, 64, outputs),
        "noise.counts": (read, 64),
        "noise.sums": (read, 3),
        **dict.fromkeys(("sampling.mean", "calibration.offsets"), (outputs,)),
        "sampling.sizes": (outputs, 2, 2),
    }
    counts = ["outliers.passed", "outliers.burst_rows", "sampling.rows", "sampling.passed"]
    counts += ["smoothers.feature", "smoothers.rows"]
    return {
        **{key: np.zeros(shape) for key, shape in shapes.items()},
        **{key: np.array(0, np.int64) for key in counts},
        **{key: np.array(1.0) for key in ("sampling.stands_for", "sampling.unit")},
        "sampling.has_passed": np.array(False),
        "findings.series_feature": np.array(-1, np.int64),
        "series.previous": np.full((symbolic, series, outputs), np.nan),
    }


def changed(arrays: dict) -> dict:
    return {
        "blend_sums": np.pad(arrays["blend_sums"], ((0, _SMOOTHERS), (0, 0))),
        "tail_sums": np.delete(arrays["tail_sums"], _REPEATS, axis=1),
    }


def tail_sums(listed: list | None) -> list | None:
    return listed and [sums[:_REPEATS] + sums[_REPEATS + 1 :] for sums in listed]


def pending(arrays: dict) -> dict:
    """In a delayed row's forecast, each smoother has guessed the lasting prediction."""
    if "forecast" not in arrays:
        return arrays
    forecast = arrays["forecast"]
    return arrays | {"forecast": np.concatenate([forecast, forecast[:, [2] * _SMOOTHERS]], axis=1)}
