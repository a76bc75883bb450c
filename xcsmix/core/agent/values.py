"""Q values from the rules, and the targets of stored steps."""

from xcsmix.core.agent.curiosity import refresh_promise
from xcsmix.core.agent.exploration import best_action
from xcsmix.core.agent.optimism import mixed_leverage
from xcsmix.core.agent.outcomes import place_of, set_target, store
from xcsmix.core.agent.shared_rules import (
    climb_to_best_inputs,
    code_action,
    value_inputs,
    weigh_shared_rules,
)
from xcsmix.core.agent.transitions import ADVOCATED, CONTINUOUS, Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.xcs.conditions.index import find_candidates
from xcsmix.core.xcs.conditions.matching import collect_set, fall_back
from xcsmix.core.xcs.mixing.mix import mix
from xcsmix.core.xcs.models.local import predict_locally
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import rows_held, track_target


@kernel
def form_prediction_array(
    p: Population, transitions: Transitions, x: Floats, barred: Flags
) -> None:
    """Set the allowed actions' `q_values`; if they are continuous, the best one's alone."""
    match_observation(p, transitions, x)
    if transitions.settings.action_coding == CONTINUOUS:
        transitions.q_values[0] = climb_to_best_inputs(p, transitions)  # +
        return
    for action in range(len(transitions.q_values)):
        if not barred[action]:
            transitions.q_values[action] = value_action(p, transitions, x, action)
            if transitions.settings.is_optimistic:
                transitions.leverages[action] = mixed_leverage(p)  # +


@kernel
def match_observation(p: Population, transitions: Transitions, x: Floats) -> None:
    if transitions.settings.action_coding == ADVOCATED:
        find_candidates(p, x)
    else:
        weigh_shared_rules(p, transitions, x)  # +


@kernel
def value_action(p: Population, transitions: Transitions, x: Floats, action: int) -> float:
    """Mix the matched rules that speak for `action`. Where there is none, the nearest answers."""
    if transitions.settings.action_coding != ADVOCATED:
        code_action(transitions, action)
        return value_inputs(p, transitions)
    collect_set(p, x, action)
    if p.n_members == 0 and not p.settings.covers_on_matching:  # a covering rule would say 0
        fall_back(p, x, action)
    if p.n_members == 0:
        return 0.0
    predict_locally(p, x, p.mixer.needs_leverage or transitions.settings.is_optimistic)
    mix(p, x)
    return p.mixed[0]


@kernel
def bootstrap(p: Population, transitions: Transitions, x: Floats, barred: Flags) -> float:
    """Return maxₐ Q(x, a), kept to what the rewards so far could add up to.

    A linear model can overshoot far from its data, and the maximum would pass that on. A final
    reward comes only once: with values above it, the agent would learn to avoid its goal.
    """
    form_prediction_array(p, transitions, x, barred)
    value = transitions.q_values[best_action(p, transitions.q_values, barred, False)]
    if p.stream.is_seeded or not transitions.settings.clip_values:
        return value
    progress = transitions.progress
    horizon = 1.0 / max(1.0 - transitions.settings.gamma, 1.0 / (progress.steps + 1))
    least = min(progress.least_reward * horizon, transitions.least_final)
    greatest = max(progress.greatest_reward * horizon, transitions.greatest_final)
    return min(max(value, least), greatest)


@kernel
def take_in(
    p: Population, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the new step with its target. Return the place of the step whose turn it is."""
    settings, x = transitions.settings, transitions.observation
    is_advocated = settings.action_coding == ADVOCATED
    code_action(transitions, action)
    for a in range(len(transitions.inputs)):
        x[len(x) - len(transitions.inputs) + a] = transitions.inputs[a]
    future = 0.0
    if not terminated and settings.gamma > 0.0:
        future = bootstrap(p, transitions, transitions.next_observation, transitions.next_barred)
    p.target[0] = reward + settings.gamma * future
    track_target(p, p.target)
    place = store(p, transitions, action if is_advocated else 0, reward, terminated)
    set_target(p.stream, transitions, place, p.target[0])
    refresh_promise(p.stream, transitions, place)
    if terminated:
        transitions.progress.hold = 0
    if is_advocated and settings.lookahead > 1:
        # A step waits until all the rewards that its target sums are known.
        place = place_of(p.stream, min(settings.lookahead, rows_held(p.stream)) - 1)
        refresh_target(p, transitions, place)
    return place


@kernel
def refresh_target(p: Population, transitions: Transitions, place: int) -> None:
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
        target += discount * bootstrap(p, transitions, x, barred)
    set_target(p.stream, transitions, place, target)
    refresh_promise(p.stream, transitions, place)
