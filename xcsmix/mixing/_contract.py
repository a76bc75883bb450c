"""What a mixer is, and how the core comes to call one."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, get_type_hints

from numba import types

from xcsmix.core.compiler import jit
from xcsmix.core.compiler.addresses import address_of
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._batch import forget, teach
from xcsmix.parameters.supervised import breeds

Weigh = Callable[[MatchedRules, Floats], None]
Learn = Callable[[MatchedRules, Floats, Floats], None]

_MATRICES = {"prediction", "terms", "state"}
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean}
_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:12]

# Not held by the mixers, or a tool that measures a model would walk into numba's compiler.
kept_alive: list[Any] = []


class Mixer:
    """A mixing model: a function that weights the matching rules, and maybe one that learns.

    Only `name` is public. The rest is for the engines.
    """

    is_built_in = True
    follows_evolution = True

    def __init__(
        self,
        weigh: Weigh,
        *,
        learn: Learn | None = None,
        averages: bool = True,
        picks_rules: bool = False,
        reads: Collection[str] = MatchedRules._fields,
    ) -> None:
        self.name = weigh.__name__
        self.__doc__ = weigh.__doc__
        self._weigh, self._learn = weigh, learn
        self._averages, self._reads = averages, set(reads)
        self._is_continuous = averages and not picks_rules
        self._addresses: tuple[int, int] | None = None

    def __repr__(self) -> str:
        return f"<mixer {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from xcsmix.mixing import _resolve

        return _resolve, (self.name,)

    def memory_size(self, state: State) -> tuple[int, int]:
        """Return how many numbers it keeps for each rule, and for the whole population."""
        return 0, 0

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Raise `ValueError` if it cannot work in such a model."""
        self.check_population(breeds(options))
        if options["smooth"] and not self._is_continuous:
            raise ValueError(
                f"smooth=True needs a mixer that averages all the matching rules, and {self.name} "
                "does not, so its predictions would still jump"
            )

    def check_population(self, evolves: bool) -> None:
        """Raise `ValueError` if it cannot work on such a population."""

    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        """Train in batch, leaving the rules as they are: by default, afresh and in one pass."""
        if self._learn is not None:
            forget(state)
            teach(state, X, Y, range(len(X)))

    def compile(self) -> None:
        """Compile all that it may install."""
        self.addresses()

    def addresses(self) -> tuple[int, int]:
        """Compile it, and return where the code that weighs and the code that learns are."""
        if self._addresses is None:
            weigh = self._address(self._weigh, learns=False)
            self._addresses = weigh, self._address(self._learn, learns=True) if self._learn else 0
        return self._addresses

    def install(self, state: State) -> None:
        p = state.population
        p.mixer.weigh, p.mixer.learn = self.addresses()
        p.mixer.learns, p.mixer.averages = self._learn is not None, self._averages
        p.mixer.reads = sum(1 << MatchedRules._fields.index(name) for name in self._reads)
        p.mixer.needs_terms = "terms" in self._reads
        p.mixer.needs_leverage = not self._reads.isdisjoint(["leverage", "precision"])
        p.mixer.needs_precision = "precision" in self._reads
        p.is_reusable = False

    def _address(self, function: Any, learns: bool) -> int:
        compiled, address = self._compile(function, learns)
        kept_alive.append(compiled)
        return address

    def _compile(self, function: Any, learns: bool) -> tuple[Any, int]:
        # A mixer calls kernels in the other files here, so its cache key must cover them too.
        keyed = FunctionType(function.__code__, function.__globals__)
        keyed.__qualname__ = f"{function.__qualname__}_{_DIGEST}"
        compiled = jit.entry(keyed)
        return compiled, address_of(compiled, argument_types(learns, guarded=False))


def argument_types(learns: bool, guarded: bool) -> tuple[types.Type, ...]:
    """Return the types of `weigh`'s or `learn`'s arguments.

    If `guarded`, every array is read-only but the one that the function is there to write.
    """

    def array(name: str, element: types.Type = types.float64) -> types.Type:
        is_output = name == ("state" if learns else "weights")
        ndim = 2 if name in _MATRICES else 1
        return types.Array(element, ndim, "C", readonly=guarded and not is_output)

    fields = [
        _SCALARS.get(kind) or array(name, types.int64 if kind == Integers else types.float64)
        for name, kind in get_type_hints(MatchedRules).items()
    ]
    rules = types.NamedTuple(fields, MatchedRules)
    return (rules, array("weights"), array("y")) if learns else (rules, array("weights"))
