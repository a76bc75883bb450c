"""Calling a compiled function by its address, which is how the core calls mixers and plug-ins.

The caller's cached code then serves any callee, and a new callee compiles by itself.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    overload,
)

from xcsmix.core.compiler.jit import ENABLED

_interpreted: dict[int, Callable[..., Any]] = {}


def address_of(function: Any, argument_types: tuple[types.Type, ...], answers: bool = False) -> int:
    """Compile for `call_address`, or for `ask_address`. It is valid while the function lives."""
    if not ENABLED:
        _interpreted[id(function)] = function
        return id(function)
    function.compile((types.float64 if answers else types.void)(*argument_types))
    result = function.overloads[argument_types]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def call_address(address: int, arguments: tuple[Any, ...]) -> None:
    """Call a function that returns nothing."""
    _interpreted[address](*arguments)


def ask_address(address: int, arguments: tuple[Any, ...]) -> float:
    """Call a function that returns a number."""
    return _interpreted[address](*arguments)


def _compile_calls(caller: Callable[..., Any], result: types.Type) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(signature.args[1])
        function_type = convention.get_function_type(result, kinds)
        function = builder.inttoptr(values[0], function_type.as_pointer())
        arguments = cgutils.unpack_tuple(builder, values[1])
        status, answer = convention.call_function(builder, function, result, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return answer

    @intrinsic
    def call_pointer(typing_context: Any, address: types.Type, arguments: Any) -> Any:
        return result(address, arguments), generate

    def compiled(address, arguments):  # type: ignore[no-untyped-def]
        return call_pointer(address, arguments)

    compiled.__qualname__ = caller.__name__
    overload(caller)(lambda address, arguments: compiled)


_compile_calls(call_address, types.void)
_compile_calls(ask_address, types.float64)
