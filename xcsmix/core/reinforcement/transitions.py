"""What an agent keeps beside its rules: its own settings, and where each stored step led.

The `State`'s window holds a step's observation, action and latest target. The same place here
holds the reward and the next observation, from which the target can be worked out afresh.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import Bundle
from xcsmix.core.data.records import Floats, _record
from xcsmix.core.data.state import State
from xcsmix.core.population.slots import refresh_scales
from xcsmix.core.stream.window import remember, rows_held

FADING = 0.98  # of an outcome's frequency at each visit, so that a changed world is relearned
SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio

PLAN = _record(
    gamma=np.float64,  # γ
    lookahead=np.int64,  # rewards that a target sums before it bootstraps
    replays=np.int64,  # stored steps learned again after each new one
    merges_repeats=np.bool_,
    gradient=np.bool_,
    specifies=np.bool_,
    min_rows=np.int64,  # stored steps that a child of the genetic algorithm must match
    exploration=np.float64,
    final_exploration=np.float64,
    exploration_steps=np.int64,
    longest_hold=np.int64,  # of a random action
)

PROGRESS = _record(
    steps=np.int64,
    held_action=np.int64,
    hold=np.int64,  # steps that the random action has still to be repeated
    least_reward=np.float64,
    greatest_reward=np.float64,
)

SAVED: dict[str, tuple[Any, tuple[str, ...]]] = {
    "progress": (PROGRESS, ()),
    "reward": (np.float64, ("window",)),
    "next_x": (np.float64, ("window", "features")),
    "terminated": (np.bool_, ("window",)),
    "continues": (np.bool_, ("window",)),  # the next place holds the episode's next step
    "key": (np.int64, ("window",)),  # stands for the observation and the action
    "frequency": (np.float64, ("window",)),  # of this outcome among those with its key
    "own_target": (np.float64, ("window",)),
}

FIELDS: dict[str, tuple[Any, tuple[str, ...]]] = SAVED | {
    "plan": (PLAN, ()),
    "observation": (np.float64, ("features",)),  # the caller's arguments are copied to these two
    "next_observation": (np.float64, ("features",)),
    "stored_x": (np.float64, ("features",)),
    "q_values": (np.float64, ("actions",)),
    # Lists of places, for `specify` and for a key's outcomes.
    "places": (np.int64, ("window",)),
    "inside": (np.int64, ("window",)),
    "misses": (np.int64, ("window",)),
}


class Transitions(Bundle):
    """An agent's memory as the kernels see it. `FIELDS` lists its arrays."""

    layout = {name: (np.dtype(kind), len(axes)) for name, (kind, axes) in FIELDS.items()}  # noqa: RUF012

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def new_transitions(state: State, options: dict[str, Any]) -> Transitions:
    extent = state.sizes._asdict()
    arrays = {
        name: np.zeros([extent[axis] for axis in axes], kind)
        for name, (kind, axes) in FIELDS.items()
    }
    for name in PLAN.names or ():
        arrays["plan"][name] = options[name]
    return Transitions(arrays)


@kernel
def place_of(state: State, age: int) -> int:
    """Return where the step is stored that came `age` steps before the latest."""
    return (state.totals.time - 1 - age) % len(state.window_action)


@kernel
def store(state: State, memory: Transitions, action: int, reward: float, terminated: bool) -> int:
    """Store the step from `observation` to `next_observation`, and return its place.

    With `merges_repeats`, a step that is stored already only gains weight. The window then keeps
    rare steps as long as common ones, and is short enough for its targets to stay fresh.
    """
    progress = memory.progress
    progress.steps += 1
    progress.least_reward = min(progress.least_reward, reward)
    progress.greatest_reward = max(progress.greatest_reward, reward)
    key = _hash(memory.observation, action) if memory.plan.merges_repeats else 0
    place = _count_repeat(state, memory, key, reward, terminated) if key else -1
    if place >= 0:
        return place
    if state.totals.time > 0:
        # A truncated episode shows itself by a next step that starts somewhere else.
        last = place_of(state, 0)
        is_joined = _same(memory.next_x[last], memory.observation)
        memory.continues[last] = is_joined and not memory.terminated[last]
    remember(state, memory.observation, state.target, action)
    place = place_of(state, 0)
    memory.reward[place], memory.terminated[place] = reward, terminated
    memory.continues[place], memory.key[place], memory.frequency[place] = False, key, 1.0
    for j in range(len(memory.next_observation)):
        memory.next_x[place, j] = memory.next_observation[j]
    refresh_scales(state)
    return place


@kernel
def set_target(state: State, memory: Transitions, place: int, target: float) -> None:
    """Give a step its target. Merged outcomes of one observation and action share their mean."""
    memory.own_target[place] = state.window_y[0, place] = target
    if not memory.plan.merges_repeats:
        return
    outcomes = _list_outcomes(state, memory, memory.key[place])
    total, frequency = 0.0, 0.0
    for other in memory.places[:outcomes]:
        total += memory.frequency[other] * (memory.own_target[other] - target)
        frequency += memory.frequency[other]
    for other in memory.places[:outcomes]:
        state.window_y[0, other] = target + total / frequency


@kernel
def _count_repeat(
    state: State, memory: Transitions, key: int, reward: float, terminated: bool
) -> int:
    """Let the stored outcomes fade, add one to that which has recurred, and return it or -1."""
    repeat = -1
    for place in memory.places[: _list_outcomes(state, memory, key)]:
        memory.frequency[place] = max(FADING * memory.frequency[place], 1e-100)
        is_alike = memory.reward[place] == reward and memory.terminated[place] == terminated
        if is_alike and _same(memory.next_x[place], memory.next_observation):
            memory.frequency[place] += 1.0
            repeat = place
    return repeat


@kernel
def _list_outcomes(state: State, memory: Transitions, key: int) -> int:
    outcomes = 0
    for place in range(rows_held(state)):
        if memory.key[place] == key:
            memory.places[outcomes] = place
            outcomes += 1
    return outcomes


@kernel
def _hash(x: Floats, action: int) -> int:
    """Return an odd 63-bit key for symbols and an action. A collision is too rare to matter."""
    key = np.uint64(action + 1)
    for symbol in x:
        # np.multiply wraps around without a warning when the JIT is off.
        key = np.multiply(key, SCRAMBLER)
        key ^= (key >> np.uint64(32)) ^ np.uint64(symbol)
    return np.int64(np.multiply(key, SCRAMBLER) >> np.uint64(1)).item() | 1


@kernel
def _same(one: Floats, other: Floats) -> bool:
    same = True
    for j in range(len(one)):
        same &= (one[j] == other[j]) | (math.isnan(one[j]) & math.isnan(other[j]))
    return same
