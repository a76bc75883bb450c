"""Continuous predictions: a rule's weight fades to nothing at its edge.

At depth d under a bound, the weight is multiplied by exp(−a(1 − d)²/d). Mixers' weights differ by
many orders of magnitude, so under a mere power of d a strong rule would take over almost at once.

Where no rule holds the input firmly, all are widened by the same margin, until one does. The
margin is continuous too, so neither a gap between rules nor a shared border makes a jump.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.weighing.depth import depth, interval_depths, mismatch, shape_depth
from xcsmix.core.xcs.population import Population

FADE_RATE = 0.3  # a
FIRM_DEPTH = 0.05


class Fading(Part, name="fading"):
    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["smooth"] else None


@kernel
def widen_set(p: Population, x: Floats) -> None:
    """If no member holds x firmly, fall back on all the rules that reach it once widened."""
    if _margin(p, x) == 0.0:
        return
    members, size = p.members, 0
    for k in range(len(p.rules)):
        members[size] = k
        size += p.rules[k].numerosity > 0
    p.n_members, p.is_fallback = size, True
    margin, size = _margin(p, x), 0
    if margin < math.inf:
        for k in members[: p.n_members]:
            members[size] = k
            size += depth(p, k, x) + margin > 0.0
    p.n_members = size


@kernel
def _margin(p: Population, x: Floats) -> float:
    """Return the depth that the deepest member lacks. An untrained box does not count."""
    margin = math.inf
    for k in p.members[: p.n_members]:
        if p.settings.evolves or p.rules[k].experience > 0:
            margin = min(margin, FIRM_DEPTH - depth(p, k, x))
            if margin <= 0.0:
                return 0.0
    return margin


@kernel
def fade_weights(p: Population, x: Floats) -> None:
    """Fade the members' `mixing_weight`, and their `precision`, by which the powers are tuned."""
    margin, logs = _margin(p, x), p.member_work[: p.n_members]
    for i in range(len(logs)):
        logs[i] = _log_fade(p, p.members[i], x, margin)
    _reweigh(p.mixing_weight, logs)
    if p.mixer.needs_precision:
        _reweigh(p.precision, logs)


@kernel
def _log_fade(p: Population, k: int, x: Floats, margin: float) -> float:
    if p.is_fallback:
        margin -= mismatch(p, k, x)
    if p.shape:
        return -FADE_RATE * _shallowness(shape_depth(p.shape, k, x) + margin)
    total = _shallowness(1.0 + margin)
    for j in range(len(x)):
        above, below = interval_depths(p, k, j, x[j])
        total += _shallowness(above + margin) + _shallowness(below + margin)
    return -FADE_RATE * total


@kernel
def _shallowness(depth: float) -> float:
    return (1.0 - depth) ** 2 / max(depth, 1e-100) if depth < 1.0 else 0.0


@kernel
def _reweigh(weights: Floats, logs: Floats) -> None:
    """Multiply by exp(logs) and normalise, without letting all the weights underflow."""
    largest, total = -math.inf, 0.0
    for i in range(len(logs)):
        weights[i] = math.log(max(weights[i], 1e-300)) + logs[i]
        largest = max(largest, weights[i])
    for i in range(len(logs)):
        weights[i] = math.exp(weights[i] - largest)
        total += weights[i]
    for i in range(len(logs)):
        weights[i] /= total
