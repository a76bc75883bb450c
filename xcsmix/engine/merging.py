"""Joining populations that were trained apart.

Rules learn independently, and a variance means the same in every population, so the rules can
simply be pooled. Fitness and set size are relative to a population: a rehearsal renews them.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from xcsmix.core.data.records import EVENTS
from xcsmix.core.data.state import Sizes
from xcsmix.core.models.summary import INVERSE_UNIT, MEAN
from xcsmix.core.stream.outliers import FIRST_ROWS
from xcsmix.engine.packing import PER_ROW, PER_RULE, PROFILES, WAVES, unpack_state, usefulness
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.parameters.checks import require
from xcsmix.parameters.supervised import for_core
from xcsmix.storage.model_file import Arrays

# A side of a shard's range is a border if this share of some other shard's rows lies past it.
BORDER_SHARE = 0.05
MOST_REVISITS = 5  # of each row in the window
# What becomes of the shards' other arrays.
_AVERAGED = (
    *("power_shift", "effect_sums", "tail_sums", "output_loss"),
    *("sharpness", "sharpness_curvature", "relevance"),
)
_LEAST = ("lowest", "least_target")
_GREATEST = ("highest", "span", "steps", "target_steps")
_STARTED_AFRESH = (
    *("filter_frame", "filter_weights", "filter_covariance"),
    *("blend_sums", "summary_covariance"),
    *PROFILES,  # each shard has its own bins, and its own waves
    *WAVES,
)


def join_evolving(engine: SupervisedEngine, shards: list[Arrays], max_rules: int) -> None:
    """Confine, pool and prune the rules, and let them settle on the shards' latest rows.

    The older of those rows become the window, and the newer then arrive as a stream, so the
    window holds no row twice. `engine` gives the options, and takes the result.
    """
    _share_unit_of_weight(shards)
    if engine.options["condition"] != "ellipsoid":
        _confine(shards)
    window = engine.options["window"]
    rows = _interleaved_rows(shards, 2 * window)
    count = rows["window_x"].shape[1]
    # A window has room to spare only while it holds every row that the clock has counted.
    held = count - count // 2 if count == _total_time(shards) else window
    rehearsed = count - held
    pooled = _pooled(shards, {name: rows[name][..., :held] for name in rows}, rehearsed)
    _keep_most_useful(pooled, max_rules)
    _install(engine, pooled, max_rules)
    if engine.options["evolution"] == "guided":
        engine.revisit(min(window, MOST_REVISITS * held))
    X, Y, weights = (rows[f"window_{name}"][..., held:].T.copy() for name in ("x", "y", "weight"))
    engine.learn_stored(X, Y, weights)


def join_fixed(engine: SupervisedEngine, shards: list[Arrays], max_rules: int | None) -> None:
    _share_unit_of_weight(shards)
    pooled = _pooled(shards, _interleaved_rows(shards, engine.options["window"]))
    count = int(pooled["rules"]["numerosity"].sum())
    require(count <= (max_rules or count), f"these fixed populations need max_rules={count}")
    _install(engine, pooled, count)
    engine.note_boxes()


def _share_unit_of_weight(shards: list[Arrays]) -> None:
    """Each shard has measured its rows' weights against its own mean. Use the joint one."""
    totals = np.array([shard["totals"] for shard in shards])
    if np.ptp(totals["mean_weight"]) == 0:
        return
    joint = np.average(totals["mean_weight"], weights=totals["time"] + 1e-9)
    for shard, own in zip(shards, totals["mean_weight"], strict=True):
        ratio, rules = max((own or joint) / joint, 1e-30), shard["rules"]
        for name in ("window_weight", "effect_counts", "cost"):
            shard[name] *= ratio
        for name in ("count", "ridge", "recent_squares", "recent_count"):
            rules[name] *= ratio
        rules["squared_count"] *= ratio**2
        terms = np.arange(shard["weights"].shape[2])
        shard["factor"][:, terms * (terms + 3) // 2] /= ratio


def _confine(shards: list[Arrays]) -> None:
    """End each shard's rules at its borders. Beyond them, their variances promise nothing."""
    for shard in shards:
        for j, values in enumerate(shard["window_x"]):
            others = [other["window_x"][j] for other in shards if other is not shard]
            if len(values) == 0 or np.isnan(values).any():
                continue  # only an open condition matches a missing value
            if shard["symbol_count"][j]:
                if _is_border(~np.isin(theirs, values) for theirs in others):
                    shard["allowed"][:, j] &= shard["symbols_seen"][j]
                continue
            lower, upper = shard["lower"][:, j], shard["upper"][:, j]
            if _is_border(theirs < values.min() for theirs in others):
                lower[:] = np.clip(values.min(), lower, upper)
            if _is_border(theirs > values.max() for theirs in others):
                upper[:] = np.clip(values.max(), lower, upper)


def _is_border(outside: Iterable[np.ndarray]) -> bool:
    return any(rows.sum() > BORDER_SHARE * len(rows) for rows in outside)


def _interleaved_rows(shards: list[Arrays], limit: int) -> Arrays:
    """Return up to `limit` of the windows' latest rows, oldest first, as if from one stream."""
    ages = []
    for shard in shards:
        time = max(int(shard["time"]), 1)
        ages.append((time - 0.5 - shard["window_time"]) / time)
    order = np.argsort(np.concatenate(ages), kind="stable")[:limit][::-1]
    return {
        name: np.concatenate([s[name] for s in shards], axis=-1)[..., order] for name in PER_ROW
    }


def _total_time(shards: list[Arrays]) -> int:
    return sum(int(shard["time"]) for shard in shards)


def _pooled(shards: list[Arrays], window: Arrays, rows_to_come: int = 0) -> Arrays:
    """Return all the shards' rules on one clock, which stands before the `rows_to_come`."""
    time = _total_time(shards) - rows_to_come
    turns = max(int(shard["turns"]) for shard in shards)
    for shard in shards:
        rules, totals = shard["rules"], shard["totals"]
        for name in ("born", "first_row", "last_row"):
            rules[name] = np.maximum(rules[name] + time - totals["time"], 0)
        rules["last_ga"] += turns - totals["turns"]
        shard["mixer_state"] = shard["mixer_state"][:, :0]
    pooled: dict[str, Any] = shards[0] | _joint_scales(shards) | {"mixer_shared": np.zeros(0)}
    pooled |= {name: np.concatenate([shard[name] for shard in shards]) for name in PER_RULE}
    window["window_time"] = np.arange(time - len(window["window_time"]), time, dtype=np.int64)
    pooled |= {name: np.roll(window[name], time, axis=-1) for name in PER_ROW}
    totals = pooled["totals"]
    totals["time"], totals["last_calm"], totals["turns"] = time, time, turns
    return pooled


def _joint_scales(shards: list[Arrays]) -> Arrays:
    """Return what the shards together say of the features' and the targets' scales."""

    def stacked(name: str) -> np.ndarray:
        return np.array([shard[name] for shard in shards])

    def mean(values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=stacked("totals")["time"] + 1e-9)

    totals, centre = np.zeros_like(shards[0]["totals"]), mean(stacked("target_mean"))
    for name in ("target_variance", "typical_loss", "uncapped_loss", "mean_weight"):
        totals[name] = mean(stacked("totals")[name])
    own = stacked("totals")
    totals["is_seeded"] = (own["is_seeded"] | (own["time"] >= FIRST_ROWS)).any()
    totals["limit_lifted"] = own["limit_lifted"].any()
    for name in EVENTS:
        totals[name] = own[name].sum()
    counts = stacked("effect_counts")
    shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
    return {
        **{name: mean(stacked(name)) for name in _AVERAGED},
        **{name: stacked(name).min(axis=0) for name in _LEAST},
        **{name: stacked(name).max(axis=0) for name in _GREATEST},
        **{name: np.zeros_like(shards[0][name]) for name in _STARTED_AFRESH},
        **_joint_summary(shards, mean),
        "effects": (shares[..., None] * stacked("effects")).sum(axis=0),
        "effect_counts": counts.sum(axis=0),
        "totals": totals,
        "target_mean": centre,
        "target_variance": mean(
            stacked("target_variance") + (stacked("target_mean") - centre) ** 2
        ),
        "symbols_seen": np.bitwise_or.reduce(stacked("symbols_seen")),
    }


def _joint_summary(shards: list[Arrays], mean: Callable[[np.ndarray], np.ndarray]) -> Arrays:
    """Average the shards' summaries as functions of the raw features."""
    frames, levels, weights = (
        np.array([shard[f"summary_{name}"] for shard in shards])
        for name in ("frame", "level", "weights")
    )
    centres, inverse_units = frames[..., MEAN], frames[..., INVERSE_UNIT]
    has_varied = mean(inverse_units > 0) + 1e-300
    centre = mean(centres * (inverse_units > 0)) / has_varied
    inverse_unit = mean(inverse_units) / has_varied
    slopes = weights * inverse_units[:, None]
    return {
        "summary_frame": np.column_stack([centre, inverse_unit]),
        "summary_level": mean(levels + np.sum(slopes * (centre - centres)[:, None], axis=2)),
        "summary_weights": mean(slopes) / np.where(inverse_unit > 0, inverse_unit, 1.0),
    }


def _keep_most_useful(pooled: Arrays, max_rules: int) -> None:
    merits = usefulness(pooled["rules"], int(pooled["time"]))
    kept = np.sort(np.argsort(-merits, kind="stable")[:max_rules])
    pooled |= {name: pooled[name][kept] for name in PER_RULE}
    copies = pooled["rules"]["numerosity"]
    if copies.sum() > max_rules:
        copies[:] = 1 + (copies - 1) * (max_rules - len(kept)) // (copies - 1).sum()


def _install(engine: SupervisedEngine, pooled: Arrays, max_rules: int) -> None:
    engine.options = engine.options | {"max_rules": max_rules}
    pooled["slots"] = np.arange(len(pooled["rules"]), dtype=np.int64)
    for name in ("numerosity", "fitness"):
        pooled["totals"][name] = pooled["rules"][name].sum()
    sizes = Sizes(len(pooled["span"]), len(pooled["target_mean"]), window=engine.options["window"])
    sizes = sizes._replace(categories=pooled["effects.means"].shape[1])
    engine.forget()
    engine.adopt(unpack_state(pooled, for_core(engine.options), sizes))
