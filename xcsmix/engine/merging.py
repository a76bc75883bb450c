"""Joining populations that were trained apart.

A rule's model stands by itself, and a variance means the same in every population, so the rules can
simply be pooled. No row is learned again: rules that had seen it would be judged by their fit.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from xcsmix.core.adaptive.upkeep import rehearse_rows, resurvey
from xcsmix.core.data.fields import Saved, average
from xcsmix.core.data.parts import SAVED
from xcsmix.core.state.layout import Layout, Sizes
from xcsmix.engine.examples import places_in_force
from xcsmix.engine.packing import along, unpack_state
from xcsmix.engine.pooling import all_rules, keep_most_useful, move_to_clock, recounted
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.parameters.checks import require
from xcsmix.parameters.supervised import for_core
from xcsmix.storage.model_file import Arrays

# A side of a shard's range is a border if this share of some other shard's rows lies past it.
BORDER_SHARE = 0.05
MOST_REVISITS = 5  # of each row in the window


def join_evolving(engine: SupervisedEngine, shards: list[Arrays], max_rules: int) -> None:
    """Confine, pool and prune the rules, and let them evolve over the shards' latest rows.

    `engine` gives the options, and takes the result.
    """
    shards = [_with_parts_of(shards[0], shard) for shard in shards]
    _share_unit_of_weight(shards)
    if engine.options["condition"] in ("box", "ternary"):
        _confine(shards)
    window = engine.options["window"]
    rows = _interleaved_rows(shards, window)
    pooled = _pooled(engine, shards, rows)
    is_pruned = len(pooled["rules"]) > 2 * max_rules
    keep_most_useful(pooled, max_rules)
    _install(engine, pooled, max_rules)
    if engine.options["evolution"] == "guided":
        for j in range(engine.ready_state.sizes.features):  # whose bins are the first shard's
            resurvey(engine.ready_state.system, j)
        # Newborns know only the window, and must not displace rules that have learned far more.
        held = len(rows["window_time"])
        share = (held / max(int(pooled["time"]), 1)) ** 2
        engine.revisit(int(share * min(window, MOST_REVISITS * held)))
        if is_pruned:  # which may have left gaps
            rehearse_rows(engine.ready_state.system, int(share * held))
    if any(engine.mixer.memory_size(engine.ready_state)):
        places = places_in_force(engine.ready_state)
        stream = engine.ready_state.stream
        engine.fit_mixer(stream.window_x.T[places], stream.window_y.T[places])


def join_fixed(engine: SupervisedEngine, shards: list[Arrays], max_rules: int | None) -> None:
    shards = [_with_parts_of(shards[0], shard) for shard in shards]
    _share_unit_of_weight(shards)
    pooled = _pooled(engine, shards, _interleaved_rows(shards, engine.options["window"]))
    count = int(pooled["rules"]["numerosity"].sum())
    require(count <= (max_rules or count), f"these fixed populations need max_rules={count}")
    _install(engine, pooled, count)
    engine.note_boxes()


def _with_parts_of(model: Arrays, shard: Arrays) -> Arrays:
    """Give the shard, as new, any part that it lacks and `model` has."""
    used: dict[Any, int] = {
        "slots": len(shard["rules"]),
        "window": len(shard["window_time"]),
        "marked": 0,
    }
    return shard | {
        key: SAVED[key].blank(tuple(map(used.get, SAVED[key].axes, model[key].shape)))
        for key in model.keys() - shard.keys()
    }


def _share_unit_of_weight(shards: list[Arrays]) -> None:
    """Each shard has measured its rows' weights against its own mean. Use the joint one."""
    means, times = (np.array([shard[key] for shard in shards]) for key in ("mean_weight", "time"))
    if np.ptp(means) == 0:
        return
    joint = average(means, times)
    for shard, own in zip(shards, means, strict=True):
        ratio, rules = max((own or joint) / joint, 1e-30), shard["rules"]
        for key in shard.keys() & {
            "window_weight",
            "effects.counts",
            "random_slopes.counts",
            "cost",
        }:
            shard[key] *= ratio
        for name in ("count", "ridge", "recent_squares", "recent_count"):
            rules[name] *= ratio
        rules["squared_count"] *= ratio**2
        terms = np.arange(shard["weights"].shape[2])
        shard["factor"][:, terms * (terms + 3) // 2] /= ratio


def _confine(shards: list[Arrays]) -> None:
    """End each shard's rules at its borders. Beyond them, their variances promise nothing."""
    is_muted = np.all([own.get("findings.is_muted", own["span"] < 0) for own in shards], axis=0)
    for shard in shards:
        if shard["rules"]["experience"].max(initial=0) > 2 * shard["time"]:
            continue  # its rules were seeded, and know more than its few rows
        for j, values in enumerate(shard["window_x"]):
            others = [other["window_x"][j] for other in shards if other is not shard]
            if is_muted[j] or len(values) == 0 or np.isnan(values).any():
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
        name: np.concatenate([s[name] for s in shards], axis=-1)[..., order]
        for name in along("window", shards[0])
    }


def _pooled(engine: SupervisedEngine, shards: list[Arrays], window: Arrays) -> Arrays:
    """Return all the shards' rules on one clock."""
    pooled = _joint_fields(engine, shards)
    time = int(pooled["time"])
    for shard in shards:
        move_to_clock(shard, time)
        shard["rules"]["last_ga"] += pooled["turns"] - shard["turns"]
        shard["mixer_state"] = shard["mixer_state"][:, :0]
    window["window_time"] = np.arange(time - len(window["window_time"]), time, dtype=np.int64)
    return pooled | all_rules(shards) | {key: np.roll(window[key], time, axis=-1) for key in window}


def _joint_fields(engine: SupervisedEngine, shards: list[Arrays]) -> Arrays:
    """Let each part join what belongs to no rule and no row. The mixer starts afresh."""
    symbolic = int(np.count_nonzero(shards[0]["symbol_count"]))
    layout = Layout(for_core(engine.options), _sizes_of(engine, shards[0]), symbolic)
    rows, joint = np.array([shard["time"] for shard in shards]), {"mixer_shared": np.zeros(0)}
    for kind in layout.kinds:
        stacked = {
            name: np.array([shard[kind.prefix + name] for shard in shards])
            for name, field in kind.having(Saved).items()
            if not {"slots", "window", "marked", "mixer_shared"}.intersection(field.axes)
        }
        marked = along("marked", (kind.prefix + name for name in kind.fields))
        joint |= {key: shards[0][key][:0] for key in marked}
        joint |= {
            kind.prefix + name: np.array(own) for name, own in kind.merged(stacked, rows).items()
        }
    return joint


def _sizes_of(engine: SupervisedEngine, packed: Arrays) -> Sizes:
    series = len(packed.get("smoothers.counts", ()))
    room = packed["effects.means"].shape[1] if "effects.means" in packed else series * (series > 1)
    features, outputs = len(packed["span"]), len(packed["target_mean"])
    return Sizes(features, outputs, window=engine.options["window"], categories=room)


def _install(engine: SupervisedEngine, pooled: Arrays, max_rules: int) -> None:
    engine.options = engine.options | {"max_rules": max_rules}
    state = unpack_state(recounted(pooled), for_core(engine.options), _sizes_of(engine, pooled))
    if state.cusum:
        state.cusum.reset()
    engine.forget()
    engine.adopt(state)
