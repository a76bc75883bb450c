"""From format 2 to 3: the parts that it did not have start with nothing learned."""

import numpy as np

_SMOOTHERS = 3
_BOOSTED = (1024, 4)  # rules, and the tests of each
_PROFILE_SUMS = [0, 1, 3, 2, 4]  # in their new order
_GONE = [6, 7]  # of the tails' sums: they told runs of misses, and codes for missing targets


def new(arrays: dict, options: dict) -> dict:
    outputs, features = len(arrays["target_mean"]), len(arrays["span"])
    symbolic, categories = arrays["effect_counts"].shape
    series, read = min(max(categories, 1), 1024), min(features, 32)
    regression = (outputs, _SMOOTHERS, 3 + read)
    shapes = {
        **dict.fromkeys(
            ("outliers.burst_miss", "outliers.lone_miss", "outliers.former_miss"), (outputs,)
        ),
        **dict.fromkeys(("noise.level", "seasons.level", "seasons.previous"), (outputs,)),
        "copies.targets": (0, 1 if options.get("one_hot") else outputs),
        **dict.fromkeys(("copies.lead", "runs.step_loss", "runs.lagging"), ()),
        "random_slopes.means": (symbolic, categories, read, outputs),
        "random_slopes.counts": (symbolic, categories, read),
        "random_slopes.sums": (symbolic, read, 5),
        "retention.former_weight": arrays["window_time"].shape,
        **dict.fromkeys(("smoothers.names", "smoothers.counts"), (series,)),
        "smoothers.means": (series, *regression),
        "smoothers.gram": (*regression, 3 + read),
        **dict.fromkeys(("smoothers.moments", "smoothers.slopes"), regression),
        **dict.fromkeys(("noise.means", "seasons.means"), (read, 64, outputs)),
        **dict.fromkeys(("noise.counts", "seasons.counts"), (read, 64)),
        **dict.fromkeys(("noise.sums", "seasons.sums"), (read, 3)),
        **dict.fromkeys(("rarity.mean", "calibration.offsets"), (outputs,)),
        **dict.fromkeys(("relevance.promise", "relevance.hint"), (features,)),
        "boosting.theta": (3,),
        "boosting.curvature": (3, 3),
        "boosting.scores": (_BOOSTED[0], outputs),
        "seasons.gain": (2,),
        "rarity.sizes": (outputs, 2, 2),
    }
    counts = ["outliers.passed", "outliers.burst_rows", "rarity.rows", "sampling.passed"]
    counts += [
        "smoothers.feature",
        "smoothers.rows",
        "seasons.rows",
        "review.due_at",
        "review.since",
    ]
    counts += ["copies.count", "copies.doubted", "copies.passed", "copies.first"]
    counts += ["relevance.screened_at", "boosting.count"]
    return {
        **{key: np.zeros(shape) for key, shape in shapes.items()},
        **{key: np.array(0, np.int64) for key in counts},
        **{
            key: np.array(1.0)
            for key in ("sampling.stands_for", "sampling.unit", "findings.needed_share")
        },
        **{
            key: np.array(False)
            for key in (
                "sampling.has_passed",
                "outliers.has_recurred",
                "findings.has_copies",
                "review.is_times",
            )
        },
        **{
            f"transitions.{name}": np.array(0.0)
            for name in ("stretch", "best_stretch", "least_final", "greatest_final")
        },
        "transitions.has_explored": np.array(True),
        "transitions.was_greedy": np.ones(arrays["window_time"].shape, bool),
        "findings.order_tells": np.array(True),
        "findings.is_muted": np.zeros(features, bool),
        "boosting.features": np.zeros(_BOOSTED, np.int64),
        "boosting.shut_bins": np.zeros(_BOOSTED, np.uint64),
        "copies.losses": np.zeros(0),
        "copies.passed_before": np.zeros(0, np.int64),
        "copies.marks": np.zeros(0, np.uint64),
        "findings.series_feature": np.array(-1, np.int64),
    }


def changed(arrays: dict) -> dict:
    """A sorted target that the features did not explain was a meter's. Only a clock had a range."""
    totals, (rises, falls) = arrays["totals"], arrays["steps"][:, 2:].T
    is_clock = (rises * falls == 0) & (rises + falls >= 4)
    ends = np.column_stack([is_clock & (falls > 0), is_clock & (rises > 0)])
    return {
        "is_sorted": np.array(totals["is_sorted"] and totals["skill"] > 0),
        "range_before": np.where(ends, arrays["x_at_change"][:, None], np.nan),
        "profile_sums": arrays["profile_sums"][:, _PROFILE_SUMS],
        "blend_sums": np.pad(arrays["blend_sums"], ((0, _SMOOTHERS), (0, 1))),
        "tail_sums": np.delete(arrays["tail_sums"], _GONE, axis=1),
    }


def scales(listed: dict) -> dict:
    """As `changed`, for those of a rules document. Either may be null."""
    tails, profiles = listed["tail_sums"], listed["profile_sums"]
    return {
        "tail_sums": tails and np.delete(tails, _GONE, axis=1).tolist(),
        "profile_sums": profiles and np.array(profiles)[:, _PROFILE_SUMS].tolist(),
    }


def pending(arrays: dict) -> dict:
    """In a delayed row's forecast, each smoother has guessed the lasting prediction."""
    if "forecast" not in arrays:
        return arrays
    forecast = arrays["forecast"]
    return arrays | {"forecast": np.concatenate([forecast, forecast[:, [2] * _SMOOTHERS]], axis=1)}
