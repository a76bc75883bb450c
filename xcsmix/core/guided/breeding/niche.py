"""The adaptive preset's genetic algorithm, which the window guides.

Fitness and selection are XCS's. But a child is cut where the window's targets differ, it is
fitted to the window at birth, and it takes the place of a weak rule in its own niche.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.data.random import below
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.breeder import Breeder
from xcsmix.core.guided.breeding.children import breed_child
from xcsmix.core.guided.breeding.rate import GaRate, earned_births, niche_share, wait_for_birth
from xcsmix.core.guided.breeding.regret import regret
from xcsmix.core.guided.breeding.sequential import subsume_if_sure
from xcsmix.core.guided.breeding.trends import is_spared
from xcsmix.core.guided.parts import Guided
from xcsmix.core.monitor.findings import Findings, effort
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.credit import system_loss
from xcsmix.core.xcs.evolution.deletion import change_numerosity, delete_excess
from xcsmix.core.xcs.evolution.selection import ga_is_due
from xcsmix.core.xcs.population import Population

OFFSPRING = 2  # at a time: `SPARE_SLOTS` must hold so many, and a scratch condition
DELETION_TOURNAMENT = 10
REGRET_POWER = 3
OUTDATED_STRENGTH = 0.01
RATIO_POWER = 0.5


@kernel
def evolve_niche(
    p: Population, guided: Guided, breeder: Breeder, found: Findings, x: Floats
) -> None:
    """Subsume, and run the genetic algorithm at the rate that still pays."""
    fewest = min(breeder.min_match_set, int(_niche_size(breeder, guided.ga_rate, found) / 2.0))
    if guided.sequential and subsume_if_sure(p, guided.sequential):
        fewest = 0
    loss, rate = system_loss(p, p.target), guided.ga_rate
    wait = wait_for_birth(p, rate, found, loss) if rate else p.settings.ga_interval
    is_due = ga_is_due(p, wait if p.n_members >= fewest else -1.0)
    births = max(earned_births(p, rate, found, loss) if rate else 0, int(is_due))
    for born in range(0, births, OFFSPRING):
        if born > 0:
            match(p, x)  # so that the last offspring can be parents
        if p.n_members > 0:
            renew_niche(p, guided, breeder, found, x, min(births - born, OFFSPRING))


@kernel
def _niche_size(breeder: Breeder, ga_rate: GaRate | None, found: Findings) -> float:
    share = niche_share(ga_rate, found) if ga_rate else 1.0
    return breeder.max_match_set * share * root(effort(found))


@kernel
def renew_niche(
    p: Population, guided: Guided, breeder: Breeder, found: Findings, x: Floats, births: int
) -> None:
    """Breed, and then thin the niche and the population. The set is stale afterwards."""
    for _ in range(births):
        breed_child(p, guided, breeder, found, x)
    for _ in range(2 * births):
        if p.n_members > _niche_size(breeder, guided.ga_rate, found):
            _delete_weak_member(p, guided, breeder, found)
    delete_excess(p)


@kernel
def _delete_weak_member(p: Population, guided: Guided, breeder: Breeder, found: Findings) -> None:
    """Delete the loser of a tournament: unfit, lagging the system, or from before a change."""
    members = p.members
    weakest, least = 0, math.inf
    for _ in range(DELETION_TOURNAMENT):
        i = below(p.random, p.n_members)
        rule = p.rules[members[i]]
        strength = rule.fitness / regret(breeder.regrets, members[i]) ** REGRET_POWER
        if guided.sequential and guided.sequential.log_ratio[members[i]] > 0.0:
            strength *= math.exp(RATIO_POWER * guided.sequential.log_ratio[members[i]])
        if rule.born < found.last_alarm:
            strength *= OUTDATED_STRENGTH
        if strength < least and not (guided.trends and is_spared(p, guided.trends, members[i])):
            weakest, least = i, strength
    change_numerosity(p, members[weakest], -1)
    p.n_members -= 1
    members[weakest] = members[p.n_members]
