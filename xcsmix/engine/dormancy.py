"""Concepts that have ended, kept dormant in case they return.

At an alarm the model is copied as it was before the change. When the errors rise again, each copy
predicts the rows since, and one that does about as well as it used to takes the model's place.
"""

from typing import NamedTuple

import numpy as np

from xcsmix.core.adaptation.tracking import CENTRE
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import LATEST_ROWS, Sizes, State
from xcsmix.core.models.summary import MEAN
from xcsmix.core.population import allocation
from xcsmix.core.population.growth import grown
from xcsmix.core.population.slots import rebuild_tables
from xcsmix.core.stream.movement import FALLS, RISES
from xcsmix.core.supervised.rehearsal import unlearn_since
from xcsmix.core.supervised.step import predict_rows
from xcsmix.engine.packing import nested, pack_state, unnested, unpack_state
from xcsmix.mixing import _resolve
from xcsmix.parameters.checks import require
from xcsmix.storage.model_file import Arrays

MOST_DORMANT = 3
FEWEST_ROWS = 300  # of a concept that is worth keeping
FEWEST_TRIAL_ROWS = 3
FEWEST_LATER_ROWS = 8  # if the first of them are to be left out
BETTER_BY = 2.0  # a dormant model's loss against the present one's,
WORSE_BY = 4.0  # and against its own of old


Dormant = tuple[State, ...]  # oldest first; they are never changed


def with_past_of(dormant: Dormant, state: State) -> Dormant:
    """Add a copy of the model without the rows since its errors began to rise."""
    if not (state.findings.keeps_regions and _has_settled(state)):  # unlearning needs replay
        return dormant
    past = state.copy()
    unlearn_since(past, past.cusum.last_calm + 1)
    past.cusum.excess_loss, past.cusum.recent_loss = 0.0, past.findings.typical_loss
    past.cusum.last_calm = past.stream.time
    past.kalman.weights[:] = past.kalman.blend_sums[:] = 0.0  # they have been chasing the change
    return (*dormant, past)[-MOST_DORMANT:]


def without_last_alarm(dormant: Dormant, state: State) -> Dormant:
    return tuple(past for past in dormant if past.stream.time != state.findings.last_alarm)


def rows_on_trial(state: State) -> tuple[Floats, Floats, Floats]:
    """Return the latest rows since the rise began, with their targets and weights."""
    start = state.cusum.last_calm if _has_settled(state) else state.findings.changed_at
    places = np.arange(max(start + 1, state.stream.time - LATEST_ROWS, 0), state.stream.time) % LATEST_ROWS
    X, Y = (latest[:, places].T.copy() for latest in (state.order.latest_x, state.order.latest_y))
    return X, Y, state.order.latest_weight[places]


class Waking(NamedTuple):
    state: State  # a copy of the model whose concept has returned
    rows: int  # how many of the latest are of that concept
    others: Dormant


class _Trial(NamedTuple):
    loss: float
    rows: int
    place: int
    gaps: Floats


def wake(dormant: Dormant, present: State, X: Floats, Y: Floats) -> Waking | None:
    """Find the model whose concept these rows show, if any does."""
    if len(X) < FEWEST_TRIAL_ROWS:
        return None
    sizes, trials = present.sizes, []
    pasts = [grown(p, present.stream.symbol_count, sizes.outputs, sizes.categories) for p in dormant]
    for place, past in enumerate(pasts):
        for gaps in _possible_gaps(past, present, X):
            losses = _losses(past, X - gaps, Y, present.stream.output_weight)
            if rows := _rows_as_of_old(losses, past.findings.typical_loss):
                trials.append(_Trial(losses[-rows:].mean(), rows, place, gaps))
    best = min(trials, key=lambda trial: trial.loss, default=None)
    if best is None or BETTER_BY * best.loss >= present.cusum.recent_loss:
        return None
    others = dormant[: best.place] + dormant[best.place + 1 :]
    return Waking(_moved(pasts[best.place], best.gaps), best.rows, others)


def _possible_gaps(past: State, present: State, X: Floats) -> list[Floats]:
    """If a feature tells the time, a concept may take up where it left off, or have gone on."""
    rises, falls = present.order.steps[:, RISES], present.order.steps[:, FALLS]
    is_clock = ((rises == 0) != (falls == 0)) & (present.stream.symbol_count == 0)
    last = past.order.latest_x[:, (past.stream.time - 1) % LATEST_ROWS]
    gaps = np.where(is_clock, np.nan_to_num(X[0] - last), 0.0)
    return [np.zeros_like(gaps), gaps][: 1 + int(gaps.any())]


def _rows_as_of_old(losses: Floats, typical: float) -> int:
    """Count the latest rows that are predicted about as well as ever, if they are enough.

    The rise in the errors is often dated a few rows early.
    """
    counts = np.arange(1, len(losses) + 1)
    is_enough = counts >= min(max(FEWEST_LATER_ROWS, len(losses) / 2), len(losses))
    is_as_of_old = losses[::-1].cumsum() <= WORSE_BY * typical * counts
    return int(counts[is_enough & is_as_of_old].max(initial=0))


def _moved(past: State, gaps: Floats) -> State:
    """Return a copy in which each feature's values are greater by its gap."""
    state = past.copy()
    for array in (state.population.lower, state.population.upper, state.stream.lowest, state.stream.highest, state.findings.x_at_change):
        array += gaps
    for array in (state.stream.window_x, state.order.latest_x, state.stream.bin_edges):
        array += gaps[:, None]
    filtered = state.kalman.frame[:, 2:, CENTRE]  # the first two terms are no features
    for array in (state.ellipsoid_centre, state.linear.frame[:, MEAN], filtered):
        array += gaps[: array.shape[-1]]
    state.population.centre[:] += np.where(state.population.source >= 0, gaps[np.maximum(state.population.source, 0)], 0.0)
    state.fourier.phases[:] -= state.fourier.directions @ gaps
    state.rebuild()
    return state


def pack(dormant: Dormant) -> tuple[list[dict[str, int]], Arrays]:
    """Return each model's sizes, and the arrays of all."""
    arrays: Arrays = {}
    for place, past in enumerate(dormant):
        arrays |= nested(f"dormant/{place}", pack_state(past))
    return [past.sizes._asdict() for past in dormant], arrays


def unpack(
    sizes: list[dict[str, int]], arrays: Arrays, settings: np.ndarray, present: State | None
) -> Dormant:
    """Undo `pack`, or raise `ValueError`."""
    require(len(sizes) <= MOST_DORMANT, "too many models are dormant")
    dormant = tuple(
        unpack_state(unnested(f"dormant/{place}", arrays), settings, Sizes(**own))
        for place, own in enumerate(sizes)
    )
    fits = all(present and _can_grow(past, present) for past in dormant)
    require(fits, "a dormant model does not fit the present one")
    return dormant


def _can_grow(past: State, present: State) -> bool:
    was, now = past.sizes, present.sizes
    return (
        (was.actions, was.window) == (now.actions, now.window)
        and all(getattr(was, n) <= getattr(now, n) for n in ("features", "outputs", "categories"))
        and bool((past.stream.symbol_count <= present.stream.symbol_count[: was.features]).all())
    )


def _has_settled(state: State) -> bool:
    return state.cusum.last_calm - state.findings.changed_at >= FEWEST_ROWS


def _losses(past: State, X: Floats, Y: Floats, output_weight: Floats) -> Floats:
    view, means = past.with_own_scratch(), np.empty_like(Y)
    _resolve("precision").install(view)
    predict_rows(view, X, means, means[:0])
    return (means - Y) ** 2 @ output_weight
