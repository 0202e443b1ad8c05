"""scikit-learn's buckets: signed MurmurHash3-32 with seed 0, then `abs(hash) % buckets`."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed
from docterm.runtime.jit import inline, kernel
from docterm.terms.spans import Spans

_MASK = 0xFFFFFFFF


def hash_terms(spans: Spans, buckets: int, with_sign: bool) -> Array:
    """Each term's bucket or, `with_sign`, twice that plus one for a negative hash."""
    ids = np.empty(len(spans.starts), np.uint32)
    _hash_terms(*spans, buckets, int(with_sign), ids)
    return ids


@kernel
def _hash_terms(
    buffer: Array, starts: Array, ends: Array, buckets: int, sign_bit: int, ids: Array
) -> None:
    is_power_of_two = (buckets & (buckets - 1)) == 0
    for span in range(len(starts)):
        start = signed(starts[span])
        hashed = hash_of(buffer, start, ends[span] - start)
        size = abs(hashed)
        bucket = size & (buckets - 1) if is_power_of_two else np.uint32(size) % np.uint32(buckets)
        ids[span] = (signed(bucket) << sign_bit) | ((hashed < 0) & sign_bit)


@inline
def hash_of(buffer: Array, start: int, length: int) -> int:
    state, left = 0, length
    while left >= 12:
        state = _absorb(state, signed(load_word(buffer, start)))
        start += 4
        left -= 4
    # Most terms end within two more blocks. Doing both and choosing avoids a branch on length.
    blocks = signed(load_word(buffer, start))
    once = _absorb(state, blocks)
    twice = _absorb(once, blocks >> 32)
    has_one, has_two = -signed(left >= 4), -signed(left >= 8)  # all bits set, or none
    state ^= ((state ^ once) & has_one) ^ ((once ^ twice) & has_two)
    tail_bytes = left & 3
    tail = signed(load_word(buffer, start + left - tail_bytes)) & ((1 << (8 * tail_bytes)) - 1)
    state = (state ^ _scramble(tail) ^ length) & _MASK
    state = ((state ^ (state >> 16)) * 0x85EBCA6B) & _MASK
    state = ((state ^ (state >> 13)) * 0xC2B2AE35) & _MASK
    hashed: int = signed(np.int32(state ^ (state >> 16)))
    return hashed


@inline
def _absorb(state: int, block: int) -> int:
    return (_rotate(state ^ _scramble(block), 13) * 5 + 0xE6546B64) & _MASK


@inline
def _scramble(block: int) -> int:
    return (_rotate((block * 0xCC9E2D51) & _MASK, 15) * 0x1B873593) & _MASK


@inline
def _rotate(value: int, bits: int) -> int:
    return ((value << bits) | (value >> (32 - bits))) & _MASK
