"""Merge two sorted lists of terms."""

from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.sorting import KEY_BYTES, continues, padded, sort_key
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.terms.spans import PADDING, copy_bytes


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
