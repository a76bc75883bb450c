"""Choose few of an agent's rules that give the same Q values at its stored observations."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from xcsmix.core.agent.outcomes import TABULAR_RECURRENCE
from xcsmix.core.agent.step import form_action_set, recall_mask
from xcsmix.core.agent.transitions import ADVOCATED, CONTINUOUS, Transitions
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.editing import keep_rules
from xcsmix.core.state.state import State

MOST_OBSERVATIONS = 4000
UNMATCHED_LOSS = 2.0


class Matches(NamedTuple):
    """An entry for each rule of one action and each observation that the rule matches."""

    row: Integers
    slot: Integers
    weight: Floats
    prediction: Floats


class Subset:
    """Some of one action's rules, and how far their mix is from the whole population's."""

    def __init__(self, matches: Matches, values: Floats, tolerance: float, scale: float) -> None:
        self._matches, self._values = matches, values
        self._tolerance, self._scale = tolerance, scale
        self.chosen = np.zeros(matches.slot.max() + 1, bool)

    def add_best(self) -> bool:
        """Add the rule that lowers the loss most, if any does."""
        row, slot, weight, prediction = self._matches
        weighted, total = self._sums()
        with_rule = self._loss(weighted[row] + weight * prediction, total[row] + weight, row)
        gains = np.bincount(slot, self._loss(weighted, total)[row] - with_rule)
        gains[self.chosen] = 0.0
        best = gains.argmax()
        self.chosen[best] |= gains[best] > 0.01
        return bool(gains[best] > 0.01)

    def drop_needless(self) -> None:
        loss = self._loss(*self._sums()).sum()
        for k in np.flatnonzero(self.chosen):
            self.chosen[k] = False
            without = self._loss(*self._sums()).sum()
            self.chosen[k], loss = without > loss, min(without, loss)

    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        is_chosen, rows = self.chosen[self._matches.slot], len(self._values)
        row, _, weight, prediction = (column[is_chosen] for column in self._matches)
        return np.bincount(row, weight * prediction, rows), np.bincount(row, weight, rows)

    def _loss(self, weighted: Floats, total: Floats, rows: Integers | None = None) -> Floats:
        """Nothing within the tolerance; past it, 1 plus the error in units of the scale."""
        values = self._values if rows is None else self._values[rows]
        error = np.abs(weighted / np.where(total > 0, total, 1.0) - values)
        loss = (error > self._tolerance) * (1.0 + error / self._scale)
        return np.where(total > 0, loss, UNMATCHED_LOSS)


def prune_rules(state: State, transitions: Transitions, tolerance: float, scale: float) -> None:
    """For each action, add rules greedily, and then drop those that later ones made needless."""
    p = state.population
    observations = _stored_observations(state, transitions)
    is_kept = np.zeros(len(p.rules), bool)
    for action in np.unique(p.rules["action"][p.rules["numerosity"] > 0]).tolist():
        matches, values = _survey(state, transitions, observations, action)
        is_kept[_choose(matches, values, tolerance, scale)] = True
    keep_rules(p, is_kept)


def _choose(matches: Matches, values: Floats, tolerance: float, scale: float) -> Integers:
    if not len(matches.slot):
        return matches.slot
    subset = Subset(matches, values, tolerance, scale)
    while subset.add_best():
        pass
    subset.drop_needless()
    return np.flatnonzero(subset.chosen)


def _stored_observations(state: State, transitions: Transitions) -> Floats:
    observed = state.sizes.features - len(transitions.inputs)
    stored = np.unique(state.stream.window_x[:observed, : state.stream.time].T, axis=0)
    # A table must be kept whole: its other rows say nothing of one that is left out.
    is_table = transitions.progress.recurrence > TABULAR_RECURRENCE
    return stored if is_table else stored[:: len(stored) // (MOST_OBSERVATIONS + 1) + 1]


def _survey(
    state: State, transitions: Transitions, observations: Floats, advocated: int
) -> tuple[Matches, Floats]:
    """Return the values that are to be kept, a row each, after the rules behind them."""
    p = state.population
    values: list[float] = []
    entries = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))]
    for observation in observations:
        transitions.observation[: len(observation)] = observation
        for action in _probes(state, transitions, advocated):
            values.append(form_action_set(p, transitions, action))
            members = slice(p.n_members)
            # Even a rule that has no say now decides once it is left alone.
            weights = np.maximum(np.abs(p.mixing_weight[members]), 1e-100)
            slots, predictions = p.members[members].copy(), p.prediction[members, 0].copy()
            entries.append((np.full(len(slots), len(values) - 1), slots, weights, predictions))
    return Matches(*map(np.concatenate, zip(*entries, strict=True))), np.array(values)


def _probes(state: State, transitions: Transitions, advocated: int) -> Iterator[int]:
    """Yield the actions whose values at `observation` are to be kept by one action's rules."""
    coding = transitions.settings.action_coding
    if coding == CONTINUOUS:
        for share in (0.0, 0.5, 1.0):
            transitions.inputs[:] = (1 - share) * transitions.lowest + share * transitions.highest
            yield 0
    elif coding == ADVOCATED:
        transitions.barred[:] = False
        recall_mask(state.stream, transitions)
        yield from [] if transitions.barred[advocated] else [advocated]
    else:
        yield from range(len(transitions.q_values))
