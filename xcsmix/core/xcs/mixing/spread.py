"""The uncertainty of a mixed prediction."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.lanes import add_up, in_fours, once, where
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import NUMERIC_BINS, Stream
from xcsmix.core.xcs.settings import PLUGGED

HUGE_VARIANCE = 1e305


@kernel
def predict_mean(p: Population) -> None:
    """Answer where there is no rule at all."""
    stream = p.stream
    for output in range(len(p.mixed)):
        variance = stream.target_variance[output] if stream.time > 0 else math.inf
        p.mixed[output] = stream.target_mean[output]
        p.spread[output] = math.sqrt(variance)


@kernel
def measure_spread(p: Population, x: Floats, by_whole_range: bool) -> None:
    """Set `spread` to the root of Σψ·(s²(1 + h) + (prediction − mixed)²).

    A rule too young to have a variance is given the target's. The weights of a linear mixer
    are no distribution, so their magnitudes stand in.
    """
    novelty = _novelty(p.stream, x, by_whole_range) if p.settings.evolves else 0.0
    has_gaps = False
    for value in x:
        has_gaps |= math.isnan(value)
    has_gaps &= p.settings.degree != PLUGGED  # whose weights are no slopes
    for output in range(len(p.mixed)):
        prior = p.stream.target_variance[output]
        total, mass, imputed = 0.0, 0.0, p.member_work
        for place in range(p.n_members if has_gaps else 0):
            imputed[place] = _imputed_variance(p, p.members[place], output, x)
        for i in in_fours(p.n_members):
            k, weight = p.members[i], abs(p.mixing_weight[i])
            variance = p.variance[k, output] * (1.0 + p.leverage[i])
            variance = where(p.rules[k].variance >= 0.0, variance, prior)
            if has_gaps:
                variance += imputed[i]
            disagreement = p.prediction[i, output] - p.mixed[output]
            total += once(i, weight * min(variance + disagreement * disagreement, HUGE_VARIANCE))
            mass += once(i, weight)
        total, mass = add_up(total), add_up(mass)
        variance = total / mass if mass > 0.0 else prior
        p.spread[output] = math.sqrt(min(variance + novelty * prior, HUGE_VARIANCE))


@kernel
def _imputed_variance(p: Population, k: int, output: int, x: Floats) -> float:
    """Return what the missing features would have added: each has about unit variance."""
    total = 0.0
    for i, j in enumerate(p.source[k]):
        total += p.weights[k, output, 1 + i] ** 2 if j >= 0 and math.isnan(x[j]) else 0.0
    return total


@kernel
def _novelty(stream: Stream, x: Floats, by_whole_range: bool) -> float:
    """Return x's squared distance, in spans, past half a span around the recent inputs or all.

    Rules clip their features, so their leverage alone would stop growing there.
    """
    total = 0.0
    for j in range(len(x)):
        if stream.span[j] > 0.0 and stream.symbol_count[j] == 0:
            low, high = stream.bin_edges[j, 0], stream.bin_edges[j, NUMERIC_BINS - 1]
            if by_whole_range:
                low, high = min(low, stream.lowest[j]), max(high, stream.highest[j])
            gap = max(low - x[j], x[j] - high) / stream.span[j] - 0.5
            total += gap * gap if gap > 0.0 else 0.0
    return min(total, 1e100)
