"""From format 2 to 3: models that came from format 1, and had learned nothing since.

Format 2 marked them, so that its kernels would answer as format 1 did. Here that becomes data.
"""

from statistics import NormalDist

import numpy as np

_GOLDEN_RATIO = (1 + 5**0.5) / 2


def options(old: dict) -> dict:
    """Format 1 neither favoured wide rules beyond the inputs' range nor calibrated classes."""
    is_calibrated = old["one_hot"] and old["calibrates"]
    return {"overreach_power": 0.0, "without": ["calibration"] if is_calibrated else []}


def intervals(arrays: dict, options: dict) -> dict:
    """Its intervals were symmetric and had no floor. Store errors that give the same quantiles."""
    residuals, time = arrays["window_surprise"].copy(), int(arrays["totals"]["time"])
    wanted = min(max(min(time // 5, 2000), 100), residuals.shape[1])
    latest = (time - 1 - np.arange(wanted)) % options["window"]
    for line in residuals:
        places = latest[~np.isnan(line[latest])]
        if len(places) >= 50:
            # Any stretch of the ranks in this order is spread evenly over them all.
            ranks = (np.arange(len(places)) * _GOLDEN_RATIO % 1).argsort().argsort()
            line[places] = _quantiles(abs(line[places]), (ranks + 1) / (len(places) + 1))
    return {"window_surprise": residuals, "least_target": np.minimum(arrays["least_target"], -1.0)}


def _quantiles(sizes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Those of the errors' sizes, which leaned on the normal curve where few lay beyond."""
    coverage, normal = abs(2 * levels - 1), np.array([NormalDist().inv_cdf(p) for p in levels])
    leaning = abs(normal) * np.sqrt(np.mean(np.minimum(sizes, 6.0) ** 2))
    beyond = len(sizes) * np.minimum(coverage, 1 - coverage)
    measured = np.quantile(sizes, np.minimum(coverage * (1 + 1 / len(sizes)), 1))
    return np.sign(normal) * (beyond * measured + 20 * leaning) / (beyond + 20)
