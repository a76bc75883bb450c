"""The weights of the `precision` mixer: inverse variance, repaired for an evolving population.

    weight = numerosity · (v(1 + h))⁻ᵖ / g

The recent variance v starts from a prior, so that a young rule cannot claim to be exact. The
leverage h discounts a rule far from its data, and the generality g favours specific rules.
"""

import math

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import add_up, in_fours, once, quick_exp, quick_log
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.credit import generality, recent_variance
from xcsmix.core.xcs.population import Population

LOG_VARIANCE, LOG_LEVERAGE, LOG_GENERALITY = range(3)  # of `log_evidence`


@kernel
def score_precisions(p: Population) -> None:
    """Set `precision` to the logarithm of each member's weight for one copy."""
    for i in in_fours(p.n_members):
        p.precision[i] = log_precision(p, i, p.log_evidence[i])


@inlined_kernel
def log_precision(p: Population, i: int, logs: Floats) -> float:
    """Return that of the i-th member, and leave in `logs` what it is made of."""
    k, settings = p.members[i], p.settings
    logs[LOG_VARIANCE] = quick_log(recent_variance(p, k))
    logs[LOG_LEVERAGE] = quick_log(1.0 + p.leverage[i])
    logs[LOG_GENERALITY] = quick_log(generality(p, k)) if settings.favours_specific else 0.0
    unsure = logs[LOG_VARIANCE] + logs[LOG_LEVERAGE]
    return -settings.precision_power * unsure - logs[LOG_GENERALITY]


@kernel
def normalise_precisions(p: Population) -> None:
    """Turn those logarithms into weights that count the copies and add up to 1."""
    weights, largest, total = p.precision[: p.n_members], -math.inf, 0.0
    for weight in weights:
        largest = max(largest, weight)
    for i in in_fours(len(weights)):
        weights[i] = p.rules[p.members[i]].numerosity * quick_exp(weights[i] - largest)
        total += once(i, weights[i])
    total = add_up(total)
    for i in in_fours(len(weights)):
        weights[i] /= total
