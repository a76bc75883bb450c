"""Weighing several outputs by their errors, as a Gaussian likelihood does.

In units of their own variances, an output that cannot be predicted would drown the errors of one
that can, and the rules would be chosen for its noise.
"""

from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Saved, average
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import ROUNDING, TARGET_MEMORY

LEAST_LOSS = 2e-3  # of an output's variance, so that an exact one does not take over in turn


class Pooling(Part, name="pooling"):
    loss: Annotated[Floats, Saved("outputs", merge=average)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        is_on = options["learns_from_mix"] and known["outputs"] > 1 and not options["one_hot"]
        return {} if is_on else None


@kernel
def pool_by_errors(p: Population, pooling: Pooling, y: Floats) -> None:
    """Set the outputs' weights anew, in the units of the first that varies."""
    stream = p.stream
    weight, unit, pooled = stream.row_weight, 0.0, 0.0
    rate = weight / (min(stream.time / 4, TARGET_MEMORY) + weight)
    for output in range(len(y)):
        variance = stream.target_variance[output]
        loss = min((y[output] - p.mixed[output]) ** 2, 4.0 * variance)
        pooling.loss[output] += rate * (loss - pooling.loss[output])
        if variance > 0.0:
            rounding = (ROUNDING * stream.target_mean[output]) ** 2
            scale = pooling.loss[output] + max(LEAST_LOSS * variance, 1e-300) + rounding
            unit = unit or scale
            stream.output_weight[output] = min(unit / scale, 1e200) / len(y)
            pooled += stream.output_weight[output] * variance
    stream.pooled_variance = max(pooled, 1e-280)
