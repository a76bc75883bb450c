"""What a smooth model does differently while its inputs move along a path.

The next row is then almost the last one. Its error favours rules that fit only the latest stretch
of the path, and it rises wherever the path enters new ground. Neither says what will hold on the
path's continuation.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.guided.weighing.powers import Powers
from xcsmix.core.xcs.credit import squared_error
from xcsmix.core.xcs.mixing.precision import LOG_GENERALITY
from xcsmix.core.xcs.population import Population

GENERALITY_SHIFT = -2.0  # so a rule's weight grows with its generality, and children are cut less
DISAGREEMENT_SHARE = 0.3


@kernel
def favour_general_rules(powers: Powers) -> None:
    """Set the mixer's powers, in place of tuning them."""
    for kind in range(len(powers.shift)):
        powers.shift[kind] = GENERALITY_SHIFT if kind == LOG_GENERALITY else 0.0


@kernel
def disagreement(p: Population) -> float:
    """Return the loss that is no sign of change.

    On new ground the rules disagree with each other. After a change they agree, and are all wrong.
    """
    total = 0.0
    for i in range(p.n_members):
        total += squared_error(p, i, p.mixed)
    return DISAGREEMENT_SHARE * total / p.n_members
