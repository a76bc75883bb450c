"""Replace a discrete agent's rules by few, general ones."""

from typing import NamedTuple

import numpy as np

from xcsmix.compaction.agent.cover import (
    Condition,
    Coverer,
    Demands,
    as_flags,
    holds_everything,
)
from xcsmix.compaction.agent.table import Table, demands_of, q_values_at, table_of
from xcsmix.core.agent.evolution import enrol
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.state.editing import keep_rules
from xcsmix.core.state.state import State
from xcsmix.core.xcs.population import ALL_SYMBOLS
from xcsmix.engine.packing import live_slots

ACCURATE_ERROR = 0.1  # of ε₀: what a new rule starts with
EVIDENCE = 5.0  # steps that this error counts for
DEFAULT_FITNESS = 1e-9
LEAK = 1e-3  # of ε₀: how far a default rule may pull a value past its limits


class Draft(NamedTuple):
    action: int
    condition: Condition
    value: float
    is_default: bool = False  # it matches everything, and yields to any other rule that matches


def rewrite_rules(state: State, transitions: Transitions, tolerance: float) -> bool:
    """Return False, and change nothing, if the new rules would be more than the old."""
    table = table_of(state, transitions, tolerance)
    demands = demands_of(table, tolerance, transitions.settings.gamma)
    room = len(live_slots(state))
    drafts: list[Draft] = []
    for action in range(len(transitions.q_values)):
        more = _drafts_for(state, table, demands, action, room - len(drafts))
        if more is None or len(drafts) + len(more) > room:
            return False
        drafts += more
    _install(state, drafts, tolerance)
    q_values = q_values_at(state, transitions, table.symbols)
    if (np.abs(q_values - np.clip(q_values, demands.low, demands.high)) > LEAK * tolerance).any():
        # This mixer heeds a rule however wrong it is, so the nearest rule must be the default.
        _install(state, [draft for draft in drafts if not draft.is_default], tolerance)
    return True


def _drafts_for(
    state: State, table: Table, demands: Demands, action: int, most: int
) -> list[Draft] | None:
    """Return an action's rules, with a default rule if they leave any input out."""
    p = state.population
    is_allowed = ~np.isnan(table.q_values[:, action])
    own = Demands._make(column[is_allowed, action] for column in demands)
    is_hint = (p.rules["numerosity"] > 0) & (p.rules["action"] == action)
    hints = np.where(table.is_tested, p.allowed[is_hint], ALL_SYMBOLS)
    patches = Coverer(table.symbols[is_allowed], own, hints).cover(most)
    if patches is None:
        return None
    is_stored, drafts = ~np.isnan(table.targets[is_allowed, action]), []
    for patch in patches:
        rows = as_flags(patch.rows, len(is_stored))
        mean = own.best[rows & is_stored if is_stored[rows].any() else rows].mean()
        value = np.clip(mean, own.low[rows].max(), own.high[rows].min())
        drafts.append(Draft(action, patch.condition, value))
    conditions = [draft.condition for draft in drafts]
    if drafts and not holds_everything(conditions, state.stream.symbol_count.tolist()):
        drafts.append(Draft(action, {}, own.best.mean(), is_default=True))
    return drafts


def _install(state: State, drafts: list[Draft], tolerance: float) -> None:
    """Give each rule the statistics of one that has learned all the stored steps it matches."""
    p, stream = state.population, state.stream
    keep_rules(p, np.zeros(len(p.rules), bool))
    steps, unit = slice(stream.time), stream.pooled_variance
    symbols, actions = stream.window_x[:, steps].astype(np.uint64), stream.window_action[steps]
    for k, draft in enumerate(drafts):
        p.allowed[k], matches = ALL_SYMBOLS, actions == draft.action
        for j, allowed in draft.condition.items():
            p.allowed[k, j] = allowed
            matches &= p.allowed[k, j] >> symbols[j] & np.uint64(1) > 0
        p.weights[k] = draft.value
        enrol(p, k, draft.action, DEFAULT_FITNESS if draft.is_default else 1.0)
        rule, count = p.rules[k], max(int(matches.sum()), 1)
        rule.error = np.sqrt(unit) if draft.is_default else ACCURATE_ERROR * tolerance
        rule.experience, rule.first_row = count, stream.time - len(actions)
        rule.count = rule.squared_count = rule.recent_count = EVIDENCE
        rule.variance = p.variance[k] = rule.error**2
        p.cost[k] = rule.recent_squares = rule.count * rule.variance
        rule.recent_prior = 0.0
