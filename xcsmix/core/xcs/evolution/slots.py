"""Slots: where a new rule is built, and how it joins the population."""

from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.compiler.native import lowest_bit
from xcsmix.core.data.bits import assign, bit
from xcsmix.core.xcs.conditions.index import index_feature, index_rule
from xcsmix.core.xcs.conditions.operators import fingerprint
from xcsmix.core.xcs.evolution.deletion import change_numerosity, is_retired, refresh_vote
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.survey import share_of_survey, survey_feature


@kernel
def free_slot(p: Population, taken: int) -> int:
    """Return the first free slot other than `taken`, which may be -1."""
    for block in range(len(p.alive)):
        free = ~p.alive[block]
        if taken >> 6 == block:
            free &= ~bit(taken)
        if free:
            return 64 * block + lowest_bit(free)
    return -1


@kernel
def clear_statistics(p: Population, k: int, action: int) -> None:
    """Give the rule in a free slot the statistics of one that has seen nothing."""
    rule, settings = p.rules[k], p.settings
    rule.action = action
    rule.experience, rule.is_compact = 0, False
    rule.born = rule.first_row = rule.last_row = p.stream.time
    rule.last_ga = p.turns
    rule.error = 0.0
    rule.fitness = settings.initial_fitness
    rule.set_size = 1.0
    rule.variance = -1.0
    rule.recent_squares = rule.recent_count = 0.0
    rule.recent_prior = 1.0

    rule.forgetting, rule.slope_prior = settings.forgetting, settings.slope_prior
    for place in range(p.mixer_state.shape[1]):
        p.mixer_state[k, place] = 0.0


@kernel
def add_rule(p: Population, k: int) -> None:
    """Add the rule that has been built in slot k. The caller then calls `delete_excess`."""
    _file_rule(p, k)
    p.fitness += p.rules[k].fitness
    change_numerosity(p, k, 1)


@kernel
def add_child(p: Population, k: int) -> None:
    add_rule(p, k)
    p.births += 1


@kernel
def _file_rule(p: Population, k: int) -> None:
    assign(p.alive, k, True)
    p.used_words = max(p.used_words, (k >> 6) + 1)
    for action in range(len(p.advocates)):
        assign(p.advocates[action], k, action == p.rules[k].action)
    p.fingerprints[k] = fingerprint(p, k)
    index_rule(p, k)


@kernel
def refresh_feature(p: Population, j: int) -> bool:
    """Follow a feature's scale. Return whether it has new bins, by which the rules are indexed."""
    if not survey_feature(p.stream, j):
        return False
    for k in range(len(p.rules)):
        if p.alive[k >> 6] & bit(k):
            index_feature(p, k, j)
    return True


@kernel
def refresh_votes(p: Population) -> None:
    """Now and then, bring every rule's deletion vote up to date."""
    for _ in share_of_survey(p.stream, 1):  # rounding builds up in the running total
        p.fitness = 0.0
        for k in range(len(p.rules)):
            if p.alive[k >> 6] & bit(k):
                p.fitness += p.rules[k].fitness
    for block in share_of_survey(p.stream, len(p.alive)):
        for k in range(64 * block, 64 * (block + 1)):
            if p.alive[block] & bit(k):
                refresh_vote(p, k)


@entry
def rebuild_tables(p: Population) -> None:
    """Work out the derived arrays from the saved ones, which stay as they are."""
    for block in range(len(p.alive)):
        p.alive[block] = p.block_votes[block] = 0
    p.retired = 0
    for k in range(len(p.rules)):
        p.block_votes[k >> 6] += p.rules[k].vote
        p.retired += p.rules[k].numerosity * is_retired(p, k)
        if p.rules[k].numerosity > 0:
            _file_rule(p, k)

    p.is_reusable = False
