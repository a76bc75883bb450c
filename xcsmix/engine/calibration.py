"""Standard deviations and quantiles, from how the latest predictions turned out.

The core stores each error in units of its own spread. An input like the stream's next row is
judged by the errors of the latest rows, from before each was learned. Where the inputs move, any
other input is judged by those of the rehearsed rows. A quantile is the prediction plus a multiple
of the spread, from errors of about the same spread. While they are few, Student's t stands in.
"""

from collections.abc import Callable
from functools import partial
from statistics import NormalDist

import numpy as np

from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.engine.prediction import Errors, Prediction
from xcsmix.engine.student import t_quantiles

FEWEST_ROWS, MOST_ROWS = 50, 2000
OUTLYING_RESIDUAL = 6.0
GROUP_ROWS, MOST_GROUPS = 250, 4
REHEARSAL_OPTIMISM = 1.12  # a left-out row has still helped to choose its rules
DELAYS_SAMPLED = 20
TAIL_ROWS = 20

_normal = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def deviations(state: State | None, prediction: Prediction) -> Floats:
    """Return the standard deviation of a new target around each prediction."""
    own, extra = _own_deviations(state, prediction), prediction.extra_spreads
    return own if extra is None else np.hypot(own, extra)


def quantiles(state: State | None, prediction: Prediction, levels: Floats) -> Floats:
    """Return an array of shape (rows, outputs, levels)."""
    if state is None:
        scales = _normal(levels)
    else:
        measure = partial(_by_spread, state, levels)
        scales = _scales(state, prediction, measure)
    offsets = np.where(scales == 0, 0.0, prediction.spreads[..., None]) * scales
    if prediction.extra_spreads is not None:
        offsets = _with_extra(
            offsets, _own_deviations(state, prediction), prediction.extra_spreads, levels
        )
    found = prediction.means[..., None] + offsets
    inherited = len(prediction.errors[0].residuals) if prediction.errors else 0
    if state is None or state.stream.time + inherited < FEWEST_ROWS:
        return found
    return np.maximum(found, np.where(state.stream.least_target >= 0, 0.0, -np.inf)[:, None])


def _own_deviations(state: State | None, prediction: Prediction) -> Floats:
    """Turn the spreads into standard deviations.

    Rules that were selected for a low variance understate it, and small ones overstate their
    leverage. A fixed population has neither bias, so it keeps the plain formula.
    """
    if state is None or not state.population.settings.evolves:
        return prediction.spreads
    scales = _scales(state, prediction, lambda errors, _: np.array([_deviation(errors.residuals)]))
    return prediction.spreads * scales[..., 0]


def _with_extra(offsets: Floats, own: Floats, extra: Floats, levels: Floats) -> Floats:
    """Add the variances, and blend the errors' shape with the normal one by their shares."""
    widened, has_extra = offsets.copy(), extra > 0
    own, extra = own[has_extra][:, None], extra[has_extra][:, None]
    total = np.hypot(own, extra)
    widened[has_extra] = offsets[has_extra] * (own / total) + _normal(levels) * extra * (
        extra / total
    )
    return widened


def _scales(
    state: State, prediction: Prediction, measure: Callable[[Errors, Floats], Floats]
) -> Floats:
    """Measure each output's errors, for rows of these spreads, and mix the two kinds."""
    nearness, by_output = prediction.nearness[:, None], []
    for output, spreads in enumerate(prediction.spreads.T):
        own = prediction.errors[output] if prediction.errors else next_errors(state, output)
        scales = own.optimism * measure(own, spreads) + np.zeros_like(nearness)
        if (nearness < 1).any() and (past := rehearsed_errors(state, output)):
            scales += (1 - nearness) * (past.optimism * measure(past, spreads) - scales)
        by_output.append(scales)
    return np.stack(by_output, axis=1)


def next_errors(state: State, output: int) -> Errors:
    """Return the errors that stand for an input like the stream's next row."""
    residuals, spreads = state.stream.window_residual, state.stream.window_spread
    return _latest(state, residuals, spreads, output, state.options["delay"])


def rehearsed_errors(state: State, output: int) -> Errors | None:
    """Return those that stand for any other input, if there are enough."""
    if not state.rehearsal:
        return None
    past = _latest(state, state.rehearsal.residual, state.rehearsal.spread, output, 0)
    is_enough = len(past.residuals) >= FEWEST_ROWS
    return past._replace(optimism=REHEARSAL_OPTIMISM) if is_enough else None


def unlinked(errors: Errors) -> Errors:
    """Return errors that give the same intervals, without each row's own spread or place."""
    groups = _groups(errors)
    residuals = np.concatenate([np.sort(errors.residuals[group]) for group in groups])
    spreads = np.concatenate(
        [errors.spreads[group[[len(group) // 2] * len(group)]] for group in groups]
    )
    if len(groups) == 1:
        spreads[:] = errors.spreads.any()
    return errors._replace(residuals=residuals, spreads=spreads)


def _latest(state: State, residuals: Floats, spreads: Floats, output: int, delay: int) -> Errors:
    """The latest fifth of the stream, since a younger model erred differently.

    In a sorted file even less will do, since the latest targets are the most extreme.
    """
    time, window = int(state.stream.time), state.sizes.window
    part = 15 if state.findings and state.findings.is_sorted else 5
    wanted = max(min(time // part, MOST_ROWS), 2 * FEWEST_ROWS, DELAYS_SAMPLED * delay)
    places = (time - 1 - np.arange(min(2 * wanted, time, window))) % window
    places = places[~np.isnan(residuals[output, places])][:wanted]
    run = 1 + delay * bool(state.findings and state.findings.has_runs)
    # So few independent errors understate the next, as a sample's deviation does in Student's t.
    widening = 1 + min(2 * (run - 1) / max(len(places), 1), 1)
    return Errors(widening * residuals[output, places], spreads[output, places], run)


def _deviation(residuals: Floats) -> float:
    if len(residuals) < FEWEST_ROWS:
        return 1.0
    return float(np.sqrt(np.mean(np.minimum(abs(residuals), OUTLYING_RESIDUAL) ** 2)))


def _by_spread(state: State, levels: Floats, errors: Errors, spreads: Floats) -> Floats:
    """Return the residuals' quantiles among errors of about each spread.

    A spread is partly noise, so small ones understate the error and large ones overstate it.
    """
    if len(errors.residuals) < FEWEST_ROWS:
        return t_quantiles(levels, _freedom(state))
    if not errors.spreads.any():
        return _symmetric(abs(errors.residuals), levels)
    if len(members := _groups(errors)) == 1:
        return _quantiles(errors.residuals, levels)
    middles = [errors.spreads[group[len(group) // 2]] for group in members]
    own = np.array([_quantiles(errors.residuals[group], levels) for group in members])
    return np.column_stack([np.interp(spreads, middles, column) for column in own.T])


def _groups(errors: Errors) -> list[Integers]:
    count = min(len(errors.residuals) // (GROUP_ROWS * errors.run), MOST_GROUPS)
    return np.array_split(np.argsort(errors.spreads, kind="stable"), max(count, 1))


def _freedom(state: State) -> float:
    """Return the degrees of freedom behind a spread. Choosing the rules uses up about half."""
    p = state.population
    rows = p.rules["experience"][p.rules["numerosity"] > 0].max(initial=0)
    return max(rows / 2 - 1 if p.settings.evolves else rows - p.weights.shape[2], 1)


def _quantiles(residuals: Floats, levels: Floats) -> Floats:
    """The k-th smallest of n stands at k/(n + 1). Beyond those, the normal curve takes over."""
    places = np.arange(1, len(residuals) + 1) / (len(residuals) + 1)
    found = np.interp(levels, places, np.sort(residuals))
    if places[0] <= levels.min() and levels.max() <= places[-1]:
        return found
    beyond = _normal(levels) - _normal(np.clip(levels, places[0], places[-1]))
    return found + beyond * _deviation(residuals)


def _symmetric(sizes: Floats, levels: Floats) -> Floats:
    """Return quantiles from the sizes alone, leaning on the normal curve where few lie beyond."""
    coverage, leaning = abs(2 * levels - 1), abs(_normal(levels)) * _deviation(sizes)
    level, beyond = coverage * (1 + 1 / len(sizes)), len(sizes) * np.minimum(coverage, 1 - coverage)
    trust = beyond / (beyond + TAIL_ROWS)
    inside = trust * np.quantile(sizes, np.minimum(level, 1)) + (1 - trust) * leaning
    return np.sign(levels - 0.5) * np.where(level > 1, np.maximum(leaning, sizes.max()), inside)
