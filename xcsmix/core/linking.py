"""A numba pipeline for kernels that Python never calls. It halves the time to compile.

numba optimises each function together with all its callees and makes machine code of it, so a
kernel eight calls deep goes through LLVM eight times. Here a kernel stays as IR, and is
optimised once, inside the entry point that uses it.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import unliteral


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _WithoutEngine(self._codegen)


class _WithoutEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing: there is no machine code to hand the environment to."""


class LinkOnlyCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkOnlyLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


def ignore_literals(dispatcher: Any) -> Any:
    """Keep numba from compiling a function again for each constant that it is called with."""
    typed_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: typed_call(
        tuple(map(unliteral, arguments)), keywords
    )
    return dispatcher
