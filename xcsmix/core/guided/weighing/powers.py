"""Tuning the `precision` mixer by the mixed prediction's error.

    weight = numerosity · v⁻ᵃ · (1 + h)⁻ᵇ · g⁻ᶜ · n⁻ᵈ · r⁻ᵉ

Beside that mixer's variance v, leverage h and generality g stand the rule's count of rows n and its
regret r. The powers start at (p, p, 1, 0, 0). A noisy stream is best served by general rules and a
clean one by specific rules, so the powers then follow the gradient of the error.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.lanes import in_fours, quick_log
from xcsmix.core.data.fields import Saved, Scratch, Setting, average, first
from xcsmix.core.data.memories import LASTING_MEMORY
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.regret import Regrets, regret
from xcsmix.core.monitor.findings import effort
from xcsmix.core.xcs.mixing.precision import LOG_GENERALITY, LOG_VARIANCE, log_precision
from xcsmix.core.xcs.population import Population

LOG_COUNT, LOG_REGRET, KINDS = range(LOG_GENERALITY + 1, LOG_GENERALITY + 4)
LARGEST_SHIFT = 8.0
SQUARES_PRIOR = 0.05  # keeps the first, tiny gradients from making whole steps


class Powers(Part, name="powers"):
    regrets: Regrets
    power_rate: Annotated[float, Setting()]  # AdaGrad's step
    shift: Annotated[Floats, Saved(KINDS, merge=average)]  # from where they started
    squares: Annotated[Floats, Saved(KINDS, merge=first)]  # AdaGrad's sums
    log_evidence: Annotated[Floats, Scratch("members", KINDS)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["learns_from_mix"] else None


@kernel
def score_by_powers(p: Population, powers: Powers) -> None:
    """As `score_precisions`, with the tuned powers."""
    # With rare events a low variance only means that a rule has met few of them.
    unearned = p.settings.precision_power * (1.0 - powers.regrets.findings.needed_share)
    for i in in_fours(p.n_members):
        k, logs = p.members[i], powers.log_evidence[i]
        score = log_precision(p, i, logs)
        score += unearned * logs[LOG_VARIANCE]
        logs[LOG_COUNT] = quick_log(1.0 + p.rules[k].count)
        logs[LOG_REGRET] = quick_log(regret(powers.regrets, k))
        for kind in range(KINDS):
            score -= powers.shift[kind] * logs[kind]
        p.precision[i] = score


@kernel
def specificity(powers: Powers) -> float:
    """Return the power by which specific rules are favoured."""
    return 1.0 + powers.shift[LOG_GENERALITY] + powers.shift[LOG_COUNT]


@kernel
def tune_powers(p: Population, powers: Powers, y: Floats) -> None:
    """Take an AdaGrad step down the squared error of the prediction that `precision` gives.

    For a power θ of the statistic s, ∂mixed/∂θ = −Σψ·(prediction − mixed)·log s.
    """
    stream = p.stream
    size, pull = p.n_members, p.member_work
    rate = powers.power_rate / math.sqrt(effort(powers.regrets.findings))  # rare events are noisy
    for i in range(size):
        pull[i] = 0.0
    for output in range(len(y)):
        mixed = 0.0
        for i in range(size):
            mixed += p.precision[i] * p.prediction[i, output]
        error = (y[output] - mixed) * stream.output_weight[output] / stream.pooled_variance
        error *= stream.row_weight
        for i in range(size):
            pull[i] += error * p.precision[i] * (p.prediction[i, output] - mixed)
    for kind in range(KINDS):
        gradient = 0.0
        for i in range(size):
            gradient += pull[i] * (powers.log_evidence[i, kind] - powers.log_evidence[0, kind])
        if not abs(gradient) < 1e100:
            continue
        powers.squares[kind] = (1.0 - 1.0 / LASTING_MEMORY) * powers.squares[
            kind
        ] + gradient * gradient
        step = gradient / math.sqrt(powers.squares[kind] + SQUARES_PRIOR)
        shift = powers.shift[kind] - rate * step
        powers.shift[kind] = min(max(shift, -LARGEST_SHIFT), LARGEST_SHIFT)
