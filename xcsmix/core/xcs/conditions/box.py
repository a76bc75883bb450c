"""Conditions on numeric features: closed intervals, which may be open to infinity."""

import math

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import where
from xcsmix.core.data.random import chance, symmetric, uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population


@kernel
def is_open(p: Population, k: int, j: int) -> bool:
    return p.lower[k, j] == -math.inf and p.upper[k, j] == math.inf


@inlined_kernel
def box_holds(p: Population, k: int, x: Floats) -> float:
    """Test the intervals, giving 1 or 0. A missing value passes: the index has dealt with it."""
    lower, upper, holds = p.lower[k], p.upper[k], 1.0
    for j in range(len(x)):
        holds = where((x[j] < lower[j]) | (x[j] > upper[j]), 0.0, holds)
    return holds


@kernel
def cover_interval(p: Population, k: int, j: int, value: float) -> None:
    """Reach up to r₀ to each side of `value`. A feature of unknown span is left open."""
    radius = p.settings.cover_radius * p.stream.span[j]
    if radius > 0.0 and not math.isnan(value):
        p.lower[k, j] = value - radius * uniform(p.random)
        p.upper[k, j] = value + radius * uniform(p.random)


@kernel
def mutate_interval(p: Population, k: int, j: int, value: float) -> None:
    """With probability μ, move each bound by up to m₀."""
    random, probability = p.random, p.settings.mutation_probability
    if is_open(p, k, j):
        cover_interval(p, k, j, value)
        return
    step = p.settings.mutation_size * p.stream.span[j]
    lower, upper = p.lower[k, j], p.upper[k, j]
    if chance(random, probability):
        lower += step * symmetric(random)
    if chance(random, probability):
        upper += step * symmetric(random)
    p.lower[k, j], p.upper[k, j] = min(lower, upper), max(lower, upper)
