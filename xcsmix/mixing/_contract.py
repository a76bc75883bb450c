"""What a mixer is, and how the core comes to call one."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
from numba import types

from xcsmix.core import jit
from xcsmix.core.mix import MatchedRules
from xcsmix.core.native import address_of
from xcsmix.core.state import State

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_OTHER_FIELDS = {
    "prediction": _MATRIX,
    "terms": _MATRIX,
    "state": _MATRIX,
    "slot": types.int64[::1],
    "target_variance": types.float64,
    "precision_power": types.int64,
    "favours_specific": types.boolean,
}
_RULES = types.NamedTuple(
    [_OTHER_FIELDS.get(name, _VECTOR) for name in MatchedRules._fields], MatchedRules
)


class Mixer:
    """A mixing model. `xcsmix.mixer` makes one."""

    def __init__(
        self,
        weigh: Callable[..., None],
        *,
        learn: Callable[..., None] | None = None,
        averages: bool = True,
        needs_leverage: bool = True,
        built_in: bool = False,
    ) -> None:
        self.name = weigh.__name__
        self.__doc__ = weigh.__doc__
        self._weigh, self._learn = weigh, learn
        self._averages, self._needs_leverage, self._built_in = averages, needs_leverage, built_in

    def __repr__(self) -> str:
        return f"<mixer {self.name}>"

    def _memory(self, state: State) -> tuple[int, int]:
        """Return how many numbers it keeps for each rule, and for the whole population."""
        return 0, 0

    def _check_population(self, evolves: bool) -> None:
        """Raise `ValueError` if it cannot work on such a population."""

    def _fit(self, state: State, X: Any, Y: Any) -> None:
        """Train in batch, leaving the rules as they are."""
        raise ValueError(f"the mixer {self.name} has nothing to fit")

    def _install(self, state: State) -> None:
        state.mixer.weigh = self._compiled_weigh[1]
        state.mixer.learn = self._compiled_learn[1]
        state.mixer.averages = self._averages
        state.mixer.needs_leverage = self._needs_leverage

    # Each holds the compiled function beside its address, to keep it alive.
    @cached_property
    def _compiled_weigh(self) -> tuple[Any, int]:
        return self._compile(self._weigh, (_RULES, _VECTOR))

    @cached_property
    def _compiled_learn(self) -> tuple[Any, int]:
        return self._compile(self._learn, (_RULES, _VECTOR, _VECTOR)) if self._learn else (None, 0)

    def _compile(self, function: Any, arguments: tuple[types.Type, ...]) -> tuple[Any, int]:
        if self._built_in:
            compiled = jit.entry(function)
        else:
            compiled = jit.compile_function(function, cache=False, boundscheck=True)
        try:
            return compiled, address_of(compiled, arguments)
        except numba.core.errors.NumbaError as error:
            raise TypeError(f"numba cannot compile the mixer {self.name}: {error}") from error


def mixer(weigh: Callable[..., None]) -> Mixer:
    """Make a mixing model from a function that weights the matching rules."""
    return Mixer(weigh)
