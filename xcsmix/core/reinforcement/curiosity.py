"""Heading for what has not been tried, in a discrete space.

An action that is untried at an observation has an appeal of 1. A stored step's `promise` is the
best appeal where it leads, discounted. So it is Q-learning in the window, paid for novelty.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.data.state import State
from xcsmix.core.reinforcement.outcomes import key_of, list_steps
from xcsmix.core.reinforcement.transitions import Transitions

DISCOUNT = 0.7
LEAST_PROMISE = 0.01  # less counts as none, so that exploring ends up uniform


@kernel
def rate_appeal(state: State, transitions: Transitions, x: Floats, barred: Flags) -> float:
    """Set each action's `appeal` at x: the promise of its newest outcome. Return the greatest."""
    appeal = transitions.appeal
    for action in range(len(appeal)):
        appeal[action] = 1.0
    for row in range(list_steps(state, transitions, key_of(x)) - 1, -1, -1):
        place = transitions.places[row]
        appeal[state.window_action[place]] = transitions.promise[place]
    greatest = 0.0
    for action in range(len(appeal)):
        greatest = greatest if barred[action] else max(greatest, appeal[action])
    return greatest


@kernel
def refresh_promise(state: State, transitions: Transitions, place: int) -> None:
    promise = 0.0
    if transitions.settings.merges_repeats and not transitions.terminated[place]:
        x, barred = transitions.next_x[place], transitions.next_forbidden[place]
        promise = DISCOUNT * rate_appeal(state, transitions, x, barred)
    transitions.promise[place] = promise if promise > LEAST_PROMISE else 0.0
