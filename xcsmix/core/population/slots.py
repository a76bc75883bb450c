"""Slots: where a new rule is built, and how it joins the population."""

from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.compiler.native import lowest_bit
from xcsmix.core.conditions.index import index_feature, index_rule
from xcsmix.core.conditions.operators import fingerprint
from xcsmix.core.data.bits import assign, bit
from xcsmix.core.data.state import State
from xcsmix.core.population.deletion import change_numerosity, refresh_vote
from xcsmix.core.stream.search import index_all_rows, index_column
from xcsmix.core.stream.survey import share_of_survey, survey_feature


@kernel
def free_slot(state: State, taken: int) -> int:
    """Return the first free slot other than `taken`, which may be -1."""
    for block in range(len(state.alive)):
        free = ~state.alive[block]
        if taken >> 6 == block:
            free &= ~bit(taken)
        if free:
            return 64 * block + lowest_bit(free)
    return -1


@kernel
def clear_statistics(state: State, k: int, action: int) -> None:
    """Give the rule in a free slot the statistics of one that has seen nothing."""
    rule, settings = state.rules[k], state.settings
    rule.action = action
    rule.experience, rule.is_compact, rule.is_trend = 0, False, False
    rule.born = rule.first_row = rule.last_row = state.totals.time
    rule.last_ga = state.totals.turns
    rule.error = 0.0
    rule.fitness = settings.initial_fitness
    rule.set_size = 1.0
    rule.variance = -1.0
    rule.recent_squares = rule.recent_count = 0.0
    rule.recent_prior = 1.0
    rule.own_loss = rule.system_loss = rule.lead = 0.0
    rule.forgetting, rule.slope_prior = settings.forgetting, settings.slope_prior
    for place in range(state.mixer_state.shape[1]):
        state.mixer_state[k, place] = 0.0


@kernel
def add_rule(state: State, k: int) -> None:
    """Add the rule that has been built in slot k. The caller then calls `delete_excess`."""
    _file_rule(state, k)
    state.totals.fitness += state.rules[k].fitness
    change_numerosity(state, k, 1)


@kernel
def add_child(state: State, k: int) -> None:
    add_rule(state, k)
    state.totals.births += 1


@kernel
def _file_rule(state: State, k: int) -> None:
    assign(state.alive, k, True)
    for action in range(len(state.advocates)):
        assign(state.advocates[action], k, action == state.rules[k].action)
    state.fingerprints[k] = fingerprint(state, k)
    index_rule(state, k)


@kernel
def refresh_scales(state: State) -> None:
    """Now and then, follow the columns' scales and bring every rule's vote up to date."""
    for j in share_of_survey(state, len(state.span)):
        if survey_feature(state, j):
            index_column(state, j)
            for k in range(len(state.rules)):
                if state.alive[k >> 6] & bit(k):
                    index_feature(state, k, j)
    for _ in share_of_survey(state, 1):  # rounding builds up in the running total
        state.totals.fitness = 0.0
        for k in range(len(state.rules)):
            if state.alive[k >> 6] & bit(k):
                state.totals.fitness += state.rules[k].fitness
    for block in share_of_survey(state, len(state.alive)):
        for k in range(64 * block, 64 * (block + 1)):
            if state.alive[block] & bit(k):
                refresh_vote(state, k)


@entry
def rebuild_tables(state: State) -> None:
    """Work out the derived arrays from the saved ones, which stay as they are."""
    for block in range(len(state.alive)):
        state.alive[block] = state.block_votes[block] = 0
    for k in range(len(state.rules)):
        state.block_votes[k >> 6] += state.rules[k].vote
        if state.rules[k].numerosity > 0:
            _file_rule(state, k)
    index_all_rows(state)
    state.work.is_reusable = False
