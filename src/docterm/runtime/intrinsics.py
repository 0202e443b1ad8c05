"""Single machine instructions that Numba has no name for, as portable LLVM operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

MULTIPLIER = 0x1E3779B97F4A7C15  # an odd number with no pattern, for `mix`
_BYTE, _INT, _WORD, _WIDE = (ir.IntType(bits) for bits in (8, 32, 64, 128))


def instruction(result: Any, *parameters: Any) -> Callable[[Any], Callable[..., Any]]:
    """Make `emit(context, builder, signature, arguments)` callable from kernels.

    A parameter of `None` keeps the type that the caller passes.
    """

    def define(emit: Any) -> Any:
        def typed(*given: Any) -> Any:
            return result(*(want or got for want, got in zip(parameters, given, strict=True))), emit

        by_arity = {
            1: lambda _, a: typed(a),
            2: lambda _, a, b: typed(a, b),
            3: lambda _, a, b, c: typed(a, b, c),
            4: lambda _, a, b, c, d: typed(a, b, c, d),
        }
        typer = by_arity[len(parameters)]
        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return _intrinsic(typer)

    return define


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """Point at `array[index]`. With bounds checks on, `width` items must fit from there."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = arguments[1]
    if context.enable_boundscheck and width:
        for edge in (index, builder.add(index, _WORD(width - 1))):
            cgutils.do_boundscheck(context, builder, edge, array.nitems)
    return builder.gep(array.data, [index])


def repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


@instruction(types.uint64, None, types.int64)
def load_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`load_word(data, at)`: eight bytes as one little-endian number."""
    address = address_of(context, builder, signature, arguments, 8)
    return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)


@instruction(types.void, None, types.int64, types.uint64)
def store_word(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`store_word(data, at, word)`: the inverse of `load_word`."""
    address = address_of(context, builder, signature, arguments, 8)
    builder.store(arguments[2], builder.bitcast(address, _WORD.as_pointer()), align=1)


@instruction(types.int64, None, types.int64, types.uint8)
def flag_mask(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`flag_mask(flags, at, flag)`: one bit for each of 64 bytes, set where it has the flag."""
    vector = ir.VectorType(_BYTE, 64)
    address = address_of(context, builder, signature, arguments, 64)
    block = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    flags = repeated(builder, arguments[2], vector)
    has_flag = builder.icmp_unsigned("!=", builder.and_(block, flags), vector(None))
    return builder.bitcast(has_flag, _WORD)


@instruction(types.int64, None, types.int64, types.uint64, types.uint64)
def matching_or_empty(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`matching_or_empty(words, at, low, high)`: one bit for each of a cache line's four slots.

    Slot `i` is the words `at + i` and `at + 4 + i`. It matches if the first is `low` and the
    lower half of the second is `high`, and it is empty if the second is zero.
    """
    vector = ir.VectorType(_WORD, 4)
    line = builder.bitcast(
        address_of(context, builder, signature, arguments, 8), vector.as_pointer()
    )
    lows, highs = (builder.load(builder.gep(line, [_INT(half)]), align=8) for half in (0, 1))
    low, high = (repeated(builder, word, vector) for word in arguments[2:])
    halves = builder.and_(highs, vector([0xFFFFFFFF] * 4))
    equal = partial(builder.icmp_unsigned, "==")
    found = builder.or_(
        builder.and_(equal(lows, low), equal(halves, high)), equal(highs, vector(None))
    )
    return builder.zext(builder.bitcast(found, ir.IntType(4)), _WORD)


@instruction(types.void, None, types.int64)
def prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`prefetch(array, at)`: start fetching an item of the flattened array. It never faults."""
    address = builder.bitcast(
        address_of(context, builder, signature, arguments, 0), _BYTE.as_pointer()
    )
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(3), _INT(1)])


@instruction(types.int64, types.int64)
def trailing_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return builder.cttz(arguments[0], cgutils.false_bit)


@instruction(types.int64, types.int64)
def leading_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The number of bits above the highest set one."""
    return builder.ctlz(arguments[0], cgutils.false_bit)


@instruction(types.int64, types.int64)
def bit_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The number of set bits."""
    return builder.ctpop(arguments[0])


@instruction(types.uint64, types.uint64)
def swap_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Reverse the byte order, so that loaded text compares as a number."""
    return builder.bswap(arguments[0])


@instruction(types.uint64, types.uint64, types.uint64)
def mix(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The two halves of the 128-bit product, combined by exclusive or."""
    product = builder.mul(*(builder.zext(factor, _WIDE) for factor in arguments))
    high = builder.lshr(product, _WIDE(64))
    return builder.xor(builder.trunc(product, _WORD), builder.trunc(high, _WORD))


@instruction(types.int64, types.int64)
def signed(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A 64-bit signed integer. Numba makes a float of a sum of signed and unsigned ones."""
    return arguments[0]


@instruction(types.uint64, types.uint64)
def unsigned(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A 64-bit unsigned integer. As an index it skips Numba's check for negative ones."""
    return arguments[0]


@instruction(types.float32, types.uint32)
def float_from_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The float32 that has these 32 bits."""
    return builder.bitcast(arguments[0], ir.FloatType())
