"""How well a model's rules do, as far as the model itself can tell.

A loss is a mean squared error, summed over the outputs, in the units of `units_of`.
"""

from typing import NamedTuple

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.engine.examples import knows_more_than_it_holds, lasting_answers, places_in_force
from xcsmix.engine.packing import live_slots

JUDGED_ROWS = 2000
FEWEST_ERRORS = 100


class Losses(NamedTuple):
    learned: float  # on the window's rows
    new: float  # on rows before they were learned, where such errors were kept


def units_of(state: State) -> Floats:
    """Return the unit of each output: 1 for a class, and otherwise about its deviation."""
    stream = state.stream
    if state.population.settings.one_hot:
        return np.ones(state.sizes.outputs)
    least = 1e-12 * abs(stream.target_mean) + 1e-140
    return np.maximum(np.sqrt(stream.pooled_variance / stream.output_weight), least)


def pooled_unit(state: State) -> float:
    """Return what a loss of 1 is to the core."""
    return float(units_of(state)[0] ** 2 * state.stream.output_weight[0])


def population_losses(state: State) -> Losses:
    stream, found, units, places = (
        state.stream,
        state.findings,
        units_of(state),
        places_in_force(state),
    )
    of_classes = state.options["one_hot"] and stream.time > 0
    new = (found.uncapped_loss if of_classes else found.typical_loss) if found else 0.0
    new /= pooled_unit(state)
    latest = np.arange(max(stream.time - JUDGED_ROWS, stream.time * 4 // 5), stream.time)
    misses = (stream.window_residual * stream.window_spread)[:, latest % state.sizes.window].T
    misses = misses[np.isfinite(misses).all(axis=1)]
    if misses.size >= FEWEST_ERRORS and not (found and found.has_runs):
        # A wild target is in these errors, but was pulled in before it was stored.
        new = min(np.mean((misses / units) ** 2, axis=0).sum(), 2 * new or np.inf)
    if knows_more_than_it_holds(state):
        variances = state.population.rules["variance"][live_slots(state)]
        new = new or np.median(np.maximum(variances, 0)) / pooled_unit(state)
        return Losses(float(new), float(new))
    places = np.random.default_rng(0).permutation(places)[:JUDGED_ROWS]
    answers = lasting_answers(state, state.stream.window_x[:, places].T, with_effects=False)
    squares = (((answers - state.stream.window_y[:, places].T) / units) ** 2).sum(axis=1)
    learned = float(np.average(squares, weights=state.stream.window_weight[places]))
    return Losses(learned, float(max(new, learned)))
