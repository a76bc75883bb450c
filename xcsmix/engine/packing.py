"""A state without its free slots and unused window, and the checks on the way back.

Kernels check no index, so nothing from outside reaches one before it has passed through here.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES, MAX_OUTPUTS, MAX_RULES
from xcsmix.core.data import records
from xcsmix.core.data.state import MISSING_BIN, SAVED, Sizes, State, shapes
from xcsmix.core.population import allocation
from xcsmix.core.population.deletion import MAX_VOTE
from xcsmix.core.population.slots import rebuild_tables
from xcsmix.parameters.checks import Range, check, require, require_within
from xcsmix.storage.model_file import Arrays

PER_RULE = tuple(name for name, field in SAVED.items() if field.axes[:1] == ("slots",))
PER_ROW = tuple(name for name, field in SAVED.items() if field.axes[-1:] == ("window",))

_COUNTERS = ("time", "turns", "filtered_rows")
_LONGEST_STREAM = 2**60
PROFILES, WAVES = (tuple(n for n in SAVED if n.startswith(part)) for part in ("profile", "wave"))
_IN_PREDICTIONS = (
    *("weights", "factor", "centre", "inverse_scale", "window_y", "target_mean"),
    *("effects", "effect_counts", "sharpness", "filter_weights", "blend_sums"),
    *("previous_target", "summary_frame", "summary_level", "summary_weights", "window_summary"),
    *PROFILES,
    *WAVES,
)
_LARGEST_VALUE = 1e250  # of those
_SIZES = {
    "features": Range(int, 1, MAX_FEATURES),
    "outputs": Range(int, 1, MAX_OUTPUTS),
    "actions": Range(int, 1, MAX_RULES),
    "window": Range(int, 1, 10**8),
    "categories": Range(int, 0, MAX_CATEGORIES),
}


def live_slots(state: State) -> np.ndarray:
    return np.flatnonzero(state.population.rules["numerosity"])


def generality(rules: np.ndarray, time: int) -> np.ndarray:
    """Return the share of the stream that each rule has matched."""
    return np.minimum((rules["experience"] + 1) / (time - rules["first_row"] + 1), 1)


def usefulness(rules: np.ndarray, time: int) -> np.ndarray:
    """Return the share of the stream that each rule answers for: fitness × generality."""
    return rules["fitness"] * generality(rules, time)


def pack_state(state: State, slots: np.ndarray | None = None) -> Arrays:
    """Copy the saved arrays, with the rules in `slots`: by default, all."""
    slots = live_slots(state) if slots is None else slots
    packed = {
        name: state.arrays[name][_used_part(name, slots, state.stream.time)].copy()
        for name in SAVED
    }
    # These are never read, and may still hold what the slot's last rule left.
    packed["prior_weights"][..., 0] = 0.0
    packed["variance"][packed["rules"]["variance"] < 0] = 0.0
    return packed | {"slots": slots}


def unpack_state(
    packed: Mapping[str, np.ndarray], settings: np.ndarray, sizes: Sizes, overdraft: int = 0
) -> State:
    """Undo `pack_state`, or raise `ValueError`. No array is kept.

    The rules' copies may pass the budget by `overdraft`.
    """
    for name, size in sizes._asdict().items():
        check(name, size, _SIZES.get(name, Range(int, 0)))
    totals = typed(packed, "totals", records.TOTALS, ())
    require_within("the clock", [totals[name] for name in _COUNTERS], 0, _LONGEST_STREAM)
    require_within("a count of symbols", packed["symbol_count"], 0, MISSING_BIN)
    planned = shapes(settings, sizes, int(np.count_nonzero(packed["symbol_count"])))
    slots = typed(packed, "slots", np.int64, (np.size(packed["slots"]),))
    require_within("a slot", slots, 0, planned["rules"][0] - 1)
    require(bool((np.diff(slots) > 0).all()), "the slots are out of order")
    used = {"slots": len(slots), "window": min(int(totals["time"]), sizes.window)}
    arrays = {
        name: typed(packed, name, field.dtype, tuple(map(used.get, field.axes, planned[name])))
        for name, field in SAVED.items()
    }
    _check_population(arrays, sizes, int(settings["max_rules"]), overdraft)
    state = State.new(settings, sizes, arrays["symbol_count"], seed=0)
    for name, array in arrays.items():
        state.arrays[name][_used_part(name, slots, int(totals["time"]))] = array
    state.rebuild()
    return state


def nested(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def unnested(folder: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    inside = [name for name in arrays if name.startswith(f"{folder}/")]
    return {name.removeprefix(f"{folder}/"): arrays[name] for name in inside}


def typed(arrays: Mapping[str, np.ndarray], name: str, dtype: Any, shape: tuple) -> np.ndarray:
    """Return `arrays[name]` if it has this shape and type; a record's layout may differ."""
    require(name in arrays, f"the array {name} is missing")
    array, dtype = arrays[name], np.dtype(dtype)
    require(array.shape == shape, f"{name} has shape {array.shape} instead of {shape}")
    require(_fields(array.dtype) == _fields(dtype), f"{name} has the wrong type")
    return (array[list(dtype.names)] if dtype.names else array).astype(dtype, copy=False)


def _check_population(arrays: Arrays, sizes: Sizes, budget: int, overdraft: int) -> None:
    """Check all that a kernel turns into an index or the length of a loop."""
    rules, totals = arrays["rules"], arrays["totals"]
    require_within("the number of rules", len(rules), 0, budget)
    require_within("a numerosity", rules["numerosity"], 1, budget + overdraft)
    require_within("the number of rules", totals["numerosity"], 0, budget + overdraft)
    require(rules["numerosity"].sum() == totals["numerosity"], "the numerosities do not add up")
    require_within("an action", rules["action"], 0, sizes.actions - 1)
    require_within("an action", arrays["window_action"], 0, sizes.actions - 1)
    require_within("an input", arrays["source"], -len(arrays["linear.level"]), sizes.features - 1)
    require_within("a deletion vote", rules["vote"], 1, MAX_VOTE + 1)
    require_within("a set size", rules["set_size"], 0, 1e12)
    require_within("a fitness", rules["fitness"], 0, 1e12)
    require_within("the total fitness", totals["fitness"], -1, 1e18)
    for name in ("last_calm", "last_alarm", "changed_at"):
        require_within(f"the time {name}", totals[name], -_LONGEST_STREAM, int(totals["time"]))
    edges = arrays["bin_edges"]
    require(bool((edges[:, :-1] <= edges[:, 1:]).all()), "the bins are out of order")
    require_within("an experience", rules["experience"], 0, _LONGEST_STREAM)
    for name, clock in (("first_row", "time"), ("last_row", "time"), ("last_ga", "turns")):
        require_within(f"a rule's {name}", rules[name], -_LONGEST_STREAM, int(totals[clock]))
    require(bool((arrays["lower"] <= arrays["upper"]).all()), "an interval is empty")
    require_within("a forgetting factor", rules["forgetting"], 1e-300, 1)
    terms = np.arange(arrays["weights"].shape[2])
    require_within("a covariance", arrays["factor"][:, terms * (terms + 3) // 2], 0, np.inf)
    require_within("a row's weight", arrays["window_weight"], 0, 1e30)
    require_within("the mean weight", totals["mean_weight"], 0, _LARGEST_VALUE)
    require_within("a row's time", arrays["window_time"], 0, int(totals["time"]))
    require_within("a place in the window", totals["next_place"], 0, sizes.window - 1)
    require_within("a place in the window", totals["wave_backlog"], 0, sizes.window)
    for name in ("slope_prior", "count"):
        require_within(f"a rule's {name}", rules[name], 0, _LARGEST_VALUE)
    require(not np.isnan(arrays["tails.sums"]).any(), "a value of tail_sums is not a number")
    for name in _IN_PREDICTIONS:
        require_within(f"a value of {name}", arrays[name], -_LARGEST_VALUE, _LARGEST_VALUE)


def _used_part(name: str, slots: np.ndarray, time: int) -> Any:
    if name in PER_RULE:
        return slots
    return (..., slice(time)) if name in PER_ROW else ...


def _fields(dtype: np.dtype) -> Any:
    return {name: dtype[name] for name in dtype.names} if dtype.names else dtype.str
