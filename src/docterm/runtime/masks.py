"""Masks: one bit for each of 64 bytes, so that a kernel treats them all at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import address_of, bit_count, instruction, repeated, unsigned
from docterm.runtime.jit import inline

BLOCK = 64
_BYTES = ir.VectorType(ir.IntType(8), BLOCK)
SPARE_POSITIONS = 8  # `write_positions` may touch this many items past those that it counts
# For each value of a byte, the positions of its set bits, padded to eight.
_SET_BITS = np.argsort((~np.arange(256)[:, None] >> np.arange(8)) & 1, kind="stable").astype("u4")


@inline
def bits_below(count: int) -> int:
    """The mask of the first `count` bytes; all of them from 64 on."""
    return -1 if count >= BLOCK else (1 << count) - 1


@inline
def without_lowest(mask: int) -> int:
    return mask & (mask - 1)


@inline
def has_bit(mask: int, position: int) -> int:
    return (mask >> position) & 1


@inline
def write_positions(mask: int, base: int, positions: Array, at: int) -> int:
    """Write `base` plus each set bit's position from `at` on, and return where they end."""
    for first in range(0, BLOCK, 8):
        byte = (mask >> first) & 0xFF
        _add_to_eight(positions, at, _SET_BITS[unsigned(byte)], base + first)
        at += bit_count(byte)
    return at


@instruction(types.int64, None, types.int64, types.uint8, types.uint8)
def range_mask(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`range_mask(data, at, low, high)`: set where a byte is from `low` to `high`."""
    block = builder.load(_block_at(context, builder, signature.args[0], *arguments[:2]), align=1)
    return builder.bitcast(_in_range(builder, block, *arguments[2:]), ir.IntType(BLOCK))


def _copy_adding(_: Any, target: Any, to: Any, source: Any, at: Any, change: Any) -> Any:
    """`copy_adding(target, to, source, at, (low, high, addend))`.

    Copies a block, and adds `addend` to each byte from `low` to `high`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = builder.load(_block_at(context, builder, source, *arguments[2:4]), align=1)
        numbers = (builder.extract_value(arguments[4], index) for index in range(3))
        low, high, addend = (builder.trunc(number, _BYTES.element) for number in numbers)
        added = builder.add(block, repeated(builder, addend, _BYTES))
        result = builder.select(_in_range(builder, block, low, high), added, block)
        builder.store(result, _block_at(context, builder, target, *arguments[:2]), align=1)

    return types.void(
        target, types.int64, source, types.int64, types.UniTuple(types.int64, 3)
    ), emit


copy_adding: Any = intrinsic(_copy_adding)


def _block_at(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    address = address_of(context, builder, types.void(array_type), (array, at), BLOCK)
    return builder.bitcast(address, _BYTES.as_pointer())


def _in_range(builder: Any, block: Any, low: Any, high: Any) -> Any:
    above_low = builder.sub(block, repeated(builder, low, _BYTES))  # lower bytes wrap round
    return builder.icmp_unsigned("<=", above_low, repeated(builder, builder.sub(high, low), _BYTES))


@instruction(types.void, None, types.int64, None, types.uint32)
def _add_to_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`_add_to_eight(target, at, source, addend)`: `target[at : at + 8] = source + addend`."""
    vector = ir.VectorType(ir.IntType(32), 8)
    source = context.make_array(signature.args[2])(context, builder, arguments[2]).data
    target = address_of(context, builder, signature, arguments, 8)
    values = builder.load(builder.bitcast(source, vector.as_pointer()), align=4)
    total = builder.add(values, repeated(builder, arguments[3], vector))
    builder.store(total, builder.bitcast(target, vector.as_pointer()), align=4)
