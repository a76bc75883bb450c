"""What a row is worth: where a few rows hold all that there is to learn, the rules get few others.

With a rare class or rare large claims, a newborn's latest rows would hold one or two of them. So
each row is given to the rules with a chance in proportion to its deviation or its error, and
weighted by the inverse of that chance, which leaves means unbiased (Horvitz and Thompson 1952).
Ordinary targets and errors are not so concentrated, and then every row is given.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import COUNT, FINITE, Saved, average, summed
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import rows_held

DEVIATION, ERROR = range(2)  # the lines of `sizes`
MEAN, SQUARE = range(2)
# Evenness is the squared mean size over the mean square: 0.64 if normal, 4p for a class of rate p.
EVEN = 0.45
ORDINARY_ROWS = 0.7  # their chance over the evenness, which makes about three for each rare row
FIRST_ROWS_GIVEN = 300.0  # so many rows are given for each factor of e in the stream's length
SIZE_MEMORY, UNIT_MEMORY = 50_000, 300
STALE_UNIT = 1.25


class Sampling(Part, name="sampling"):
    mean: Annotated[Floats, Saved("outputs", merge=average, within=FINITE)]  # of all the targets
    sizes: Annotated[Floats, Saved("outputs", 2, 2, merge=average, within=(0, math.inf))]
    rows: Annotated[int, Saved(merge=summed, within=COUNT)]  # in those, since the last change
    passed: Annotated[int, Saved(merge=summed, within=COUNT)]
    # How many rows a given one stands for on average: of late, and in the stored weights.
    stands_for: Annotated[float, Saved(fill=1, merge=average, within=(1, 1e18))]
    unit: Annotated[float, Saved(fill=1, merge=average, within=(1, 1e18))]
    has_passed: Annotated[bool, Saved()]  # over the last row

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["calibrates"] and options["evolution"] == "guided" else None


@kernel
def draw_worth(p: Population, sampling: Sampling, y: Floats, answer: Floats) -> float:
    """Return the factor on the row's weight, which is 0 if it is passed over."""
    share = _chance_of(p.stream, sampling, y, answer)
    sampling.has_passed = share < 1.0 and not chance(p.random, share)
    if sampling.has_passed:
        sampling.passed += 1
        return 0.0
    sampling.stands_for += (1.0 / share - sampling.stands_for) / UNIT_MEMORY
    ratio = sampling.unit / sampling.stands_for
    if not 1.0 / STALE_UNIT < ratio < STALE_UNIT:
        sampling.unit = sampling.stands_for
        for place in range(rows_held(p.stream)):
            p.stream.window_weight[place] = min(ratio * p.stream.window_weight[place], 1e30)
    return 1.0 / (share * sampling.unit)


@kernel
def _chance_of(stream: Stream, sampling: Sampling, y: Floats, answer: Floats) -> float:
    """The most even output decides, so that none is starved for another's sake."""
    sampling.rows += 1
    weight, evenness, size = stream.row_weight, 0.0, 1.0
    rate = weight / (min(sampling.rows - 1, SIZE_MEMORY) + weight)
    for output, sizes in enumerate(sampling.sizes):
        sampling.mean[output] += rate * (y[output] - sampling.mean[output])
        deviation, error = abs(y[output] - sampling.mean[output]), abs(y[output] - answer[output])
        # A young model's errors must soon be forgotten.
        own = (
            _follow(sizes[DEVIATION], deviation, rate),
            _follow(sizes[ERROR], error, min(2 * rate, 1.0)),
        )
        if sizes[DEVIATION, MEAN] > 0.0:
            evenness = max(evenness, own[0], own[1])
            size = max(size, max(deviation, error) / sizes[DEVIATION, MEAN])
    if not 0.0 < evenness < EVEN:
        return 1.0
    least = ORDINARY_ROWS * evenness / (1.0 - evenness / EVEN)
    return min(max(least, FIRST_ROWS_GIVEN / sampling.rows) * size, 1.0)


@kernel
def _follow(sizes: Floats, size: float, rate: float) -> float:
    """Add a size, and return how evenly the sizes are spread over the rows."""
    size = min(size, 1e150)
    sizes[MEAN] += rate * (size - sizes[MEAN])
    sizes[SQUARE] += rate * (size * size - sizes[SQUARE])
    return sizes[MEAN] ** 2 / sizes[SQUARE] if sizes[SQUARE] > 1e-300 else 1.0


@kernel
def is_sampling(sampling: Sampling) -> bool:
    return sampling.unit > 1.0


@kernel
def rare_loss(sampling: Sampling | None, found: Findings) -> float:
    """Return what the typical loss lacks of the mean. Among sampled rows, that is no change."""
    if sampling and sampling.stands_for > 1.0:
        return max(found.uncapped_loss - found.typical_loss, 0.0) * min(
            sampling.stands_for - 1.0, 1.0
        )
    return 0.0
