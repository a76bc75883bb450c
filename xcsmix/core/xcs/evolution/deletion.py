"""Deletion by roulette, which favours rules in crowded niches and experienced, unfit ones.

Votes are summed in blocks of 64 slots, a sum tree of two levels: an update costs one addition,
and a draw visits the blocks and then one block's rules.
"""

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import where
from xcsmix.core.data.bits import assign
from xcsmix.core.data.random import below
from xcsmix.core.xcs.population import Population

VOTE_UNIT = 256.0
MAX_VOTE = 2.0**42


@kernel
def mean_fitness(p: Population) -> float:
    return p.fitness / max(p.numerosity, 1)


@kernel
def refresh_vote(p: Population, k: int) -> None:
    cast_vote(p, k, vote_of(p, k, p.rules[k].fitness, p.rules[k].set_size, mean_fitness(p)))


@inlined_kernel
def vote_of(
    p: Population, k: int, fitness: float, set_size: float, average_fitness: float
) -> float:
    """Vote = set size × numerosity, times mean fitness / own fitness if that passes 1/δ."""
    rule, settings = p.rules[k], p.settings
    fair_share = average_fitness * rule.numerosity
    is_judged = rule.experience > settings.deletion_experience
    is_unfit = fitness < settings.deletion_fitness * fair_share
    unfitness = fair_share / max(fitness, max(1e-30 * fair_share, 1e-300))
    return set_size * rule.numerosity * where(is_judged & is_unfit, unfitness, 1.0)


@inlined_kernel
def cast_vote(p: Population, k: int, vote: float) -> None:
    rule = p.rules[k]
    whole_vote = int(min(vote * VOTE_UNIT, MAX_VOTE)) + 1 if rule.numerosity > 0 else 0
    p.block_votes[k >> 6] += whole_vote - rule.vote
    rule.vote = whole_vote


@kernel
def is_retired(p: Population, k: int) -> bool:
    """Such a rule advocates no action and is outside the budget: see `agent.retirement`."""
    return p.rules[k].action == len(p.advocates)


@kernel
def change_numerosity(p: Population, k: int, change: int) -> None:
    """Add or remove copies of rule k. With none left, its slot is free."""
    rule = p.rules[k]
    rule.numerosity += change
    p.numerosity += change
    p.retired += change * is_retired(p, k)
    p.deletions += 0 if is_retired(p, k) else max(-change, 0)
    if rule.numerosity == 0:
        p.fitness -= rule.fitness
        assign(p.alive, k, False)
    refresh_vote(p, k)


@kernel
def delete_excess(p: Population) -> None:
    """Delete one copy at a time until the population is within N."""
    while p.numerosity - p.retired > p.settings.max_rules:
        change_numerosity(p, _draw_by_vote(p), -1)


@kernel
def _draw_by_vote(p: Population) -> int:
    total = 0
    for votes in p.block_votes:
        total += votes
    point = min(below(p.random, total), total - 1)
    block = 0
    while point >= p.block_votes[block]:
        point -= p.block_votes[block]
        block += 1
    k = 64 * block
    while point >= p.rules[k].vote:
        point -= p.rules[k].vote
        k += 1
    return k
