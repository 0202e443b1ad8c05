"""One number for each text, equal for texts that differ only in how they are written."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, mix, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.terms.spans import PADDING, Spans, TermRows, copy_bytes

_APOSTROPHE, _SPACE, _ZERO, _NINE = b"' 09"
MULTIPLIER = 0x1E3779B97F4A7C15


def fingerprints(words: TermRows, folded: Spans | None) -> Array:
    """A 64-bit hash of each text's words run together or, if it has none, of its symbols."""
    hashes = np.empty(len(words.rows) - 1, np.uint64)
    scratch = np.empty(len(words.spans.buffer) + len(words.spans.starts) + PADDING, np.uint8)
    _hash_words(*words.spans, words.rows, scratch, hashes)
    wordless = np.flatnonzero(np.diff(words.rows) == 0)
    if folded is not None and len(wordless):
        _hash_symbols(*folded, wordless, scratch, hashes)
    return hashes


def word_hashes(words: Spans) -> Array:
    """With the engine's 32 bits, some of 100,000 order numbers would be taken for each other."""
    hashes = np.empty(len(words.starts), np.uint64)
    _hash_spans(*words, hashes)
    return hashes


@kernel
def _hash_spans(buffer: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for span in range(len(starts)):
        hashes[span] = _hash(buffer, signed(starts[span]), signed(ends[span]) - starts[span])


@kernel
def _hash_words(
    buffer: Array, starts: Array, ends: Array, rows: Array, scratch: Array, hashes: Array
) -> None:
    for row in range(len(hashes)):
        size = last_end = 0
        for word in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            start, end = signed(starts[word]), signed(ends[word])
            if end <= max(start, last_end):  # a pair of unspaced characters, already copied
                continue
            if _is_digit(buffer[unsigned(start)]) and size and _is_digit(scratch[size - 1]):
                scratch[size] = _SPACE  # "1 23" is not "12 3"
                size += 1
            copy_bytes(buffer, start, end - start, scratch, size)
            size += end - start
            if end - start > 2 and buffer[unsigned(end - 2)] == _APOSTROPHE:
                scratch[size - 2] = buffer[end - 1]
                size -= 1
            last_end = end
        hashes[row] = _hash(scratch, 0, size)


@kernel
def _hash_symbols(
    buffer: Array, starts: Array, ends: Array, rows: Array, scratch: Array, hashes: Array
) -> None:
    for row in rows:
        size = 0
        for at in range(starts[row], ends[row]):
            scratch[size] = buffer[at]
            size += buffer[at] > _SPACE
        hashes[row] = _hash(scratch, 0, size)


@inline
def _is_digit(byte: int) -> bool:
    return (byte >= _ZERO) & (byte <= _NINE)


@inline
def _hash(text: Array, start: int, size: int) -> int:
    state: int = mix(size + 1, MULTIPLIER)
    while size >= 8:
        state = mix(state ^ load_word(text, start), MULTIPLIER)
        start, size = start + 8, size - 8
    tail = load_word(text, start) & unsigned((1 << 8 * size) - 1)
    hashed: int = mix(state ^ tail, MULTIPLIER)
    return hashed
