"""Linking kernels, which Python never calls, into the entry points that it does.

numba optimises each function together with all its callees and makes machine code of it, so a
kernel eight calls deep goes through LLVM eight times. Here a kernel stays as IR, and is
optimised once, inside the entry point that uses it.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core.codegen import JITCodeLibrary


class EntryLibrary(JITCodeLibrary):
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()

    def finalize(self) -> None:
        module = self._final_module
        own = {function.name for function in module.functions if not function.is_declaration}
        _link_callees(module, self)
        for function in module.functions:
            if not (function.is_declaration or function.name in own):
                function.linkage = "linkonce_odr"  # so that it is dropped once it is inlined
        builder = self._codegen._pass_builder(opt=2)
        builder.getModulePassManager().run(module, builder)
        module.verify()
        self._finalize_final_module()


class KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only turn variables into registers, which spares each entry point most of the IR."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Return it with its callees, for a caller that numba links in its own way."""
        if self._shared_module is None:
            self._shared_module = module = self._final_module.clone()
            _link_callees(module, self)
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = "linkonce_odr"
        return self._shared_module

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _WithoutEngine(self._codegen)


def _link_callees(module: Any, library: JITCodeLibrary) -> None:
    """Link each once. numba's own come last, since only what is called by then is taken."""
    found = dict.fromkeys(library._linking_libraries)
    kernels = [own for own in found if isinstance(own, KernelLibrary)]
    for kernel in kernels:
        module.link_in(kernel._final_module, preserve=True)
        new = [own for own in dict.fromkeys(kernel._linking_libraries) if own not in found]
        found |= dict.fromkeys(new)
        kernels += [own for own in new if isinstance(own, KernelLibrary)]
    for own in found:
        if not isinstance(own, KernelLibrary):
            module.link_in(own._get_module_for_linking(), preserve=True)


class _WithoutEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing: there is no machine code to hand the environment to."""


class VectorLibrary(KernelLibrary):
    """Marks every loop to take one vector a turn, since most loops are too short for more."""

    hint: tuple[Any, ...] = ("llvm.loop.interleave.count", ir.IntType(32)(1))

    def add_ir_module(self, module: ir.Module) -> None:
        hints = [*map(module.add_metadata, (self.hint, ["llvm.loop.unroll.runtime.disable"]))]
        for function in module.functions:
            for branch in _back_edges(function):
                # LLVM tells loops apart by a node that refers to itself.
                loop = ir.MDValue(module, [], name=str(len(module.metadata)))
                loop.operands = (loop, *hints)
                branch.set_metadata("llvm.loop", loop)
        super().add_ir_module(module)


class ScalarLibrary(VectorLibrary):
    """Marks every loop to be left as it is: setting up vectors costs more than a few turns."""

    hint = ("llvm.loop.vectorize.enable", ir.IntType(1)(0))


def _back_edges(function: ir.Function) -> list[ir.Instruction]:
    """Return the branches that close a loop: those to a block on the path that led to them."""
    found, visited, path = [], set(), set()

    def walk(block: ir.Block) -> None:
        visited.add(block)
        path.add(block)
        for target in block.terminator.operands:
            if isinstance(target, ir.Block) and target in path:
                found.append(block.terminator)
            elif isinstance(target, ir.Block) and target not in visited:
                walk(target)
        path.remove(block)

    for entry in function.blocks[:1]:
        walk(entry)
    return found
