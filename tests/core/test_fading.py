"""Depths, widened sets and faded weights, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.core import naive
from tests.core.populations import evolved
from xcsmix.core.guided.weighing.depth import LEAST_WIDTH, WRONG_SYMBOL
from xcsmix.core.guided.weighing.fading import FADE_RATE, FIRM_DEPTH
from xcsmix.core.state.editing import keep_rules
from xcsmix.core.state.stepping import predict_rows


def depths(state, k, x):
    """Return x's depth under each bound of rule k."""
    p = state.population
    found, wrong = [1.0], 0
    for j, value in enumerate(x):
        lower, upper, allowed = (p.lower[k, j], p.upper[k, j], int(p.allowed[k, j]))
        is_bounded = np.isfinite([lower, upper]).any()
        if np.isnan(value):
            wrong += is_bounded or not allowed >> 63
        elif not is_bounded:
            wrong += not allowed >> (int(value) if state.stream.symbol_count[j] else 0) & 1
        else:
            ends = np.where(
                np.isfinite([lower, upper]), [lower, upper], state.stream.bin_edges[j, [0, -1]]
            )
            half = max(ends[1] - ends[0], LEAST_WIDTH * state.stream.span[j]) / 2
            found += [(value - lower) / half, (upper - value) / half]
    if p.shape:
        axes = state.ellipsoids.to_ball[k].any(axis=0)
        offset = state.ellipsoids.to_ball[k][:, axes] @ (x - state.ellipsoids.centre[k])[axes]
        found = [np.nan_to_num(1 - np.linalg.norm(offset), nan=1.0)]
    return np.array(found) - WRONG_SYMBOL * wrong


@pytest.mark.parametrize("kind", ["adaptive", "ellipsoid"])
def test_weights_fade_with_depth_among_rules_that_are_widened_where_they_must_be(kind):
    state, X = evolved(kind, smooth=True, mixing="uniform")
    p = state.population
    means, widened = np.empty((1, 1)), 0
    for kept in (slice(None), np.argsort(p.rules["experience"], kind="stable")[-90:-80]):
        keep_rules(p, np.isin(np.arange(len(p.rules)), np.arange(len(p.rules))[kept]))
        for x in X:
            predict_rows(state, x[None], means, means[:0])
            own = {k: depths(state, k, x) for k in naive.live(state)}
            margin = max(FIRM_DEPTH - max(map(min, own.values())), 0)
            own = {k: np.minimum(d + margin, 1) for k, d in own.items() if min(d) + margin > 0}
            fades = np.exp([-FADE_RATE * sum((1 - d) ** 2 / d) for d in own.values()])
            assert naive.members(state).tolist() == list(own)
            assert_allclose(p.mixing_weight[: len(own)], fades / fades.sum(), atol=1e-9)
            assert p.is_fallback == (margin > 0)
            widened += margin > 0
    assert 0 < widened < 2 * len(X)
