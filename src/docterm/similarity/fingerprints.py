"""Hashes of texts and of their words, equal wherever only the way of writing differs.

A character between words is a sign, which changes what a text says, unless it is listed here. The
lists are written out because fingerprints must not depend on a machine's Unicode version.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, load_word, mix, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.threads import ordered_map
from docterm.terms.analyzer import Analyzer
from docterm.terms.characters import DIGIT, KIND, LETTER, UNSPACED
from docterm.terms.fold import fold
from docterm.terms.options import TermOptions
from docterm.terms.spans import PADDING, Spans, copy_bytes
from docterm.terms.utf8 import decode

Kept = TypeVar("Kept")

_APOSTROPHE, _SPACE = b"' "
_LETTER_BITS = 0x4040404040404040  # every ASCII letter has this bit, and no digit's last byte
_COMMA_SPACE, _STOP_SPACE = (int.from_bytes(gap, "little") for gap in (b", ", b". "))
# By a length of up to 16 bytes. As arithmetic, these would compile to branches.
_LOW_BYTES = np.array([2 ** (8 * min(size, 8)) - 1 for size in range(17)], np.uint64)
_PAST_EIGHT = np.array([max(size - 8, 0) for size in range(17)])
_SIGN, _BLANK, _PUNCTUATION, _QUOTE, _HYPHEN, _PREFIX = range(6)
_LISTED = {
    _BLANK: "".join(map(chr, range(0x21))) + "\x85\u1680\u2028\u2029",
    _PUNCTUATION: ",?¿¡—·‘‚„«»‹›、。「」『』《》・،؛؟۔।॥։።፣။၊។",
    _QUOTE: "'\"“”",  # after a digit: feet and inches
    _HYPHEN: "-‐–",  # a minus, unless it joins two words
    _PREFIX: ".!:;",  # as in .5, != and :)
}
_ROLES = np.full(max(map(ord, "".join(_LISTED.values()))) + 2, _SIGN, np.uint8)
for _role, _characters in _LISTED.items():
    _ROLES[list(map(ord, _characters))] = _role


class Hashes(NamedTuple):
    """Of one batch of texts. With 32 bits, some of 100,000 order numbers would be confused."""

    loose: Array  # a text's words run together or, if it has none, its symbols
    strict: Array  # the same, with each sign in its place
    wordings: Array  # as `loose`, without the words that have more digits than letters
    words: Array  # each with the signs beside it
    rows: Array  # where each text's words start


def hashed_batches(
    documents: Any, keep: Callable[[Hashes], Kept], n_jobs: int | None
) -> Iterator[Kept]:
    """What `keep` makes of each batch."""
    analyzer = Analyzer(TermOptions())
    entries = analyzer.tables.entries

    def read(batch: Batch) -> Kept:
        folded = fold(as_strings(batch), analyzer.tables)
        words, rows = analyzer.split(folded)
        loose, strict, wordings = np.empty((3, len(batch)), np.uint64)
        hashes = Hashes(loose, strict, wordings, np.empty(len(words.starts), np.uint64), rows)
        letters, unnumbered = np.empty((2, len(folded.buffer) + PADDING), np.uint8)
        _hash_texts(
            *folded, words.starts, words.ends, _ROLES, entries, letters, unnumbered, *hashes
        )
        return keep(hashes)

    return ordered_map(read, analyzer.batches(documents), n_jobs)


def fingerprints(documents: Any, n_jobs: int | None) -> Array:
    """A hash of each text's words. An empty text's is zero."""
    parts = hashed_batches(documents, lambda batch: batch.loose, n_jobs)
    return np.concatenate([np.empty(0, np.uint64), *parts])


def as_strings(batch: Batch) -> Strings:
    """Lists of tokens become texts, with a space after each token."""
    if isinstance(batch, Strings):
        return batch
    return Strings(Spans.of(batch.tokens).joined().buffer, batch.offsets - batch.offsets[0])


@kernel
def _hash_texts(
    text: Array,
    text_starts: Array,
    text_ends: Array,
    starts: Array,
    ends: Array,
    roles: Array,
    entries: Array,
    letters: Array,
    unnumbered: Array,
    loose: Array,
    strict: Array,
    wordings: Array,
    words: Array,
    rows: Array,
) -> None:
    for word in range(unsigned(len(words))):
        words[word] = _hash(text, signed(starts[word]), signed(ends[word]) - signed(starts[word]))
    for row in range(len(loose)):
        at, size, signs = signed(text_starts[row]), 0, unsigned(0)
        copied = kept = 0  # `unnumbered[:kept]` is `letters[:copied]` without its numbers
        for word in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            start, end = signed(starts[word]), signed(ends[word])
            if start < at:  # a pair of unspaced characters, both already read
                continue
            if not _is_plain_gap(text, at, start):
                gap = _hash_of_signs(text, at, start, roles, size > 0, True)
                signs = _placed(gap, size, signs)
                words[word] ^= gap
            is_left_out = is_number(text, start, end, entries)
            if is_left_out:
                copy_bytes(letters, copied, size - copied, unnumbered, kept)
                kept += size - copied
            if _is_digit(text[unsigned(start)]) and size and _is_digit(letters[unsigned(size - 1)]):
                letters[size] = _SPACE  # "1 23" is not "12 3"
                size += 1
            copy_bytes(text, start, end - start, letters, size)
            size += end - start
            if letters[unsigned(max(size - 2, 0))] == _APOSTROPHE:  # "don't" is "dont"
                letters[size - 2] = letters[size - 1]
                size -= 1
            at, copied = end, size if is_left_out else copied
        gap = _hash_of_signs(text, at, signed(text_ends[row]), roles, size > 0, False)
        if size:
            words[rows[row + 1] - 1] ^= mix(gap, MULTIPLIER)
        wordings[row] = loose[row] = _hash(letters, 0, size) if size else gap
        strict[row] = loose[row] ^ _placed(gap, size, signs)
        if copied:
            copy_bytes(letters, copied, size - copied, unnumbered, kept)
            wordings[row] = _hash(unnumbered, 0, kept + size - copied)


@inline
def is_number(text: Array, start: int, end: int, entries: Array) -> bool:
    """Whether a word has more digits, of any script, than letters."""
    size, excess = unsigned(min(end - start, 16)), 0
    both = load_word(text, start) & load_word(text, start + _PAST_EIGHT[size])
    if end - start <= 16 and not ~both & _LOW_BYTES[size] & unsigned(_LETTER_BITS):
        return False
    while start < end:
        point, start = decode(text, start, end)
        kind = entries[unsigned(point)] & KIND
        excess += int(kind == DIGIT) - int((kind == LETTER) | (kind == UNSPACED))
    return excess > 0


@inline
def _is_plain_gap(text: Array, start: int, end: int) -> bool:
    """Nothing, a space, or a comma or full stop and a space: nearly all gaps, with no branch."""
    gap = signed(load_word(text, start) & _LOW_BYTES[unsigned(min(end - start, 8))])
    return bool(gap * (gap - _SPACE) * (gap - _COMMA_SPACE) * (gap - _STOP_SPACE) == 0)


@inline
def _placed(gap: int, place: int, earlier: int) -> int:
    """The hash of a text's signs so far, with those of one more gap."""
    return mix((earlier ^ gap) + unsigned(place), MULTIPLIER) if gap else earlier


@inline
def _hash(text: Array, start: int, size: int) -> int:
    """Most words fit the two last loads, which may overlap, and so take no branch on length."""
    state, end = unsigned(size * MULTIPLIER), start + size
    while end - start > 16:
        state = mix(state ^ load_word(text, start), MULTIPLIER)
        start += 8
    inside = _LOW_BYTES[unsigned(end - start)]
    state = mix(state ^ (load_word(text, start) & inside), MULTIPLIER)
    last = load_word(text, start + _PAST_EIGHT[unsigned(end - start)]) & inside
    hashed: int = mix(state ^ last, MULTIPLIER)
    return hashed


@inline
def _hash_of_signs(
    text: Array, start: int, end: int, roles: Array, follows_word: bool, precedes_word: bool
) -> int:
    """The signs in a gap between folded words, or zero. With no word around, all marks count."""
    hashed, at, before = unsigned(0), start, _BLANK
    while at < end:
        point, after = decode(text, at, end)
        role = _role_of(point, roles)
        touches_last, touches_next = follows_word and at == start, precedes_word and after == end
        if role == _BLANK or not (follows_word or precedes_word):
            counts = role != _BLANK
        elif role == _QUOTE:
            counts = touches_last and _is_digit(text[at - 1])
        elif role == _HYPHEN:
            counts = not (touches_last and touches_next) or _is_digit(text[after])
        elif role == _PREFIX and after < end:
            following = _role_of(decode(text, after, end)[0], roles)
            counts = (following == _SIGN) | (following == _HYPHEN)
        elif role == _PREFIX:
            counts = touches_next and not touches_last and before != _PREFIX
        else:
            counts = role == _SIGN
        if counts:
            hashed = mix(hashed ^ unsigned(point), MULTIPLIER)
        at, before = after, role
    return hashed  # type: ignore[no-any-return]


@inline
def _is_digit(byte: int) -> bool:
    return (byte >= 0x30) & (byte <= 0x39)


@inline
def _role_of(point: int, roles: Array) -> int:
    return int(roles[unsigned(min(point, len(roles) - 1))])
