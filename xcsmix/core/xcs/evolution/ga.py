"""The niche genetic algorithm: two parents from the set, two children."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import below, chance
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.matching import list_candidates
from xcsmix.core.xcs.conditions.operators import (
    copy_condition,
    cross_conditions,
    fingerprint,
    mutate_condition,
    same_condition,
    vary_condition,
)
from xcsmix.core.xcs.evolution.deletion import change_numerosity, delete_excess
from xcsmix.core.xcs.evolution.selection import select_parent
from xcsmix.core.xcs.evolution.slots import add_child, clear_statistics, free_slot
from xcsmix.core.xcs.evolution.subsumption import subsumes
from xcsmix.core.xcs.models.frame import inherit_model
from xcsmix.core.xcs.models.rls import reset_covariance
from xcsmix.core.xcs.plugged.models import inherit_plugged
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.settings import PLUGGED


@kernel
def run_ga(p: Population, x: Floats) -> None:
    """Select, cross, mutate, insert and delete. The set is stale afterwards."""
    mother, father = select_parent(p), select_parent(p)
    daughter = free_slot(p, -1)
    son = free_slot(p, daughter)
    inherit(p, daughter, mother)
    inherit(p, son, father)
    is_crossed = not p.variation and chance(p.random, p.settings.crossover_probability)
    if is_crossed:
        cross_conditions(p, daughter, son)
        one, other = p.rules[daughter], p.rules[son]
        one.error = other.error = (one.error + other.error) / 2.0
        one.fitness = other.fitness = (one.fitness + other.fitness) / 2.0
    for child, parent, mate in ((daughter, mother, father), (son, father, mother)):
        if p.variation:
            vary_condition(p, p.variation, child, parent, mate, x)
        else:
            mutate_condition(p, child, x)
        _mutate_action(p, child)
        if not merge_child(p, child, mother, father):
            pass_on_model(p, child, parent, x)
            if is_crossed and p.settings.averages_predictions:
                _average_prediction(p, child, mate)
            # A fresh covariance lets the child unlearn what was true only of its parent.
            reset_covariance(p, child)
            add_child(p, child)
    delete_excess(p)


@kernel
def inherit(p: Population, child: int, parent: int) -> None:
    """Copy to a free slot the parent's condition and what else a child inherits."""
    rule, source = p.rules[child], p.rules[parent]
    copy_condition(p, child, parent)
    clear_statistics(p, child, source.action)
    rule.error, rule.set_size = source.error, source.set_size
    copies = 1 if p.settings.inherits_whole_fitness else source.numerosity
    rule.fitness = p.settings.fitness_reduction * source.fitness / copies
    rule.forgetting, rule.slope_prior = source.forgetting, source.slope_prior
    for entry in range(p.mixer_state.shape[1]):
        p.mixer_state[child, entry] = p.mixer_state[parent, entry]


@kernel
def pass_on_model(p: Population, child: int, parent: int, x: Floats) -> None:
    if p.settings.degree == PLUGGED:
        inherit_plugged(p, child, parent, x)
    else:
        inherit_model(p, child, parent, x)


@kernel
def _average_prediction(p: Population, child: int, mate: int) -> None:
    for output in range(p.weights.shape[1]):
        p.weights[child, output, 0] += (
            p.weights[mate, output, 0] - p.weights[child, output, 0]
        ) / 2


@kernel
def merge_child(p: Population, child: int, mother: int, father: int) -> bool:
    """Count the child as one more copy of a parent that subsumes it, or of its twin."""
    subsumer = -1
    if p.settings.ga_subsumption and subsumes(p, mother, child):
        subsumer = mother
    elif p.settings.ga_subsumption and subsumes(p, father, child):
        subsumer = father
    if subsumer >= 0:
        p.subsumptions += 1
    else:
        subsumer = find_twin(p, child)
    if subsumer >= 0:
        change_numerosity(p, subsumer, 1)
        p.births += 1
    return subsumer >= 0


@kernel
def find_twin(p: Population, child: int) -> int:
    """Return a rule of the niche with the child's condition and action, or -1."""
    action, mark, niche = p.rules[child].action, fingerprint(p, child), p.members[: p.n_members]
    if action != p.rules[p.members[0]].action:
        niche = p.rivals[: list_candidates(p, action, p.rivals)]
    for k in niche:
        if p.fingerprints[k] == mark and p.rules[k].numerosity > 0 and same_condition(p, k, child):
            return k
    return -1


@kernel
def _mutate_action(p: Population, k: int) -> None:
    actions = len(p.advocates)
    if actions > 1 and chance(p.random, p.settings.mutation_probability):
        rule = p.rules[k]
        rule.action = (rule.action + 1 + below(p.random, actions - 1)) % actions
