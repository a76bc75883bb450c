"""Putting the rules of several packed models into one population."""

import numpy as np

from xcsmix.core.data.parts import Arrays
from xcsmix.core.xcs.population import EVENTS
from xcsmix.engine.packing import along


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


def recounted(packed: Arrays) -> Arrays:
    """Return it with its rules in the first slots, and their totals."""
    rules = packed["rules"]
    totals = {name: np.array(rules[name].sum()) for name in ("numerosity", "fitness")}
    return packed | totals | {"slots": np.arange(len(rules), dtype=np.int64)}
