"""Sort terms by their bytes, which in UTF-8 is the order of Python's `sorted`, and merge them."""

from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, prefetch, signed, swap_bytes, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.terms.spans import PADDING, copy_bytes

_KEY_BYTES = 7
_SMALL = 40  # below this, insertion beats another pass over 256 buckets
_STALE, _FRESH = 1, 0  # whether a segment's keys must be read again


def sorted_order(terms: Strings) -> Array:
    """The positions of the terms, in term order."""
    count = len(terms)
    order, keys = np.arange(count, dtype=np.uint32), np.empty(count, np.uint64)
    stack, buckets = np.empty((count // 2 + 1, 4), np.uint32), np.empty(257, np.int64)
    spare_order, spare_keys = np.empty_like(order), np.empty_like(keys)
    _radix_sort(padded(terms), terms.offsets, order, keys, spare_order, spare_keys, stack, buckets)
    return order


def taken(terms: Strings, positions: Array) -> Strings:
    positions = positions.astype(np.uint32, copy=False)
    offsets = np.empty(len(positions) + 1, np.int64)
    _measure(terms.offsets, positions, offsets)
    data = np.empty(offsets[-1] + PADDING, np.uint8)
    _take(padded(terms), terms.offsets, positions, data, offsets)
    return Strings(data, offsets)


def merged(left: Strings, right: Strings) -> tuple[Strings, Array, Array]:
    """The union of two sorted lists of terms, and where each term of each has gone."""
    data = np.empty(len(left.text) + len(right.text) + PADDING, np.uint8)
    offsets = np.empty(len(left) + len(right) + 1, np.int64)
    places = np.empty(len(left), np.uint32), np.empty(len(right), np.uint32)
    count = _merge(padded(left), left.offsets, padded(right), right.offsets, data, offsets, *places)
    return Strings(data, offsets[: count + 1]), *places


def padded(terms: Strings) -> Array:
    """The terms' bytes with the slack that kernels need, copied only if they lack it."""
    if terms.data.flags.writeable and len(terms.data) >= terms.offsets[-1] + PADDING:
        return terms.data
    return np.concatenate([terms.data, np.zeros(PADDING, np.uint8)])


@inline
def _key(data: Array, start: int, end: int) -> np.uint64:
    """Seven bytes, then how many are left (at most eight), as a number that sorts as they do."""
    left = min(end - start, _KEY_BYTES + 1)
    dropped = ~unsigned(0) >> unsigned(8 * min(left, _KEY_BYTES))
    key: np.uint64 = swap_bytes(load_word(data, start)) & ~dropped | unsigned(left)
    return key


@inline
def _continues(key: np.uint64) -> bool:
    return bool(signed(key) & 0xFF > _KEY_BYTES)


@inline
def _push(stack: Array, top: int, low: int, high: int, depth: int, stale: int) -> int:
    stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = low, high, depth, stale
    return top + 1


@kernel
def _radix_sort(
    data: Array,
    offsets: Array,
    order: Array,
    keys: Array,
    spare_order: Array,
    spare_keys: Array,
    stack: Array,
    buckets: Array,
) -> None:
    """Most significant byte first, on keys that hold the next few bytes of each term."""
    top = _push(stack, 0, 0, len(order), 0, _STALE)
    while top:
        top -= 1
        low, high, depth = unsigned(stack[top, 0]), unsigned(stack[top, 1]), signed(stack[top, 2])
        if stack[top, 3] == _STALE:
            for at in range(low, high):
                term = signed(order[at])
                keys[at] = _key(data, offsets[term] + depth, offsets[term + 1])
        differences = unsigned(0)
        if high - low > _SMALL:
            for at in range(low, high):
                differences |= keys[at] ^ keys[low]
        if differences:
            shift = unsigned(56)
            while not differences >> shift:
                shift -= unsigned(8)
            for digit in range(256):
                buckets[digit] = 0
            for at in range(low, high):
                buckets[keys[at] >> shift & unsigned(0xFF)] += 1
                spare_keys[at], spare_order[at] = keys[at], order[at]
            start = signed(low)
            for digit in range(256):
                size, buckets[digit] = buckets[digit], start
                if size > 1:
                    top = _push(stack, top, start, start + size, depth, _FRESH)
                start += size
            for at in range(low, high):
                bucket = spare_keys[at] >> shift & unsigned(0xFF)
                to = unsigned(buckets[bucket])
                buckets[bucket] += 1
                keys[to], order[to] = spare_keys[at], spare_order[at]
            continue
        run = low
        for at in range(low, high):
            key, moved, to = keys[at], order[at], at
            prefetch(offsets, moved)
            while to > low and keys[to - unsigned(1)] > key:
                keys[to], order[to] = keys[to - unsigned(1)], order[to - unsigned(1)]
                to -= unsigned(1)
            keys[to], order[to] = key, moved
        for at in range(low + unsigned(1), high + unsigned(1)):
            if at == high or keys[at] != keys[run]:
                if at - run > 1 and _continues(keys[run]):
                    top = _push(stack, top, signed(run), signed(at), depth + _KEY_BYTES, _STALE)
                run = at


@kernel
def _measure(offsets: Array, positions: Array, out_offsets: Array) -> None:
    at = out_offsets[0] = 0
    for index in range(len(positions)):
        term = unsigned(positions[index])
        at += offsets[term + unsigned(1)] - offsets[term]
        out_offsets[index + 1] = at


@kernel
def _take(data: Array, offsets: Array, positions: Array, out: Array, out_offsets: Array) -> None:
    last = len(positions) - 1
    for index in range(len(positions)):
        prefetch(offsets, positions[min(index + 32, last)])
        prefetch(data, offsets[positions[min(index + 16, last)]])
        at = out_offsets[index]
        copy_bytes(data, offsets[positions[index]], out_offsets[index + 1] - at, out, at)


@kernel
def _merge(
    left: Array,
    left_offsets: Array,
    right: Array,
    right_offsets: Array,
    data: Array,
    offsets: Array,
    left_places: Array,
    right_places: Array,
) -> int:
    count = at = i = j = offsets[0] = 0
    while i < len(left_places) or j < len(right_places):
        from_left, from_right = i < len(left_places), j < len(right_places)
        depth = 0
        while from_left and from_right:
            one: Any = _key(left, left_offsets[i] + depth, left_offsets[i + 1])
            other = _key(right, right_offsets[j] + depth, right_offsets[j + 1])
            from_left, from_right = one <= other, other <= one
            if not _continues(one):
                break
            depth += _KEY_BYTES
        if from_left:
            length = left_offsets[i + 1] - left_offsets[i]
            copy_bytes(left, left_offsets[i], length, data, at)
            left_places[i] = count
            i += 1
        if from_right:
            length = right_offsets[j + 1] - right_offsets[j]
            copy_bytes(right, right_offsets[j], length, data, at)
            right_places[j] = count
            j += 1
        at += length
        count += 1
        offsets[count] = at
    return count
