"""What an agent keeps beside its rules: its own settings, and where each stored step led.

The `State`'s window holds a step's observation, action and latest target. The same place here
holds the reward and the next observation, from which the target can be worked out afresh.
"""

import math
from typing import Annotated, Any

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import Bundle
from xcsmix.core.data.fields import Derived, Saved, Scratch, fields_of, layout_of
from xcsmix.core.data.records import Flags, Floats, Integers
from xcsmix.core.data.state import State
from xcsmix.core.population.slots import refresh_scales
from xcsmix.core.stream.window import remember, rows_held

FADING = 0.98  # of an outcome's frequency at each visit, so that a changed world is relearned
SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


class AgentSettings:
    gamma: float  # γ
    lookahead: int  # rewards that a target sums before it bootstraps
    replays: int  # stored steps learned again after each new one
    merges_repeats: bool
    gradient: bool
    specifies: bool
    min_rows: int  # stored steps that a child of the genetic algorithm must match
    exploration: float
    final_exploration: float
    exploration_steps: int
    longest_hold: int  # of a random action


class Progress:
    steps: int
    held_action: int
    hold: int  # steps that the random action has still to be repeated
    least_reward: float
    greatest_reward: float


class TransitionFields:
    progress: Annotated[Progress, Saved()]
    reward: Annotated[Floats, Saved("window")]
    next_x: Annotated[Floats, Saved("window", "features")]
    terminated: Annotated[Flags, Saved("window")]
    continues: Annotated[Flags, Saved("window")]  # the next place holds the episode's next step
    key: Annotated[Integers, Saved("window")]  # stands for the observation and the action
    frequency: Annotated[Floats, Saved("window")]  # of this outcome among those with its key
    own_target: Annotated[Floats, Saved("window")]  # before outcomes are averaged

    settings: Annotated[AgentSettings, Derived()]

    # The caller's arguments are copied to the first two.
    observation: Annotated[Floats, Scratch("features")]
    next_observation: Annotated[Floats, Scratch("features")]
    stored_x: Annotated[Floats, Scratch("features")]
    q_values: Annotated[Floats, Scratch("actions")]
    # Lists of places, for `specify` and for a key's outcomes.
    places: Annotated[Integers, Scratch("window")]
    inside: Annotated[Integers, Scratch("window")]
    misses: Annotated[Integers, Scratch("window")]


class Transitions(TransitionFields, Bundle):
    """An agent's stored steps as the kernels see them."""

    layout = layout_of(TransitionFields)


SAVED = fields_of(TransitionFields, Saved)


def new_transitions(state: State, options: dict[str, Any]) -> Transitions:
    extent = state.sizes._asdict()
    arrays = {
        name: field.blank(tuple(extent[axis] for axis in field.axes))
        for name, field in fields_of(TransitionFields).items()
    }
    for name in AgentSettings.__annotations__:
        arrays["settings"][name] = options[name]
    return Transitions(arrays)


@kernel
def place_of(state: State, age: int) -> int:
    """Return where the step is stored that came `age` steps before the latest."""
    return (state.totals.time - 1 - age) % len(state.window_action)


@kernel
def store(
    state: State, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the step from `observation` to `next_observation`, and return its place.

    With `merges_repeats`, a step that is stored already only gains weight. The window then keeps
    rare steps as long as common ones, and is short enough for its targets to stay fresh.
    """
    progress = transitions.progress
    progress.steps += 1
    progress.least_reward = min(progress.least_reward, reward)
    progress.greatest_reward = max(progress.greatest_reward, reward)
    key = _hash(transitions.observation, action) if transitions.settings.merges_repeats else 0
    place = _count_repeat(state, transitions, key, reward, terminated) if key else -1
    if place >= 0:
        return place
    if state.totals.time > 0:
        # A truncated episode shows itself by a next step that starts somewhere else.
        last = place_of(state, 0)
        is_joined = _same(transitions.next_x[last], transitions.observation)
        transitions.continues[last] = is_joined and not transitions.terminated[last]
    remember(state, transitions.observation, state.target, action)
    place = place_of(state, 0)
    transitions.reward[place], transitions.terminated[place] = reward, terminated
    transitions.continues[place], transitions.key[place], transitions.frequency[place] = (
        False,
        key,
        1.0,
    )
    for j in range(len(transitions.next_observation)):
        transitions.next_x[place, j] = transitions.next_observation[j]
    refresh_scales(state)
    return place


@kernel
def set_target(state: State, transitions: Transitions, place: int, target: float) -> None:
    """Give a step its target. Merged outcomes of one observation and action share their mean."""
    transitions.own_target[place] = state.window_y[0, place] = target
    if not transitions.settings.merges_repeats:
        return
    outcomes = _list_outcomes(state, transitions, transitions.key[place])
    total, frequency = 0.0, 0.0
    for other in transitions.places[:outcomes]:
        total += transitions.frequency[other] * (transitions.own_target[other] - target)
        frequency += transitions.frequency[other]
    for other in transitions.places[:outcomes]:
        state.window_y[0, other] = target + total / frequency


@kernel
def _count_repeat(
    state: State, transitions: Transitions, key: int, reward: float, terminated: bool
) -> int:
    """Let the stored outcomes fade, add one to that which has recurred, and return it or -1."""
    repeat = -1
    for place in transitions.places[: _list_outcomes(state, transitions, key)]:
        transitions.frequency[place] = max(FADING * transitions.frequency[place], 1e-100)
        is_alike = (
            transitions.reward[place] == reward and transitions.terminated[place] == terminated
        )
        if is_alike and _same(transitions.next_x[place], transitions.next_observation):
            transitions.frequency[place] += 1.0
            repeat = place
    return repeat


@kernel
def _list_outcomes(state: State, transitions: Transitions, key: int) -> int:
    outcomes = 0
    for place in range(rows_held(state)):
        if transitions.key[place] == key:
            transitions.places[outcomes] = place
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
