"""Shrink an agent's population. Discrete rules are written anew, and any others are pruned."""

import numpy as np

from xcsmix.compaction.agent.pruning import prune_rules
from xcsmix.compaction.agent.rewriting import rewrite_rules
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.state.state import State
from xcsmix.core.xcs.settings import CONSTANT


def compact_rules(state: State, transitions: Transitions) -> None:
    p, stream = state.population, state.stream
    if not stream.time:
        return
    scale = float(np.sqrt(stream.pooled_variance))
    tolerance = p.settings.error_threshold + p.settings.relative_error_threshold * scale
    is_symbolic = stream.symbol_count.all() and p.settings.degree == CONSTANT
    if not (is_symbolic and rewrite_rules(state, transitions, tolerance)):
        prune_rules(state, transitions, tolerance, scale)
