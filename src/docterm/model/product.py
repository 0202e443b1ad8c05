"""`scores += features @ weights`, for features whose columns come in any order."""

from typing import Any, NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import Call, inline, summing_kernel
from docterm.runtime.lanes import load_lanes, multiply_add, store_lanes, zero_lanes

_GROUP = 256  # entries at a time
_CACHED_COLUMNS, _AHEAD = 2**15, 16  # with more columns, fetch so many entries ahead
_WIDE, _MIDDLE, _NARROW = (0,) * 64, (0,) * 32, (0,) * 16
_MOST_LANES = len(_WIDE)


class Layout(NamedTuple):
    """Weights as the kernel takes them. A column is a row of `dense`, or else it is listed."""

    dense: Array  # flat
    places: Array  # each column's row there, or -1; empty if that is the column itself
    starts: Array  # of each column's list in the next two
    outputs: Array
    values: Array
    steps: Array  # what each column's weights are multiples of; empty if they stand as they are


def product(indptr: Array, indices: Array, data: Array, weights: Layout, scores: Array) -> Call:
    """The call that adds to each row of `scores`."""
    are_rounded = weights.dense.itemsize == 1  # and then single precision loses nothing more
    precision = np.float32 if are_rounded else np.float64
    scratch = np.empty(_GROUP, np.int64), np.empty(_GROUP + _MOST_LANES, precision)
    return Call(_add_product, indptr, indices, data, *weights, *scratch, scores)


@summing_kernel
def _add_product(
    indptr: Array,
    indices: Array,
    data: Array,
    dense: Array,
    places: Array,
    starts: Array,
    outputs: Array,
    values: Array,
    steps: Array,
    offsets: Array,
    factors: Array,
    scores: Array,
) -> None:
    width, last = scores.shape[1], signed(indptr[len(scores)]) - 1
    for row in range(len(scores)):
        start, end, own = signed(indptr[row]), signed(indptr[row + 1]), scores[row]
        if width == 1 and not len(places) + len(steps):
            total = 0.0
            for entry in range(unsigned(start), unsigned(end)):
                total += np.float64(data[entry]) * dense[unsigned(indices[entry])]
            own[0] += total
            continue
        for group in range(start, end, _GROUP):
            count = 0
            for at in range(unsigned(group), unsigned(min(group + _GROUP, end))):
                if len(steps) > _CACHED_COLUMNS:
                    coming = signed(indices[unsigned(min(signed(at) + 2 * _AHEAD, last))])
                    prefetch(steps, coming)
                    if len(places):  # first where its list lies, and later the list
                        prefetch(places, coming)
                        prefetch(starts, coming)
                        nearer = unsigned(indices[unsigned(min(signed(at) + _AHEAD, last))])
                        prefetch(outputs, starts[nearer])
                        prefetch(values, starts[nearer])
                column = unsigned(indices[at])
                factor = data[at] * steps[column] if len(steps) else data[at]
                offset = width * (places[column] if len(places) else signed(column))
                if offset < 0:
                    for place in range(unsigned(starts[column]), unsigned(starts[1:][column])):
                        own[outputs[place]] += np.float64(factor) * values[place]
                elif offset + width + _MOST_LANES > len(dense):  # lanes would reach past the end
                    for output in range(width):
                        own[output] += np.float64(factor) * dense[unsigned(offset + output)]
                else:
                    prefetch(dense, offset)
                    offsets[unsigned(count)], factors[unsigned(count)] = offset, factor
                    count += 1
            if count % 2:  # they are added in pairs
                offsets[count], factors[count] = 0, 0
                count += 1
            first = 0 if count else width
            while first < width:
                if width - first > len(_MIDDLE):
                    first = _add_lanes(_WIDE, dense, offsets[:count], factors, first, own)
                elif width - first > len(_NARROW):
                    first = _add_lanes(_MIDDLE, dense, offsets[:count], factors, first, own)
                else:
                    first = _add_lanes(_NARROW, dense, offsets[:count], factors, first, own)


@inline
def _add_lanes(
    lanes: Any, dense: Array, offsets: Array, factors: Array, first: int, scores: Array
) -> int:
    """Add to the next few outputs, from `first`. Returns the one after them."""
    # Two sums, so that neither waits for its last addition.
    even, odd = zero_lanes(lanes, factors), zero_lanes(lanes, factors)
    for pair in range(len(offsets) // 2):
        one, other = unsigned(2 * pair), unsigned(2 * pair + 1)
        if len(lanes) == _MOST_LANES:  # the processor cannot foresee so many long rows
            prefetch(dense, offsets[one] + first + 2 * _MOST_LANES)
            prefetch(dense, offsets[other] + first + 2 * _MOST_LANES)
        even = multiply_add(factors[one], load_lanes(dense, offsets[one] + first, even), even)
        odd = multiply_add(factors[other], load_lanes(dense, offsets[other] + first, odd), odd)
    store_lanes(factors, _GROUP, multiply_add(1, even, odd))
    count = min(len(lanes), len(scores) - first)
    for lane in range(count):
        scores[unsigned(first + lane)] += factors[unsigned(_GROUP + lane)]
    return first + count
