"""Keeping some of a population's own rules, where no partition is about as good as the whole.

An average of overlapping rules can be far better than any one partition. Rules are then picked
greedily, so that their mix stays near the whole population's at probes between the stored rows.
"""

import numpy as np

from xcsmix.compaction.greedy import Subset, Votes
from xcsmix.compaction.install import keep_only
from xcsmix.compaction.recalibration import best_theta
from xcsmix.compaction.sample import MOST_VALUES
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.monitor.tails import RECENT_SPREAD
from xcsmix.core.state.state import State
from xcsmix.core.state.stepping import predict_rows
from xcsmix.engine import examples
from xcsmix.engine.losses import units_of
from xcsmix.engine.prediction import predict_batch

NEAR = 0.05  # the mean squared distance from the whole, as a share of its loss
PROBES_OPTIMISM = 2.0  # the rules were picked on them, and they lie near learned rows
FEWEST_PROBES, CALIBRATING_PROBES, MOST_PROBES = 500, 2000, 30_000
RULES_PER_PICK = 12  # with each so many chosen, one more is picked at a time
LEAST_WEIGHT = 1e-12


def draw_probes(state: State) -> Floats:
    values = state.sizes.outputs * state.population.rules["set_size"].max() + state.sizes.features
    count = int(np.clip(MOST_VALUES / values, FEWEST_PROBES, MOST_PROBES))
    rows = state.stream.window_x[:, examples.places_in_force(state)].T
    return examples.between_rows(state, rows, count, np.random.default_rng(1))


def distance_between(whole: State, short: State, probes: Floats) -> float:
    gaps = examples.lasting_answers(whole, probes) - examples.lasting_answers(short, probes)
    return float(((gaps / units_of(whole)) ** 2).sum(axis=1).mean())


def thin(state: State, probes: Floats, default: int, loss: float, most: int) -> None:
    """Keep at most `most` rules. The one in slot `default` matches everything, and stays."""
    view = examples.lasting_view(state)
    subset = Subset(_votes(view, probes), len(probes), len(state.population.rules), _distances)
    subset.is_chosen[default] = True
    while (distance := subset.losses().mean()) > NEAR * loss:
        kept = int(subset.is_chosen.sum())
        if not subset.add_best(min(1 + kept // RULES_PER_PICK, most - kept)):
            break
    probes = probes[:CALIBRATING_PROBES]
    before = predict_batch(view, probes, spread=True)
    keep_only(state, subset.is_chosen)
    if state.calibration:
        state.calibration.theta[:] = 0.0
        answers, weights = examples.lasting_answers(state, probes), np.ones(len(probes))
        state.calibration.theta[:2] = best_theta(state, answers, before.means, weights)
    elif not state.population.settings.one_hot:
        after = predict_batch(examples.lasting_view(state), probes, spread=True)
        growth = 1 + PROBES_OPTIMISM * distance / (loss or 1.0)
        _rescale_errors(state, before.spreads, after.spreads, growth)


def _votes(state: State, probes: Floats) -> Votes:
    """A pull is away from the whole population's mix, in the outputs' units."""
    p = state.population
    found, units = [], units_of(state)
    for place, probe in enumerate(probes):
        predict_rows(state, probe[None].copy(), p.lone_mean, p.no_spreads)
        size = p.n_members
        weights = p.mixing_weight[:size] + LEAST_WEIGHT
        pulls = weights[:, None] * (p.prediction[:size] - p.mixed) / units
        found.append((np.full(size, place), p.members[:size].copy(), weights, pulls))
    return Votes(*map(np.concatenate, zip(*found, strict=True)))


def _distances(_: Integers, pulls: Floats, weights: Floats) -> Floats:
    return (pulls**2).sum(axis=1) / (weights + LEAST_WEIGHT) ** 2


def _rescale_errors(state: State, before: Floats, after: Floats, growth: float) -> None:
    """Fewer rules disagree less, so their spreads shrink, though their errors have grown."""
    shrinkage = np.median((after + 1e-300) / (before + 1e-300), axis=0)
    if state.tails:
        state.tails.sums[:, RECENT_SPREAD] *= shrinkage
    for key in state.arrays.keys() & {"window_spread", "rehearsal.spread"}:
        state.arrays[key] *= shrinkage[:, None]
    for key in state.arrays.keys() & {"window_residual", "rehearsal.residual"}:
        state.arrays[key] *= np.sqrt(growth) / shrinkage[:, None]
