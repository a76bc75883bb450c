"""The one place that chooses numba's options, and how much of its internals to rely on."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted, overload

from xcsmix.core.compiler.release import IS_TESTED
from xcsmix.core.compiler.stock_cache import StockCache, compile_cached

Function = TypeVar("Function", bound=Callable[..., Any])

ENABLED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

if ENABLED and IS_TESTED:
    from xcsmix.core.compiler import bundle_lowering, forking, pipeline  # noqa: F401
    from xcsmix.core.compiler.cache import DiskCache


def compile_function(function: Function, *, cache: bool, **options: Any) -> Function:
    """Wrap `function` to be compiled at its first call."""
    if not ENABLED:
        return function
    options |= {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    compiled: Any
    if IS_TESTED:
        options.setdefault("pipeline_class", pipeline.EntryCompiler)
        compiled = pipeline.ignore_literals(numba.njit(**options)(function))
        if cache:
            compiled.kept_in = compiled._cache = DiskCache(function)
    elif cache:
        compiled = compile_cached(function, options)
        compiled.kept_in = StockCache(compiled)
    else:
        compiled = numba.njit(**options)(function)
    return compiled


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk.

    Reference counting is off, here and in kernels, because it made a step many times slower.
    So compiled code cannot allocate: it works in the scratch arrays of the parts.
    """
    return compile_function(function, cache=True, _nrt=False, fastmath=False)


def cache_of(value: Any) -> "DiskCache | StockCache | None":
    """Return the cache of an entry point, and None for anything else."""
    return getattr(value, "kept_in", None) if is_jitted(value) else None


def direct(function: Function, *arguments: Any) -> Function:
    """Return an entry point that skips numba's look at the arguments' types, a microsecond's work.

    It must only ever be given arguments of the same types as these.
    """
    if not (ENABLED and IS_TESTED):
        return function
    dispatcher: Any = function
    return dispatcher.compile(tuple(map(numba.typeof, arguments)))


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code may call, and whose loops stay scalar."""
    return _link_only(function, vectorises=False, fastmath=False, forceinline=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a `kernel` that is always inlined, so that it sees its caller's constants."""
    return _link_only(function, vectorises=False, fastmath=False, forceinline=True)


def vector_kernel(function: Function) -> Function:
    """Compile a kernel that is always inlined, and whose loops may be unrolled or vectorised."""
    return _link_only(function, vectorises=True, fastmath=False, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, so that they vectorise.

    Rounding then depends on where it is inlined, so nothing on the prediction path is one.
    """
    flags = {"reassoc", "contract", "nsz"}
    return _link_only(function, vectorises=True, fastmath=flags, forceinline=False)


def inlined_overload(word: Callable[..., Any]) -> Callable[..., Any]:
    """Teach numba a function as its `overload` does, but compile that as an `inlined_kernel`."""
    options: Any = {"forceinline": True}
    if ENABLED and IS_TESTED:
        options |= {"pipeline_class": pipeline.ScalarCompiler, "_nrt": False}
        options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return overload(word, jit_options=options)


def _link_only(function: Function, *, vectorises: bool, **options: Any) -> Function:
    if ENABLED and IS_TESTED:
        options["pipeline_class"] = (
            pipeline.VectorCompiler if vectorises else pipeline.ScalarCompiler
        )
    return compile_function(function, cache=False, _nrt=False, no_cpython_wrapper=True, **options)


if ENABLED and not IS_TESTED:
    from xcsmix.core.compiler import probe

    ENABLED = probe.passes(compile_function, inlined_kernel)
