"""Masks: one bit for each of 64 bytes, so that a kernel treats them all at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import address_of, bit_count, instruction, repeated, unsigned
from docterm.runtime.jit import inline

BLOCK = 64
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
    vector = ir.VectorType(ir.IntType(8), BLOCK)
    address = address_of(context, builder, signature, arguments, BLOCK)
    block = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    low, high = arguments[2:]
    above_low = builder.sub(block, repeated(builder, low, vector))
    span = repeated(builder, builder.sub(high, low), vector)
    return builder.bitcast(builder.icmp_unsigned("<=", above_low, span), ir.IntType(BLOCK))


@instruction(types.void, None, types.int64, None, types.uint32)
def _add_to_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`_add_to_eight(target, at, source, addend)`: `target[at : at + 8] = source + addend`."""
    vector = ir.VectorType(ir.IntType(32), 8)
    source = context.make_array(signature.args[2])(context, builder, arguments[2]).data
    target = address_of(context, builder, signature, arguments, 8)
    values = builder.load(builder.bitcast(source, vector.as_pointer()), align=4)
    total = builder.add(values, repeated(builder, arguments[3], vector))
    builder.store(total, builder.bitcast(target, vector.as_pointer()), align=4)
