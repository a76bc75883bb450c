"""Joining populations that were trained apart.

Rules learn independently, and a variance means the same in every population, so the rules can
simply be pooled. Fitness and set size are relative to a population: a rehearsal renews them.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from xcsmix.core.data.state import Sizes
from xcsmix.core.supervised.step import revisit_rows
from xcsmix.engine.packing import PER_ROW, PER_RULE, Arrays, require, unpack_state
from xcsmix.learners.alignment import aligned, joint_columns, joint_targets
from xcsmix.learners.supervised import SupervisedLearner
from xcsmix.parameters.supervised import PARAMETERS, check, to_settings
from xcsmix.rules.reader import usefulness

# A side of a shard's range is a border if this share of some other shard's rows lies past it.
BORDER_SHARE = 0.05
MOST_REVISITS = 5  # of each row in the window


def merge(models: Iterable[Any], *, max_rules: int | None = None) -> Any:
    """Join regressors, or classifiers, that learned different rows into one that can go on.

    Features, categories and classes are matched by name. The models stay as they are.

    Parameters
    ----------
    models : iterable of XCSFRegressor, or of XCSClassifier
        With the same parameters, apart from `max_rules`, `mixing` and `seed`. The result takes
        the mixer and the random stream of the first that has learned anything.
    max_rules : int, optional
        By default, the largest budget among the models. Fixed populations keep every rule.

    Examples
    --------
    >>> import numpy as np
    >>> import xcsmix
    >>> X = np.random.default_rng(0).uniform(0, 3, (1000, 1))
    >>> left, right = xcsmix.XCSFRegressor(seed=1), xcsmix.XCSFRegressor(seed=2)
    >>> _ = left.learn_many(X, np.sin(X[:, 0])), right.learn_many(X + 3, np.sin(X[:, 0] + 3))
    >>> xcsmix.merge([left, right]).predict([[np.pi / 2], [3 * np.pi / 2]]).round(1)
    array([ 1., -1.])
    """
    if max_rules is not None:
        max_rules = check("max_rules", max_rules, PARAMETERS["max_rules"])
    models = _copies(models)
    try:
        _check_alike(models)
        trained = [model for model in models if model._state is not None]
        require(trained, "none has learned anything")
        columns = joint_columns([model._columns for model in trained])
        targets = joint_targets([model._targets for model in trained])
    except ValueError as error:
        raise ValueError(f"cannot merge the models: {error}") from None
    shards = [aligned(model, columns, targets) for model in trained]
    merged = trained[0]
    merged._columns, merged._targets, merged._memory_owner = columns, targets, None
    if merged._options["evolves"]:
        _join_evolving(merged, shards, max_rules or max(m._options["max_rules"] for m in models))
    else:
        _join_fixed(merged, shards, max_rules)
    return merged


def _copies(models: Iterable[Any]) -> list[Any]:
    if not isinstance(models, Iterable):
        raise TypeError(f"merge takes a list of models, not {models!r:.80}")
    models = list(models)
    for model in models:
        if not isinstance(model, SupervisedLearner):
            raise TypeError(f"merge joins regressors or classifiers, not {model!r:.80}")
    return [copy.copy(model) for model in models]


def _check_alike(models: list[Any]) -> None:
    require(models, "the list is empty")
    first = models[0]
    for other in models[1:]:
        require(first._kind == other._kind, f"one is an {first._kind}, another an {other._kind}")
        for name, value in first._options.items():
            if name not in ("max_rules", "mixing", "boxes"):
                theirs = other._options.get(name)
                require(value == theirs, f"one has {name}={value!r}, another {name}={theirs!r}")


def _join_evolving(model: Any, shards: list[Arrays], max_rules: int) -> None:
    """Confine, pool and prune the rules, and let them settle on the shards' latest rows.

    The older half of those rows becomes the window, and the newer half then arrives as a stream,
    so the window holds no row twice.
    """
    if model._options["condition"] != "ellipsoid":
        _confine(shards)
    rows = _interleaved_rows(shards, 2 * model._options["window"])
    rehearsed = rows["window_x"].shape[1] // 2
    held = rows["window_x"].shape[1] - rehearsed
    pooled = _pooled(shards, {name: rows[name][..., :held] for name in rows}, rehearsed)
    _keep_most_useful(pooled, max_rules)
    _install(model, pooled, max_rules)
    state = model._state
    # The settling of the pooled rules is no change in the stream.
    state.settings.detects_change = False
    if state.settings.replay_rows:
        revisit_rows(state, min(state.sizes.window, MOST_REVISITS * held))
    model._learn_chunk(*(rows[name][:, held:].T.copy() for name in ("window_x", "window_y")))
    state.settings.detects_change = model._options["detects_change"]
    state.totals.excess_loss = 0.0


def _join_fixed(model: Any, shards: list[Arrays], max_rules: int | None) -> None:
    pooled = _pooled(shards, _interleaved_rows(shards, model._options["window"]))
    count = int(pooled["rules"]["numerosity"].sum())
    require(count <= (max_rules or count), f"these fixed populations need max_rules={count}")
    _install(model, pooled, count)
    model._note_boxes()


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
        time, held = int(shard["totals"]["time"]), shard["window_x"].shape[1]
        ages.append(((time - 1 - np.arange(held)) % max(held, 1) + 0.5) / max(time, 1))
    order = np.argsort(np.concatenate(ages), kind="stable")[:limit][::-1]
    return {
        name: np.concatenate([s[name] for s in shards], axis=-1)[..., order] for name in PER_ROW
    }


def _pooled(shards: list[Arrays], window: Arrays, rows_to_come: int = 0) -> Arrays:
    """Return all the shards' rules on one clock, which stands before the `rows_to_come`."""
    time = sum(int(shard["totals"]["time"]) for shard in shards) - rows_to_come
    turns = max(int(shard["totals"]["turns"]) for shard in shards)
    for shard in shards:
        rules, totals = shard["rules"], shard["totals"]
        for name in ("first_row", "last_row"):
            rules[name] = np.maximum(rules[name] + time - totals["time"], 0)
        rules["last_ga"] += turns - totals["turns"]
        shard["mixer_state"] = shard["mixer_state"][:, :0]
    pooled: dict[str, Any] = shards[0] | _joint_scales(shards) | {"mixer_shared": np.zeros(0)}
    pooled |= {name: np.concatenate([shard[name] for shard in shards]) for name in PER_RULE}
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
    for name in ("target_variance", "typical_loss"):
        totals[name] = mean(stacked("totals")[name])
    return {
        "totals": totals,
        "target_mean": centre,
        "target_variance": mean(
            stacked("target_variance") + (stacked("target_mean") - centre) ** 2
        ),
        "power_shift": mean(stacked("power_shift")),
        "span": stacked("span").max(axis=0),
        "symbols_seen": np.bitwise_or.reduce(stacked("symbols_seen")),
    }


def _keep_most_useful(pooled: Arrays, max_rules: int) -> None:
    merits = usefulness(pooled["rules"], int(pooled["totals"]["time"]))
    kept = np.sort(np.argsort(-merits, kind="stable")[:max_rules])
    pooled |= {name: pooled[name][kept] for name in PER_RULE}
    copies = pooled["rules"]["numerosity"]
    if copies.sum() > max_rules:
        copies[:] = 1 + (copies - 1) * (max_rules - len(kept)) // (copies - 1).sum()


def _install(model: Any, pooled: Arrays, max_rules: int) -> None:
    model._options = model._options | {"max_rules": max_rules}
    pooled["settings"] = to_settings(model._options)
    pooled["slots"] = np.arange(len(pooled["rules"]), dtype=np.int64)
    for name in ("numerosity", "fitness"):
        pooled["totals"][name] = pooled["rules"][name].sum()
    sizes = Sizes(
        model._columns.n_features, model._targets.n_outputs, window=model._options["window"]
    )
    model._adopt(unpack_state(pooled, sizes), model._mixer)
