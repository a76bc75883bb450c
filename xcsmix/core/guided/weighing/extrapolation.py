"""Beyond the range of all inputs so far, favouring the rules whose rows span the most.

Only their slopes can be trusted far.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Setting
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.trends import Trends
from xcsmix.core.guided.weighing.powers import Powers
from xcsmix.core.xcs.mixing.precision import LOG_VARIANCE
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream

WIDE_ENOUGH = 9.0  # a rule is not held back if the inputs' range is at most so many deviations
SAFE_REACH = 0.5  # in a rule's own deviations
TUNED_REACH = 0.015  # of the range, beyond which the tuned shifts are half gone
MISFIT_POWER = 3.0  # then added to the variance's: a rule that fits badly has no straight trend


class Extrapolation(Part, name="extrapolation"):
    overreach_power: Annotated[float, Setting()]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["overreach_power"] else None


@kernel
def favour_wide_rules(
    p: Population,
    extrapolation: Extrapolation,
    powers: Powers | None,
    trends: Trends | None,
    x: Floats,
) -> None:
    """Change the logarithms in `precision`."""
    if not _is_beyond_range(p.stream, x):
        return
    scores, faded = p.precision[: p.n_members], _fading(p, trends, x) if trends else 0.0
    logs = powers.log_evidence if powers else p.log_evidence
    for i in range(len(scores)):
        overreach = _overreach(p, p.members[i], x)
        scores[i] -= extrapolation.overreach_power * math.log(1.0 + overreach)
        scores[i] -= faded * MISFIT_POWER * logs[i, LOG_VARIANCE]
        if powers:
            for kind in range(len(powers.shift)):
                scores[i] += faded * powers.shift[kind] * logs[i, kind]


@kernel
def _is_beyond_range(stream: Stream, x: Floats) -> bool:
    is_beyond = False
    for j in range(len(x)):
        is_beyond |= (x[j] < stream.lowest[j]) | (x[j] > stream.highest[j])
    return is_beyond


@kernel
def _fading(p: Population, trends: Trends, x: Floats) -> float:
    """Along a trend the powers were tuned on the next row. Return how much of that is gone at x."""
    stream = p.stream
    has_trend, distance = False, 0.0
    for k in p.members[: p.n_members]:
        has_trend |= trends.is_trend[k]
    for j in range(len(x) if has_trend else 0):
        gap = max(stream.lowest[j] - x[j], x[j] - stream.highest[j])
        extent = stream.highest[j] - stream.lowest[j]
        if gap > 0.0 and extent > 0.0 and stream.symbol_count[j] == 0:
            distance += min(gap / extent / TUNED_REACH, 1e100) ** 2
    return distance / (1.0 + distance)


@kernel
def _overreach(p: Population, k: int, x: Floats) -> float:
    """Return x's squared distance from all earlier inputs, in units of rule k's reach."""
    stream = p.stream
    total = 0.0
    for i, j in enumerate(p.source[k]):
        if j < 0:
            continue
        gap = max(stream.lowest[j] - x[j], x[j] - stream.highest[j])
        extent = max(stream.highest[j] - stream.lowest[j], 1e-300)
        narrowness = p.inverse_scale[k, i] - WIDE_ENOUGH / extent
        if 0.0 < gap < math.inf and narrowness > 0.0 and stream.symbol_count[j] == 0:
            total += (gap * narrowness) ** 2
    return min(total / SAFE_REACH**2, 1e300)
