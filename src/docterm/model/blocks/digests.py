"""Short digests, which stand in for what a saved model must not spell out.

A digest has only ten bits more than it takes to number them all. So one in a thousand of all other
strings matches too, and a digest cannot be traced to its source by trying many.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.columns import Vocabulary
from docterm.counts.sorting import padded
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, trailing_zeros, unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.masks import BLOCK, without_lowest
from docterm.similarity.fingerprints import is_number
from docterm.storage.model_file import State, checked_array, require
from docterm.terms.characters import CharacterTables
from docterm.terms.hashing import hash_of, hash_terms
from docterm.terms.spans import Spans
from docterm.terms.table import MISSING

SPARE_BITS = 10
_MOST_BITS = 31
_SPACE = ord(" ")


@dataclass(frozen=True, eq=False)
class Digests:
    values: Array  # rising
    bits: int

    @staticmethod
    def of(terms: Strings) -> tuple[Digests, Array]:
        """The digests, and each one's term. A term that repeats another's digest is left out."""
        bits = min(len(terms).bit_length() + SPARE_BITS, _MOST_BITS)
        hashes = hash_terms(Spans.of(terms), 1 << bits, False)
        keyed = (hashes.astype(np.int64) << 32) | np.arange(len(terms))
        keyed.sort()
        keyed = keyed[np.diff(keyed >> 32, prepend=-1) > 0]
        return Digests((keyed >> 32).astype(np.uint32), bits), keyed & 0xFFFFFFFF

    @staticmethod
    def from_state(state: State) -> Digests:
        values, bits = checked_array(state, "values", np.uint32, None), state["bits"]
        require(type(bits) is int and SPARE_BITS <= bits <= _MOST_BITS, "length of digests")
        steps = np.diff(values.astype(np.int64), append=1 << bits)
        require((steps > 0).all(), "digests")
        return Digests(values, bits)

    def to_state(self) -> State:
        return {"values": self.values, "bits": self.bits}

    def __len__(self) -> int:
        return len(self.values)

    def fill_in(self, ids: Array, terms: Spans, first_id: int) -> None:
        """Give each `MISSING` term whose digest is here the id of that digest."""
        fill_in_digests(*terms, (1 << self.bits) - 1, self.values, self.run_starts, first_id, ids)

    @cached_property
    def run_starts(self) -> Array:
        """Where the digests start that agree in all but their spare bits."""
        sizes = np.bincount(self.values >> SPARE_BITS, minlength=1 << (self.bits - SPARE_BITS))
        return np.append(0, sizes.cumsum()).astype(np.uint32)


NO_DIGESTS = Digests(np.empty(0, np.uint32), SPARE_BITS)


@dataclass(frozen=True, eq=False)
class TermsAndDigests:
    """Columns: those of a vocabulary, then one for each digest."""

    vocabulary: Vocabulary
    digests: Digests
    with_sign = False

    @property
    def width(self) -> int:
        return self.vocabulary.width + len(self.digests)

    def ids(self, spans: Spans) -> Array:
        ids = self.vocabulary.ids(spans)
        self.digests.fill_in(ids, spans, self.vocabulary.width)
        return ids

    def prepare(self) -> None:
        self.vocabulary.prepare()
        _ = self.digests.run_starts


def hold_numbers(terms: Strings, tables: CharacterTables) -> Array:
    """Which terms have a word with more digits than letters. All of those can be tried in turn."""
    found = np.zeros(len(terms), np.uint8)
    _find_numbers(padded(terms), terms.offsets, tables.entries, found)
    return found.view(bool)


@kernel
def fill_in_digests(
    text: Array,
    starts: Array,
    ends: Array,
    mask: int,
    values: Array,
    run_starts: Array,
    first_id: int,
    ids: Array,
) -> None:
    for block in range(0, len(ids), BLOCK):
        missing = 0  # a mask, since a branch on each term would be mispredicted
        for place in range(min(BLOCK, len(ids) - block)):
            missing |= signed(ids[unsigned(block + place)] == MISSING) << place
        # All of a block's digests are made first, so that their places are fetched together.
        waiting = missing
        while waiting:
            term, waiting = unsigned(block + trailing_zeros(waiting)), without_lowest(waiting)
            start = signed(starts[term])
            ids[term] = digest = abs(hash_of(text, start, ends[term] - start)) & mask
            prefetch(run_starts, digest >> SPARE_BITS)
            prefetch(values, (digest * len(values)) >> trailing_zeros(mask + 1))  # about there
        while missing:
            term, missing = unsigned(block + trailing_zeros(missing)), without_lowest(missing)
            digest = signed(ids[term])
            # The values rise, and few runs have more than two.
            place, last = signed(run_starts[unsigned(digest >> SPARE_BITS)]), len(values) - 1
            for _ in range(2):
                place += values[unsigned(min(place, last))] < digest
            while place < last and values[unsigned(place)] < digest:
                place += 1
            is_found = values[unsigned(min(place, last))] == digest
            ids[term] = (first_id + place) | (signed(is_found) - 1)  # or all ones: MISSING


@kernel
def _find_numbers(text: Array, offsets: Array, entries: Array, found: Array) -> None:
    for term in range(len(found)):
        start, end = offsets[term], offsets[term + 1]
        for at in range(start, end + 1):
            if at == end or text[unsigned(at)] == _SPACE:
                found[term] |= is_number(text, start, at, entries)
                start = at + 1
