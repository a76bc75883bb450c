"""Taking the step through a batch of rows.

A lone row's prediction is kept, because that row is likely to be learned next.
"""

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import weigh_row
from xcsmix.core.xcs.step import learn, predict


@entry
def learn_rows(p: Population, X: Floats, Y: Floats, weights: Floats, before: Floats) -> int:
    """Predict and then learn each row, up to any with an infinite feature. Return how many."""
    for row in range(len(X)):
        x, p.row = X[row], row
        if is_infinite(x):
            return row
        if not is_predicted(p, x):
            predict(p, x, True)
        for output in range(len(p.mixed)):
            before[row, output] = p.mixed[output]
        if weights[row] > 0.0:
            p.is_reusable = False
            weigh_row(p, weights[row])
            learn(p, x, Y[row])
    return len(X)


@entry
def predict_rows(p: Population, X: Floats, means: Floats, spreads: Floats) -> bool:
    """Predict each row, unless one is infinite. `spreads` is empty when they are not wanted."""
    for row in range(len(X)):
        if is_infinite(X[row]):
            return False
        predict(p, X[row], len(spreads) > 0 or len(X) == 1)
        for output in range(len(p.mixed)):
            means[row, output] = p.mixed[output]
            if len(spreads) > 0:
                spreads[row, output] = p.spread[output]
    keep_if_lone(p, X)
    return True


@kernel
def keep_if_lone(p: Population, X: Floats) -> None:
    if len(X) == 1:
        p.is_reusable = True
        for j in range(X.shape[1]):
            p.reusable_x[j] = X[0, j]


@kernel
def is_predicted(p: Population, x: Floats) -> bool:
    same = p.is_reusable
    for j in range(len(x)):
        same &= p.reusable_x[j] == x[j]
    return same


@kernel
def is_infinite(x: Floats) -> bool:
    """Checking a lone row here is many times quicker than in numpy."""
    is_infinite = False
    for value in x:
        is_infinite |= abs(value) > MAX_MAGNITUDE
    return is_infinite
