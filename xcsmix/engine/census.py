"""What an experimenter reads off an engine: its statistics, and its parameters as they stand."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from xcsmix.core.state.state import State
from xcsmix.core.xcs.conditions.matching import count_matches
from xcsmix.core.xcs.population import EVENTS
from xcsmix.engine.base import Engine
from xcsmix.engine.journal import inputs_move

MOST_ROWS = 1000  # of the window, that the rules are matched against


def statistics_of(engine: Engine, features: Sequence[Hashable]) -> dict[str, Any]:
    state, rules = engine.state, engine.n_rules
    found: dict[str, Any] = {name: int(state.arrays[name]) if state else 0 for name in EVENTS}
    retired = int(state.population.retired) if state else 0  # these have no part in evolution
    rules, copies = rules - retired, int(state.population.numerosity) - retired if state else rules
    found |= {"macro_rules": rules, "micro_rules": copies}
    found["findings"] = findings_in_words(state, features) if state else []
    held = min(int(state.stream.time), state.sizes.window) if state else 0
    if state is None or not (held and rules):
        return found | {"match_set_size": math.nan, "generality": math.nan}
    # Drawn and not evenly spaced, which could fall in step with a periodic stream.
    places = np.random.default_rng(0).permutation(held)[:MOST_ROWS].astype(np.int64)
    counts = np.zeros(len(state.population.rules), np.int64)
    count_matches(state.population, places, counts)
    counts[state.population.rules["action"] == state.sizes.actions] = 0
    return found | {
        "match_set_size": float(counts.sum() / len(places)),
        "generality": float(counts @ state.population.rules["numerosity"] / (copies * len(places))),
    }


def findings_in_words(state: State, features: Sequence[Hashable]) -> list[str]:
    if not (found := state.findings):
        return []
    stands_for = state.sampling.stands_for if state.sampling else 1.0
    wild = state.outliers.passed if state.outliers else 0
    copies = state.copies.passed if state.copies else 0
    muted = " or ".join(repr(features[j]) for j in np.flatnonzero(found.is_muted).tolist())
    series = features[found.series_feature] if found.series_feature >= 0 else None
    changed_at = int(found.changed_at)
    if state.sampling and state.sampling.passed:  # which has counted every row since the alarm
        changed_at += state.rows_seen - state.sampling.rarity.rows - found.last_alarm
    is_sampled = found.needed_share < 1 and stands_for > 1.05
    moves = inputs_move(state)
    said = {
        "the inputs move over time, so rows from where they have been are kept": moves,
        "the rows are sorted by the target": found.is_sorted,
        f"no rule reads {muted}, which only creeps and tells nothing": muted,
        f"{copies:,} rows were copies of earlier ones, and were passed over": copies > 1,
        "each error is like the one before": found.has_runs and not found.is_sorted,
        "rare large errors fall on one side": found.has_long_tail,
        f"the rows are several series, one for each value of {series!r}": series is not None,
        f"a few rows tell most, so the rules learn 1 in {stands_for:.2g}, weighted": is_sampled,
        f"{wild:,} wild targets were passed over": wild > 1,
        f"the relation changed at about row {changed_at:,}": found.last_alarm > 0,
    }
    return [words for words, holds in said.items() if holds]


def values_in_force(engine: Engine, names: Iterable[str]) -> dict[str, Any]:
    """Return these options in the user's terms. What waits for the first row is None."""
    options, state = dict(engine.options), engine.state
    if options["absent"] == "unsaid":
        options["absent"] = "missing"
    if state and state.outliers and state.outliers.is_lifted:
        options["outlier_limit"] = 0.0
    if state is None and options["picks_local_model"]:
        options["local_model"] = None
    if share := options["relative_error_threshold"]:
        options["error_threshold"] = None
        if state is not None and engine.n_rules:
            options["error_threshold"] = share * math.sqrt(state.stream.pooled_variance)
    return {name: options[name] for name in names}
