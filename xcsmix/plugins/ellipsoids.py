"""Rotating ellipsoids: a rule matches x when ‖A(x − c)‖ ≤ 1.

A feature with no radius is left open.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.data.fields import Saved, Scratch
from xcsmix.core.data.random import symmetric, uniform
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.xcs.conditions.shape import Box, Operations, Shape

LOG_STRETCH = 0.7  # one stretch at most halves or doubles a radius


class Ellipsoids(Shape, name="ellipsoids"):
    centre: Annotated[Floats, Saved("slots", "features")]  # c
    to_ball: Annotated[Floats, Saved("slots", "features", "features")]  # A
    from_ball: Annotated[Floats, Saved("slots", "features", "features")]  # A⁻¹
    direction: Annotated[Floats, Scratch("features")]

    def translate(self, gaps: Floats) -> None:
        self.centre[:] += gaps


@entry
def cover(own: Ellipsoids, k: int, x: Floats, box: Box) -> None:
    for j in range(len(x)):
        own.centre[k, j] = 0.0
        for axis in range(len(x)):
            own.to_ball[k, j, axis] = own.from_ball[k, j, axis] = 0.0
    _give_radii(own, k, x, box)


@entry
def copy(own: Ellipsoids, k: int, source: int) -> None:
    for j in range(len(own.direction)):
        own.centre[k, j] = own.centre[source, j]
        for axis in range(len(own.direction)):
            own.to_ball[k, j, axis] = own.to_ball[source, j, axis]
            own.from_ball[k, j, axis] = own.from_ball[source, j, axis]


@entry
def distance(own: Ellipsoids, k: int, x: Floats) -> float:
    return _squared_distance(own, k, x)


@entry
def match(own: Ellipsoids, slots: Integers, x: Floats) -> float:
    kept = 0
    for k in slots:
        slots[kept] = k
        kept += _squared_distance(own, k, x) <= 1.0
    return kept


@kernel
def _squared_distance(own: Ellipsoids, k: int, x: Floats) -> float:
    """Return ‖A(x − c)‖²."""
    to_ball, centre = own.to_ball[k], own.centre[k]
    total = 0.0
    for axis in range(len(x)):
        along = 0.0
        for j in range(len(x)):
            if to_ball[axis, j] != 0.0:
                along += to_ball[axis, j] * (x[j] - centre[j])
        total += along * along
    return total


@kernel
def _give_radii(own: Ellipsoids, k: int, x: Floats, box: Box) -> None:
    """Give a radius, around x, to each numeric feature that has none and whose span is known."""
    for j in range(len(x)):
        radius = box.cover_radius * box.span[j]
        is_usable = radius > 1e-150 and box.symbol_count[j] == 0 and not math.isnan(x[j])
        if is_usable and own.from_ball[k, j, j] == 0.0:
            radius *= 0.5 + 0.5 * uniform(box.random)
            own.centre[k, j] = x[j]
            own.to_ball[k, j, j] = 1.0 / radius
            own.from_ball[k, j, j] = radius
    _fit_box(own, k, box)


@entry
def mutate(own: Ellipsoids, k: int, x: Floats, box: Box) -> None:
    """Move the centre towards x, and stretch along a random direction, keeping x inside.

    The direction is drawn in the ellipsoid's own frame, where it is a ball. Such a stretch
    also turns it, and turns a thin one by only a small angle.
    """
    pull = uniform(box.random)
    centre = own.centre[k]
    for j in range(len(x)):
        if own.from_ball[k, j, j] != 0.0 and not math.isnan(x[j]):
            centre[j] += pull * (x[j] - centre[j])
    for _ in range(2):
        _stretch(own, k, math.exp(LOG_STRETCH * symmetric(box.random)), box)
    reach = math.sqrt(_squared_distance(own, k, x))
    if reach > 1.0:
        for j in range(len(x)):
            if own.from_ball[k, j, j] != 0.0:
                centre[j] = x[j] + (centre[j] - x[j]) * 0.99 / reach
    _give_radii(own, k, x, box)


@entry
def contains(own: Ellipsoids, outer: int, inner: int) -> float:
    """Test a condition that is enough for containment; the exact one needs an eigenvalue."""
    count = own.to_ball.shape[1]
    squares = 0.0
    for row in range(count):
        for column in range(count):
            entry = 0.0
            for j in range(count):
                entry += own.to_ball[outer, row, j] * own.from_ball[inner, j, column]
            squares += entry * entry
    offset = _squared_distance(own, outer, own.centre[inner])
    return math.sqrt(offset) + math.sqrt(squares) <= 1.0


@kernel
def _stretch(own: Ellipsoids, k: int, factor: float, box: Box) -> None:
    """A ← (I + (1/s − 1)uu')A, and its inverse likewise, for a random unit vector u."""
    to_ball, from_ball, direction = own.to_ball[k], own.from_ball[k], own.direction
    count = len(direction)
    length = 1e-300
    for j in range(count):
        direction[j] = symmetric(box.random) if from_ball[j, j] != 0.0 else 0.0
        length += direction[j] * direction[j]
    for j in range(count):
        column_along, row_along = 0.0, 0.0
        for axis in range(count):
            column_along += direction[axis] * to_ball[axis, j] / length
            row_along += direction[axis] * from_ball[j, axis] / length
        for axis in range(count):
            to_ball[axis, j] += (1.0 / factor - 1.0) * direction[axis] * column_along
            from_ball[j, axis] += (factor - 1.0) * direction[axis] * row_along


@kernel
def _fit_box(own: Ellipsoids, k: int, box: Box) -> None:
    count = own.from_ball.shape[1]
    for j in range(count):
        squares = 0.0
        for axis in range(count):
            squares += own.from_ball[k, j, axis] * own.from_ball[k, j, axis]
        reach = math.sqrt(squares) * (1.0 + 1e-9) if squares > 0.0 else math.inf
        box.lower[j] = own.centre[k, j] - reach
        box.upper[j] = own.centre[k, j] + reach


Ellipsoids.operations = Operations(cover, mutate, copy, distance, match, contains)
