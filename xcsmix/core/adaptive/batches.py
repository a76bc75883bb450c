"""Taking the defaults' step through a batch of rows, as `xcs.batches` does the textbook's."""

from xcsmix.core.adaptive.step import learn, predict
from xcsmix.core.adaptive.system import Adaptive
from xcsmix.core.compiler.jit import entry
from xcsmix.core.corrections.blend import ANSWER, SPREAD
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import NO_SIGNAL, begin_watch, inputs_move
from xcsmix.core.xcs.batches import is_infinite, is_predicted, keep_if_lone
from xcsmix.core.xcs.rows.window import weigh_row


@entry
def learn_rows(system: Adaptive, X: Floats, Y: Floats, weights: Floats, before: Floats) -> int:
    """It also stops after a row that leaves a signal or changes whether the inputs move."""
    p, found = system.population, system.monitor.findings
    begin_watch(found)
    were_moving = inputs_move(found)
    for row in range(len(X)):
        x, p.row = X[row], row
        if is_infinite(x) or found.signal != NO_SIGNAL or inputs_move(found) != were_moving:
            return row
        if not is_predicted(p, x):
            predict(system, x, True)
        for output in range(len(p.mixed)):
            before[row, output] = system.corrections.forecast[ANSWER, output]
        if weights[row] > 0.0:
            p.is_reusable = False
            weigh_row(p, weights[row])
            learn(system, x, Y[row])
    return len(X)


@entry
def predict_rows(system: Adaptive, X: Floats, means: Floats, spreads: Floats) -> bool:
    """`spreads` has a last column, for each row's nearness."""
    p, corrections = system.population, system.corrections
    for row in range(len(X)):
        if is_infinite(X[row]):
            return False
        predict(system, X[row], len(spreads) > 0 or len(X) == 1)
        for output in range(len(p.mixed)):
            means[row, output] = corrections.forecast[ANSWER, output]
            if len(spreads) > 0:
                spreads[row, output] = corrections.forecast[SPREAD, output]
                spreads[row, -1] = corrections.nearness
    keep_if_lone(p, X)
    return True
