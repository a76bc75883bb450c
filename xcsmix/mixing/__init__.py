"""Mixing models. Users name one with a string or write one with `xcsmix.mixer`."""

from xcsmix.mixing import _averaging
from xcsmix.mixing._contract import Mixer
from xcsmix.mixing._fitness import FITNESS
from xcsmix.mixing._gate import GATE
from xcsmix.mixing._k1 import K1
from xcsmix.mixing._least_squares import LEAST_SQUARES, LEAST_SQUARES_FEATURES
from xcsmix.mixing._referee import REFEREE

__all__: list[str] = []

_LEARNED = [FITNESS, LEAST_SQUARES, LEAST_SQUARES_FEATURES, K1(), REFEREE, GATE]
_BUILT_IN = {mixer.name: mixer for mixer in _averaging.MIXERS + _LEARNED}


def _names(evolves: bool) -> list[str]:
    """Return the built-in mixers that can run on such a population, the default first."""
    return [name for name, mixer in _BUILT_IN.items() if mixer.follows_evolution or not evolves]


def _resolve(mixing: "str | Mixer") -> Mixer:
    if isinstance(mixing, Mixer):
        return mixing
    if not isinstance(mixing, str):
        raise TypeError(
            f"mixing must be a name or a function decorated with @xcsmix.mixer, not {mixing!r}"
        )
    if mixing not in _BUILT_IN:
        raise ValueError(f"mixing must be one of {', '.join(_BUILT_IN)}, not {mixing!r}")
    return _BUILT_IN[mixing]
