"""Concepts that have ended, kept dormant in case they return.

At an alarm the model is copied as it was before the change. When the errors rise again, each copy
predicts the rows since, and one that does about as well as it used to takes the model's place.
"""

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import LATEST_ROWS, State
from xcsmix.core.population import allocation
from xcsmix.core.supervised.rehearsal import unlearn_since
from xcsmix.core.supervised.step import predict_rows
from xcsmix.mixing import _resolve

MOST_DORMANT = 3
FEWEST_ROWS = 300  # of a concept that is worth keeping
FEWEST_TRIAL_ROWS = 3
BETTER_BY = 2.0  # a dormant model's loss against the present one's,
WORSE_BY = 4.0  # and against its own of old


Dormant = tuple[State, ...]  # oldest first; they are never changed


def with_past_of(dormant: Dormant, state: State) -> Dormant:
    """Add a copy of the model without the rows since its errors began to rise."""
    if not (state.settings.keeps_regions and _has_settled(state)):  # unlearning needs replay
        return dormant
    past = allocation.snapshot(state)
    unlearn_since(past, past.totals.last_calm + 1)
    past.totals.excess_loss, past.totals.recent_loss = 0.0, past.totals.typical_loss
    past.totals.last_calm = past.totals.time
    return (*dormant, past)[-MOST_DORMANT:]


def without_last_alarm(dormant: Dormant, state: State) -> Dormant:
    return tuple(past for past in dormant if past.totals.time != state.totals.last_alarm)


def rows_on_trial(state: State) -> tuple[Floats, Floats, Floats]:
    """Return the latest rows since the rise began, with their targets and weights."""
    totals = state.totals
    start = totals.last_calm if _has_settled(state) else totals.changed_at
    places = np.arange(max(start + 1, totals.time - LATEST_ROWS, 0), totals.time) % LATEST_ROWS
    X, Y = (latest[:, places].T.copy() for latest in (state.latest_x, state.latest_y))
    return X, Y, state.latest_weight[places]


def wake(dormant: Dormant, present: State, X: Floats, Y: Floats) -> tuple[State | None, Dormant]:
    """Return a copy of the model whose concept these rows show, if any does, and the others."""
    if not dormant or len(X) < FEWEST_TRIAL_ROWS:
        return None, dormant
    sizes = present.sizes
    trials = [
        allocation.grown(p, present.symbol_count, sizes.outputs, sizes.categories) for p in dormant
    ]
    losses = [_loss(trial, X, Y, present.output_weight) for trial in trials]
    best = int(np.argmin(losses))
    is_as_of_old = losses[best] <= WORSE_BY * dormant[best].totals.typical_loss
    if not (is_as_of_old and BETTER_BY * losses[best] < present.totals.recent_loss):
        return None, dormant
    return allocation.snapshot(trials[best]), dormant[:best] + dormant[best + 1 :]


def can_grow(past: State, present: State) -> bool:
    was, now = past.sizes, present.sizes
    return (
        (was.actions, was.window) == (now.actions, now.window)
        and all(getattr(was, n) <= getattr(now, n) for n in ("features", "outputs", "categories"))
        and bool((past.symbol_count <= present.symbol_count[: was.features]).all())
    )


def _has_settled(state: State) -> bool:
    return state.totals.last_calm - state.totals.changed_at >= FEWEST_ROWS


def _loss(past: State, X: Floats, Y: Floats, output_weight: Floats) -> float:
    view, means = allocation.with_own_scratch(past), np.empty_like(Y)
    _resolve("precision").install(view)
    predict_rows(view, X, means, means[:0])
    return float(np.mean((means - Y) ** 2 @ output_weight))
