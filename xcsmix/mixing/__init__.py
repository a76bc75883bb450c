"""Mixing models. Users name one with a string or write one with `xcsmix.mixer`."""

from xcsmix.mixing import _averaging
from xcsmix.mixing._contract import Mixer

__all__: list[str] = []

_BUILT_IN = {mixer.name: mixer for mixer in _averaging.MIXERS}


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
