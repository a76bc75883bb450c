"""Retired rules: frozen copies of shared rules, which have a say in greedy answers for a while.

A policy decides which steps are stored, and those decide the next policy, so the rules that learn
circle around a good policy and never settle on it. Their mean over time does, as in Polyak and
Ruppert's averaging of iterates. It stays out of the targets and of exploration, which would only
make the circles slower.
"""

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.operators import copy_condition
from xcsmix.core.xcs.evolution.deletion import change_numerosity, is_retired
from xcsmix.core.xcs.evolution.slots import add_rule, free_slot
from xcsmix.core.xcs.models.rls import reset_covariance
from xcsmix.core.xcs.population import Population

REMEMBERED_SHARE = 0.25  # of the steps so far, and at most the window


@kernel
def retire_copy_if_due(p: Population, transitions: Transitions, k: int) -> None:
    """Drop the copies that are too old, and copy rule k if that keeps them evenly spaced."""
    time, room = p.stream.time, transitions.settings.retired_rules
    memory, newest = min(REMEMBERED_SHARE * time, len(transitions.reward)), 0
    for slot in range(len(p.rules)):
        rule = p.rules[slot]
        if rule.numerosity > 0 and is_retired(p, slot):
            newest = max(newest, rule.last_row)
            if time - rule.last_row > memory:
                change_numerosity(p, slot, -rule.numerosity)
    if p.settings.breeds and p.retired < room and (time - newest) * room >= memory:
        _retire_copy(p, k)


@kernel
def _retire_copy(p: Population, k: int) -> None:
    copy = free_slot(p, -1)
    copy_condition(p, copy, k)
    _copy_row(p.centre, copy, k)
    _copy_row(p.inverse_scale, copy, k)
    _copy_row(p.variance, copy, k)
    _copy_row(p.mixer_state, copy, k)
    for j in range(p.indicator.shape[1]):
        p.indicator[copy, j] = p.indicator[k, j]
    for term in range(p.weights.shape[2]):
        p.weights[copy, 0, term] = p.weights[k, 0, term]
    p.rules[copy].slope_prior = p.rules[k].slope_prior
    reset_covariance(p, copy)  # it learns no more, and zeros take no room in a file
    p.rules[copy] = p.rules[k]
    rule = p.rules[copy]
    rule.action, rule.last_row = len(p.advocates), p.stream.time
    rule.numerosity = rule.vote = 0
    rule.set_size = 0.0  # so deletion passes it by
    add_rule(p, copy)


@kernel
def _copy_row(table: Floats, target: int, source: int) -> None:
    for j in range(table.shape[1]):
        table[target, j] = table[source, j]
