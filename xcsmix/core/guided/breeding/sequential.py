"""Subsumption by a sequential test: a rule as good as the whole system subsumes those inside it.

The textbook asks for an error below ε₀, which noise forbids. Here each rule runs Wald's (1945)
sequential test of its own predictions against the mixed ones, on the rows since its birth.
"""

from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.lanes import in_fours
from xcsmix.core.data.fields import Saved
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.regret import (
    OWN,
    REGRET_DECAY,
    REGRET_PRIOR,
    SYSTEM,
    Regrets,
    regret,
    regret_prior,
)
from xcsmix.core.xcs.conditions.operators import contains
from xcsmix.core.xcs.credit import generality, squared_error
from xcsmix.core.xcs.evolution.deletion import change_numerosity
from xcsmix.core.xcs.population import Population

TOLERANCE = 0.005  # a rule whose loss is within this share of the system's gains on it
SURE_RATIO = 4.0
LEAST_RATIO, MOST_RATIO = -3.0, 6.0  # so that new evidence can soon overturn old
FAR_BETTER = 0.7  # a regret
PROBATION = 700  # rows of the stream


class SequentialTest(Part, name="sequential"):
    regrets: Regrets
    log_ratio: Annotated[Floats, Saved("slots")]  # of the likelihoods: the rule's over the system's

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["evolution"] == "guided" else None


@kernel
def update_ratios(p: Population, sequential: SequentialTest, y: Floats, loss: float) -> None:
    """Add (system's loss − own loss) / 2σ². Regret's sums give σ², and must have the row."""
    prior, rows = (
        2.0 * regret_prior(sequential.regrets.findings),
        1.0 / (1.0 - REGRET_DECAY) + REGRET_PRIOR,
    )
    for i in in_fours(p.n_members):
        k, own = p.members[i], min(squared_error(p, i, y), 1e300)
        losses = sequential.regrets.losses[k]
        gain = ((1.0 + TOLERANCE) * loss - own) / (losses[OWN] + losses[SYSTEM] + prior)
        ratio = sequential.log_ratio[k] + rows * p.stream.row_weight * gain
        sequential.log_ratio[k] = min(max(ratio, LEAST_RATIO), MOST_RATIO)


@kernel
def find_subsumer(p: Population, sequential: SequentialTest) -> int:
    """Return the most general member that is surely as good as the system, or -1.

    There is none where a member is far better than the system, which then has more to learn.
    """
    subsumer, widest = -1, 0.0
    for k in p.members[: p.n_members]:
        if sequential.log_ratio[k] > SURE_RATIO and regret(sequential.regrets, k) < FAR_BETTER:
            return -1
        if sequential.log_ratio[k] > SURE_RATIO and generality(p, k) > widest:
            subsumer, widest = k, generality(p, k)
    return subsumer


@kernel
def subsume_if_sure(p: Population, sequential: SequentialTest) -> bool:
    """Remove the members inside a subsumer that have had time to show as much, and have not.

    Return whether there is a subsumer.
    """
    subsumer, kept = find_subsumer(p, sequential), 0
    if subsumer < 0:
        return False
    for k in p.members[: p.n_members]:
        rule = p.rules[k]
        has_failed = p.stream.time - rule.born > PROBATION and sequential.log_ratio[k] <= SURE_RATIO
        if has_failed and regret(sequential.regrets, k) > FAR_BETTER and contains(p, subsumer, k):
            p.subsumptions += rule.numerosity
            change_numerosity(p, k, -rule.numerosity)
        else:
            p.members[kept], kept = k, kept + 1
    p.n_members = kept
    return True


@kernel
def restart_tests(sequential: SequentialTest) -> None:
    for k in range(len(sequential.log_ratio)):
        sequential.log_ratio[k] = 0.0
