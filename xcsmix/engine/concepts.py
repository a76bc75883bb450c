"""A concept repository: models of concepts that have ended, in case they recur.

At an alarm the model is copied as it was before the change. When the errors rise again, each copy
predicts the rows since, and one that does about as well as it used to takes the model's place.

Where the inputs move, as with a date or through a sorted file, what was learned in between may
still hold where it was learned. So the model stays, and is only given the copy's rules.
"""

import math
from typing import NamedTuple

import numpy as np

from xcsmix.core.adaptive.upkeep import refit_rules
from xcsmix.core.data.parts import SAVED, Options
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.monitor.change import Cusum
from xcsmix.core.monitor.order import LATEST_ROWS
from xcsmix.core.state.growth import grown
from xcsmix.core.state.layout import Sizes
from xcsmix.core.state.state import State
from xcsmix.core.state.stepping import predict_rows
from xcsmix.core.xcs.population import EVENTS
from xcsmix.engine.journal import inputs_move
from xcsmix.engine.packing import nested, pack_state, unnested, unpack_state
from xcsmix.engine.pooling import all_rules, confined, keep_most_useful, move_to_clock, recounted
from xcsmix.mixing import _resolve
from xcsmix.parameters.checks import require
from xcsmix.storage.model_file import Arrays

MOST_CONCEPTS = 3
FEWEST_ROWS = 300  # of a concept that is worth keeping
FEWEST_TRIAL_ROWS = 3
FEWEST_LATER_ROWS = 8  # if the first of them are to be left out
BETTER_BY = 2.0  # a stored model's loss against the present one's,
WORSE_BY = 4.0  # and against its own of old


Repository = tuple[State, ...]  # oldest first; they are never changed


def with_past_of(repository: Repository, state: State) -> Repository:
    """Add a copy of the model without the rows since its errors began to rise."""
    # Unlearning needs replay.
    if not (state.cusum and state.cusum.findings.keeps_regions and _has_settled(state.cusum)):
        return repository
    past = state.copy()
    cusum = _cusum_of(past)
    past.stream.window_weight[past.stream.window_time > cusum.last_calm] = 0.0
    past.rebuild()
    refit_rules(past.system, cusum.last_calm + 1)
    cusum.reset()
    cusum.recent_loss = cusum.findings.typical_loss
    # These have been following the change, and would let the old rules pass for the new concept.
    for part in (part for part in past.parts if part.name in ("kalman", "blend", "copies")):
        part.reset()
    return (*repository, past)[-MOST_CONCEPTS:]


def without_last_alarm(repository: Repository, cusum: Cusum) -> Repository:
    return tuple(past for past in repository if past.stream.time != cusum.findings.last_alarm)


def rows_on_trial(cusum: Cusum) -> tuple[Floats, Floats, Floats]:
    """Return the latest rows since the rise began, with their targets and weights."""
    order, time = cusum.order, cusum.findings.stream.time
    start = cusum.last_calm if _has_settled(cusum) else cusum.findings.changed_at
    places = np.arange(max(start + 1, time - LATEST_ROWS, 0), time) % LATEST_ROWS
    X, Y = (latest[:, places].T.copy() for latest in (order.latest_x, order.latest_y))
    return X, Y, order.latest_weight[places]


class Recurrence(NamedTuple):
    state: State  # the model whose concept has returned
    rows: int  # how many of the latest are of that concept
    gaps: Floats  # by which their features are ahead of those that it was asked with
    others: Repository


class _Trial(NamedTuple):
    loss: float
    rows: int
    place: int
    gaps: Floats


def find_recurring(
    repository: Repository, present: State, cusum: Cusum, X: Floats, Y: Floats
) -> Recurrence | None:
    """Find the model whose concept these rows show, if any does."""
    if len(X) < FEWEST_TRIAL_ROWS:
        return None
    sizes, trials = present.sizes, []
    pasts = [
        grown(p, present.stream.symbol_count, sizes.outputs, sizes.categories) for p in repository
    ]
    for place, past in enumerate(pasts):
        is_beyond = _reach_beyond(past, X) != 0
        if is_beyond.any() and not inputs_move(present):  # it would displace what it does not know
            continue
        for gaps in _possible_gaps(past, X, is_beyond):
            losses = _losses(past, X - gaps, Y, present.stream.output_weight)
            if rows := _rows_as_of_old(losses, _cusum_of(past).findings.typical_loss):
                trials.append(_Trial(losses[-rows:].mean(), rows, place, gaps))
    best = min(trials, key=lambda trial: trial.loss, default=None)
    if best is None or BETTER_BY * best.loss >= cusum.recent_loss:
        return None
    others = repository[: best.place] + repository[best.place + 1 :]
    return Recurrence(pasts[best.place], best.rows, best.gaps, others)


def in_place_of(present: State, back: Recurrence) -> State:
    state = back.state.copy()
    for name in EVENTS:
        state.arrays[name][...] = present.arrays[name]
    return state


def grafted(back: Recurrence, present: State, X: Floats) -> State:
    """Return the present model with the concept's rules added. The rows X show that concept."""
    past, pooled, sizes = back.state.copy(), pack_state(present), present.sizes
    if past.sizes.mixer_width != sizes.mixer_width:  # the mixer has been swapped since
        past = past.with_mixer_memory(sizes.mixer_width, sizes.mixer_shared)
    for part in past.parts:
        part.translate(back.gaps)
    added = pack_state(past)
    if (reach := _reach_beyond(past, X)).any():  # the copy knows nothing of the way here
        j = int(abs(reach).argmax())
        ahead = math.copysign(math.inf, reach[j])
        border = np.nanmin(X[:, j]) if ahead > 0 else np.nanmax(X[:, j])
        added = confined(added, j, border, ahead)
        lowest, highest = _cusum_of(present).findings.range_before[j]
        if not lowest <= border <= highest:  # the present rules know nothing of what is ahead
            pooled = confined(pooled, j, np.nextafter(border, -ahead), -ahead)
    move_to_clock(added, int(present.stream.time))
    pooled |= all_rules([pooled, added]) | {name: pooled[name] for name in EVENTS}
    pooled["rules"]["last_ga"] = np.minimum(pooled["rules"]["last_ga"], pooled["turns"])
    keep_most_useful(pooled, present.options["max_rules"])
    state = unpack_state(recounted(pooled), present.options, sizes)
    _cusum_of(state).expect(_cusum_of(past).findings.typical_loss)
    if state.kalman:
        state.kalman.reset()
    return state


def carry_over(present: State, past: State) -> None:
    """Give a model that has returned what belongs to the stream, and to no concept."""
    own = (
        "smoothers.",
        "seasons.",
        "blend.",
        "findings.series_feature",
        "outliers.passed",
        "copies.passed",
    )
    for key in (key for key in present.arrays if key in SAVED and key.startswith(own)):
        past.arrays[key][...] = present.arrays[key]


def _possible_gaps(past: State, X: Floats, is_beyond: Flags) -> list[Floats]:
    """If a feature tells the time, a concept may take up where it left off, or have gone on."""
    gaps = np.where(is_beyond, np.nan_to_num(X[0] - _latest_input(past)), 0.0)
    return [np.zeros_like(gaps), gaps][: 1 + int(gaps.any())]


def _reach_beyond(past: State, X: Floats) -> Floats:
    """Return how far all the rows lie above (up to 1) or below each range that the model knew."""
    lowest, highest = past.stream.lowest, past.stream.highest
    above, below = np.fmin.reduce(X) - highest, np.fmax.reduce(X) - lowest
    beyond, reach = np.select([above > 0, below < 0], [above, below]), np.zeros(len(lowest))
    is_beyond = (beyond != 0) & (lowest <= highest) & (past.stream.symbol_count == 0)
    reach[is_beyond] = beyond[is_beyond] / (highest - lowest + abs(beyond))[is_beyond]
    return reach


def _latest_input(state: State) -> Floats:
    return _cusum_of(state).order.latest_x[:, (state.stream.time - 1) % LATEST_ROWS]


def _rows_as_of_old(losses: Floats, typical: float) -> int:
    """Count the latest rows that are predicted about as well as ever, if they are enough.

    The rise in the errors is often dated a few rows early.
    """
    counts = np.arange(1, len(losses) + 1)
    is_enough = counts >= min(max(FEWEST_LATER_ROWS, len(losses) / 2), len(losses))
    is_as_of_old = losses[::-1].cumsum() <= WORSE_BY * typical * counts
    return int(counts[is_enough & is_as_of_old].max(initial=0))


def pack(repository: Repository) -> tuple[list[dict[str, int]], Arrays]:
    """Return each model's sizes, and the arrays of all."""
    arrays: Arrays = {}
    for place, past in enumerate(repository):
        arrays |= nested(f"concepts/{place}", pack_state(past))
    return [past.sizes._asdict() for past in repository], arrays


def unpack(
    sizes: list[dict[str, int]], arrays: Arrays, options: Options, present: State | None
) -> Repository:
    """Undo `pack`, or raise `ValueError`."""
    require(
        len(sizes) <= MOST_CONCEPTS * bool(present and present.cusum),
        "too many concepts are stored",
    )
    repository = tuple(
        unpack_state(unnested(f"concepts/{place}", arrays), options, Sizes(**own))
        for place, own in enumerate(sizes)
    )
    fits = all(present and _can_grow(past, present) for past in repository)
    require(fits, "a stored concept does not fit the present one")
    return repository


def _can_grow(past: State, present: State) -> bool:
    was, now = past.sizes, present.sizes
    return (
        (was.actions, was.window) == (now.actions, now.window)
        and all(getattr(was, n) <= getattr(now, n) for n in ("features", "outputs", "categories"))
        and bool((past.stream.symbol_count <= present.stream.symbol_count[: was.features]).all())
    )


def _has_settled(cusum: Cusum) -> bool:
    return cusum.last_calm - cusum.findings.changed_at >= FEWEST_ROWS


def _cusum_of(state: State) -> Cusum:
    """Only a model that watches for change stores concepts, and they have its parts."""
    assert state.cusum is not None
    return state.cusum


def _losses(past: State, X: Floats, Y: Floats, output_weight: Floats) -> Floats:
    means = np.empty_like(Y)
    _resolve("precision").install(past)
    predict_rows(past, X, means, means[:0])
    return (means - Y) ** 2 @ output_weight
