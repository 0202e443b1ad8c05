"""Sort and merge terms by their bytes, which in UTF-8 is the order of Python's `sorted`."""

from itertools import pairwise
from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import (
    leading_zeros,
    load_word,
    prefetch,
    signed,
    swap_bytes,
    unsigned,
)
from docterm.runtime.jit import inline, kernel
from docterm.runtime.threads import ordered_map, thread_count, threads_for
from docterm.terms.spans import PADDING, copy_bytes

KEY_BYTES = 7
_SMALL = 40  # below this, insertion beats another pass over 256 buckets
_SAMPLED_KEYS = 4096
_AHEAD = 16  # how many terms ahead to fetch
# A segment to sort: its bounds, the bytes that its terms share, and whether its keys follow those.
_LOW, _HIGH, _DEPTH, _HAS_KEYS = range(4)


def sorted_order(terms: Strings, among: Array | None = None, n_jobs: int | None = 1) -> Array:
    """The positions of the terms, or of those `among` them, in term order."""
    data, offsets = padded(terms), terms.offsets
    positions = np.arange(len(terms), dtype=np.uint32) if among is None else among.astype(np.uint32)
    keys = np.empty(len(positions), np.uint64)
    _read_keys(data, offsets, positions, 0, len(keys), 0, keys)

    def sort(order: Array, keys: Array) -> Array:
        stack, buckets = np.empty((len(order) // 2 + 1, 4), np.uint32), np.empty(256, np.int64)
        spares = np.empty_like(order), np.empty_like(keys)
        _radix_sort(data, offsets, order, keys, *spares, stack, buckets)
        return order

    def sort_between(bounds: tuple[np.uint64, np.uint64]) -> Array:
        own = np.flatnonzero((keys >= bounds[0]) & (keys < bounds[1]))
        return sort(positions.take(own), keys.take(own))

    if (threads := thread_count(threads_for(len(keys), n_jobs))) == 1:
        return sort(positions, keys)
    sample = np.sort(keys[:: len(keys) // _SAMPLED_KEYS + 1])
    bounds = [np.uint64(0), *sample[len(sample) * np.arange(1, threads) // threads], ~np.uint64(0)]
    return np.concatenate(list(ordered_map(sort_between, pairwise(bounds), threads)))


def taken(terms: Strings, positions: Array) -> Strings:
    positions = positions.astype(np.uint32, copy=False)
    offsets = np.empty(len(positions) + 1, np.int64)
    _measure(terms.offsets, positions, offsets)
    data = np.empty(offsets[-1] + PADDING, np.uint8)
    _take(padded(terms), terms.offsets, positions, data, offsets)
    return Strings(data, offsets)


def padded(terms: Strings) -> Array:
    """The terms' bytes with the slack that kernels need, copied only if they lack it."""
    if terms.data.flags.writeable and len(terms.data) >= terms.offsets[-1] + PADDING:
        return terms.data
    return np.concatenate([terms.data, np.zeros(PADDING, np.uint8)])


@inline
def sort_key(data: Array, start: int, end: int) -> np.uint64:
    """Seven bytes, then how many are left (at most eight), as a number that sorts as they do."""
    left = min(end - start, KEY_BYTES + 1)
    dropped = ~unsigned(0) >> unsigned(8 * min(left, KEY_BYTES))
    key: np.uint64 = (swap_bytes(load_word(data, start)) & ~dropped) | unsigned(left)
    return key


@inline
def continues(key: np.uint64) -> bool:
    return bool((signed(key) & 0xFF) > KEY_BYTES)


@inline
def _push(stack: Array, top: int, low: int, high: int, depth: int, has_keys: bool) -> int:
    stack[top, _LOW], stack[top, _HIGH] = low, high
    stack[top, _DEPTH], stack[top, _HAS_KEYS] = depth, has_keys
    return top + 1


@kernel
def _read_keys(
    data: Array, offsets: Array, order: Array, low: int, high: int, depth: int, keys: Array
) -> None:
    for at in range(unsigned(low), unsigned(high)):
        term = unsigned(order[at])
        keys[at] = sort_key(data, offsets[term] + depth, offsets[term + unsigned(1)])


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
    top, one = _push(stack, 0, 0, len(order), 0, True), unsigned(1)
    while top:
        top -= 1
        low, high = unsigned(stack[top, _LOW]), unsigned(stack[top, _HIGH])
        depth = signed(stack[top, _DEPTH])
        if not stack[top, _HAS_KEYS]:
            _read_keys(data, offsets, order, signed(low), signed(high), depth, keys)
        differences = unsigned(0)
        if high - low > _SMALL:
            for at in range(low, high):
                differences |= keys[at] ^ keys[low]
        if differences:
            # The highest eight bits in which the keys differ.
            shift = unsigned(max(56 - leading_zeros(differences), 0))
            for digit in range(256):
                buckets[digit] = 0
            for at in range(low, high):
                buckets[(keys[at] >> shift) & unsigned(0xFF)] += 1
                spare_keys[at], spare_order[at] = keys[at], order[at]
            start = signed(low)
            for digit in range(256):
                size, buckets[digit] = buckets[digit], start
                if size > 1:
                    top = _push(stack, top, start, start + size, depth, True)
                start += size
            for at in range(low, high):
                bucket = (spare_keys[at] >> shift) & unsigned(0xFF)
                to = unsigned(buckets[bucket])
                buckets[bucket] += 1
                keys[to], order[to] = spare_keys[at], spare_order[at]
            continue
        run = low
        for at in range(low, high):
            key, moved, to = keys[at], order[at], at
            prefetch(offsets, moved)
            while to > low and keys[to - one] > key:
                keys[to], order[to] = keys[to - one], order[to - one]
                to -= one
            keys[to], order[to] = key, moved
        for at in range(low + one, high + one):
            if at == high or keys[at] != keys[run]:
                if at - run > 1 and continues(keys[run]):
                    top = _push(stack, top, signed(run), signed(at), depth + KEY_BYTES, False)
                    for tied in range(run, at):
                        prefetch(data, offsets[order[tied]] + depth + KEY_BYTES)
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
        prefetch(offsets, positions[min(index + 2 * _AHEAD, last)])
        prefetch(data, offsets[positions[min(index + _AHEAD, last)]])
        at = out_offsets[index]
        copy_bytes(data, offsets[positions[index]], out_offsets[index + 1] - at, out, at)


def merged(left: Strings, right: Strings) -> tuple[Strings, Array, Array]:
    """The union of two sorted lists of terms, and where each term of each has gone."""
    data = np.empty(len(left.text) + len(right.text) + PADDING, np.uint8)
    offsets = np.empty(len(left) + len(right) + 1, np.int64)
    places = np.empty(len(left), np.uint32), np.empty(len(right), np.uint32)
    count = _merge(padded(left), left.offsets, padded(right), right.offsets, data, offsets, *places)
    return Strings(data, offsets[: count + 1]), *places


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
            one: Any = sort_key(left, left_offsets[i] + depth, left_offsets[i + 1])
            other = sort_key(right, right_offsets[j] + depth, right_offsets[j + 1])
            from_left, from_right = one <= other, other <= one
            if not continues(one):
                break
            depth += KEY_BYTES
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
