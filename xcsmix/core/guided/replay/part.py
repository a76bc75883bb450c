"""An index of the window's rows, and room for a rule's."""

from typing import Annotated

from xcsmix.core.data.bits import AT_ONCE
from xcsmix.core.data.fields import Derived, Scratch, Setting
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Bytes, Floats, Integers, Words
from xcsmix.core.monitor.findings import MOST_EFFORT, Findings

ROW_BLOCK = 4096  # rows of the window that are searched at a time
ROOT_WEIGHT, LEVERAGE, RESIDUAL, SQUARED_ERROR = range(4)  # the lines of `work`


class Replay(Part, name="replay"):
    findings: Findings | None
    replay_rows: Annotated[int, Setting()]  # that a newborn learns
    groups_symbols: Annotated[bool, Setting()]  # whether its indicators are chosen by the target
    hinge_loss: Annotated[bool, Setting()]  # for classes

    # See `search`.
    row_bins: Annotated[Bytes, Derived("features", "row_bits")]
    rows_by_action: Annotated[Words, Derived("actions", "row_words")]
    bins_wanted: Annotated[Words, Scratch("features")]
    mask: Annotated[Words, Scratch("mask")]
    union: Annotated[Words, Scratch("mask")]
    marked: Annotated[Integers, Scratch("markable")]  # the places of the mask's bits
    places: Annotated[Integers, Scratch("listed")]  # of the rows that were last sought,
    matched_share: Annotated[float, Scratch()]  # and the share of the window that they stand for
    stride: Annotated[float, Scratch()]  # 1 if a sample has every row that matches
    # See `design`.
    design: Annotated[Floats, Scratch("lines", "listed")]
    work: Annotated[Floats, Scratch(4, "listed")]
    levels: Annotated[Floats, Scratch("lines")]
    gram: Annotated[Floats, Scratch("lines", "lines")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        rows = options["replay_rows"] * (MOST_EFFORT if options["is_adaptive"] else 1)
        words = -(-known["window"] // 64)
        return (
            {
                "row_words": words,
                "row_bits": 64 * words,
                "markable": 64 * words + AT_ONCE,
                "mask": max(words, ROW_BLOCK // 64),
                "listed": rows + 72,  # a search overshoots by up to a word
                "lines": known["terms"] + known["outputs"],
            }
            if options["evolution"] == "guided"
            else None
        )
