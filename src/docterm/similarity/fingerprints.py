"""Hashes of texts and of their words, equal wherever only the way of writing differs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, load_word, mix, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.threads import ordered_map
from docterm.similarity.signs import ROLES, hash_of_signs, is_digit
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
        _hash_texts(*folded, words.starts, words.ends, ROLES, entries, letters, unnumbered, *hashes)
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
                gap = hash_of_signs(text, at, start, roles, size > 0, True)
                signs = _placed(gap, size, signs)
                words[word] ^= gap
            is_left_out = is_number(text, start, end, entries)
            if is_left_out:
                copy_bytes(letters, copied, size - copied, unnumbered, kept)
                kept += size - copied
            if is_digit(text[unsigned(start)]) and size and is_digit(letters[unsigned(size - 1)]):
                letters[size] = _SPACE  # "1 23" is not "12 3"
                size += 1
            copy_bytes(text, start, end - start, letters, size)
            size += end - start
            if letters[unsigned(max(size - 2, 0))] == _APOSTROPHE:  # "don't" is "dont"
                letters[size - 2] = letters[size - 1]
                size -= 1
            at, copied = end, size if is_left_out else copied
        gap = hash_of_signs(text, at, signed(text_ends[row]), roles, size > 0, False)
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
