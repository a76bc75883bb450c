"""Running the screen for interactions on a model's rows."""

import numpy as np

from xcsmix._limits import FIRST_FEATURES
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.guided.wide.screen import MOST_SIDES, promises
from xcsmix.core.monitor.lines import SURE, basis_of, scaled
from xcsmix.core.state.state import State
from xcsmix.core.xcs.rows.survey import EARLY_ROWS
from xcsmix.engine.examples import places_in_force

MOST_CLASSES = 30  # the commonest


def screen_if_due(state: State) -> None:
    """Screen the window each time that the rows since the last change have doubled."""
    relevance, found, stream = state.relevance, state.findings, state.stream
    if not (relevance and found):
        return
    age, last = (max(time - found.changed_at, 0) for time in (stream.time, relevance.screened_at))
    if age >= max(2 * last, EARLY_ROWS):
        places = places_in_force(state)
        X, Y = stream.window_x[:, : stream.time], stream.window_y[:, : stream.time]
        if len(places) < X.shape[1]:  # only then, since a copy of a wide window is large
            X, Y = X.take(places, axis=1), Y.take(places, axis=1)
        relevance.promise[:] = screened(state, X, Y)
        relevance.screened_at = stream.time


def screened(state: State, X: Floats, Y: Floats) -> Floats:
    """Return each feature's promise for these rows, which are columns here."""
    is_text = state.stream.symbol_count > 2
    if state.options["one_hot"]:
        commonest = np.argsort(-Y.sum(axis=1), kind="stable")
        Y = Y[commonest[: np.count_nonzero(Y.any(axis=1)) - 1]]
    else:
        Y = np.vstack([*(_beyond_slopes(X, is_text, y) for y in Y[:MOST_SIDES]), Y])
    return promises(X, is_text, Y[:MOST_CLASSES], state.options["replay_rows"])


def _beyond_slopes(X: Floats, is_text: Flags, y: Floats) -> Floats:
    """Take out the slopes that plainly show, since they would hide a weaker interaction."""
    y = scaled(y[None])[0]
    likeness = np.nan_to_num([abs(scaled(line[None])[0] @ y) for line in X]) / len(y) ** 0.5
    likeness[is_text] = 0.0
    plain = np.argsort(-likeness)[: min(np.sum(likeness > SURE), FIRST_FEATURES)]
    basis = basis_of(X[plain]) if len(plain) else X[:0]
    return (y - y @ basis.T @ basis).round(9)
