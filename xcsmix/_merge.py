"""Joining populations that were trained apart.

Rules learn independently, and a variance means the same in every population, so the rules can
simply be pooled. Fitness and set size are relative to a population: a rehearsal renews them.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from xcsmix._alignment import aligned, joint_columns, joint_targets
from xcsmix._packing import PER_ROW, PER_RULE, Arrays, require, unpack_state
from xcsmix._parameters import PARAMETERS, check, to_settings
from xcsmix._supervised import SupervisedLearner
from xcsmix.core.state import Sizes

# A side of a shard's range is a border if this share of some other shard's rows lies past it.
BORDER_SHARE = 0.05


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
    """Confine, pool and prune the rules, and then rehearse a window of the shards' latest rows."""
    window = model._options["window"]
    if model._options["condition"] != "ellipsoid":
        _confine(shards)
    rows = _interleaved_rows(shards, 2 * window)
    pooled = _pooled(shards, rows, window)
    _keep_fittest(pooled, max_rules)
    _install(model, pooled, max_rules)
    X, Y = (np.ascontiguousarray(rows[name][:, -window:].T) for name in ("window_x", "window_y"))
    model._learn_blocks([(X, model._columns)], [(Y, model._targets)], None)


def _join_fixed(model: Any, shards: list[Arrays], max_rules: int | None) -> None:
    window = model._options["window"]
    pooled = _pooled(shards, _interleaved_rows(shards, window), window)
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


def _pooled(shards: list[Arrays], rows: Arrays, window: int) -> Arrays:
    """Return all the shards' rules, on one clock, with the oldest of `rows` as the window."""
    times = np.array([shard["totals"]["time"] for shard in shards])
    turns = max(int(shard["totals"]["turns"]) for shard in shards)
    for shard in shards:
        for name in ("first_row", "last_row"):
            shard["rules"][name] += times.sum() - shard["totals"]["time"]
        shard["rules"]["last_ga"] += turns - shard["totals"]["turns"]
        shard["mixer_state"] = shard["mixer_state"][:, :0]
    pooled = shards[0] | {name: np.concatenate([s[name] for s in shards]) for name in PER_RULE}
    pooled |= {name: np.roll(rows[name][..., :window], times.sum(), axis=-1) for name in PER_ROW}
    pooled["mixer_shared"] = np.zeros(0)
    pooled["symbols_seen"] = np.bitwise_or.reduce([shard["symbols_seen"] for shard in shards])
    pooled["span"] = np.max([shard["span"] for shard in shards], axis=0)
    means, shares = np.array([shard["target_mean"] for shard in shards]), times + 1e-9
    pooled["target_mean"] = np.average(means, axis=0, weights=shares)
    squares = (means - pooled["target_mean"]) ** 2 + [shard["target_variance"] for shard in shards]
    pooled["target_variance"] = np.average(squares, axis=0, weights=shares)
    pooled["totals"]["time"], pooled["totals"]["turns"] = times.sum(), turns
    return pooled


def _keep_fittest(pooled: Arrays, max_rules: int) -> None:
    kept = np.sort(np.argsort(-pooled["rules"]["fitness"], kind="stable")[:max_rules])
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
