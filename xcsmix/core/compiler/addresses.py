"""Calling a compiled function by its address, which is how the core calls mixers and plug-ins.

The caller's cached code then serves any callee, and a new callee compiles by itself.
"""

from collections.abc import Callable
from typing import Any

from numba import types

from xcsmix.core.compiler.jit import ENABLED, inlined_overload

if ENABLED:
    from xcsmix.core.compiler.pointers import ask_pointer, call_pointer, pointer_to

_interpreted: dict[int, Callable[..., Any]] = {}


def address_of(function: Any, argument_types: tuple[types.Type, ...], answers: bool = False) -> int:
    """Compile for `call_address`, or for `ask_address`. It is valid while the function lives."""
    if not ENABLED:
        _interpreted[id(function)] = function
        return id(function)
    return pointer_to(function, argument_types, types.float64 if answers else types.void)


def call_address(address: int, arguments: tuple[Any, ...]) -> None:
    """Call a function that returns nothing."""
    _interpreted[address](*arguments)


def ask_address(address: int, arguments: tuple[Any, ...]) -> float:
    """Call a function that returns a number."""
    return _interpreted[address](*arguments)


@inlined_overload(call_address)
def _compiled_call(address, arguments):  # type: ignore[no-untyped-def]
    return lambda address, arguments: call_pointer(address, arguments)


@inlined_overload(ask_address)
def _compiled_ask(address, arguments):  # type: ignore[no-untyped-def]
    return lambda address, arguments: ask_pointer(address, arguments)
