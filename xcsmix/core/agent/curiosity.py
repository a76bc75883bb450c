"""Heading for what has been tried least, in a discrete space.

An action's appeal at an observation is 1 / (1 + its visits), or its outcomes' mean `promise` if
that is more. A stored step's promise is the best appeal where it leads, discounted. So it is
Q-learning in the window, paid for novelty, and it steers round whatever ends an episode.
"""

from xcsmix.core.agent.outcomes import key_of, list_steps
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.xcs.rows.stream import Stream

DISCOUNT = 0.97  # mild, since the safe way to a far place is slow where moves slip


@kernel
def rate_appeal(stream: Stream, transitions: Transitions, x: Floats, barred: Flags) -> float:
    """Set each action's `appeal` at x, and return the greatest."""
    appeal, visits = transitions.appeal, transitions.visits
    for action in range(len(appeal)):
        appeal[action] = visits[action] = 0.0
    for place in transitions.places[: list_steps(stream, transitions, key_of(x))]:
        action, frequency = stream.window_action[place], transitions.frequency[place]
        visits[action] += frequency
        appeal[action] += frequency / visits[action] * (transitions.promise[place] - appeal[action])
    greatest = 0.0
    for action in range(len(appeal)):
        appeal[action] = max(appeal[action], 1.0 / (1.0 + visits[action]))
        greatest = greatest if barred[action] else max(greatest, appeal[action])
    return greatest


@kernel
def refresh_promise(stream: Stream, transitions: Transitions, place: int) -> None:
    promise = 0.0
    if transitions.settings.merges_repeats and not transitions.terminated[place]:
        x, barred = transitions.next_x[place], transitions.next_forbidden[place]
        promise = DISCOUNT * rate_appeal(stream, transitions, x, barred)
    transitions.promise[place] = promise
