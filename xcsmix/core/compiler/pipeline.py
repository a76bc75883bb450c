"""numba's pipeline, without the work that kernels do not need. It is most of a cold start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.targetconfig import ConfigStack
from numba.core.types import BaseFunction, unliteral

from xcsmix.core.compiler import linking
from xcsmix.core.compiler.lowering import KernelLowering

# A kernel has no closure, `with`, array expression or reference to release.
_UNNEEDED = (
    untyped_passes.IRProcessing,
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.IRLegalization,
    typed_passes.DumpParforDiagnostics,
)
_numbas_call_type = BaseFunction.get_call_type
_resolved: dict[Any, tuple[Any, Any]] = {}


@register_pass(mutates_CFG=False, analysis_only=False)
class _LowerKernel(typed_passes.BaseNativeLowering):
    _name = "xcsmix_lower_kernel"  # type: ignore[assignment]
    lowering_class = KernelLowering


class EntryCompiler(Compiler):
    library: type[JITCodeLibrary] = linking.EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        with _shortcuts():
            return super().compile_extra(function)


class VectorCompiler(EntryCompiler):
    library = linking.VectorLibrary

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_LowerKernel if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step not in _UNNEEDED
        ]
        pipeline._ENFORCING = False  # which would analyse the whole kernel again after each pass
        pipeline.finalize()
        return [pipeline]


class ScalarCompiler(VectorCompiler):
    library = linking.ScalarLibrary


@contextmanager
def _shortcuts() -> Iterator[None]:
    """numba's lock is held, so no other compilation sees these."""
    was_collecting, before = gc.isenabled(), BaseFunction.get_call_type
    gc.disable()  # the compiler makes millions of objects, which it would keep going over
    BaseFunction.get_call_type = _call_type  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        BaseFunction.get_call_type = before  # type: ignore[method-assign]
        if was_collecting:
            gc.enable()


def _call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Remember what numba finds, since it tries dozens of overloads at each `+` and `[]`."""
    flags = ConfigStack.top_or_none()
    if keywords or flags is None:
        return _numbas_call_type(function, context, arguments, keywords)
    inherited = flags.nrt, bool(flags.fastmath), flags.forceinline, flags.error_model
    key = function, tuple(arguments), inherited
    if key not in _resolved:
        signature = _numbas_call_type(function, context, arguments, keywords)
        _resolved[key] = signature, function.get_impl_key(signature)
    signature, function._impl_keys[_resolved[key][0].args] = _resolved[key]
    return signature


def ignore_literals(dispatcher: Any) -> Any:
    """Keep numba from compiling a function again for each constant that it is called with."""
    typed_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: typed_call(
        tuple(map(unliteral, arguments)), keywords
    )
    return dispatcher
