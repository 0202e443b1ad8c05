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
from docterm.terms.spans import PADDING, Spans

MISSING = np.uint32(0xFFFFFFFF)

SEEDS = np.frombuffer(os.urandom(48), np.uint64).copy()
_INLINE_BYTES = 12
# UTF-8 has no byte FF or FE: the first fills a key past its term, the second marks a digest.
_FILL = np.frombuffer(b"".join(bytes(n).ljust(16, b"\xff") for n in range(17)), np.uint64)
_DIGEST_MARK = np.uint64(0xFE)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_MATCHES_NOTHING = ~np.uint64(0)
_HALF = np.uint64(32)
_LINE_SLOTS, _LINE_WORDS = 4, 8  # the slots' first words, then their second words
_GROUP = 512  # this many keys are made before any is looked for
_AHEAD = 48  # how many keys ahead to fetch a line
_SCRATCH_ROWS = 4
_NO_NEW_TERMS = np.empty(0, np.uint32)


class TermTable:
    """Ids count up in the order that terms are first added. `find` is safe on many threads."""

    def __init__(self, expected_terms: int = 512) -> None:
        self.size = 0
        self.added: list[Strings] = []  # the terms that `add` has met, by id
        self.slots = empty_slots(expected_terms)

    @staticmethod
    def of(terms: Strings) -> TermTable:
        """A table to `find` distinct terms in, by their position."""
        table = TermTable(len(terms))
        for spans in Spans.pieces(terms):
            table._insert(spans, 0, np.empty(len(spans.starts), np.uint32))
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
        probe(*spans, 0, self.slots, SEEDS, probe_scratch(), -1, _NO_NEW_TERMS, ids)
        return ids

    def add(self, spans: Spans) -> Array:
        """Each term's id, which is new if the term is."""
        ids = np.empty(len(spans.starts), np.uint32)
        done = 0
        while True:
            done, new = self._insert(spans, done, ids)
            if len(new):
                self.added.append(spans.take(new).to_strings())
            if done == len(ids):
                return ids
            self._grow(len(ids))

    def terms(self, first_id: int = 0) -> Strings:
        """The terms that `add` has met, by id, from the first that one of its calls added."""
        parts, count = [], self.size - first_id
        for part in reversed(self.added):
            if count <= 0:
                break
            parts.append(part)
            count -= len(part)
        return Strings.concatenate(parts[::-1], PADDING)

    def _insert(self, spans: Spans, first: int, ids: Array) -> tuple[int, Array]:
        """Go on from `first` until the spans end or the table is two thirds full."""
        room = min(len(self.slots) // 3 - self.size, len(ids) - first + 1)
        new = np.empty(room, np.uint32)
        done, count = probe(*spans, first, self.slots, SEEDS, probe_scratch(), self.size, new, ids)
        self.size += count
        return done, new[:count]

    def _grow(self, batch_terms: int) -> None:
        expected = self.size * 4 if self.size < 2**19 else self.size * 3 // 2
        slots = empty_slots(max(expected, min(batch_terms // 2, 2**15)))
        _move(self.slots, slots, SEEDS)
        self.slots = slots


def probe_scratch() -> Array:
    return np.empty((_SCRATCH_ROWS, _GROUP), np.uint64)


def empty_slots(terms: int) -> Array:
    words = _LINE_WORDS * (terms // 2 + 8)
    require_memory(8 * words, f"A table of {terms:,} terms")
    if terms >= 2**31:
        raise MemoryError("Over two billion distinct terms. Hash them, with n_features.")
    slots = np.zeros(words + _LINE_WORDS, np.uint64)
    first = (-slots.ctypes.data // 8) % _LINE_WORDS  # so that lines are aligned
    return slots[first : first + words]


@kernel
def probe(
    buffer: Array,
    starts: Array,
    ends: Array,
    first: int,
    slots: Array,
    seeds: Array,
    scratch: Array,
    size: int,
    new: Array,
    ids: Array,
) -> tuple[int, int]:
    """Fill `ids`. Unless `size` is negative, add unknown terms and list their spans in `new`."""
    added = 0
    lows, highs, lines, long_terms = scratch[0], scratch[1], scratch[2], scratch[3]
    low_seed, high_seed = seeds[0], seeds[1]
    for group in range(first, len(starts), _GROUP):
        count, long_count = min(_GROUP, len(starts) - group), 0
        # Long terms are set aside, because a branch on each term's length would be mispredicted.
        for index in range(count):
            start = signed(starts[unsigned(group + index)])
            length = ends[unsigned(group + index)] - start
            low, high = _filled_block(buffer, start, length)
            lows[index], highs[index] = low, high & _LOW_HALF
            long_terms[unsigned(long_count)] = index
            long_count += length > _INLINE_BYTES
        for number in range(long_count):
            term = long_terms[number]
            span = unsigned(group) + term
            lows[term], highs[term] = _digest(buffer, signed(starts[span]), ends[span], seeds)
        for index in range(count):
            lines[index] = _home(slots, lows[index] ^ low_seed, highs[index] ^ high_seed)
        for index in range(min(_AHEAD, count)):
            prefetch(slots, lines[index])
        for index in range(count):
            prefetch(slots, lines[unsigned(min(index + _AHEAD, count - 1))])
            low, high = lows[index], highs[index]
            slot = _slot(slots, signed(lines[index]), low, high)
            stored = slots[unsigned(slot + _LINE_SLOTS)]
            if size >= 0 and not stored:
                if added == len(new):
                    return group + index, added
                new[unsigned(added)] = group + index
                added += 1
                stored = high | (unsigned(size + added) << _HALF)
                slots[unsigned(slot)], slots[unsigned(slot + _LINE_SLOTS)] = low, stored
            ids[unsigned(group + index)] = (stored >> _HALF) - unsigned(1)  # or MISSING, if empty
    return len(starts), added


@kernel
def _move(old: Array, slots: Array, seeds: Array) -> None:
    """Lines are in the order of their hashes, so this runs through both tables in order."""
    for line in range(0, len(old), _LINE_WORDS):
        for own in range(line, line + _LINE_SLOTS):
            # An empty slot is moved too, which changes nothing and saves a branch.
            low, stored = old[unsigned(own)], old[unsigned(own + _LINE_SLOTS)]
            home = _home(slots, low ^ seeds[0], (stored & _LOW_HALF) ^ seeds[1])
            slot = _slot(slots, home, low, _MATCHES_NOTHING)
            slots[unsigned(slot)], slots[unsigned(slot + _LINE_SLOTS)] = low, stored


@inline
def _home(slots: Array, seeded_low: np.uint64, seeded_high: np.uint64) -> int:
    """Where the line starts in which the search for a key begins."""
    hashed = mix(seeded_low, seeded_high) & _LOW_HALF
    home: int = signed((hashed * unsigned(len(slots) // _LINE_WORDS)) >> _HALF) * _LINE_WORDS
    return home


@inline
def _slot(slots: Array, line: int, low: np.uint64, high: np.uint64) -> int:
    """The key's slot or an empty one. Slots fill in order, so no match lies past an empty one."""
    while True:
        candidates = matching_or_empty(slots, line, low, high)
        if candidates:
            slot: int = line + trailing_zeros(candidates)
            return slot
        line = 0 if line + _LINE_WORDS == len(slots) else line + _LINE_WORDS


@inline
def _digest(buffer: Array, start: int, end: int, seeds: Array) -> tuple[np.uint64, np.uint64]:
    one, other = seeds[2], seeds[3]
    while start < end:
        for _ in range(2):  # nearly every term ends within one turn of the outer loop
            low, high = _filled_block(buffer, start, max(end - start, 0))
            one, other = mix(low ^ seeds[4], high ^ one), mix(high ^ seeds[5], low ^ other)
            start += 16
    return one, (other & _LOW_HALF & ~np.uint64(0xFF)) | _DIGEST_MARK


@inline
def _filled_block(buffer: Array, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    fill = 2 * min(length, 16)
    low, high = load_word(buffer, start), load_word(buffer, start + 8)
    return low | _FILL[unsigned(fill)], high | _FILL[unsigned(fill + 1)]
