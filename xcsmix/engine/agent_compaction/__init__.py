"""Shrink an agent's population. Discrete rules are written anew, and any others are pruned."""

import numpy as np

from xcsmix.core.data.records import CONSTANT
from xcsmix.core.data.state import State
from xcsmix.core.reinforcement.transitions import Transitions
from xcsmix.engine.agent_compaction.pruning import prune_rules
from xcsmix.engine.agent_compaction.rewriting import rewrite_rules


def compact_rules(state: State, transitions: Transitions) -> None:
    if not state.stream.time:
        return
    scale = float(np.sqrt(state.stream.pooled_variance))
    tolerance = state.population.settings.error_threshold + state.population.settings.relative_error_threshold * scale
    is_symbolic = state.stream.symbol_count.all() and state.population.settings.degree == CONSTANT
    if not (is_symbolic and rewrite_rules(state, transitions, tolerance)):
        prune_rules(state, transitions, tolerance, scale)
