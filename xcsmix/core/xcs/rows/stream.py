"""The latest rows, and what they say of each column."""

from typing import Annotated, Any

import numpy as np

from xcsmix.core.data.fields import (
    COUNT,
    FINITE,
    Derived,
    Saved,
    Scratch,
    average,
    first,
    greatest,
    least,
    summed,
    union,
)
from xcsmix.core.data.parts import Arrays, Axes, Options, Part
from xcsmix.core.data.records import Floats, Integers, Words

BINS = 64  # for each feature in the index: one for each bit of a symbol set
MISSING_BIN = BINS - 1
NUMERIC_BINS = 32
SURVEY_ROWS = 128
FIRST_ROWS = 16  # these set the first scales


class Stream(Part, name="stream", prefix=""):
    time: Annotated[int, Saved(merge=summed, within=COUNT)]  # rows learned
    is_seeded: Annotated[
        bool, Saved()
    ]  # its first rules were learned elsewhere, and are no guesses
    mean_weight: Annotated[float, Saved(merge=average, within=(0, FINITE[1]))]  # of a row

    window_x: Annotated[Floats, Saved("features", "window")]
    window_y: Annotated[Floats, Saved("outputs", "window", within=FINITE)]
    window_extra: Annotated[Floats, Saved("extras", "window", within=FINITE)]
    window_action: Annotated[Integers, Saved("window")]  # 0 unless an agent's
    window_time: Annotated[Integers, Saved("window", within=(0, "time"))]  # when the row came
    window_weight: Annotated[Floats, Saved("window", within=(0, 1e30))]
    # What intervals are calibrated on: each row's error before it was learned, in units of its
    # spread, at the time modulo `window`.
    window_residual: Annotated[Floats, Saved("numbers", "window", fill=np.nan)]
    window_spread: Annotated[Floats, Saved("numbers", "window")]

    symbol_count: Annotated[Integers, Saved("features", merge=first)]  # 0 for a numeric feature
    symbolic_features: Annotated[Integers, Derived("symbolic")]
    symbols_seen: Annotated[Words, Saved("features", merge=union)]  # a bit for each
    span: Annotated[Floats, Saved("features", merge=greatest)]  # the range without its tails
    bin_edges: Annotated[Floats, Saved("features", NUMERIC_BINS, merge=first)]  # quantiles
    lowest: Annotated[Floats, Saved("features", fill=np.inf, merge=least)]
    highest: Annotated[Floats, Saved("features", fill=-np.inf, merge=greatest)]

    least_target: Annotated[Floats, Saved("outputs", fill=np.inf, merge=least)]
    target_mean: Annotated[Floats, Saved("outputs", merge=average, within=FINITE)]
    target_variance: Annotated[Floats, Saved("outputs")]
    output_weight: Annotated[Floats, Saved("outputs", merge=first)]  # pools the squared errors
    pooled_variance: Annotated[float, Saved(fill=1, merge=average)]  # the unit of every variance

    # The present row: its weight, and any inputs that the caller has worked out for it.
    row_weight: Annotated[float, Scratch(fill=1)]
    extra: Annotated[Floats, Scratch("extras")]
    # Any kernel may borrow these until it returns.
    recalled_x: Annotated[Floats, Scratch("features")]
    feature_work: Annotated[Floats, Scratch("features")]
    sample: Annotated[Floats, Scratch(SURVEY_ROWS)]
    positive_span: Annotated[Floats, Scratch("features")]  # see `plugged.context`

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes:
        return {"numbers": 0 if options["one_hot"] else known["outputs"]}

    @classmethod
    def merged(cls, stacked: Arrays, rows: np.ndarray) -> dict[str, Any]:
        joint = super().merged(stacked, rows)
        between = (stacked["target_mean"] - joint["target_mean"]) ** 2
        return joint | {
            "target_variance": average(stacked["target_variance"] + between, rows),
            "is_seeded": (stacked["is_seeded"] | (rows >= FIRST_ROWS)).any(),
        }
