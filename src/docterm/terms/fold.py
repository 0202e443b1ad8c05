"""Replace each character by its folded form: case, width, ligatures, invisible characters."""

from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import (
    flag_mask,
    load_word,
    signed,
    store_word,
    trailing_zeros,
    unsigned,
)
from docterm.runtime.jit import inline, kernel
from docterm.terms.characters import (
    CASE_IGNORABLE,
    CASED,
    CLASS_SHIFT,
    COMBINES,
    EMOJI,
    EMOJI_JOINER,
    EMOJI_TAG,
    FINAL_SIGMA,
    FOLD_SHIFT,
    KIND,
    LONGEST_FOLD,
    MERGES,
    CharacterTables,
)
from docterm.terms.compose import compose
from docterm.terms.spans import PADDING, Spans, copy_bytes
from docterm.terms.utf8 import decode, encode

_EACH_BYTE = np.uint64(0x0101010101010101)
_HIGH_BITS = np.uint64(0x8080808080808080)
_NEWLINE = 0x0A
_CAPITAL_A = 0x41
_SMALL_FINAL_SIGMA = 0x3C2
_OUT_OF_ROOM = -1
_BLOCK = 64
_NEEDS_CARE = 0xFFFF << FOLD_SHIFT | EMOJI  # every kind from EMOJI up has that bit


def fold(texts: Strings, tables: CharacterTables) -> Spans:
    """One span for each text, in order, with a line end before and after each."""
    data, offsets = texts.data, texts.offsets
    if data.flags.writeable:
        data = data.view()
        data.flags.writeable = False  # one array type, so that the kernel compiles once
    count = len(offsets) - 1
    starts, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    unsettled = np.empty(count, np.uint8)  # Numba is slow to recognise an array of bools
    room = (offsets.item(-1) - offsets.item(0) + count) * 9 // 8 + 2 * PADDING
    tabled = tables.entries, tables.plain_letters
    while True:
        folded = np.empty(room, np.uint8)
        found = _fold(data, offsets, *tabled, *tables.folds, folded, starts, ends, unsettled)
        if found != _OUT_OF_ROOM:
            spans = Spans(folded, starts, ends)
            return compose(spans, unsettled, tables) if found else spans
        if room >= 2**32 - 1:
            raise ValueError("A document grows past 4 GB when it is folded. Split it.")
        room = min(3 * room, 2**32 - 1)


@kernel
def _fold(
    data: Array,
    offsets: Array,
    entries: Array,
    plain_letters: Array,
    fold_buffer: Array,
    fold_starts: Array,
    fold_ends: Array,
    folded: Array,
    starts: Array,
    ends: Array,
    unsettled: Array,
) -> int:
    """Flags and counts the texts that fail Unicode's quick check for the composed form."""
    case_bits = _HIGH_BITS if entries[_CAPITAL_A] >> FOLD_SHIFT else unsigned(0)
    # The text may get this far ahead of its source before the buffer is too small.
    slack = len(folded) - offsets[-1] - len(starts) - PADDING - LONGEST_FOLD
    folded[0] = _NEWLINE
    to, found, emoji_end = 1, 0, -1
    for text in range(len(starts)):
        at, end = offsets[text], offsets[text + 1]
        starts[text] = to
        doubts = last_class = 0
        while at < end:
            if at + _BLOCK + 8 <= len(data):
                # Most characters stay, or are ASCII: copy a block, then see how much of it holds.
                for step in range(0, _BLOCK + 8, 8):
                    store_word(folded, to + step, _lowered(load_word(data, at + step), case_bits))
                kept, has_change = min(end - at, _BLOCK), False
                others = flag_mask(data, at, 0x80) & ~(-2 << kept - 1)
                leads, met = others & flag_mask(data, at, 0x40), 0
                while leads:
                    place = trailing_zeros(leads)
                    leads &= leads - 1
                    if plain_letters[load_word(data, at + place) & unsigned(0xFFFF)]:
                        met, last_class = place + 2, 0
                        continue
                    point, after = decode(data, at + place, end)
                    entry = signed(entries[unsigned(point)])
                    if entry & _NEEDS_CARE or after == at + place + 1:
                        kept, has_change = place, True
                        break
                    if entry & COMBINES or last_class:
                        doubts, last_class = _quick_check(entry, doubts, last_class)
                    met = after - at
                kept = min(max(kept, met), end - at)
                at += kept
                to += kept
                if not has_change:
                    continue
            if to - text - at > slack:
                return _OUT_OF_ROOM
            point, after = decode(data, at, end)
            entry = signed(entries[unsigned(point)])
            kind, number = entry & KIND, entry >> FOLD_SHIFT
            doubts, own_class = _quick_check(entry, doubts, last_class)
            last_class = max(own_class, last_class)  # it may vanish from between two marks
            if kind == FINAL_SIGMA and _ends_word(data, offsets[text], at, after, end, entries):
                to = encode(_SMALL_FINAL_SIGMA, folded, to)
            elif number:
                length = signed(fold_ends[number]) - fold_starts[number]
                copy_bytes(fold_buffer, signed(fold_starts[number]), length, folded, to)
                to += length
            elif kind < EMOJI:
                to = encode(point, folded, to)
            elif _is_in_emoji(kind, to == emoji_end, data, after, end, entries):
                to = emoji_end = encode(point, folded, to)
            at = after
        ends[text] = to
        folded[to] = _NEWLINE
        to += 1
        unsettled[text] = doubts != 0
        found += doubts != 0
    return found


@inline
def _lowered(block: Any, case_bits: Any) -> Any:
    """Eight bytes with A to Z in lower case, if `case_bits` are the bytes' high bits."""
    low_bits = block & ~_HIGH_BITS
    from_a, past_z = (
        low_bits + _EACH_BYTE * np.uint64(0x3F),
        low_bits + _EACH_BYTE * np.uint64(0x25),
    )
    return block | (from_a & ~past_z & ~block & case_bits) >> np.uint64(2)


@inline
def _quick_check(entry: int, doubts: int, last_class: int) -> tuple[int, int]:
    """A character raises a doubt if it may merge, or if it is a mark that is out of order."""
    own_class = entry >> CLASS_SHIFT & 0xFF
    return doubts | entry & MERGES | (
        unsigned(own_class - 1) < unsigned(max(last_class - 1, 0))
    ), own_class


@inline
def _is_in_emoji(
    kind: int, follows_emoji: bool, data: Array, after: int, end: int, entries: Array
) -> bool:
    """Tags and joiners are invisible, and stay only where they build one emoji."""
    if kind == EMOJI_JOINER:
        if not follows_emoji or after >= end:
            return False
        following = entries[decode(data, after, end)[0]]
        return bool(following & KIND == EMOJI and not following >> FOLD_SHIFT)
    return follows_emoji or kind != EMOJI_TAG


@inline
def _ends_word(data: Array, start: int, at: int, after: int, end: int, entries: Array) -> bool:
    """Unicode's final sigma: a cased letter comes before, and none after."""
    flags = CASE_IGNORABLE
    while flags & CASE_IGNORABLE and at > start:
        at -= 1
        while at > start and data[at] & 0xC0 == 0x80:
            at -= 1
        flags = entries[decode(data, at, end)[0]]
    if not flags & CASED:
        return False
    flags = CASE_IGNORABLE
    while flags & CASE_IGNORABLE and after < end:
        point, after = decode(data, after, end)
        flags = entries[point]
    return not flags & CASED
