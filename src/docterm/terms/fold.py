"""Replace each character by its folded form: case, width, ligatures, invisible characters."""

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed, store_word, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.terms.characters import (
    CASE_IGNORABLE,
    CASED,
    COMBINES,
    EMOJI,
    EMOJI_JOINER,
    EMOJI_TAG,
    FINAL_SIGMA,
    FOLD_SHIFT,
    KIND,
    LONGEST_FOLD,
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


def fold(texts: Strings, tables: CharacterTables) -> Spans:
    """One span for each text, in order, with a line end before and after each."""
    data, offsets = texts.data, texts.offsets
    if data.flags.writeable:
        data = data.view()
        data.flags.writeable = False  # one array type, so that the kernel compiles once
    count = len(offsets) - 1
    starts, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    room = (int(offsets[-1] - offsets[0]) + count) * 9 // 8 + 2 * PADDING
    while True:
        folded = np.empty(room, np.uint8)
        seen = _fold(data, offsets, tables.entries, *tables.folds, folded, starts, ends)
        if seen != _OUT_OF_ROOM:
            spans = Spans(folded, starts, ends)
            return compose(spans, tables) if seen & COMBINES else spans
        if room >= 2**32 - 1:
            raise ValueError("A document grows past 4 GB when it is folded. Split it.")
        room = min(3 * room, 2**32 - 1)


@kernel
def _fold(
    data: Array,
    offsets: Array,
    entries: Array,
    fold_buffer: Array,
    fold_starts: Array,
    fold_ends: Array,
    folded: Array,
    starts: Array,
    ends: Array,
) -> int:
    """Returns the union of the entries that it met."""
    case_bits = _HIGH_BITS if entries[_CAPITAL_A] >> FOLD_SHIFT else unsigned(0)
    # The text may get this far ahead of its source before the buffer is too small.
    slack = len(folded) - offsets[-1] - len(starts) - PADDING - LONGEST_FOLD
    seen = 0
    folded[0] = _NEWLINE
    to = 1
    emoji_end = -1
    for text in range(len(starts)):
        at, end = offsets[text], offsets[text + 1]
        starts[text] = to
        while at < end:
            if at + 8 <= end:
                block = load_word(data, at)
                if not block & _HIGH_BITS:
                    store_word(folded, to, block | (_capitals(block) & case_bits) >> unsigned(2))
                    at += 8
                    to += 8
                    continue
            if to - text - at > slack:
                return _OUT_OF_ROOM
            point, after = decode(data, at, end)
            entry = signed(entries[unsigned(point)])
            seen |= entry
            kind, number = entry & KIND, entry >> FOLD_SHIFT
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
    return seen


@inline
def _capitals(block: np.uint64) -> np.uint64:
    """The high bit of each of eight ASCII bytes is set where it is A to Z."""
    return (block + _EACH_BYTE * np.uint64(0x3F)) & ~(block + _EACH_BYTE * np.uint64(0x25))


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
