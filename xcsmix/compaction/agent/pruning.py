"""Choose few of an agent's rules that give the same Q values at its stored observations."""

from collections.abc import Iterator

import numpy as np

from xcsmix.compaction.greedy import Subset, Votes
from xcsmix.core.agent.outcomes import TABULAR_RECURRENCE
from xcsmix.core.agent.step import form_action_set, recall_mask
from xcsmix.core.agent.transitions import ADVOCATED, CONTINUOUS, Transitions
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.editing import keep_rules
from xcsmix.core.state.state import State

MOST_OBSERVATIONS = 4000
UNMATCHED_LOSS = 2.0
LEAST_GAIN = 0.01


def prune_rules(state: State, transitions: Transitions, tolerance: float, scale: float) -> None:
    """For each action, add rules greedily, and then drop those that later ones made needless."""
    p = state.population
    observations = _stored_observations(state, transitions)
    is_kept = np.zeros(len(p.rules), bool)
    advocated = p.rules["action"][p.rules["numerosity"] > 0] % len(p.advocates)  # retired or not
    for action in np.unique(advocated).tolist():
        votes, values = _survey(state, transitions, observations, action)
        is_kept[_choose(votes, values, tolerance, scale)] = True
    keep_rules(p, is_kept)


def _choose(votes: Votes, values: Floats, tolerance: float, scale: float) -> Integers:
    def loss(rows: Integers, pulls: Floats, weights: Floats) -> Floats:
        """Nothing within the tolerance; past it, 1 plus the error in units of the scale."""
        error = np.abs(pulls[:, 0] / np.where(weights > 0, weights, 1.0) - values[rows])
        return np.where(weights > 0, (error > tolerance) * (1.0 + error / scale), UNMATCHED_LOSS)

    if not len(votes.slots):
        return votes.slots
    subset = Subset(votes, len(values), int(votes.slots.max()) + 1, loss)
    while subset.add_best(least_gain=LEAST_GAIN):
        pass
    subset.drop_needless()
    return np.flatnonzero(subset.is_chosen)


def _stored_observations(state: State, transitions: Transitions) -> Floats:
    observed = state.sizes.features - len(transitions.inputs)
    stored = np.unique(state.stream.window_x[:observed, : state.stream.time].T, axis=0)
    # A table must be kept whole: its other rows say nothing of one that is left out.
    is_table = transitions.progress.recurrence > TABULAR_RECURRENCE
    return stored if is_table else stored[:: len(stored) // (MOST_OBSERVATIONS + 1) + 1]


def _survey(
    state: State, transitions: Transitions, observations: Floats, advocated: int
) -> tuple[Votes, Floats]:
    """Return the values that are to be kept, a row each, after the rules behind them."""
    p = state.population
    values: list[float] = []
    entries = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros((0, 1)))]
    for observation in observations:
        transitions.observation[: len(observation)] = observation
        for action in _probes(state, transitions, advocated):
            values.append(form_action_set(p, transitions, action))
            members = slice(p.n_members)
            # Even a rule that has no say now decides once it is left alone.
            weights = np.maximum(np.abs(p.mixing_weight[members]), 1e-100)
            slots, pulls = p.members[members].copy(), weights[:, None] * p.prediction[members, :1]
            entries.append((np.full(len(slots), len(values) - 1), slots, weights, pulls))
    return Votes(*map(np.concatenate, zip(*entries, strict=True))), np.array(values)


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
