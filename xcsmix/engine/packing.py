"""A state without its free slots and unused window, and the checks on the way back.

Kernels check no index, so nothing from outside reaches one before it has passed through here.
"""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES, MAX_OUTPUTS, MAX_RULES
from xcsmix.core.data.fields import COUNT, FINITE
from xcsmix.core.data.parts import SAVED, Options
from xcsmix.core.state.layout import Layout, Sizes
from xcsmix.core.state.state import State
from xcsmix.core.xcs.evolution.deletion import MAX_VOTE
from xcsmix.core.xcs.rows.stream import MISSING_BIN
from xcsmix.parameters.checks import Range, check, require, require_within
from xcsmix.storage.model_file import Arrays

_SIZES = {
    "features": Range(int, 1, MAX_FEATURES),
    "outputs": Range(int, 1, MAX_OUTPUTS),
    "actions": Range(int, 1, MAX_RULES),
    "window": Range(int, 1, 10**8),
    "categories": Range(int, 0, MAX_CATEGORIES),
}


def along(axis: str, arrays: Iterable[str]) -> list[str]:
    """Return the keys of the saved arrays that have this axis, such as "slots" or "window"."""
    return [key for key in arrays if key in SAVED and axis in SAVED[key].axes]


def part_of(key: str, **places: Any) -> Any:
    """Return the index that takes these places along a saved array's named axes."""
    return (..., *(places.get(str(axis), slice(None)) for axis in SAVED[key].axes))


def live_slots(state: State) -> np.ndarray:
    return np.flatnonzero(state.population.rules["numerosity"])


def generality(rules: np.ndarray, time: int) -> np.ndarray:
    """Return the share of the stream that each rule has matched."""
    return np.minimum((rules["experience"] + 1) / (time - rules["first_row"] + 1), 1)


def usefulness(rules: np.ndarray, time: int) -> np.ndarray:
    """Return the share of the stream that each rule answers for: fitness × generality."""
    return rules["fitness"] * generality(rules, time)


def pack_state(
    state: State, slots: np.ndarray | None = None, keys: Container[str] = SAVED
) -> Arrays:
    """Copy the saved arrays, with the rules in `slots`: by default, all."""
    slots = live_slots(state) if slots is None else slots
    marks = int(state.arrays.get("copies.count", 0))
    used = {"slots": slots, "window": slice(state.stream.time), "marked": slice(marks)}
    packed = {
        key: own[part_of(key, **used)].copy() for key, own in state.arrays.items() if key in keys
    }
    # These are never read, and may still hold what the slot's last rule left.
    packed["prior_weights"][..., 0] = 0.0
    packed["variance"][packed["rules"]["variance"] < 0] = 0.0
    return packed | {"slots": slots}


def unpack_state(
    packed: Mapping[str, np.ndarray], options: Options, sizes: Sizes, overdraft: int = 0
) -> State:
    """Undo `pack_state`, or raise `ValueError`. No array is kept.

    The rules' copies may pass the budget by `overdraft`.
    """
    for name, size in sizes._asdict().items():
        check(name, size, _SIZES.get(name, Range(int, 0)))
    time = int(typed(packed, "time", np.int64, ()))
    require_within("the clock", time, *COUNT)
    require_within("a count of symbols", packed["symbol_count"], 0, MISSING_BIN)
    layout = Layout(options, sizes, int(np.count_nonzero(packed["symbol_count"])))
    slots = typed(packed, "slots", np.int64, (np.size(packed["slots"]),))
    require_within("a slot", slots, 0, layout.shapes["rules"][0] - 1)
    require(bool((np.diff(slots) > 0).all()), "the slots are out of order")
    used: dict[Any, int] = {"slots": len(slots), "window": min(time, sizes.window)}
    marks = int(typed(packed, "copies.count", np.int64, ())) if "copies.count" in packed else 0
    used["marked"] = min(marks, sizes.window)
    arrays = {
        key: typed(packed, key, field.dtype, tuple(map(used.get, field.axes, layout.shapes[key])))
        for key, field in layout.fields.items()
        if key in SAVED
    }
    _check_population(arrays, sizes, options, overdraft)
    lasts = {"place": sizes.window - 1, "feature": sizes.features - 1}
    _check_limits(arrays, {"time": time, "window": sizes.window} | lasts)
    state = State.new(options, sizes, arrays["symbol_count"], seed=0)
    for key, array in arrays.items():
        state.arrays[key][part_of(key, slots=slots, window=slice(time), marked=slice(marks))] = (
            array
        )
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


def _check_limits(arrays: Arrays, named: dict[str, int]) -> None:
    for key, array in arrays.items():
        if limits := SAVED[key].role.within:
            require_within(f"a value of {key}", array, *(named.get(end, end) for end in limits))


def _check_population(arrays: Arrays, sizes: Sizes, options: Options, overdraft: int) -> None:
    """Check all that a kernel turns into an index or the length of a loop."""
    rules, budget, room = arrays["rules"], options["max_rules"], options.get("retired_rules", 0)
    is_retired = (rules["action"] == sizes.actions) & (room > 0)
    require_within("the number of rules", np.count_nonzero(~is_retired), 0, budget)
    require_within("the number of retired rules", rules["numerosity"][is_retired].sum(), 0, room)
    require_within("a numerosity", rules["numerosity"], 1, budget + overdraft)
    require_within("the number of rules", arrays["numerosity"], 0, budget + room + overdraft)
    require(rules["numerosity"].sum() == arrays["numerosity"], "the numerosities do not add up")
    require_within("an action", rules["action"][~is_retired], 0, sizes.actions - 1)
    require_within("an action", arrays["window_action"], 0, sizes.actions - 1)
    require_within("an input", arrays["source"], -len(arrays["window_extra"]), sizes.features - 1)
    require_within("a deletion vote", rules["vote"], 1, MAX_VOTE + 1)
    require_within("a set size", rules["set_size"], 0, 1e12)
    require_within("a fitness", rules["fitness"], 0, 1e12)
    edges = arrays["bin_edges"]
    require(bool((edges[:, :-1] <= edges[:, 1:]).all()), "the bins are out of order")
    require_within("an experience", rules["experience"], *COUNT)
    for name, clock in (("first_row", "time"), ("last_row", "time"), ("last_ga", "turns")):
        require_within(f"a rule's {name}", rules[name], -COUNT[1], int(arrays[clock]))
    require(bool((arrays["lower"] <= arrays["upper"]).all()), "an interval is empty")
    require_within("a forgetting factor", rules["forgetting"], 1e-300, 1)
    terms = np.arange(arrays["weights"].shape[2])
    require_within("a covariance", arrays["factor"][:, terms * (terms + 3) // 2], 0, np.inf)
    for name in ("slope_prior", "count"):
        require_within(f"a rule's {name}", rules[name], 0, FINITE[1])


def _fields(dtype: np.dtype) -> Any:
    return {name: dtype[name] for name in dtype.names} if dtype.names else dtype.str
