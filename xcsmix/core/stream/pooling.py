"""Weighing several outputs by their errors, as a Gaussian likelihood does.

In units of their own variances, an output that cannot be predicted would drown the errors of one
that can, and the rules would be chosen for its noise.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.stream.outliers import ROUNDING
from xcsmix.core.stream.window import TARGET_MEMORY

LEAST_LOSS = 2e-3  # of an output's variance, so that an exact one does not take over in turn


@kernel
def pool_by_errors(state: State, y: Floats) -> None:
    """Set the outputs' weights anew, in the units of the first that varies."""
    if len(y) == 1 or state.settings.one_hot:
        return
    weight, unit, pooled = state.row_weight[0], 0.0, 0.0
    rate = weight / (min(state.totals.time / 4, TARGET_MEMORY) + weight)
    for output in range(len(y)):
        variance = state.target_variance[output]
        loss = min((y[output] - state.mixed[output]) ** 2, 4.0 * variance)
        state.output_loss[output] += rate * (loss - state.output_loss[output])
        if variance > 0.0:
            rounding = (ROUNDING * state.target_mean[output]) ** 2
            scale = state.output_loss[output] + max(LEAST_LOSS * variance, 1e-300) + rounding
            unit = unit or scale
            state.output_weight[output] = min(unit / scale, 1e200) / len(y)
            pooled += state.output_weight[output] * variance
    state.totals.target_variance = max(pooled, 1e-280)
