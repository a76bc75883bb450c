"""The errors of the rehearsed rows, which calibrate intervals far from the present."""

from typing import Annotated

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Saved, Scratch
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.breeder import Breeder
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import standardised_residual


class Rehearsal(Part, name="rehearsal"):
    breeder: Breeder
    # As `window_residual` and `window_spread`.
    residual: Annotated[Floats, Saved("numbers", "window", fill=np.nan)]
    spread: Annotated[Floats, Saved("numbers", "window")]
    x: Annotated[Floats, Scratch("features")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["keeps_regions"] else None


@kernel
def record_rehearsal(p: Population, rehearsal: Rehearsal, y: Floats) -> None:
    place = (p.stream.time - 1) % len(p.stream.window_time)  # the clock has moved on
    for output in range(len(rehearsal.residual)):
        miss, spread = y[output] - p.mixed[output], p.spread[output]
        rehearsal.residual[output, place] = standardised_residual(miss, spread)
        rehearsal.spread[output, place] = spread
