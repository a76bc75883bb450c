"""Faults that take many rows to show. The rows are reviewed each time that their number doubles.

What would give a wrong model is refused. What only goes unused gets a warning, once.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES
from xcsmix._warn import warn
from xcsmix.core.state.state import State
from xcsmix.encoding.absence import FEWEST_ROWS, refuse_sparse
from xcsmix.encoding.blocks import joined
from xcsmix.encoding.columns import Columns
from xcsmix.engine.packing import live_slots
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.learners.parts import Parts
from xcsmix.parameters.supervised import breeds

MANY_CATEGORIES = 300
ID_SHARE = 0.9
MOST_ROWS = 1000  # are drawn from the window, and from a batch
MOST_LEFT_OUT, LATEST_ROWS = 0.5, 100

UNTRIED_SHARE, FEWEST_RULES = 0.9, 100
FEATURES_PER_SPAN = 10  # of cover_radius, with which a new rule matches a few rows in a hundred

SAME_SIZE, MOST_OF_THEM = 0.02, 0.9  # shares of the largest target, and of the far ones

_FULL, _FAR = object(), object()


def is_review_due(parts: Parts[SupervisedEngine, Any], coming_rows: int) -> bool:
    return _rows_learned(parts) + coming_rows >= parts.next_notice


def review_keys(parts: Parts[SupervisedEngine, Any], rows: Sequence[Any], blocks: list) -> None:
    """Refuse mappings, given also as encoded blocks, if their absent keys may well mean 0."""
    if parts.engine.options["absent"] != "unsaid":
        return
    columns = blocks[-1][1]
    if absent := set().union(*(columns.awaited.difference(row.keys()) for row in _some_of(rows))):
        stored = _some_of(parts.stored_inputs().T), parts.columns
        known = joined([stored], columns), _some_of(joined(blocks, columns))
        refuse_sparse(columns, np.concatenate(known), absent)


def review_vocabulary(
    parts: Parts[SupervisedEngine, Any], rows: Sequence[Any], columns: Columns
) -> None:
    """Refuse sparse rows once most of their keys find no room. A tail of rare ones may go."""
    share = parts.left_out_share
    for index, row in enumerate(rows):
        left_out = sum(key not in columns.positions for key in row.keys())  # noqa: SIM118 (a Series)
        share += (left_out / max(len(row), 1) - share) / LATEST_ROWS
        if share > MOST_LEFT_OUT:
            raise ValueError(
                f"row {index}: most keys of the latest rows are past the limit of "
                f"{MAX_FEATURES:,} features, and would be ignored. Filter the names or hash them "
                "to fewer, for a new model"
            )
    parts.left_out_share = share


def may_cover_for_ever(parts: Parts[SupervisedEngine, Any]) -> bool:
    return parts.engine.options["evolution"] == "textbook" and breeds(parts.engine.options)


def refuse_endless_covering(parts: Parts[SupervisedEngine, Any]) -> None:
    state = parts.engine.state
    if state is not None and may_cover_for_ever(parts) and _covers_for_ever(state):
        raise ValueError(
            "nearly every row matches no rule, so rules are made and deleted before they can "
            f"learn. Raise {_wider_covering(state)}, or use the adaptive preset"
        )


def warn_of_rows(parts: Parts[SupervisedEngine, Any]) -> None:
    columns, time, notices = parts.columns, _rows_learned(parts), {}
    for name, known in zip(columns.keys, columns.categories, strict=True):
        if len(known) >= MANY_CATEGORIES and (fault := _fault_of(len(known), time)):
            notices[name] = f"column {name!r} {fault}"
    if columns.has_left_out_names:
        notices[_FULL] = (
            f"the rows have brought more names than the limit of {MAX_FEATURES:,} features, "
            "so further ones are ignored. If they matter, filter the names or hash them to fewer"
        )
    if _FAR not in parts.warned_of and (value := _far_value(parts.engine.state)) is not None:
        notices[_FAR] = (
            f"a target of about {value:,g} recurs far from the others, and counts in the mean. "
            "If it is a code for a missing value, leave those rows out"
        )
    if time >= parts.next_notice:
        parts.next_notice = max(2 * time, FEWEST_ROWS)
    _warn_once(notices, parts.warned_of)


def _far_value(state: State | None) -> float | None:
    """Return the value of rare large targets, if they are all alike."""
    if not (state and state.findings and state.findings.has_long_tail):
        return None
    for targets in state.stream.window_y[:, : state.stream.time]:
        sizes = abs(targets - np.median(targets))
        far = sizes > sizes.max() / 2
        value = np.median(targets[far]) if far.any() else 0.0
        alike = np.count_nonzero(abs(targets[far] - value) < SAME_SIZE * sizes.max())
        if alike > max(2, MOST_OF_THEM * far.sum()) and targets[~far].std():
            return float(f"{value:.4g}")
    return None


def _some_of(rows: Any) -> Any:
    if len(rows) <= MOST_ROWS:
        return rows
    # Drawn and not evenly spaced, which could fall in step with a periodic stream.
    places = np.random.default_rng(0).choice(len(rows), MOST_ROWS, replace=False)
    return rows[places] if isinstance(rows, np.ndarray) else [rows[i] for i in places]


def _rows_learned(parts: Parts[SupervisedEngine, Any]) -> int:
    state = parts.engine.state
    return 0 if state is None else state.rows_seen


def _warn_once(notices: dict[Hashable, str], warned_of: set[Hashable]) -> None:
    for subject in [subject for subject in notices if subject not in warned_of]:
        warned_of.add(subject)
        warn(notices[subject])


def _fault_of(categories: int, rows: int) -> str | None:
    if categories > ID_SHARE * rows:
        return (
            "has a new value in nearly every row, like an id, and so teaches nothing. Leave it out"
        )
    if categories == MAX_CATEGORIES:
        return (
            f"has too many categories. Only the first {MAX_CATEGORIES:,} are told apart, so "
            "group the rare ones"
        )
    return None


def _covers_for_ever(state: State) -> bool:
    """Look for a full population whose rules have met only the row that made them."""
    p = state.population
    settings = p.settings
    is_full = state.stream.time > p.numerosity >= max(settings.max_rules, FEWEST_RULES)
    return bool(is_full and np.mean(p.rules["experience"][live_slots(state)] <= 1) > UNTRIED_SHARE)


def _wider_covering(state: State) -> str:
    symbolic, settings, advice = len(state.stream.symbolic_features), state.population.settings, []
    if numeric := state.sizes.features - symbolic:
        radius = max(2 * settings.cover_radius, numeric / FEATURES_PER_SPAN)
        advice.append(f"cover_radius to about {radius:.2g}")
    if symbolic:
        advice.append(f"wildcard_probability above {settings.wildcard_probability:g}")
    return " and ".join(advice)
