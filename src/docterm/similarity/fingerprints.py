"""One number for each text, equal for texts that differ only in how they are written."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, mix, signed, store_word, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.terms.spans import PADDING, Spans, TermRows, copy_bytes

_APOSTROPHE, _SPACE, _ZERO, _NINE = b"' 09"
_MULTIPLIER = 0x1E3779B97F4A7C15


def fingerprints(words: TermRows, folded: Spans | None) -> Array:
    """A 64-bit hash of each text's words run together or, if it has none, of its symbols."""
    hashes = np.empty(len(words.rows) - 1, np.uint64)
    scratch = np.empty(len(words.spans.buffer) + len(words.spans.starts) + PADDING, np.uint8)
    _hash_words(*words.spans, words.rows, scratch, hashes)
    wordless = np.flatnonzero(np.diff(words.rows) == 0)
    if folded is not None and len(wordless):
        _hash_symbols(*folded, wordless, scratch, hashes)
    return hashes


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
        hashes[row] = _hash(scratch, size)


@kernel
def _hash_symbols(
    buffer: Array, starts: Array, ends: Array, rows: Array, scratch: Array, hashes: Array
) -> None:
    for row in rows:
        size = 0
        for at in range(starts[row], ends[row]):
            scratch[size] = buffer[at]
            size += buffer[at] > _SPACE
        hashes[row] = _hash(scratch, size)


@inline
def _is_digit(byte: int) -> bool:
    return (byte >= _ZERO) & (byte <= _NINE)


@inline
def _hash(text: Array, size: int) -> int:
    store_word(text, size, 0)
    state: int = mix(size, _MULTIPLIER)
    for at in range(0, size, 8):
        state = mix(state ^ load_word(text, at), _MULTIPLIER)
    return state
