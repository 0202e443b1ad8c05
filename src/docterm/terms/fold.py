"""Replace each character by its folded form: case, width, ligatures, invisible characters."""

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed, store_word, trailing_zeros, unsigned
from docterm.runtime.jit import Call, inline, kernel
from docterm.runtime.masks import (
    BLOCK,
    bits_below,
    copy_adding,
    has_bit,
    range_mask,
    without_lowest,
)
from docterm.terms.alphabets import common_letters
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
    FOLDS,
    KIND,
    LONGEST_FOLD,
    MERGES,
    CharacterTables,
)
from docterm.terms.compose import compose
from docterm.terms.spans import PADDING, Spans, copy_bytes
from docterm.terms.utf8 import FIRST_LEAD, decode, encode, is_continuation, two_bytes_at

_NEWLINE = 0x0A
_CAPITAL_A, _CAPITAL_Z = b"AZ"
_TO_LOWER_CASE = 0x20
_SMALL_FINAL_SIGMA = 0x3C2
_OUT_OF_ROOM = -1
_NEEDS_CARE = FOLDS | EMOJI  # every kind from EMOJI up has that bit


def fold(texts: Strings, tables: CharacterTables) -> Spans:
    """One span for each text, in order, with a line end before and after each."""
    size = texts.offsets.item(-1) - texts.offsets.item(0) + len(texts.offsets)
    room = size * 9 // 8 + 2 * PADDING
    while True:
        call, spans, unsettled = folding(texts, tables, room)
        if (found := call()) != _OUT_OF_ROOM:
            return compose(spans, unsettled, tables) if found else spans
        if room >= 2**32 - 1:
            raise ValueError("A document grows past 4 GB when it is folded. Split it.")
        room = min(3 * room, 2**32 - 1)


def folding(texts: Strings, tables: CharacterTables, room: int) -> tuple[Call, Spans, Array]:
    """A call that returns 0 if it settles every text, with the spans and flags that it fills."""
    data, count = texts.data, len(texts.offsets) - 1
    if data.flags.writeable:
        data = data.view()
        data.flags.writeable = False  # one array type, so that the kernel compiles once
    spans = Spans(np.empty(room, np.uint8), np.empty(count, np.uint32), np.empty(count, np.uint32))
    unsettled = np.empty(count, np.uint8)  # Numba is slow to recognise an array of bools
    tabled = tables.entries, tables.folded_letters, tables.plain_runs, *tables.folds
    return Call(_fold, data, texts.offsets, *tabled, *spans, unsettled), spans, unsettled


@kernel
def _fold(
    data: Array,
    offsets: Array,
    entries: Array,
    folded_letters: Array,
    plain_runs: Array,
    fold_buffer: Array,
    fold_starts: Array,
    fold_ends: Array,
    folded: Array,
    starts: Array,
    ends: Array,
    unsettled: Array,
) -> int:
    """Flags and counts the texts that fail Unicode's quick check for the composed form."""
    to_lower = _TO_LOWER_CASE if entries[_CAPITAL_A] & FOLDS else 0
    # The text may get this far ahead of its source before the buffer is too small.
    slack = len(folded) - offsets[-1] - len(starts) - PADDING - LONGEST_FOLD
    folded[0] = _NEWLINE
    to, found, emoji_end = 1, 0, -1
    for text in range(len(starts)):
        at, end = offsets[text], offsets[text + 1]
        starts[text] = to
        doubts = last_class = 0
        class_end = -1  # `last_class` bears only on a character that starts here
        while at < end:
            if at + BLOCK + 8 <= len(data):
                # Most characters stay, or are ASCII: copy a block, then see how much of it holds.
                copy_adding(folded, to, data, at, (_CAPITAL_A, _CAPITAL_Z, to_lower))
                store_word(folded, to + BLOCK, load_word(data, at + BLOCK))  # a character's rest
                kept, has_change = min(end - at, BLOCK), False
                leads = range_mask(data, at, FIRST_LEAD, 0xFF) & bits_below(kept)
                if leads:
                    plain = common_letters(data, at, leads, plain_runs)
                    leads &= ~plain
                    kept += has_bit(plain, kept - 1)  # the letter's second byte
                while leads:
                    place, leads = trailing_zeros(leads), without_lowest(leads)
                    letter = folded_letters[two_bytes_at(data, at + place)]
                    if letter:
                        folded[unsigned(to + place)] = letter & 0xFF
                        folded[unsigned(to + place + 1)] = letter >> 8
                        kept = max(kept, place + 2)
                        continue
                    point, after = decode(data, at + place, end)
                    entry = signed(entries[unsigned(point)])
                    if (entry & _NEEDS_CARE) or after == at + place + 1:
                        kept, has_change = place, True
                        break
                    if entry & COMBINES:
                        last_class *= class_end == at + place
                        doubts |= _is_doubtful(entry, last_class)
                        last_class, class_end = _combining_class(entry), after
                    kept = max(kept, after - at)
                kept = min(kept, end - at)
                at += kept
                to += kept
                if not has_change:
                    continue
            if to - text - at > slack:
                return _OUT_OF_ROOM
            point, after = decode(data, at, end)
            entry = signed(entries[unsigned(point)])
            kind, number = entry & KIND, entry >> FOLD_SHIFT
            last_class *= class_end == at
            doubts |= _is_doubtful(entry, last_class)
            # The class before it still counts, since it may vanish from between two marks.
            last_class, class_end = max(_combining_class(entry), last_class), after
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
def _combining_class(entry: int) -> int:
    return (entry >> CLASS_SHIFT) & 0xFF


@inline
def _is_doubtful(entry: int, last_class: int) -> bool:
    """A character raises a doubt if it may merge, or if it is a mark that is out of order."""
    own_class = _combining_class(entry)
    return ((entry & MERGES) != 0) | ((own_class > 0) & (own_class < last_class))


@inline
def _is_in_emoji(
    kind: int, follows_emoji: bool, data: Array, after: int, end: int, entries: Array
) -> bool:
    """Tags and joiners are invisible, and stay only where they build one emoji."""
    if kind == EMOJI_JOINER:
        if not follows_emoji or after >= end:
            return False
        following = entries[decode(data, after, end)[0]]
        return bool((following & KIND) == EMOJI and not (following & FOLDS))
    return follows_emoji or kind != EMOJI_TAG


@inline
def _ends_word(data: Array, start: int, at: int, after: int, end: int, entries: Array) -> bool:
    """Unicode's final sigma: a cased letter comes before, and none after."""
    flags = CASE_IGNORABLE
    while (flags & CASE_IGNORABLE) and at > start:
        at -= 1
        while at > start and is_continuation(data[at]):
            at -= 1
        flags = entries[decode(data, at, end)[0]]
    if not flags & CASED:
        return False
    flags = CASE_IGNORABLE
    while (flags & CASE_IGNORABLE) and after < end:
        point, after = decode(data, after, end)
        flags = entries[point]
    return not flags & CASED
