"""Giving rows to the step that a model takes: the textbook's, or that of the defaults."""

from collections.abc import Callable
from typing import Any

from xcsmix.core.adaptive import batches as adaptive
from xcsmix.core.compiler.jit import direct
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs import batches as textbook

_direct: dict[Callable[..., Any], Callable[..., Any]] = {}


def learn_rows(state: State, X: Floats, Y: Floats, weights: Floats, before: Floats) -> int:
    if state.adaptive:
        return adaptive.learn_rows(state.adaptive, X, Y, weights, before)
    return textbook.learn_rows(state.population, X, Y, weights, before)


def predict_rows(state: State, X: Floats, means: Floats, spreads: Floats) -> bool:
    """`spreads` is empty, or has a last column for nearness, which the textbook leaves as it is."""
    if state.adaptive:
        return adaptive.predict_rows(state.adaptive, X, means, spreads)
    return textbook.predict_rows(state.population, X, means, spreads)


def learn_lone_row(state: State) -> int:
    """As `learn_rows` on the population's lone row, and a microsecond quicker."""
    p, step = state.population, adaptive.learn_rows if state.adaptive else textbook.learn_rows
    return _run(step, state.adaptive or p, p.lone_x, p.lone_y, p.lone_weight, p.lone_mean)


def predict_lone_row(state: State) -> bool:
    p, step = state.population, adaptive.predict_rows if state.adaptive else textbook.predict_rows
    return _run(step, state.adaptive or p, p.lone_x, p.lone_mean, p.no_spreads)


def _run(step: Callable[..., Any], *arguments: Any) -> Any:
    if step not in _direct:
        _direct[step] = direct(step, *arguments)
    return _direct[step](*arguments)
