"""A user's own mixer."""

import inspect
import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Self, overload

from xcsmix.core.compiler import jit
from xcsmix.core.compiler.addresses import address_of
from xcsmix.core.state.state import State
from xcsmix.mixing._contract import Learn, Mixer, Weigh, argument_types
from xcsmix.parameters.checks import Range, check

StateSize = int | Callable[[int], int]

_STATE_SIZES = Range(int, 1, 100_000)


@overload
def mixer(weigh: Weigh, *, learn: Learn | None = None, state_size: StateSize = 1) -> Mixer: ...
@overload
def mixer(*, learn: Learn | None = None, state_size: StateSize = 1) -> Callable[[Weigh], Mixer]: ...
def mixer(
    weigh: Weigh | None = None, *, learn: Learn | None = None, state_size: StateSize = 1
) -> Mixer | Callable[[Weigh], Mixer]:
    """Make a mixing model from a function that weights the matching rules.

    numba compiles the function at its first use. Give the result to any learner as `mixing`.

    Parameters
    ----------
    weigh : function
        ``weigh(rules, weights)`` sets ``weights[i]`` for each matching rule i. Weights must be
        finite, not negative and not all zero. The learner normalises them.
    learn : function, optional
        ``learn(rules, weights, y)`` may update ``rules.state``. It is called for each row that
        is learned, before the rules learn it, with the normalised weights and the target, which
        has one entry for each output. `fit_mixing` zeroes the state and calls it for each row.
    state_size : int or function, default 1
        How many numbers `learn` keeps for each rule, or a function that gives this from the
        number of features. They are zero in a covering rule, copied to a rule's offspring,
        and saved with the model.

    Notes
    -----
    `rules` has these read-only fields. The first nine hold one float for each matching rule.

    variance
        s² = SSE / (n − L), over all of the rule's rows. It is never zero, and it is huge until
        the rule has more rows n than coefficients L.
    recent_variance
        A variance that weights recent errors most, and that starts from a cautious prior.
    leverage
        h = φ'Pφ at this input, so that s²h is the variance of the rule's prediction.
    error
        XCS's ε, a running mean of the absolute error. It may be zero.
    fitness
        XCS's F, for all the copies of the rule together.
    experience
        The number of rows that the rule has learned. It may be zero.
    numerosity
        The number of copies of the rule.
    generality
        The share of the stream that the rule has matched.
    precision
        The weight that the default mixer gives. These sum to one.
    prediction : array of shape (rules, outputs)
        A classifier's outputs are class probabilities, in the order that classes first came.
    state : array of shape (rules, state_size)
        What `learn` keeps. It is the one field that `learn` may write.
    x : array of shape (features,)
        The input, in its own units. NaN is a missing value, and a category is a whole number.
    output_weight : array of shape (outputs,)
        Factors that put the outputs' squared errors in the one unit of the variances above.
    target_variance : float
        The target's variance: the unit in which to state a threshold or a floor.

    Examples
    --------
    >>> import xcsmix
    >>> @xcsmix.mixer
    ... def seasoned(rules, weights):
    ...     for i in range(len(weights)):
    ...         weights[i] = 1 + rules.experience[i]
    >>> model = xcsmix.XCSFRegressor.from_boxes(
    ...     [[0], [0]], [[1], [2]], local_model="constant", mixing=seasoned
    ... )
    >>> round(model.fit([[0.5], [1.5]], [0.0, 10.0]).predict_one([0.5]), 1)
    3.0
    """
    if weigh is None:
        return partial(mixer, learn=learn, state_size=state_size)
    if learn is None and state_size != 1:
        raise ValueError("state_size needs a learn function, which alone may write the state")
    return CustomMixer(
        _checked(weigh, "rules", "weights"),
        None if learn is None else _checked(learn, "rules", "weights", "y"),
        state_size if callable(state_size) else check("state_size", state_size, _STATE_SIZES),
    )


class CustomMixer(Mixer):
    is_built_in = False

    def __init__(self, weigh: Weigh, learn: Learn | None, state_size: StateSize) -> None:
        super().__init__(weigh, learn=learn)
        self._state_size = state_size
        self.definition = weigh, learn, state_size

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Decorating gave the function's name to this object. Tell pickle where the function is.
        if _named_as(self._weigh) is self:
            self._weigh.__qualname__ = self._weigh.__qualname__.removesuffix("._weigh") + "._weigh"
        return _unpickle, self.definition

    def memory_size(self, state: State) -> tuple[int, int]:
        size = self._state_size
        if callable(size):
            size = check("state_size", size(state.sizes.features), _STATE_SIZES)
        return (size if self._learn else 0), 0

    def _compile(self, function: Any, learns: bool) -> tuple[Any, int]:
        compiled = jit.compile_function(function, cache=False, boundscheck=True)
        try:
            return compiled, address_of(compiled, argument_types(learns, guarded=True))
        except Exception as error:  # numba's errors have no common class
            raise TypeError(
                f"numba cannot compile {function.__name__}, of the mixer {self.name}. It must "
                f"write only to {'rules.state' if learns else 'weights'}, return nothing, and "
                f"call only what numba can compile.\n{error}"
            ) from None


def _checked(function: Any, *arguments: str) -> Any:
    function = getattr(function, "py_func", function)  # it may have numba's decorator already
    if not inspect.isfunction(function) or len(inspect.signature(function).parameters) != len(
        arguments
    ):
        raise TypeError(f"a mixer needs a function of ({', '.join(arguments)}), not {function!r}")
    return function


def _named_as(function: Any) -> Any:
    """Return what the function's module now holds under its name, or None."""
    path = function.__qualname__.removesuffix("._weigh").split(".")
    module = sys.modules.get(function.__module__)
    return reduce(lambda holder, name: getattr(holder, name, None), path, module)


def _unpickle(weigh: Weigh, learn: Learn | None, state_size: StateSize) -> Mixer:
    """Return the module's own mixer if there is one, since it may be compiled already."""
    known = _named_as(weigh)
    parts = (weigh, learn, state_size)
    if isinstance(known, CustomMixer) and known.definition == parts:
        return known
    return CustomMixer(*parts)
