"""The values of rules that all actions share. Their models are quadratic in observation and action.

Separate rules for each action err by more than the actions differ, when a step is a small push.
A shared rule errs alike for all of them, so the differences survive.
"""

import math

from xcsmix.core.agent.transitions import INDICATED, Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.unrolling import unrolled
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.index import find_candidates
from xcsmix.core.xcs.conditions.matching import collect_set, fall_back
from xcsmix.core.xcs.mixing.mix import mix
from xcsmix.core.xcs.models.frame import indicate, linear_terms, standardise
from xcsmix.core.xcs.population import ANY_ACTION, Population

ASCENT_PASSES = 2  # over the numbers of a continuous action, if it has several


@kernel
def weigh_shared_rules(p: Population, transitions: Transitions, x: Floats) -> None:
    """Form the set at x's observation, and have the mixer weigh it once for all actions."""
    query, observed = transitions.query, len(x) - len(transitions.inputs)
    for j in range(len(x)):
        query[j] = x[j] if j < observed else math.nan
    find_candidates(p, query[:observed])
    collect_set(p, query, ANY_ACTION if transitions.is_answering and p.mixer.averages else 0)
    if p.n_members == 0:
        fall_back(p, query, 0)
    if p.n_members > 0:
        _fix_observation(observed, p, transitions)
        if not p.settings.breeds:
            _mute_other_terms(p, 1 + observed)
        mix(p, query)


@kernel
def _mute_other_terms(p: Population, filled: int) -> None:
    """`least_squares_features` reads every term, and only the observation's have been written."""
    for i in range(p.n_members):
        for term in range(filled, p.terms.shape[1]):
            p.terms[i, term] = 0.0


@unrolled
def _fix_observation(observed: int, p: Population, transitions: Transitions) -> None:
    """Put the observation into each member's model, which leaves a quadratic in the action."""
    x, limit = transitions.query, p.settings.feature_limit
    for i in range(p.n_members):
        k, terms = p.members[i], p.terms[i]
        weights = p.weights[k, 0]
        linear_terms(p, k, x, terms, observed)
        for j in p.stream.symbolic_features:
            present = indicate(p.indicator[k, j], x[j])
            terms[1 + j] = standardise(present, p.centre[k, j], p.inverse_scale[k, j], limit)
        value, place = weights[0], 1 + len(x)
        for j in range(observed):
            slope = weights[1 + j]
            for other in range(j + 1):
                slope += weights[place + other] * terms[1 + other]
            value += slope * terms[1 + j]
            place += j + 1
        for j in range(observed, len(x)):
            slope = weights[1 + j]
            for other in range(observed):
                slope += weights[place + other] * terms[1 + other]
            transitions.slopes[i, j - observed] = slope
            place += j + 1
        p.prediction[i, 0] = transitions.base_value[i] = value
        # That of an average input. The exact one would cost many times all the rest.
        p.leverage[i] = len(weights) / max(p.rules[k].count, 1.0)


@kernel
def value_inputs(p: Population, transitions: Transitions) -> float:
    """Return the weighed set's value of the action in `inputs`, and set each one's prediction."""
    inputs, z, limit = transitions.inputs, transitions.standardised, p.settings.feature_limit
    features = len(transitions.query)
    observed, mixed = features - len(inputs), 0.0
    for i in range(p.n_members):
        k, value = p.members[i], transitions.base_value[i]
        for a in range(len(inputs)):
            j = observed + a
            z[a] = standardise(inputs[a], p.centre[k, j], p.inverse_scale[k, j], limit)
            slope, place = transitions.slopes[i, a], 1 + features + j * (j + 1) // 2 + observed
            for other in range(a + 1):
                slope += p.weights[k, 0, place + other] * z[other]
            value += slope * z[a]
        p.prediction[i, 0] = value
        mixed += p.mixing_weight[i] * value
    p.mixed[0] = mixed
    return mixed


@kernel
def code_action(transitions: Transitions, action: int) -> None:
    """Write a discrete action to `inputs`. The caller writes a continuous one itself."""
    if transitions.settings.action_coding == INDICATED:
        for a in range(len(transitions.inputs)):
            transitions.inputs[a] = action == a + 1


@kernel
def climb_to_best_inputs(p: Population, transitions: Transitions) -> float:
    """Leave the best continuous action in `inputs`, and return its value.

    The value is a parabola in each number, so three points give that number's best.
    """
    inputs, lowest, highest = transitions.inputs, transitions.lowest, transitions.highest
    for a in range(len(inputs)):
        inputs[a] = (lowest[a] + highest[a]) / 2.0
    for _ in range(min(len(inputs), ASCENT_PASSES)):
        for a in range(len(inputs)):
            middle, radius = (lowest[a] + highest[a]) / 2.0, (highest[a] - lowest[a]) / 2.0
            inputs[a] = lowest[a]
            at_lowest = value_inputs(p, transitions)
            inputs[a] = highest[a]
            at_highest = value_inputs(p, transitions)
            inputs[a] = middle
            bend = (at_lowest + at_highest) - 2.0 * value_inputs(p, transitions)
            rise = (at_highest - at_lowest) / 2.0
            if abs(rise) < -bend:
                inputs[a] = min(max(middle - radius * rise / bend, lowest[a]), highest[a])
            elif rise != 0.0 or bend > 0.0:
                inputs[a] = highest[a] if rise > 0.0 else lowest[a]
    return value_inputs(p, transitions)


@kernel
def value_stored_action(p: Population, transitions: Transitions, place: int) -> float:
    """As `value_inputs`, for the action of a stored step."""
    inputs = transitions.inputs
    for a in range(len(inputs)):
        inputs[a] = p.stream.window_x[len(transitions.query) - len(inputs) + a, place]
    return value_inputs(p, transitions)
