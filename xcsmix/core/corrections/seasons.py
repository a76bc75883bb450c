"""The previous target, moved on by the season, as in Holt and Winters's method.

Where the level wanders, rules of different ages disagree about it, and that blurs a daily shape. So
the shape gets a `binned` model of its own, of how far targets lie from their running level.
"""

from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.corrections.binned import Binned, learn_bins, read_bins
from xcsmix.core.corrections.blend import PREVIOUS, Blend
from xcsmix.core.corrections.cells import fade_gain, gain_of, learn_gain
from xcsmix.core.corrections.smoothers import TREND_RATE
from xcsmix.core.data.fields import COUNT, FINITE, Saved
from xcsmix.core.data.parts import Axes, Options
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream


class Seasons(Binned, name="seasons"):
    blend: Blend
    level: Annotated[Floats, Saved("outputs", within=FINITE)]  # of the targets less the season
    previous: Annotated[
        Floats, Saved("outputs", resets=True, within=FINITE)
    ]  # the last row's season
    gain: Annotated[Floats, Saved(2, resets=True, within=FINITE)]  # as `additive`'s, for steps
    rows: Annotated[int, Saved(within=COUNT)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return None if options["smooth"] else Binned.axes(options, known)  # bins make steps


@kernel
def add_season(stream: Stream, seasons: Seasons, x: Floats, forecast: Floats) -> None:
    read_bins(stream, seasons, x)
    for output in range(len(seasons.total)):
        forecast[PREVIOUS, output] += gain_of(seasons.gain) * (
            seasons.total[output] - seasons.previous[output]
        )


@kernel
def learn_season(p: Population, seasons: Seasons, x: Floats, y: Floats) -> None:
    misses = p.output_work
    read_bins(p.stream, seasons, x)
    seasons.rows += 1
    fade_gain(seasons.gain)
    for output in range(len(y)):
        step = y[output] - seasons.blend.runs.previous_target[output]
        learn_gain(
            p.stream, seasons.gain, output, seasons.total[output] - seasons.previous[output], step
        )
        misses[output] = y[output] - seasons.total[output] - seasons.level[output]
        seasons.level[output] += max(TREND_RATE, 1.0 / seasons.rows) * misses[output]
        seasons.previous[output] = seasons.total[output]
    if seasons.rows > 1:
        learn_bins(p.stream, seasons, misses, p.stream.output_weight)
