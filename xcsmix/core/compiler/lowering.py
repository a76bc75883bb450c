"""Turning a kernel into LLVM's instructions, with a few where numba emits dozens.

Writing, parsing and simplifying those instructions is most of a cold start.
"""

import operator
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, cgutils, ir
from numba.core.callconv import RETCODE_NONE, RETCODE_OK
from numba.core.lowering import Lower
from numba.cpython.builtins import do_minmax

from xcsmix.core.compiler import indexing
from xcsmix.core.compiler.bundle import BundleType

_WORD = llvm.IntType(64)
_RANGE, _COUNTER = types.range_state64_type, types.range_iter64_type
_NO_END = _WORD(2**63 - 1)


class KernelLowering(Lower):
    """Each `_lower_` method returns None for a case that it leaves to numba."""

    def init(self) -> None:
        super().init()
        self._dominators = analysis.compute_cfg_from_blocks(self.func_ir.blocks).dominators()
        self._fields: dict[Any, dict[int, Any]] = {}  # as loaded in each block

    def _find_singly_assigned_variable(self) -> None:
        """Such a variable needs no place in memory, if no earlier block reads it."""
        first_read: dict[str, int] = {}
        for label, names in sorted(analysis.compute_use_defs(self.func_ir.blocks).usemap.items()):
            first_read = dict.fromkeys(names, label) | first_read
        writes: dict[str, list[int]] = {}
        for label, block in self.blocks.items():
            for inst in block.find_insts(ir.Assign):
                writes.setdefault(inst.target.name, []).append(label)
        self._blk_local_varmap: dict[str, Any] = {}
        self._singly_assigned_vars = {
            name
            for name, (label, *others) in writes.items()
            if not others and label < first_read.get(name, label + 1)
        }

    def lower_block(self, block: Any) -> None:
        self._label = next(label for label, own in self.blocks.items() if own is block)
        for inst in block.body:
            self.loc = inst.loc
            self.lower_inst(inst)

    def alloca(self, name: str, kind: Any) -> Any:
        return cgutils.alloca_once(self.builder, self.context.get_value_type(kind))

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def lower_inst(self, inst: Any) -> Any:
        if isinstance(inst, ir.Assign):
            value = self.lower_assign(self.typeof(inst.target.name), inst)
            return self.storevar(value, inst.target.name)
        is_store = isinstance(inst, ir.SetItem | ir.StaticSetItem)
        place = self._place(inst.target, inst) if is_store else None
        if not place or len(place[2]) < place[0].ndim:
            return super().lower_inst(inst)
        value = self._cast_var(inst.value, place[0].dtype)
        return indexing.write(self.context, self.builder, *place, value)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        own = getattr(self, f"_lower_{expr.op.removeprefix('static_')}", None)
        value = own and own(result, expr)
        return super().lower_expr(result, expr) if value is None else value

    def _lower_getattr(self, result: Any, expr: Any) -> Any:
        """A bundle's arrays and links never change, so a block can use an earlier block's."""
        if not isinstance(self.typeof(expr.value.name), BundleType):
            return None
        if isinstance(result, types.Number | types.Boolean):
            return None
        loaded = self._fields.setdefault((id(self.loadvar(expr.value.name)), expr.attr), {})
        for label in self._dominators[self._label] & loaded.keys():
            return loaded[label]
        loaded[self._label] = super().lower_expr(result, expr)
        return loaded[self._label]

    def _lower_getitem(self, result: Any, expr: Any) -> Any:
        if place := self._place(expr.value, expr):
            return indexing.read(self.context, self.builder, *place)
        kind = self.typeof(expr.value.name)
        index = expr.index if expr.op == "getitem" else expr.index_var
        if _is_contiguous(kind) and index and self.typeof(index.name) == types.slice2_type:
            bounds = cgutils.unpack_tuple(self.builder, self.loadvar(index.name), 2)
            array = self.loadvar(expr.value.name)
            return indexing.cut(self.context, self.builder, kind, array, *bounds)
        return None

    def _place(self, array: ir.Var, use: Any) -> tuple[Any, Any, list[Any]] | None:
        """Return the array's type, the array and the indexes, if they are plain ones."""
        kind = self.typeof(array.name)
        if not _is_contiguous(kind):
            return None
        if isinstance(use.index, ir.Var):
            own, index = self.typeof(use.index.name), self.loadvar(use.index.name)
            is_tuple = isinstance(own, types.BaseTuple)
            kinds = list(own) if is_tuple else [own]
            if not all(isinstance(one, types.Integer) for one in kinds):
                return None
            values = cgutils.unpack_tuple(self.builder, index, len(kinds)) if is_tuple else [index]
            pairs = zip(values, kinds, strict=True)
            indexes = [self.context.cast(self.builder, *pair, types.intp) for pair in pairs]
        else:
            constants = use.index if isinstance(use.index, tuple) else (use.index,)
            if not all(isinstance(one, int) and one >= 0 for one in constants):
                return None
            indexes = [_WORD(int(one)) for one in constants]
        return kind, self.loadvar(array.name), indexes

    def _lower_getiter(self, result: Any, expr: Any) -> Any:
        if self.typeof(expr.value.name) != _RANGE:
            return None
        start, stop, step = cgutils.unpack_tuple(self.builder, self.loadvar(expr.value.name), 3)
        counter = cgutils.alloca_once(self.builder, _WORD)
        self.builder.store(start, counter)
        return self._record(result, counter, stop, step)

    def _lower_iternext(self, result: Any, expr: Any) -> Any:
        if self.typeof(expr.value.name) != _COUNTER:
            return None
        builder = self.builder
        counter, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name), 3)
        place = builder.load(counter)
        builder.store(builder.add(place, step, flags=["nsw"]), counter)
        rises = builder.icmp_signed(">", step, _WORD(0))
        is_inside = builder.select(rises, *(builder.icmp_signed(s, place, stop) for s in "<>"))
        return self._record(result, place, is_inside)

    def _lower_call(self, result: Any, expr: Any) -> Any:
        function, signature = self.typeof(expr.func.name), self.fndesc.calltypes[expr]
        if isinstance(function, types.Dispatcher):
            value = self._call_kernel(function, signature, expr)
        elif isinstance(function, types.Function) and not (expr.kws or expr.vararg):
            value = self._call_builtin(function.typing_key, signature.return_type, expr.args)
        else:
            value = None
        return value and self.context.cast(self.builder, value, signature.return_type, result)

    def _call_builtin(self, function: Any, result: Any, arguments: list[ir.Var]) -> Any:
        kinds = [self.typeof(own.name) for own in arguments]
        if function is len and isinstance(kinds[0], types.Array):
            return indexing.extents(
                self.context, self.builder, kinds[0], self.loadvar(arguments[0].name)
            )[0]
        if function in (min, max) and all(isinstance(kind, types.Number) for kind in kinds):
            values = [self.loadvar(own.name) for own in arguments]
            beats = operator.lt if function is min else operator.gt
            return do_minmax(self.context, self.builder, kinds, values, beats)
        if (function, result) in ((range, _RANGE), (slice, types.slice2_type)):
            given = [
                None if kind == types.none else self._cast_var(own, types.int64)
                for own, kind in zip(arguments, kinds, strict=True)
            ]
            start, stop, step = [*[None] * (len(given) == 1), *given, None][:3]
            return self._record(result, start or _WORD(0), stop or _NO_END, step or _WORD(1))
        return None

    def _call_kernel(self, function: Any, signature: Any, expr: Any) -> Any:
        """No kernel catches an exception, so the callee may write one straight to our caller."""
        context, builder = self.context, self.builder
        callee = function.dispatcher.overloads[signature.args]
        if isinstance(signature.return_type, types.Optional):
            return None
        context.add_linking_libs([callee.library])
        values = self.fold_call_args(function, signature, expr.args, expr.vararg, expr.kws)
        target = context.declare_function(builder.module, callee.fndesc)
        answer = cgutils.alloca_once(builder, target.args[0].type.pointee)
        packed = context.get_arg_packer(signature.args).as_arguments(builder, values)
        code = builder.call(target, [answer, self.function.args[1], *packed])
        faults = (builder.icmp_signed("!=", code, fine) for fine in (RETCODE_OK, RETCODE_NONE))
        with cgutils.if_unlikely(builder, builder.and_(*faults)):
            builder.ret(code)
        if signature.return_type == types.none:
            return context.get_dummy_value()
        return context.get_returned_value(builder, signature.return_type, builder.load(answer))

    def _record(self, kind: Any, *fields: Any) -> Any:
        record = self.context.get_value_type(kind)(None)
        for place, field in enumerate(fields):
            record = self.builder.insert_value(record, field, place)
        return record


def _is_contiguous(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.layout == "C"
