"""Reading and writing arrays in kernels, with a few instructions where numba emits dozens.

Python lets a negative index count from the end, and the test for that is about a quarter of the
instructions in a short loop. So in a kernel only a lone constant index may be negative.
"""

from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.lowering import Lower
from numba.np.arrayobj import load_item, store_item

from xcsmix.core.compiler.bundle_lowering import array_at

_WORD = llvm.IntType(64)
_EXACT = ["nsw"]


class KernelLowering(Lower):
    """Leaves slices, negative constants and strided arrays to numba."""

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem") and (place := self._place(expr.value, expr)):
            return read(self.context, self.builder, *place)
        return super().lower_expr(result, expr)

    def lower_inst(self, inst: Any) -> Any:
        is_store = isinstance(inst, ir.SetItem | ir.StaticSetItem)
        place = self._place(inst.target, inst) if is_store else None
        if not place or len(place[2]) < place[0].ndim:
            return super().lower_inst(inst)
        value = self._cast_var(inst.value, place[0].dtype)
        return write(self.context, self.builder, *place, value)

    def _place(self, array: ir.Var, use: Any) -> tuple[Any, Any, list[Any]] | None:
        """Return the array's type, the array and the indexes, if they are plain ones."""
        kind = self.typeof(array.name)
        if not (isinstance(kind, types.Array) and kind.layout == "C"):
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


def read(context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any]) -> Any:
    """Return an element, or with fewer indexes than axes a view."""
    pointer, shape = _locate(context, builder, kind, array, indexes)
    if shape:
        return array_at(context, builder, kind.copy(ndim=len(shape)), pointer, shape)
    return load_item(context, builder, kind, pointer)


def write(context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any], value: Any) -> Any:
    store_item(context, builder, kind, value, _locate(context, builder, kind, array, indexes)[0])


def _locate(
    context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any]
) -> tuple[Any, list[Any]]:
    """Return the address of the first element that the indexes lead to, and the axes left."""
    model, offset, left = context.data_model_manager[kind], indexes[0], []
    for axis in range(1, kind.ndim):
        extent = builder.extract_value(array, [model.get_field_position("shape"), axis])
        offset = builder.mul(offset, extent, flags=_EXACT)
        if axis < len(indexes):
            offset = builder.add(offset, indexes[axis], flags=_EXACT)
        else:
            left.append(extent)
    return builder.gep(model.get(builder, array, "data"), [offset], inbounds=True), left
