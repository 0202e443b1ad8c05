"""A hash table from terms to ids, with no Python object for either.

A slot holds a 96-bit key and the id. A term of up to twelve bytes is its own key. A longer one
is known by an 88-bit digest under secret random seeds, so that no look-up compares strings: in a
vocabulary of 100 million terms, the chance of any collision is about 1 in 10^11.
"""

from __future__ import annotations

import os

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, mix, prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.memory import require_memory
from docterm.terms.spans import Spans

MISSING = np.uint32(0xFFFFFFFF)

_SEEDS = np.frombuffer(os.urandom(48), np.uint64).copy()
_INLINE_BYTES = 12
# UTF-8 has no byte FF or FE: the first fills a key past its term, the second marks a digest.
_FILL = np.array([(2**64 - 1) << 8 * kept & 2**64 - 1 for kept in range(9)], np.uint64)
_DIGEST_MARK = np.uint64(0xFE)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # spreads the keys evenly, whatever the seeds are
_AHEAD = 32  # keys are made, and their slots fetched, this many terms before they are used
_NO_NEW_TERMS = np.empty(0, np.uint32)


class TermTable:
    """Ids count up in the order that terms are first added. `find` is safe on many threads."""

    def __init__(self, expected_terms: int = 512) -> None:
        self.size = 0
        self._added: list[Strings] = []
        self._slots = _empty_slots(expected_terms)

    @staticmethod
    def of(terms: Strings) -> TermTable:
        """A table to `find` distinct terms in, by their position."""
        table = TermTable(len(terms))
        table._insert_all([terms])
        return table

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("A TermTable's keys hold only in this process. Pickle its terms.")

    def find(self, spans: Spans) -> Array:
        """Each term's id, or `MISSING`."""
        ids = np.empty(len(spans.starts), np.uint32)
        ring = np.empty(3 * _AHEAD, np.uint64)
        _probe(*spans, 0, self._slots, _SEEDS, ring, -1, _NO_NEW_TERMS, ids)
        return ids

    def add(self, spans: Spans) -> Array:
        """Each term's id, which is new if the term is."""
        ids = np.empty(len(spans.starts), np.uint32)
        done = 0
        while True:
            done, new = self._insert(spans, done, ids)
            if len(new):
                self._added.append(spans.take(new).to_strings())
            if done == len(ids):
                return ids
            self._grow(len(ids) - done)

    def terms(self, first_id: int = 0) -> Strings:
        """The terms that `add` has met, by id, from the first that one of its calls added."""
        parts, count = [], self.size - first_id
        for part in reversed(self._added):
            if count <= 0:
                break
            parts.append(part)
            count -= len(part)
        return Strings.concatenate(parts[::-1])

    def _insert(self, spans: Spans, first: int, ids: Array) -> tuple[int, Array]:
        """Go on from `first` until the spans end or the table is half full."""
        room = min(len(self._slots) // 4 - self.size, len(ids) - first + 1)
        new, ring = np.empty(room, np.uint32), np.empty(3 * _AHEAD, np.uint64)
        done, count = _probe(*spans, first, self._slots, _SEEDS, ring, self.size, new, ids)
        self.size += count
        return done, new[:count]

    def _insert_all(self, parts: list[Strings]) -> None:
        for part in parts:
            for spans in Spans.pieces(part):
                self._insert(spans, 0, np.empty(len(spans.starts), np.uint32))

    def _grow(self, waiting: int) -> None:
        # Common terms came first, and inserting them first again keeps them in their own slots.
        expected = self.size * (4 if self.size < 2**19 else 2)
        self._slots, self.size = _empty_slots(max(expected, min(waiting // 8, 2**15))), 0
        self._insert_all(self._added)


def _empty_slots(terms: int) -> Array:
    words = 4 * (terms + 16)
    require_memory(8 * words, f"A table of {terms:,} terms")
    if words >= 2**33:
        raise MemoryError("Over two billion distinct terms. Hash them, with n_features.")
    return np.zeros(words, np.uint64)


@kernel
def _probe(
    buffer: Array,
    starts: Array,
    ends: Array,
    first: int,
    slots: Array,
    seeds: Array,
    ring: Array,
    size: int,
    new: Array,
    ids: Array,
) -> tuple[int, int]:
    """Fill `ids`. Unless `size` is negative, add unknown terms and list their spans in `new`."""
    count, added = len(starts), 0
    capacity = unsigned(len(slots) >> 1)
    low_seed, high_seed = seeds[0], seeds[1]
    for ahead in range(first, count + _AHEAD):
        place = unsigned(3 * (ahead & _AHEAD - 1))
        span = ahead - _AHEAD
        if span >= first:
            low, high, slot = ring[place], ring[place + unsigned(1)], ring[place + unsigned(2)]
            while True:
                stored = slots[slot + unsigned(1)]
                found = (slots[slot] ^ low) | (stored ^ high) & _LOW_HALF == 0
                if found or not stored:
                    break
                slot += unsigned(2)
                if slot == capacity + capacity:
                    slot = unsigned(0)
            if size >= 0 and not stored:
                if added == len(new):
                    return span, added
                new[unsigned(added)] = span
                added += 1
                stored = high | unsigned(size + added) << _HALF
                slots[slot], slots[slot + unsigned(1)] = low, stored
            ids[unsigned(span)] = (stored >> _HALF) - unsigned(1)  # an empty slot gives MISSING
        if ahead < count:
            start = signed(starts[unsigned(ahead)])
            low, high = _key(buffer, start, ends[unsigned(ahead)] - start, seeds)
            hashed = mix(low ^ low_seed, high ^ high_seed) * _GOLDEN >> _HALF
            slot = (hashed * capacity >> _HALF) << unsigned(1)
            prefetch(slots, slot)
            ring[place], ring[place + unsigned(1)], ring[place + unsigned(2)] = low, high, slot
    return count, added


@inline
def _key(buffer: Array, start: int, length: int, seeds: Array) -> tuple[np.uint64, np.uint64]:
    if length <= _INLINE_BYTES:
        low, high = _filled_block(buffer, start, length)
        return low, high & _LOW_HALF
    one, other = seeds[2], seeds[3]
    while length > 0:
        low, high = _filled_block(buffer, start, length)
        one, other = mix(low ^ seeds[4], high ^ one), mix(high ^ seeds[5], low ^ other)
        start += 16
        length -= 16
    return one, other & _LOW_HALF & ~np.uint64(0xFF) | _DIGEST_MARK


@inline
def _filled_block(buffer: Array, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    low = load_word(buffer, start) | _FILL[unsigned(min(length, 8))]
    return low, load_word(buffer, start + 8) | _FILL[unsigned(min(max(length - 8, 0), 8))]
