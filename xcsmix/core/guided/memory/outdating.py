"""Taking back the stored rows that a change has made wrong."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.guided.memory.retention import Retention
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.replay.search import index_action
from xcsmix.core.monitor.findings import Findings, has_covariate_shift
from xcsmix.core.xcs.rows.stream import NUMERIC_BINS
from xcsmix.core.xcs.rows.window import rows_held

SURE_ROWS = 3  # before an alarm; earlier ones may still be from before the change
FRINGE_BINS = 3


@kernel
def outdate_rows(replay: Replay, retention: Retention | None, found: Findings) -> None:
    """Take the weight from rows before the change: if the inputs move, only where they went."""
    stream = found.stream
    held, changed_at = rows_held(stream), found.changed_at
    is_local = has_covariate_shift(found)
    lower, upper = stream.recalled_x, stream.feature_work
    for j in range(len(lower)):
        lower[j], upper[j] = math.inf, -math.inf
        for place in range(held):
            if stream.window_time[place] >= found.last_alarm - SURE_ROWS:
                value = stream.window_x[j, place]
                lower[j], upper[j] = min(lower[j], value), max(upper[j], value)
        # They have been as good as everywhere on a side where few rows lie beyond them.
        if lower[j] <= stream.bin_edges[j, FRINGE_BINS]:
            lower[j] = -math.inf
        if upper[j] > stream.bin_edges[j, NUMERIC_BINS - FRINGE_BINS]:
            upper[j] = math.inf
    for place in range(held):
        is_outdated = stream.window_time[place] < changed_at
        if is_local and is_outdated:
            for j in range(len(lower)):
                value = stream.window_x[j, place]
                is_outdated &= not (value < lower[j] or value > upper[j])
        if is_outdated and stream.window_weight[place] > 0.0:
            if retention:
                retention.former_weight[place] = stream.window_weight[place]
            stream.window_weight[place] = 0.0
            index_action(stream, replay, place)
