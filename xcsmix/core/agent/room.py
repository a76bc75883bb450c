"""When an agent needs a larger budget or window. Kernels cannot allocate, so the engine does."""

from xcsmix.core.agent.outcomes import steps_recur
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import rows_held

ENOUGH_ROOM, OUT_OF_RULES, OUT_OF_WINDOW = range(3)
RULES_PER_STEP = 16  # that a growing budget allows for each stored step, counting copies


@kernel
def room_wanted(p: Population, transitions: Transitions, is_novel: bool) -> int:
    """A task whose steps recur is worth holding whole. One with endless steps never could be."""
    settings, held, budget = transitions.settings, rows_held(p.stream), p.settings.max_rules
    if not steps_recur(transitions):
        return ENOUGH_ROOM
    if settings.grows_window and is_novel and held == len(transitions.reward):
        return OUT_OF_WINDOW
    if settings.grows_rules and budget <= p.numerosity < RULES_PER_STEP * held:
        return OUT_OF_RULES
    return ENOUGH_ROOM
