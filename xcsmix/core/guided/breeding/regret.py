"""Each rule's recent loss beside the whole system's on the same rows."""

from typing import Annotated

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import in_fours
from xcsmix.core.data.fields import Saved
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.xcs.credit import VARIANCE_FLOOR, squared_error
from xcsmix.core.xcs.population import Population

OWN, SYSTEM = range(2)
REGRET_DECAY = 0.95
REGRET_PRIOR = 3.0  # rows of typical loss that both sums start from


class Regrets(Part, name="regrets"):
    findings: Findings
    losses: Annotated[Floats, Saved("slots", 2)]  # decaying sums

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["learns_from_mix"] or options["evolution"] == "guided" else None


@kernel
def update_regret(p: Population, regrets: Regrets, y: Floats, loss: float) -> None:
    weight = p.stream.row_weight
    for i in in_fours(p.n_members):
        losses, own = regrets.losses[p.members[i]], squared_error(p, i, y)
        losses[OWN] = REGRET_DECAY * losses[OWN] + min(weight * own, 1e300)
        losses[SYSTEM] = REGRET_DECAY * losses[SYSTEM] + min(weight * loss, 1e300)


@inlined_kernel
def regret(regrets: Regrets, k: int) -> float:
    """Return the rule's recent loss over the system's on the same rows, shrunk towards 1.

    Unlike the error, it does not depend on how noisy the rule's region is, and it counts only
    rows that came after the rule's birth.
    """
    losses, prior = regrets.losses[k], regret_prior(regrets.findings)
    return min(max((losses[OWN] + prior) / (losses[SYSTEM] + prior), 1e-12), 1e12)


@kernel
def regret_prior(found: Findings) -> float:
    return REGRET_PRIOR * found.typical_loss + VARIANCE_FLOOR * found.stream.pooled_variance
