"""Choosing few rules that predict like the whole population.

The rules are pruned against the population's own predictions, not against the targets, so
there is no noise to overfit, and inputs between the window's rows can be judged too.
"""

from typing import NamedTuple

import numpy as np

from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.data.state import State
from xcsmix.mixing._batch import match_sets

KEPT_SHARE = 0.2
HARMLESS_LOSS = 0.01  # of the model's own squared error: while under it, pruning goes on
ROUND_SHARE = 0.03
PROBES = 12_000


class _Matches(NamedTuple):
    """An entry for each probe and each rule that matches it."""

    probe: Integers
    slot: Integers
    weight: Floats
    deviation: Floats  # of the rule's outputs from the mixed ones, in the pooled unit


def rules_to_keep(state: State, most: int | None) -> np.ndarray:
    """Return a mask of the slots, by dropping in rounds the rules that would be missed least."""
    matches = _survey(state, _probes(state))
    is_kept = state.rules["numerosity"] > 0
    budget = most or max(int(KEPT_SHARE * is_kept.sum()), 1)
    harmless = 0.0 if most else HARMLESS_LOSS * _own_loss(state) * PROBES
    while (count := is_kept.sum()) > 1:
        loss, harms = _harms(matches, len(is_kept))
        candidates = np.flatnonzero(is_kept)
        weakest = candidates[np.argsort(harms[candidates], kind="stable")]
        dropped = weakest[: max(int(ROUND_SHARE * count), 1)]
        if count > budget:
            dropped = dropped[: count - budget]
        elif loss + harms[dropped].sum() >= harmless:
            break
        is_kept[dropped] = False
        matches = _Matches(*(column[is_kept[matches.slot]] for column in matches))
    return is_kept


def _harms(matches: _Matches, slots: int) -> tuple[float, Floats]:
    """Return the squared distance from the whole population, and what each loss would add."""
    probe, slot, weight, deviation = matches
    pulls = weight[:, None] * deviation
    total = _sums(probe, weight, PROBES)
    pull = np.stack([_sums(probe, column, PROBES) for column in pulls.T], axis=1)
    loss = _loss(pull, total)
    without = _loss(pull[probe] - pulls, total[probe] - weight)
    return float(loss[total > 0].sum()), _sums(slot, without - loss[probe], slots)


def _sums(groups: Integers, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(float)


def _loss(pull: Floats, total: Floats) -> Floats:
    """An input that no rule matches costs the target's whole variance."""
    is_matched = total > 1e-13
    distance = (pull**2).sum(axis=1) / np.where(is_matched, total, 1.0) ** 2
    return np.where(is_matched, np.minimum(distance, 1.0), 1.0)


def _own_loss(state: State) -> float:
    return float(state.totals.typical_loss / state.totals.target_variance)


def _probes(state: State) -> Floats:
    """Return recent rows, each moved part of the way towards one that shares a leading rule."""
    random = np.random.default_rng(0)
    rows = np.ascontiguousarray(state.window_x[:, : state.totals.time].T[-PROBES:])
    leader = np.full(len(rows), -1)
    for row, slots in match_sets(state, rows, range(len(rows))):
        leader[row] = slots[state.mixing_weight[: len(slots)].argmax()]
    rows = rows[np.lexsort((random.random(len(rows)), leader))]
    start = np.arange(PROBES) * len(rows) // PROBES
    towards = rows[np.clip(start + random.choice([-1, 1], PROBES), 0, len(rows) - 1)]
    step = random.uniform(0, 0.5, (PROBES, 1)) * (state.symbol_count == 0)
    return rows[start] + step * np.nan_to_num(towards - rows[start])


def _survey(state: State, probes: Floats) -> _Matches:
    scale = np.sqrt(state.output_weight / state.totals.target_variance)
    entries = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros((0, len(scale))))]
    for probe, slots in match_sets(state, probes, range(len(probes))):
        # Even a rule that has no say now decides once it is left alone.
        weights = np.maximum(np.abs(state.mixing_weight[: len(slots)]), 1e-12)
        deviations = (state.prediction[: len(slots)] - state.mixed) * scale
        entries.append((np.full(len(slots), probe), slots.copy(), weights, deviations))
    return _Matches(*map(np.concatenate, zip(*entries, strict=True)))
