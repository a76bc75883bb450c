"""Q values from the rules, and the targets of stored steps."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.conditions.index import find_candidates
from xcsmix.core.conditions.matching import collect_set, fall_back
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.data.state import State
from xcsmix.core.models.local import predict_locally
from xcsmix.core.prediction.mix import mix
from xcsmix.core.reinforcement.curiosity import refresh_promise
from xcsmix.core.reinforcement.exploration import best_action
from xcsmix.core.reinforcement.outcomes import place_of, set_target, store
from xcsmix.core.reinforcement.shared_rules import (
    climb_to_best_inputs,
    code_action,
    value_inputs,
    weigh_shared_rules,
)
from xcsmix.core.reinforcement.transitions import ADVOCATED, CONTINUOUS, Transitions
from xcsmix.core.stream.window import rows_held, track_target


@kernel
def form_prediction_array(state: State, transitions: Transitions, x: Floats, barred: Flags) -> None:
    """Set the allowed actions' `q_values`; if they are continuous, the best one's alone."""
    match_observation(state, transitions, x)
    if transitions.settings.action_coding == CONTINUOUS:
        transitions.q_values[0] = climb_to_best_inputs(state, transitions)  # +
        return
    for action in range(len(transitions.q_values)):
        if not barred[action]:
            transitions.q_values[action] = value_action(state, transitions, x, action)


@kernel
def match_observation(state: State, transitions: Transitions, x: Floats) -> None:
    if transitions.settings.action_coding == ADVOCATED:
        find_candidates(state, x)
    else:
        weigh_shared_rules(state, transitions, x)  # +


@kernel
def value_action(state: State, transitions: Transitions, x: Floats, action: int) -> float:
    """Mix the matched rules that speak for `action`. Where there is none, the nearest answers."""
    if transitions.settings.action_coding != ADVOCATED:
        code_action(transitions, action)
        return value_inputs(state, transitions)
    collect_set(state, x, action)
    if state.work.n_members == 0:
        fall_back(state, x, action)
    if state.work.n_members == 0:
        return 0.0
    predict_locally(state, x, state.mixer.needs_leverage)
    mix(state, x)
    return state.mixed[0]


@kernel
def bootstrap(state: State, transitions: Transitions, x: Floats, barred: Flags) -> float:
    """Return maxₐ Q(x, a), kept to what the rewards so far could add up to.

    A linear model can overshoot far from its data, and the maximum would pass that on.
    """
    form_prediction_array(state, transitions, x, barred)
    value = transitions.q_values[best_action(state, transitions.q_values, barred, False)]
    progress = transitions.progress
    horizon = 1.0 / max(1.0 - transitions.settings.gamma, 1.0 / (progress.steps + 1))
    return min(max(value, progress.least_reward * horizon), progress.greatest_reward * horizon)


@kernel
def take_in(
    state: State, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the new step with its target. Return the place of the step whose turn it is."""
    settings, x = transitions.settings, transitions.observation
    is_advocated = settings.action_coding == ADVOCATED
    code_action(transitions, action)
    for a in range(len(transitions.inputs)):
        x[len(x) - len(transitions.inputs) + a] = transitions.inputs[a]
    future = 0.0
    if not terminated:
        future = bootstrap(
            state, transitions, transitions.next_observation, transitions.next_barred
        )
    state.target[0] = reward + settings.gamma * future
    track_target(state, state.target)
    place = store(state, transitions, action if is_advocated else 0, reward, terminated)
    set_target(state, transitions, place, state.target[0])
    refresh_promise(state, transitions, place)
    if terminated:
        transitions.progress.hold = 0
    if is_advocated and settings.lookahead > 1:
        # A step waits until all the rewards that its target sums are known.
        place = place_of(state, min(settings.lookahead, rows_held(state)) - 1)
        refresh_target(state, transitions, place)
    return place


@kernel
def refresh_target(state: State, transitions: Transitions, place: int) -> None:
    """Set a stored step's target to r₁ + γr₂ + ... + γⁿ maxₐ Q(xₙ, a), with n the lookahead."""
    last, target, discount = place, transitions.reward[place], transitions.settings.gamma
    for _ in range(transitions.settings.lookahead - 1):
        if not transitions.continues[last]:
            break
        last = (last + 1) % len(transitions.reward)
        target += discount * transitions.reward[last]
        discount *= transitions.settings.gamma
    if not transitions.terminated[last]:
        x, barred = transitions.next_x[last], transitions.next_forbidden[last]
        target += discount * bootstrap(state, transitions, x, barred)
    set_target(state, transitions, place, target)
    refresh_promise(state, transitions, place)
