"""How large the noise is at an input, beyond what the rules' own spread says.

A rule has one variance, and where the mean is simple a few wide rules take over. So the logarithm
of each error's size, in units of that spread, gets an additive model of its own, with a cell for
each bin of each feature. The spread is multiplied by what it predicts.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.corrections.cells import CELL_MEMORY, add_cell, learn_cell, shrinkage
from xcsmix.core.data.fields import FINITE, Saved, Scratch
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.xcs.conditions.index import bin_of
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import BINS, Stream
from xcsmix.core.xcs.rows.survey import EARLY_ROWS

MOST_FEATURES = 32
LEAST_SIZE, MOST_SIZE = 0.2, 20.0  # the first is added, since a near miss tells little
PRODUCT, SQUARE, ROWS = range(3)  # of `sums`
SUMS_MEMORY = 5000.0


class Noise(Part, name="noise"):
    level: Annotated[Floats, Saved("outputs", resets=True, within=(-10, 10))]
    means: Annotated[Floats, Saved("noisy", BINS, "outputs", resets=True, within=FINITE)]
    counts: Annotated[Floats, Saved("noisy", BINS, resets=True, within=FINITE)]
    sums: Annotated[Floats, Saved("noisy", 3, resets=True, within=FINITE)]
    bins: Annotated[Integers, Scratch("noisy")]
    total: Annotated[Floats, Scratch("outputs")]
    shares: Annotated[Floats, Scratch("outputs", fill=1)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        is_on = options["calibrates"] and not options["one_hot"]
        return {"noisy": min(known["features"], MOST_FEATURES)} if is_on else None


@kernel
def scale_spread(stream: Stream, noise: Noise, x: Floats, spread: Floats, nearness: float) -> None:
    """Far from the present, intervals go by the rehearsed rows, whose errors it has not seen."""
    for output in range(len(spread)):
        noise.total[output] = 0.0
    for j in range(len(noise.bins)):
        place = noise.bins[j] = bin_of(stream, j, x[j])
        add_cell(noise.total, noise.means[j, place], _trust(noise, j, place))
    for output in range(len(spread)):
        noise.total[output] = min(max(noise.total[output], -5.0), 5.0)
        spread[output] *= math.exp(nearness * noise.total[output])


@kernel
def _trust(noise: Noise, j: int, place: int) -> float:
    return shrinkage(noise.counts[j, place], noise.sums[j, PRODUCT], noise.sums[j, SQUARE])


@kernel
def learn_noise(p: Population, noise: Noise, y: Floats, answer: Floats) -> None:
    """Learn from the row whose spread has just been scaled."""
    misses, time = p.output_work, p.stream.time
    for output in range(len(y)):
        if not 0.0 < p.spread[output] < math.inf:
            return
        size = min(abs(y[output] - answer[output]) / p.spread[output], MOST_SIZE)
        misses[output] = math.log(size + LEAST_SIZE) - noise.level[output] - noise.total[output]
    for output in range(len(y)):
        level = noise.level[output] + misses[output] / min(time / 8 + 1, CELL_MEMORY)
        noise.level[output] = min(max(level, -10.0), 10.0)
    for j in range(len(noise.bins) if time > EARLY_ROWS else 0):
        place, sums = noise.bins[j], noise.sums[j]
        count, trust = min(noise.counts[j, place], CELL_MEMORY), _trust(noise, j, place)
        product, square = learn_cell(
            noise.shares, noise.means[j, place], misses, trust, 1.0 / (count + 1.0)
        )
        noise.counts[j, place] = count + 1.0
        if count > 0.0:
            sums[ROWS] = min(sums[ROWS] + 0.5, SUMS_MEMORY)  # so later rows count for more
            sums[PRODUCT] += (product - sums[PRODUCT]) / (sums[ROWS] + 1.0)
            sums[SQUARE] += (square - sums[SQUARE]) / (sums[ROWS] + 1.0)


@kernel
def forget_noise(noise: Noise, j: int) -> None:
    """Drop what has been learned in a feature's bins."""
    for place in range(BINS if j < len(noise.counts) else 0):
        noise.counts[j, place] = 0.0
