"""Specify: mend an overgeneral symbolic condition with the stored steps as evidence.

Lanzi's operator of this name fixes random wildcards. This one fixes those that shut out
counterexamples: stored steps of the same action whose target differs from the present one by
more than ε₀. Then it frees every feature that no counterexample needs.
"""

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import below
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.symbols import symbol_bit
from xcsmix.core.xcs.credit import error_threshold
from xcsmix.core.xcs.population import ALL_SYMBOLS, Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import rows_held


@kernel
def specify(p: Population, transitions: Transitions, k: int, x: Floats, target: float) -> None:
    """Make rule k's condition a most general one that holds x and no counterexample.

    Counterexamples whose observation is x itself, which noise makes, have to stay inside.
    """
    counterexamples, steps = _sort_steps(p, transitions, p.rules[k].action, target)
    for row in range(steps):
        transitions.misses[row] = 0
    for j in range(len(x)):
        _count_misses(p, transitions, k, j, steps, 1)
    for _ in range(len(x)):
        j = _best_feature(p, transitions, x, counterexamples, steps)
        if j < 0:
            break
        _count_misses(p, transitions, k, j, steps, -1)
        p.allowed[k, j] = symbol_bit(x[j])
        _count_misses(p, transitions, k, j, steps, 1)
    first = below(p.random, len(x))
    for offset in range(len(x)):
        j = (first + offset) % len(x)
        if p.allowed[k, j] != ALL_SYMBOLS and not _is_needed(p, transitions, k, j, counterexamples):
            _count_misses(p, transitions, k, j, counterexamples, -1)
            p.allowed[k, j] = ALL_SYMBOLS


@kernel
def _sort_steps(
    p: Population, transitions: Transitions, action: int, target: float
) -> tuple[int, int]:
    """List the action's steps in `places`, counterexamples first. Count those, and all."""
    places, threshold = transitions.places, error_threshold(p)
    steps = 0
    for place in range(rows_held(p.stream)):
        places[steps] = place
        steps += p.stream.window_action[place] == action
    counterexamples = 0
    for row in range(steps):
        place = places[row]
        places[row], places[counterexamples] = places[counterexamples], place
        counterexamples += abs(p.stream.window_y[0, place] - target) > threshold
    return counterexamples, steps


@kernel
def _is_shut_out(p: Population, k: int, j: int, place: int) -> bool:
    return p.allowed[k, j] & symbol_bit(p.stream.window_x[j, place]) == 0


@kernel
def _count_misses(
    p: Population, transitions: Transitions, k: int, j: int, rows: int, sign: int
) -> None:
    """Add or remove feature j's part in `misses`: how many features shut out each step."""
    if p.allowed[k, j] != ALL_SYMBOLS:
        for row in range(rows):
            transitions.misses[row] += sign * _is_shut_out(p, k, j, transitions.places[row])


@kernel
def _best_feature(
    p: Population, transitions: Transitions, x: Floats, counterexamples: int, steps: int
) -> int:
    """Return the feature that, fixed, leaves the purest steps inside; -1 if none shuts any out."""
    against = _list_inside(transitions, 0, counterexamples, 0)
    inside = _list_inside(transitions, counterexamples, steps, against)
    best, best_purity = -1, 0.0
    first = below(p.random, len(x))
    for offset in range(len(x) if against else 0):
        j = (first + offset) % len(x)
        still_against = _count_alike(p.stream, transitions, j, x[j], 0, against)
        if still_against < against:
            still_for = _count_alike(p.stream, transitions, j, x[j], against, inside)
            purity = (still_for + 1) / (still_for + still_against + 2)
            if purity > best_purity:
                best, best_purity = j, purity
    return best


@kernel
def _list_inside(transitions: Transitions, start: int, stop: int, listed: int) -> int:
    for row in range(start, stop):
        transitions.inside[listed] = transitions.places[row]
        listed += transitions.misses[row] == 0
    return listed


@kernel
def _count_alike(
    stream: Stream, transitions: Transitions, j: int, value: float, start: int, stop: int
) -> int:
    alike = 0
    for row in range(start, stop):
        alike += stream.window_x[j, transitions.inside[row]] == value
    return alike


@kernel
def _is_needed(
    p: Population, transitions: Transitions, k: int, j: int, counterexamples: int
) -> bool:
    """Return whether feature j alone shuts out some counterexample."""
    for row in range(counterexamples):
        if transitions.misses[row] == 1 and _is_shut_out(p, k, j, transitions.places[row]):
            return True
    return False
