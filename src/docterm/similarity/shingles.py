"""A text as a set of shingles, its words and pairs of adjacent words, and MinHash keys of that set.

Two sets agree on one minimum with a probability equal to their Jaccard similarity. A band is a
few minima hashed together, so near-copies almost surely share a band and other texts seldom do.
"""

import numpy as np

from docterm.counts.matrix import Matrix, assemble
from docterm.counts.rows import SortedRows, sort_rows
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, mix, signed, unsigned
from docterm.runtime.jit import inline, kernel

NEAR_COPY = 0.9  # the cosine of two texts' shingles
FIRST_PAIR = 2**30  # a shingle below this is a word
_VALUES = FIRST_PAIR - 1
_MINIMA = 128
_WIDEST_BAND = 8
_MISSED_SHARE = 1e-6


def band_shape(min_score: float) -> tuple[int, int]:
    """The number and width of the widest bands that still let a pair at `min_score` share one."""
    jaccard = min_score**2  # the least that this cosine allows: one set inside the other
    widths = range(_WIDEST_BAND, 1, -1)
    width = next((n for n in widths if (1 - jaccard**n) ** (_MINIMA // n) < _MISSED_SHARE), 1)
    return _MINIMA // width, width


def band_keys(words: Array, rows: Array, bands: int, width: int) -> Array:
    """A key for each band of each text. `words` holds a hash of each word."""
    keys = np.empty((bands, len(rows) - 1), np.uint32)
    factors, minima = np.empty((2, bands * width), np.uint32)
    _band_keys(words, rows, width, factors, minima, keys)
    return keys


def shared_buckets(keys: Array) -> tuple[Array, Array]:
    """The texts whose key is not theirs alone, by key and then in order, and how many have each."""
    keyed = (keys.astype(np.int64) << 32) | np.arange(len(keys))
    keyed.sort()
    repeats = np.zeros(len(keys) + 1, bool)
    repeats[1:-1] = (keyed[1:] ^ keyed[:-1]) >> 32 == 0
    shared = np.flatnonzero(repeats[:-1] | repeats[1:])
    edges = np.flatnonzero(np.concatenate([~repeats[shared], [True]]))
    return keyed[shared].astype(np.uint32), edges[1:] - edges[:-1]


def sorted_shingles(words: Array, rows: Array) -> SortedRows:
    shingles = np.empty(2 * len(words), np.uint32)
    _shingles(words, rows, shingles)
    return sort_rows(shingles, 2 * rows, with_sign=False)


def shingle_sets(batches: list[SortedRows]) -> Matrix:
    """Each text's shingles, as the sorted columns of a row."""
    return assemble(batches, 2 * FIRST_PAIR - 1, np.dtype(np.float32), None, 1)


@inline
def _shingles_at(words: Array, at: int, first: int) -> tuple[int, int]:
    """A word, and the pair that it ends. A text's first word stands in for its missing pair."""
    word, before = unsigned(words[unsigned(at)]), words[unsigned(max(at - 1, first))]
    pair = mix(mix(before, MULTIPLIER) ^ word, MULTIPLIER) if at > first else word
    return signed(word >> unsigned(1)), signed(pair >> unsigned(1))


@kernel
def _shingles(words: Array, rows: Array, shingles: Array) -> None:
    for row in range(len(rows) - 1):
        for at in range(rows[row], rows[row + 1]):
            word, pair = _shingles_at(words, at, rows[row])
            shingles[2 * at] = word % _VALUES
            shingles[2 * at + 1] = pair % _VALUES + FIRST_PAIR * (at > rows[row])


@kernel
def _band_keys(
    words: Array, rows: Array, width: int, factors: Array, minima: Array, keys: Array
) -> None:
    for which in range(len(factors)):
        factors[which] = mix(mix(which + 1, MULTIPLIER), MULTIPLIER) | unsigned(1)
    for row in range(len(rows) - 1):
        minima[:] = 0xFFFFFFFF
        for at in range(rows[row], rows[row + 1]):
            word, pair = _shingles_at(words, at, rows[row])
            for which in range(len(minima)):
                factor = signed(factors[which])
                lower = min(np.uint32(word * factor), np.uint32(pair * factor))
                minima[which] = min(minima[which], lower)
        for band in range(len(keys)):
            key = unsigned(band)
            for which in range(band * width, (band + 1) * width):
                key = mix(key ^ minima[which], MULTIPLIER)
            keys[band, row] = key
