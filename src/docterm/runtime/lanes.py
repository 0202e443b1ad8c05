"""A few numbers in one SIMD register, for kernels that treat several classes at once.

Numba has no such type, and LLVM does not keep a small array in a register by itself.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from docterm.runtime.intrinsics import address_of, repeated


class _Lanes(types.Type):
    def __init__(self, count: int, dtype: Any) -> None:
        super().__init__(f"Lanes({count}, {dtype})")
        self.count, self.dtype = count, dtype


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _zero_lanes(_: Any, width: Any, array: Any) -> Any:
    """`zero_lanes(width, array)`: as many as the tuple `width` has items, of the array's type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Lanes(len(width), array.dtype)(width, array), emit


def _load_lanes(_: Any, array: Any, at: Any, like: Any) -> Any:
    """`load_lanes(array, at, like)`: as many as the lanes `like` hold, widened to their type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, like.count)
        stored = ir.VectorType(context.get_data_type(array.dtype), like.count)
        loaded = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        widen = builder.sitofp if array.dtype in types.signed_domain else builder.fpext
        return loaded if array.dtype == like.dtype else widen(loaded, arguments[2].type)

    return like(array, types.int64, like), emit


def _store_lanes(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`store_lanes(array, at, lanes)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, lanes.count)
        pointer = builder.bitcast(address, arguments[2].type.as_pointer())
        builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.int64, lanes), emit


def _multiply_add(_: Any, factor: Any, lanes: Any, addend: Any) -> Any:
    """`multiply_add(factor, lanes, addend)`, where the factor is lanes or one number."""
    is_number = not isinstance(factor, _Lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second, third = arguments
        vector = second.type
        kind = ir.FunctionType(vector, [vector] * 3)
        name = f"llvm.fmuladd.v{lanes.count}f{lanes.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        first = repeated(builder, first, vector) if is_number else first
        return builder.call(function, [first, second, third])

    return lanes(lanes.dtype if is_number else lanes, lanes, addend), emit


zero_lanes: Any = intrinsic(_zero_lanes)
load_lanes: Any = intrinsic(_load_lanes)
store_lanes: Any = intrinsic(_store_lanes)
multiply_add: Any = intrinsic(_multiply_add)
