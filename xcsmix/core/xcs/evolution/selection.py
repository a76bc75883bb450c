"""When the genetic algorithm runs in a niche, and which rules it breeds from."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import below, uniform
from xcsmix.core.xcs.credit import power_of
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.settings import TOURNAMENT


@kernel
def ga_is_due(p: Population, interval: float) -> bool:
    """Return whether the set's mean time since its last GA has passed θ_GA; if so, stamp it."""
    p.turns += 1
    members = p.members[: p.n_members]
    waited, copies = 0, 0
    for k in members:
        rule = p.rules[k]
        waited += (p.turns - rule.last_ga) * rule.numerosity
        copies += rule.numerosity
    if copies == 0 or not waited > interval * copies:
        return False
    for k in members:
        p.rules[k].last_ga = p.turns
    return True


@kernel
def select_parent(p: Population) -> int:
    return _tournament(p) if p.settings.selection == TOURNAMENT else _roulette(p)


@kernel
def _roulette(p: Population) -> int:
    """Draw a member with probability in proportion to its fitness."""
    members = p.members[: p.n_members]
    total = 0.0
    for k in members:
        total += p.rules[k].fitness
    point = total * uniform(p.random)
    for k in members:
        point -= p.rules[k].fitness
        if point < 0.0:
            return k
    return members[len(members) - 1]


@kernel
def _tournament(p: Population) -> int:
    """Enter each copy of each member with probability τ, and return the fittest per copy."""
    members = p.members[: p.n_members]
    stays_out = 1.0 - p.settings.tournament_size
    winner, best = members[below(p.random, len(members))], -math.inf
    for k in members:
        rule = p.rules[k]
        is_fitter = rule.fitness > best * rule.numerosity
        if is_fitter and uniform(p.random) >= power_of(stays_out, rule.numerosity):
            winner, best = k, rule.fitness / rule.numerosity
    return winner
