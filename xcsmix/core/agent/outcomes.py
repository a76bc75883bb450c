"""Storing steps. In a discrete space, each outcome of an observation and action is stored once.

The window then keeps rare steps as long as common ones, and is short enough for its targets to
stay fresh.
"""

import math

import numpy as np

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.replay.search import index_column, index_row
from xcsmix.core.xcs.evolution.slots import refresh_feature, refresh_votes
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.survey import share_of_survey
from xcsmix.core.xcs.rows.window import recall, remember, rows_held

FADING = 0.999  # of an outcome's frequency, at each visit
UNLIKELY_ABSENCE = math.log(1e4)  # past it the world has changed, and the outcome fades at once
FAST_FADING = 0.5
RECURRENCE_MEMORY = 1000  # steps
TABULAR_RECURRENCE = 0.25
SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


@kernel
def place_of(stream: Stream, age: int) -> int:
    """Return where the step is stored that came `age` steps before the latest."""
    return (stream.time - 1 - age) % len(stream.window_action)


@kernel
def is_discrete(stream: Stream) -> bool:
    """Return whether every feature is a symbol, so that steps can be looked up."""
    return len(stream.symbolic_features) == len(stream.symbol_count)


@kernel
def steps_recur(transitions: Transitions) -> bool:
    """Return whether the task is small enough for the window to be a table of it."""
    return transitions.progress.recurrence > TABULAR_RECURRENCE


@kernel
def store(
    p: Population, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the step from `observation` to `next_observation`, and return its place."""
    progress = transitions.progress
    progress.steps += 1
    if terminated:
        transitions.least_final = min(transitions.least_final, reward)
        transitions.greatest_final = max(transitions.greatest_final, reward)
    else:
        progress.least_reward = min(progress.least_reward, reward)
        progress.greatest_reward = max(progress.greatest_reward, reward)
    place = -1
    if transitions.settings.merges_repeats:
        place = _count_repeat(p.stream, transitions, action, reward, terminated)
        rate = 1.0 / min(progress.steps, RECURRENCE_MEMORY)
        progress.recurrence += rate * ((place >= 0) - progress.recurrence)
    if place < 0:
        place = _append(p, transitions, action, reward, terminated)
    for choice in range(len(transitions.barred)):
        transitions.forbidden[place, choice] = transitions.barred[choice]
        transitions.next_forbidden[place, choice] = transitions.next_barred[choice]
        progress.has_met_masks |= transitions.barred[choice]
    return place


@kernel
def _append(
    p: Population, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    x, observed = transitions.observation, len(transitions.observation) - len(transitions.inputs)
    if p.stream.time > 0:
        # A truncated episode shows itself by a next step that starts somewhere else.
        last = place_of(p.stream, 0)
        is_joined = _same(transitions.next_x[last], x[:observed])
        transitions.continues[last] = is_joined and not transitions.terminated[last]
    place = remember(p.stream, x, p.target, action)
    transitions.reward[place], transitions.terminated[place] = reward, terminated
    transitions.continues[place] = False
    transitions.frequency[place], transitions.absence[place] = 1.0, 0.0
    for j in range(observed):
        transitions.next_x[place, j] = transitions.next_observation[j]
    _link(p.stream, transitions, x, p.stream.time - 1)
    _refresh_indexes(p, transitions, place)
    return place


@kernel
def _refresh_indexes(p: Population, transitions: Transitions, place: int) -> None:
    if transitions.replay:
        index_row(p.stream, transitions.replay, place)
    for j in share_of_survey(p.stream, len(p.stream.span)):
        if refresh_feature(p, j) and transitions.replay:
            index_column(p.stream, transitions.replay, j)
    refresh_votes(p)


@kernel
def set_target(stream: Stream, transitions: Transitions, place: int, target: float) -> None:
    """Give a step its target. Merged outcomes of one observation and action share their mean."""
    transitions.own_target[place] = stream.window_y[0, place] = target
    if not transitions.settings.merges_repeats:
        return
    outcomes = _list_outcomes(
        stream, transitions, transitions.key[place], stream.window_action[place]
    )
    total, frequency = 0.0, 0.0
    for other in transitions.places[:outcomes]:
        total += transitions.frequency[other] * (transitions.own_target[other] - target)
        frequency += transitions.frequency[other]
    for other in transitions.places[:outcomes]:
        stream.window_y[0, other] = target + total / frequency


@kernel
def _count_repeat(
    stream: Stream, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Let the stored outcomes fade, add one to that which has recurred, and return it or -1."""
    outcomes = _list_outcomes(stream, transitions, key_of(transitions.observation), action)
    frequency, visits, repeat = transitions.frequency, 1.0, -1
    for place in transitions.places[:outcomes]:
        visits += frequency[place]
    for place in transitions.places[:outcomes]:
        is_alike = (
            transitions.reward[place] == reward and transitions.terminated[place] == terminated
        )
        if is_alike and _same(transitions.next_x[place], transitions.next_observation):
            frequency[place], transitions.absence[place] = FADING * frequency[place] + 1.0, 0.0
            repeat = place
        else:
            transitions.absence[place] -= math.log(1.0 - frequency[place] / visits)
            fading = FAST_FADING if transitions.absence[place] > UNLIKELY_ABSENCE else FADING
            frequency[place] = max(fading * frequency[place], 1e-100)
    return repeat


@kernel
def list_steps(stream: Stream, transitions: Transitions, key: int) -> int:
    """List in `places` the steps from the observation with this key, newest first. Count them."""
    capacity, steps = len(transitions.key), 0
    time, oldest = transitions.latest[key % capacity], stream.time - rows_held(stream)
    while time >= oldest:
        place = transitions.places[steps] = time % capacity
        steps += transitions.key[place] == key
        time = transitions.earlier[place]
    return steps


@kernel
def _list_outcomes(stream: Stream, transitions: Transitions, key: int, action: int) -> int:
    outcomes = 0
    for place in transitions.places[: list_steps(stream, transitions, key)]:
        transitions.places[outcomes] = place
        outcomes += stream.window_action[place] == action
    return outcomes


@entry
def link_all_steps(stream: Stream, transitions: Transitions) -> None:
    """Fill the hash table afresh from the window."""
    for key in range(len(transitions.latest)):
        transitions.latest[key] = -1
    for time in range(stream.time - rows_held(stream), stream.time):
        _link(
            stream,
            transitions,
            recall(stream, time % len(transitions.key), transitions.stored_x),
            time,
        )


@kernel
def _link(stream: Stream, transitions: Transitions, x: Floats, time: int) -> None:
    """Put a step at the head of its chain. One that is overwritten just ends the chain."""
    if is_discrete(stream):
        capacity, key = len(transitions.key), key_of(x)
        transitions.key[time % capacity] = key
        transitions.earlier[time % capacity] = transitions.latest[key % capacity]
        transitions.latest[key % capacity] = time


@kernel
def key_of(x: Floats) -> int:
    """Return a 63-bit key for an observation of symbols. A collision is too rare to matter."""
    key = np.uint64(1)
    for symbol in x:
        # np.multiply wraps around without a warning when the JIT is off.
        key = np.multiply(key, SCRAMBLER)
        key ^= (key >> np.uint64(32)) ^ np.uint64(symbol)
    return np.int64(np.multiply(key, SCRAMBLER) >> np.uint64(1)).item()


@kernel
def _same(stored: Floats, x: Floats) -> bool:
    same = True
    for j in range(len(x)):
        same &= (stored[j] == x[j]) | (math.isnan(stored[j]) & math.isnan(x[j]))
    return same
