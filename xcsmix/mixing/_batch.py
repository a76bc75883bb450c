"""Showing a table to the mixer while the rules stay as they are."""

from collections.abc import Iterable, Iterator

import numpy as np

from xcsmix.core.compiler.jit import entry
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.core.state.stepping import predict_rows
from xcsmix.core.xcs.mixing.mix import teach_mixer
from xcsmix.core.xcs.population import Population


def match_sets(state: State, X: Floats, rows: Iterable[int]) -> Iterator[tuple[int, Integers]]:
    """Predict each row, and yield it with the slots of its rules, unless none matches.

    Until the next row, the state's scratch arrays describe this one.
    """
    mixed = np.empty((1, state.sizes.outputs))
    no_spreads, p = mixed[:0], state.population
    for row in rows:
        predict_rows(state, X[row : row + 1], mixed, no_spreads)
        if not p.is_fallback:
            yield row, p.members[: p.n_members]


def forget(state: State) -> None:
    state.population.mixer_state[:] = 0.0
    state.population.mixer_shared[:] = 0.0


def teach(state: State, X: Floats, Y: Floats, rows: Iterable[int]) -> None:
    """Let the mixer learn these rows as it would in a stream."""
    Y = np.array(Y, order="C")
    for row, _ in match_sets(state, X, rows):
        _teach_row(state.population, X[row], Y[row])


@entry
def _teach_row(p: Population, x: Floats, y: Floats) -> None:
    teach_mixer(p, x, y)
