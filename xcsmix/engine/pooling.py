"""Putting the rules of several packed models into one population."""

import numpy as np

from xcsmix.core.data.parts import Arrays
from xcsmix.core.xcs.population import EVENTS
from xcsmix.engine.packing import along, usefulness


def all_rules(models: list[Arrays]) -> Arrays:
    """Return the rules of them all, with the counts of what evolution has done."""
    pooled = {
        key: np.concatenate([own[key] for own in models]) for key in along("slots", models[0])
    }
    return pooled | {name: np.array(sum(own[name] for own in models)) for name in EVENTS}


def move_to_clock(packed: Arrays, time: int) -> None:
    """Date a model's rules by another's count of rows, so that each keeps its age."""
    rules = packed["rules"]
    for name in ("born", "first_row", "last_row"):
        rules[name] = np.maximum(rules[name] + time - packed["time"], 0)


def confined(packed: Arrays, j: int, *ends: float) -> Arrays:
    """Return it with each rule cut down to between these values of feature j, or left out."""
    lower, upper = packed["lower"].copy(), packed["upper"].copy()
    lower[:, j], upper[:, j] = np.fmax(lower[:, j], min(ends)), np.fmin(upper[:, j], max(ends))
    cut, is_left = packed | {"lower": lower, "upper": upper}, lower[:, j] <= upper[:, j]
    return cut | {key: cut[key][is_left] for key in along("slots", cut)}


def keep_most_useful(pooled: Arrays, max_rules: int) -> None:
    merits = usefulness(pooled["rules"], int(pooled["time"]))
    kept = np.sort(np.argsort(-merits, kind="stable")[:max_rules])
    pooled |= {name: pooled[name][kept] for name in along("slots", pooled)}
    copies = pooled["rules"]["numerosity"]
    if copies.sum() > max_rules:
        copies[:] = 1 + (copies - 1) * (max_rules - len(kept)) // (copies - 1).sum()


def recounted(packed: Arrays) -> Arrays:
    """Return it with its rules in the first slots, and their totals."""
    rules = packed["rules"]
    totals = {name: np.array(rules[name].sum()) for name in ("numerosity", "fitness")}
    return packed | totals | {"slots": np.arange(len(rules), dtype=np.int64)}
