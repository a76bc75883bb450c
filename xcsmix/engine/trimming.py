"""Making a fitted model small: without the rules and the digits that hardly change its answers.

Most rules of a fitted population match only a handful of rows. They make up the detail of a clean
target, and little but bulk where it is noisy. So the narrowest go, for as long as the answers on
rows that none has learned stay near the whole population's.
"""

import math

import numpy as np

from xcsmix.core.data.parts import Arrays
from xcsmix.core.data.records import Floats
from xcsmix.core.state.editing import keep_rules
from xcsmix.core.state.state import State
from xcsmix.engine.packing import generality, live_slots
from xcsmix.engine.supervised import SupervisedEngine

KEPT_SHARES = (0.7, 0.5, 0.35, 0.25)
TOLERANCE = 0.008  # the answers' squared move over their squared error; the error rises as much
FINE, COARSE = 2.0**-23, 2.0**-10  # what has a unit stays fine, so that the unit does not matter
COVARIANCE_PRECISION = 2.0**-5  # far finer than a rule's few rows can tell


def drop_narrow_rules(engine: SupervisedEngine, X: Floats, Y: Floats, weights: Floats) -> None:
    """Judge by these rows, which the rules have not learned."""
    state = engine.ready_state
    p, slots = state.population, live_slots(state)
    ranked = slots[np.argsort(-generality(p.rules[slots], int(p.stream.time)), kind="stable")]

    def answers(kept: int) -> Floats:
        """Only living rules match, so the others are hidden by clearing their bits."""
        bits = np.zeros(64 * len(p.alive), bool)
        bits[ranked[:kept]] = True
        p.alive[:], p.is_reusable = np.packbits(bits, bitorder="little").view(np.uint64), False
        with engine.mixing_by(None):
            return engine.predict(X).means

    def losses(gaps: Floats) -> Floats:
        return weights * (gaps**2 @ p.stream.output_weight)

    kept = len(ranked)
    try:
        whole = answers(kept)
        for fewer in (math.ceil(share * len(ranked)) for share in KEPT_SHARES):
            moves = losses(answers(fewer) - whole)
            at_worst = moves.sum() + math.hypot(*moves)  # by a standard error, as rows may be few
            if not at_worst < TOLERANCE * losses(whole - Y).sum():
                break
            kept = fewer
    finally:
        keep_rules(p, np.isin(np.arange(len(p.rules)), ranked[:kept]))


def drop_idle_digits(state: State) -> None:
    """Round what the rules have estimated, so that a file of them compresses.

    Bounds and intercepts stay exact, since they may hold a large offset.
    """
    p, slots = state.population, live_slots(state)
    with_units = [p.weights[..., 1:], p.inverse_scale, p.cost, p.variance]
    with_units += [p.rules[name] for name in ("error", "variance", "recent_squares")]
    with_units += [state.regrets.losses] if state.regrets else []
    ratios = [p.rules[name] for name in ("fitness", "set_size", "recent_count", "recent_prior")]
    ratios += [state.sequential.log_ratio] if state.sequential else []
    for estimates, precision in ((with_units, FINE), (ratios, COARSE)):
        for values in estimates:
            values[slots] = _rounded(values[slots], precision * abs(values[slots]))
    scales = p.inverse_scale[slots]
    steps = np.divide(FINE, scales, out=np.zeros_like(scales), where=scales > 0)
    p.centre[slots] = _rounded(p.centre[slots], steps)
    p.factor[slots] = _rounded_covariance(p.factor[slots], p.rules["count"][slots])
    p.fitness, p.is_reusable = p.rules["fitness"][slots].sum(), False


def has_few_digits(packed: Arrays) -> bool:
    """Return whether a model's rules have learned nothing since they were rounded."""
    fitness = packed["rules"]["fitness"] if "rules" in packed else np.zeros(0)
    return len(fitness) > 0 and not np.any(np.frexp(fitness)[0] % (COARSE / 4))


def _rounded_covariance(factor: Floats, count: Floats) -> Floats:
    """An error of δ in column j of U adds about dⱼδ² to a leverage, whose unit is 1/count."""
    column, row = np.tril_indices(int(np.sqrt(2 * factor.shape[1])))
    diagonal = factor[:, row == column][:, column]
    steps = np.where(row == column, diagonal, np.maximum(count[:, None] * diagonal, 1.0) ** -0.5)
    return _rounded(factor, COVARIANCE_PRECISION * steps)


def _rounded(values: Floats, steps: Floats) -> Floats:
    """Round to a power of two near each step, by adding a number whose last bit is worth that."""
    large = 1.5 * 2.0**52 * np.ldexp(np.sign(steps), np.frexp(np.minimum(steps, 1e280))[1] - 1)
    return (values + large) - large
