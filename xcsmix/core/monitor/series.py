"""Noticing that the rows are several series in turn, such as those of many sensors.

The feature that names the series is the one whose categories' own previous targets forecast best.
It counts if they beat the row before, and come near the rules. Among independent rows they have at
least twice the loss of the noise.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Saved
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.monitor.runs import LAG_MEMORY, Runs
from xcsmix.core.xcs.rows.stream import Stream

FEWEST_SERIES, MOST_SERIES = 16, 1024  # that there is room for in a feature
MARGIN = 1.3  # between losses


class Series(Part, name="series"):
    runs: Runs
    previous: Annotated[Floats, Saved("symbolic", "series", "outputs", fill=math.nan)]
    # Mean losses: of each feature's previous targets, of the row before, and of the rules.
    losses: Annotated[Floats, Saved("symbolic")]
    stream_loss: Annotated[float, Saved()]
    rules_loss: Annotated[float, Saved()]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        is_on = known["symbolic"] and options["tracks_drift"] and options["drift"]
        series = min(max(known["categories"], FEWEST_SERIES), MOST_SERIES)
        return {"series": series} if is_on and not options["one_hot"] else None

    def dismiss(self) -> None:
        self.runs.findings.series_feature = -1


@kernel
def watch_series(series: Series, found: Findings, x: Floats, y: Floats, answer: Floats) -> None:
    stream = found.stream
    rate = 1.0 / min(stream.time / 4 + 1, LAG_MEMORY)
    plain = _loss(stream, y, series.runs.previous_target)
    series.stream_loss += rate * (plain - series.stream_loss)
    series.rules_loss += rate * (_loss(stream, y, answer) - series.rules_loss)
    best, least = -1, min(series.stream_loss / MARGIN, series.rules_loss * MARGIN)
    for column, j in enumerate(stream.symbolic_features):
        loss = plain
        if 0.0 <= x[j] < series.previous.shape[1]:
            previous = series.previous[column, int(x[j])]
            loss = plain if math.isnan(previous[0]) else _loss(stream, y, previous)
            for output in range(len(y)):
                previous[output] = y[output]
        series.losses[column] += rate * (loss - series.losses[column])
        loss = series.losses[column] / (MARGIN if j == found.series_feature else 1.0)
        if loss < least:
            best, least = j, loss
    found.series_feature = best


@kernel
def _loss(stream: Stream, y: Floats, guess: Floats) -> float:
    total = 0.0
    for output in range(len(y)):
        total += stream.output_weight[output] * (y[output] - guess[output]) ** 2
    return total if total < 1e300 else 1e300
