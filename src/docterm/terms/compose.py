"""Canonical composition (NFC), so that equal spellings of an accented letter are equal bytes."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed, trailing_zeros, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.masks import BLOCK, bits_below, range_mask, without_lowest
from docterm.terms.alphabets import common_letters
from docterm.terms.characters import (
    CLASS_SHIFT,
    COMBINES,
    FOLD_SHIFT,
    PAIR_SHIFT,
    SHEDS_ACCENTS,
    CharacterTables,
)
from docterm.terms.spans import PADDING, Spans, copy_bytes
from docterm.terms.utf8 import FIRST_LEAD, decode, encode, is_continuation

IOTA_SUBSCRIPT = 0x345
_IOTA, _SMALL_I, _CAPITAL_I, _DOT_ABOVE = 0x3B9, 0x69, 0x49, 0x307
_FIRST_ACCENT, _LAST_ACCENT = 0x300, 0x36F
# Unicode's stream-safe limit is 30 marks. A longer run is ordered in parts, in linear time.
_LONGEST_CLUSTER = 64
_DEEPEST_DECOMPOSITION = 4
_HANGUL, _SYLLABLES, _LEAD, _VOWEL, _TRAIL = 0xAC00, 11172, 0x1100, 0x1161, 0x11A7
_LEADS, _VOWELS, _TRAILS = 19, 21, 28


def compose(texts: Spans, unsettled: Array, tables: CharacterTables) -> Spans:
    """Compose the `unsettled` among folded texts, which lie in order between line ends."""
    size = int(texts.ends[-1]) + 1
    # Reordering can part a letter from its marks, each of which takes bytes of its own.
    buffer = np.empty(min(2 * size, 2**32) + _LONGEST_CLUSTER * 8 + PADDING, np.uint8)
    cluster = np.empty(_LONGEST_CLUSTER, np.int64)
    result = Spans(buffer, np.empty_like(texts.starts), np.empty_like(texts.ends))
    tabled = tables.entries, tables.plain_runs, tables.compositions, tables.decompositions
    if not _compose(*texts, unsettled, *tabled, cluster, *result):
        raise ValueError("A document grows too much when it is composed. Split it.")
    return result


@kernel
def _compose(
    data: Array,
    starts: Array,
    ends: Array,
    unsettled: Array,
    entries: Array,
    plain_runs: Array,
    compositions: Array,
    decompositions: Array,
    cluster: Array,
    composed: Array,
    composed_starts: Array,
    composed_ends: Array,
) -> bool:
    slack = len(composed) - signed(ends[-1]) - _LONGEST_CLUSTER * 4 - PADDING
    composed[0] = data[0]
    to = 1
    for text in range(len(starts)):
        at, end = signed(starts[text]), signed(ends[text])
        composed_starts[text] = to
        if not unsettled[text]:
            copy_bytes(data, at, end - at, composed, to)
            at, to = end, to + end - at
        while at < end:
            settled = _settled_bytes(data, at, end, entries, plain_runs)
            if settled:
                copy_bytes(data, at, settled, composed, to)
                at += settled
                to += settled
                continue
            if to - at > slack:
                return False
            cluster[0], at = decode(data, at, end)
            length = 1
            while at < end and length < _LONGEST_CLUSTER - _DEEPEST_DECOMPOSITION:
                point, after = decode(data, at, end)
                if not entries[unsigned(point)] & COMBINES:
                    break
                cluster[length] = point
                length += 1
                at = after
            if length > 1 or cluster[0] == IOTA_SUBSCRIPT:
                length = _decompose(cluster, length, entries, decompositions)
                length = _recompose(cluster, length, entries, compositions)
            for index in range(length):
                to = encode(cluster[index], composed, to)
        composed_ends[text] = to
        composed[to] = data[end]
        to += 1
    return True


@inline
def _settled_bytes(data: Array, at: int, end: int, entries: Array, plain_runs: Array) -> int:
    """How many of the next bytes can be copied: those before a character that may take a mark."""
    size = min(end - at, BLOCK)
    leads = range_mask(data, at, FIRST_LEAD, 0xFF) & bits_below(size)
    if leads:
        leads &= ~common_letters(data, at, leads, plain_runs)
    while leads:
        place, leads = trailing_zeros(leads), without_lowest(leads)
        if entries[unsigned(decode(data, at + place, end)[0])] & COMBINES:
            size = place
            break
    settled = max(size - 1, 0)
    while settled and is_continuation(data[unsigned(at + settled)]):
        settled -= 1
    return settled


@inline
def _decompose(cluster: Array, length: int, entries: Array, decompositions: Array) -> int:
    """Take the marks off the first character, then put all marks in canonical order."""
    for _ in range(_DEEPEST_DECOMPOSITION):
        pair = _look_up(decompositions, cluster[0])
        if pair < 0:
            break
        for index in range(length, 1, -1):
            cluster[index] = cluster[index - 1]
        cluster[0], cluster[1] = pair >> PAIR_SHIFT, pair & ((1 << PAIR_SHIFT) - 1)
        length += 1
    for index in range(1, length):
        point = cluster[index]
        rank = _combining_class(entries, point)
        while rank and index and _combining_class(entries, cluster[index - 1]) > rank:
            cluster[index] = cluster[index - 1]
            index -= 1
        cluster[index] = point
    return length


@inline
def _recompose(cluster: Array, length: int, entries: Array, compositions: Array) -> int:
    lowercase = entries[_CAPITAL_I] >> FOLD_SHIFT
    kept, starter, last_rank, is_on_i = 0, -1, 0, False
    for index in range(length):
        point = cluster[index]
        base = cluster[starter] if starter >= 0 else 0
        if (entries[base] & SHEDS_ACCENTS) and _FIRST_ACCENT <= point <= _LAST_ACCENT:
            continue
        if lowercase and is_on_i and point == _DOT_ABOVE:
            continue
        if lowercase and point == IOTA_SUBSCRIPT:
            point = _IOTA
        rank = _combining_class(entries, point)
        if starter >= 0 and (kept == starter + 1 or 0 < last_rank < rank):
            composite = _composite(base, point, compositions)
            if composite >= 0:
                cluster[starter] = composite
                continue
        if not rank:
            starter, is_on_i = kept, point == _SMALL_I
        cluster[kept] = point
        kept += 1
        last_rank = rank
    return kept


@inline
def _composite(first: int, second: int, compositions: Array) -> int:
    if 0 <= first - _LEAD < _LEADS and 0 <= second - _VOWEL < _VOWELS:
        return _HANGUL + ((first - _LEAD) * _VOWELS + second - _VOWEL) * _TRAILS
    if 0 <= first - _HANGUL < _SYLLABLES and 0 < second - _TRAIL < _TRAILS:
        return -1 if (first - _HANGUL) % _TRAILS else first + second - _TRAIL
    return _look_up(compositions, (first << PAIR_SHIFT) | second)


@inline
def _combining_class(entries: Array, point: int) -> int:
    return (signed(entries[unsigned(point)]) >> CLASS_SHIFT) & 0xFF  # type: ignore[no-any-return]


@inline
def _look_up(pairs: Array, key: int) -> int:
    low, size = 0, len(pairs)
    while size > 1:
        half = size >> 1
        low += half if pairs[unsigned(low + half), 0] <= key else 0
        size -= half
    return pairs[low, 1] if size and pairs[low, 0] == key else -1
