"""Mixing: ask the mixer for the members' weights, and combine their predictions."""

import math
from typing import NamedTuple

from xcsmix.core.compiler.addresses import call_address
from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import add_up, in_fours, once, where
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.xcs.credit import VARIANCE_FLOOR, generality, recent_variance
from xcsmix.core.xcs.mixing.precision import normalise_precisions, score_precisions
from xcsmix.core.xcs.population import Population

UNKNOWN_VARIANCE = 1e20  # as a multiple of the target's
# Places among the fields of `MatchedRules`. The first seven are lines of `Population.statistics`.
VARIANCE, RECENT_VARIANCE, ERROR, FITNESS, EXPERIENCE, NUMEROSITY, GENERALITY = range(7)


class UnusableWeightsError(ValueError):
    """The mixer's weights cannot form a prediction."""


class MatchedRules(NamedTuple):
    """What a mixer is given. `xcsmix.mixer` describes the fields."""

    variance: Floats
    recent_variance: Floats
    error: Floats
    fitness: Floats
    experience: Floats
    numerosity: Floats
    generality: Floats
    leverage: Floats
    prediction: Floats
    x: Floats
    terms: Floats
    state: Floats
    shared: Floats
    slot: Integers
    target_variance: float
    output_weight: Floats
    precision: Floats


@inlined_kernel
def describe_set(p: Population, x: Floats) -> MatchedRules:
    """Return views of the set's statistics, as `gather_statistics` left them."""
    size, statistics = p.n_members, p.statistics
    return MatchedRules(
        statistics[VARIANCE][:size],
        statistics[RECENT_VARIANCE][:size],
        statistics[ERROR][:size],
        statistics[FITNESS][:size],
        statistics[EXPERIENCE][:size],
        statistics[NUMEROSITY][:size],
        statistics[GENERALITY][:size],
        p.leverage[:size],
        p.prediction[:size],
        x,
        p.terms[:size],
        p.member_state[:size],
        p.mixer_shared,
        p.members[:size],
        p.stream.pooled_variance,
        p.stream.output_weight,
        p.precision[:size],
    )


@kernel
def gather_statistics(p: Population) -> None:
    """Copy out of the rules what the mixer reads."""
    unit, statistics, reads = p.stream.pooled_variance, p.statistics, p.mixer.reads
    floor, unknown = VARIANCE_FLOOR * unit, min(UNKNOWN_VARIANCE * unit, 1e305)
    for i in in_fours(p.n_members):
        k = p.members[i]
        rule = p.rules[k]
        if reads & 1 << VARIANCE:
            variance = rule.variance
            statistics[VARIANCE, i] = where(variance >= 0.0, max(variance, floor), unknown)
        if reads & 1 << RECENT_VARIANCE:
            statistics[RECENT_VARIANCE, i] = recent_variance(p, k)
        if reads & 1 << ERROR:
            statistics[ERROR, i] = rule.error
        if reads & 1 << FITNESS:
            statistics[FITNESS, i] = rule.fitness
        if reads & 1 << EXPERIENCE:
            statistics[EXPERIENCE, i] = rule.experience
        if reads & 1 << NUMEROSITY:
            statistics[NUMEROSITY, i] = rule.numerosity
        if reads & 1 << GENERALITY:
            statistics[GENERALITY, i] = generality(p, k)
        for entry in range(p.mixer_state.shape[1]):
            p.member_state[i, entry] = p.mixer_state[k, entry]


@kernel
def mix(p: Population, x: Floats) -> None:
    """Set `mixing_weight` to ψ and `mixed` to Σψ·prediction. The set must not be empty."""
    if p.mixer.needs_precision:
        score_precisions(p)
        normalise_precisions(p)
    ask_mixer(p, x, p.is_fallback)
    combine(p)


@kernel
def ask_mixer(p: Population, x: Floats, is_alone: bool) -> None:
    """Set `mixing_weight`. A rule that stands in alone for an empty set needs no mixer."""
    weights = p.mixing_weight[: p.n_members]
    gather_statistics(p)
    for i in in_fours(len(weights)):
        weights[i] = 1.0 if is_alone else math.nan
    if not is_alone:
        call_address(p.mixer.weigh, (describe_set(p, x), weights))
        _check_and_normalise(weights, p.mixer.averages)


@kernel
def combine(p: Population) -> None:
    for output in range(len(p.mixed)):
        total = 0.0
        for i in in_fours(p.n_members):
            total += once(i, p.mixing_weight[i] * p.prediction[i, output])
        p.mixed[output] = add_up(total)


@kernel
def _check_and_normalise(weights: Floats, averages: bool) -> None:
    total, negatives = 0.0, 0.0
    for i in in_fours(len(weights)):
        total += once(i, weights[i])
        negatives += once(i, where(weights[i] < 0.0, 1.0, 0.0))
    total = add_up(total)
    if not math.isfinite(total):
        raise UnusableWeightsError("a weight that is NaN, infinite or not set")
    if not averages:
        return
    if add_up(negatives) > 0.0:
        raise UnusableWeightsError("a negative weight")
    if total == 0.0:
        raise UnusableWeightsError("weights that are all zero")
    for i in in_fours(len(weights)):
        weights[i] /= total


@kernel
def teach_mixer(p: Population, x: Floats, y: Floats) -> None:
    """Let a mixer that learns see the target of the prediction that `mix` has just made."""
    if not p.mixer.learns or p.is_fallback:
        return
    weights = p.mixing_weight[: p.n_members]
    call_address(p.mixer.learn, (describe_set(p, x), weights, y))
    for i in range(len(weights)):
        for entry in range(p.mixer_state.shape[1]):
            p.mixer_state[p.members[i], entry] = p.member_state[i, entry]
