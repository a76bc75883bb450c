"""What a smooth model does differently while its inputs move along a path.

The next row is then almost the last one. Its error favours rules that fit only the latest stretch
of the path, and it rises wherever the path enters new ground. Neither says what will hold on the
path's continuation.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.state import State
from xcsmix.core.population.credit import squared_error
from xcsmix.core.prediction.precision import GENERALITY

GENERALITY_SHIFT = -2.0  # so a rule's weight grows with its generality, and children are cut less
DISAGREEMENT_SHARE = 0.3


@kernel
def favour_general_rules(state: State) -> None:
    """Set the mixer's powers, in place of tuning them."""
    for kind in range(len(state.power_shift)):
        state.power_shift[kind] = GENERALITY_SHIFT if kind == GENERALITY else 0.0


@kernel
def excused_loss(state: State) -> float:
    """Return the loss that is no sign of change.

    On new ground the rules disagree with each other. After a change they agree, and are all wrong.
    """
    total = 0.0
    for i in range(state.work.n_members):
        total += squared_error(state, i, state.mixed)
    return DISAGREEMENT_SHARE * total / state.work.n_members
