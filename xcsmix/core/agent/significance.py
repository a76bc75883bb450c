"""Specify, for targets that cannot be taken at their word.

Where steps seldom recur, most stored targets are old estimates. `specify` would take each for a
counterexample, and shut it out by whatever feature happens to differ. This operator fixes only
features that make a significant difference, as the path to x in a regression tree would.
"""

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.xcs.conditions.operators import open_condition
from xcsmix.core.xcs.conditions.symbols import symbol_bit
from xcsmix.core.xcs.credit import error_threshold
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import rows_held

SIGNIFICANT = 16.0  # Student's t, squared


@kernel
def specify_by_significance(
    p: Population, transitions: Transitions, k: int, x: Floats, target: float
) -> None:
    """Open rule k's condition, and fix the most telling feature of x while one is significant."""
    open_condition(p, k)
    places, rows = transitions.places, 0
    for place in range(rows_held(p.stream)):
        places[rows] = place
        rows += p.stream.window_action[place] == p.rules[k].action
    for _ in range(len(x)):
        j = _most_telling(p, x, target, places[:rows])
        if j < 0:
            break
        p.allowed[k, j] = symbol_bit(x[j])
        listed, rows = rows, 0
        for place in places[:listed]:
            places[rows] = place
            rows += p.stream.window_x[j, place] == x[j]


@kernel
def _most_telling(p: Population, x: Floats, origin: float, places: Integers) -> int:
    """Return the feature by which the steps like x differ most from the others, or -1."""
    stream = p.stream
    rows, total, squares = len(places), 0.0, 0.0
    for place in places:
        total += stream.window_y[0, place] - origin
        squares += (stream.window_y[0, place] - origin) ** 2
    best, best_gain = -1, 0.0
    for j in range(len(x)):
        alike, part = 0, 0.0
        for place in places:
            is_alike = stream.window_x[j, place] == x[j]
            alike += is_alike
            part += is_alike * (stream.window_y[0, place] - origin)
        if 0 < alike < rows:
            difference = part / alike - (total - part) / (rows - alike)
            gain = difference * difference * alike * (rows - alike) / rows
            if gain > best_gain and abs(difference) > error_threshold(p):
                best, best_gain = j, gain
    unexplained = max(squares - total * total / max(rows, 1) - best_gain, 0.0)
    return best if best_gain * (rows - 2) > SIGNIFICANT * unexplained else -1
