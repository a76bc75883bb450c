"""The compiled side of `addresses`: a call through a pointer, by numba's own convention."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def pointer_to(function: Any, argument_types: tuple[types.Type, ...], result: types.Type) -> int:
    function.compile(result(*argument_types))
    compiled = function.overloads[argument_types]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, result, kinds = context.call_conv, signature.return_type, tuple(signature.args[1])
    function_type = convention.get_function_type(result, kinds)
    function = builder.inttoptr(values[0], function_type.as_pointer())
    arguments = [builder.extract_value(values[1], place) for place in range(len(kinds))]
    status, answer = convention.call_function(builder, function, result, kinds, arguments)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return answer


@intrinsic
def call_pointer(typing_context: Any, address: types.Type, arguments: Any) -> Any:
    return types.void(address, arguments), _emit_call


@intrinsic
def ask_pointer(typing_context: Any, address: types.Type, arguments: Any) -> Any:
    return types.float64(address, arguments), _emit_call
