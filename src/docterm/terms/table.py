"""A hash table from terms to ids, with no Python object for either.

A slot holds a 96-bit key and the id, and a cache line of four slots is searched at once. A term of
up to twelve bytes is its own key. A longer one is known by an 88-bit digest under secret random
seeds, so that no look-up compares strings: in a vocabulary of 100 million terms, the chance of any
collision is about 1 in 10^11.
"""

from __future__ import annotations

import os

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import (
    load_word,
    matching_or_empty,
    mix,
    prefetch,
    signed,
    trailing_zeros,
    unsigned,
)
from docterm.runtime.jit import inline, kernel
from docterm.runtime.memory import require_memory
from docterm.terms.spans import Spans

MISSING = np.uint32(0xFFFFFFFF)

_SEEDS = np.frombuffer(os.urandom(48), np.uint64).copy()
_INLINE_BYTES = 12
# UTF-8 has no byte FF or FE: the first fills a key past its term, the second marks a digest.
_FILL = np.frombuffer(b"".join(bytes(n).ljust(16, b"\xff") for n in range(17)), np.uint64)
_DIGEST_MARK = np.uint64(0xFE)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_LINE_WORDS = 8
_GROUP = 128  # this many keys are made, and their lines fetched, before any is looked for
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

    @staticmethod
    def distinct(spans: Spans) -> tuple[Array, Array]:
        """Each term's id, and the first span that has each id."""
        ids = np.empty(len(spans.starts), np.uint32)
        return ids, TermTable(len(ids))._insert(spans, 0, ids)[1]

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("A TermTable's keys hold only in this process. Pickle its terms.")

    def find(self, spans: Spans) -> Array:
        """Each term's id, or `MISSING`."""
        ids = np.empty(len(spans.starts), np.uint32)
        keys = np.empty(3 * _GROUP, np.uint64)
        _probe(*spans, 0, self._slots, _SEEDS, keys, -1, _NO_NEW_TERMS, ids)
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
            self._grow(len(ids))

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
        """Go on from `first` until the spans end or the table is two thirds full."""
        room = min(len(self._slots) // 3 - self.size, len(ids) - first + 1)
        new, keys = np.empty(room, np.uint32), np.empty(3 * _GROUP, np.uint64)
        done, count = _probe(*spans, first, self._slots, _SEEDS, keys, self.size, new, ids)
        self.size += count
        return done, new[:count]

    def _insert_all(self, parts: list[Strings]) -> None:
        for part in parts:
            for spans in Spans.pieces(part):
                self._insert(spans, 0, np.empty(len(spans.starts), np.uint32))

    def _grow(self, batch_terms: int) -> None:
        expected = self.size * 4 if self.size < 2**19 else self.size * 3 // 2
        self._slots, self.size = _empty_slots(max(expected, min(batch_terms // 2, 2**15))), 0
        self._insert_all(self._added)


def _empty_slots(terms: int) -> Array:
    words = _LINE_WORDS * (terms // 2 + 8)
    require_memory(8 * words, f"A table of {terms:,} terms")
    if terms >= 2**31:
        raise MemoryError("Over two billion distinct terms. Hash them, with n_features.")
    slots = np.zeros(words + _LINE_WORDS, np.uint64)
    first = -slots.ctypes.data // 8 % _LINE_WORDS
    return slots[first : first + words]


@kernel
def _probe(
    buffer: Array,
    starts: Array,
    ends: Array,
    first: int,
    slots: Array,
    seeds: Array,
    keys: Array,
    size: int,
    new: Array,
    ids: Array,
) -> tuple[int, int]:
    """Fill `ids`. Unless `size` is negative, add unknown terms and list their spans in `new`."""
    added = 0
    lines = unsigned(len(slots) // _LINE_WORDS)
    low_seed, high_seed = seeds[0], seeds[1]
    for group in range(first, len(starts), _GROUP):
        count = min(_GROUP, len(starts) - group)
        for index in range(count):
            start = signed(starts[unsigned(group + index)])
            low, high = _key(buffer, start, ends[unsigned(group + index)] - start, seeds)
            hashed = mix(low ^ low_seed, high ^ high_seed) & _LOW_HALF
            line = signed(hashed * lines >> _HALF) * _LINE_WORDS
            prefetch(slots, line)
            keys[index], keys[_GROUP + index], keys[2 * _GROUP + index] = low, high, line
        for index in range(count):
            low, high, line = keys[index], keys[_GROUP + index], signed(keys[2 * _GROUP + index])
            while True:
                # Slots fill in order and are never freed, so no match lies past an empty one.
                candidates = matching_or_empty(slots, line, low, high)
                if candidates:
                    break
                line = 0 if line + _LINE_WORDS == len(slots) else line + _LINE_WORDS
            slot = line + trailing_zeros(candidates)
            stored = slots[unsigned(slot + 4)]
            if size >= 0 and not stored:
                if added == len(new):
                    return group + index, added
                new[unsigned(added)] = group + index
                added += 1
                stored = high | unsigned(size + added) << _HALF
                slots[unsigned(slot)], slots[unsigned(slot + 4)] = low, stored
            ids[unsigned(group + index)] = (stored >> _HALF) - unsigned(1)  # or MISSING, if empty
    return len(starts), added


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
    fill = 2 * min(length, 16)
    low, high = load_word(buffer, start), load_word(buffer, start + 8)
    return low | _FILL[unsigned(fill)], high | _FILL[unsigned(fill + 1)]
