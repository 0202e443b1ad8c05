"""Which rows hold the same text: the one definition of a copy and of a near-copy.

Each text is read once, for a few hashes. Only those that then look alike are read again.

A text is a set of shingles: its words and pairs of adjacent words. Two sets agree on one MinHash
minimum with a probability equal to their Jaccard similarity. A band is a few minima hashed
together, so near-copies almost surely share a band and other texts seldom do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_indexable, take_rows
from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix, assemble
from docterm.counts.rows import SortedRows, sort_rows
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, mix, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.similarity.fingerprints import Hashes, hashed_batches
from docterm.similarity.joining import first_equals, join_chains, join_directly, leading, numbered

Fetch = Callable[[Array], Any]

# Bands and their width. 99 in 100 of the pairs that only just count as near-copies share one.
_FEW_BANDS = 8, 4
# A group with more versions, or more that five rows hold, is a template that people filled in.
_MOST_VERSIONS, _MOST_COMMON_VERSIONS = 20, 2
_FEWEST_HOLDERS = 5  # of a fill-in word; a rarer one is a name, a number or a slip
NEAR_COPY = 0.9  # the cosine of two texts' shingles
_FIRST_PAIR = 2**30  # a shingle below this is a word
_VALUES = _FIRST_PAIR - 1
_MINIMA = 128
_WIDEST_BAND = 8
_MISSED_SHARE = 1e-6


class Signatures(NamedTuple):
    """A value for each text, equal in every process."""

    fingerprints: Array  # equal but for case, spacing and sentence punctuation; signs count
    wordings: Array  # of the words alone, without numbers, so that it confirms no guessed PIN
    has_words: Array
    keys: Array  # a row for each band

    @staticmethod
    def concatenate(parts: Sequence[Signatures]) -> Signatures:
        """The texts of one part or more, in order."""
        return Signatures(*(np.concatenate(each, -1) for each in zip(*parts, strict=True)))


def signatures(texts: Any, n_jobs: int | None = None) -> Signatures:
    return _signatures(texts, _FEW_BANDS, n_jobs)


def text_numbers(signatures: Signatures, fetch: Fetch, n_jobs: int | None = None) -> Array:
    """A number for each row, in order of appearance, which copies and near-copies share.

    The versions of a template share one only if they have the same fill-in words. A wording
    that recurs is a text of its own. `fetch` gives the texts of rising row numbers, at most once.
    """
    return _groups(signatures, fetch, partial(_join_texts, signatures), n_jobs)


def different_texts(texts: Any, n_jobs: int | None = None) -> Array:
    """`text_numbers` of a list, column or iterable."""
    texts = as_indexable(texts)
    return text_numbers(signatures(texts, n_jobs), partial(take_rows, texts), n_jobs)


def near_copies(texts: Any, min_score: float, n_jobs: int | None, direct: bool) -> Array:
    """Group numbers, from enough bands to miss almost no pair. A template is one group."""
    texts = as_indexable(texts)
    signed = _signatures(texts, _band_shape(min_score), n_jobs)
    fetch, join = partial(take_rows, texts), join_directly if direct else join_chains
    return _groups(signed, fetch, lambda sets, pairs, _: join(sets, pairs, min_score), n_jobs)


def _signatures(texts: Any, shape: tuple[int, int], n_jobs: int | None) -> Signatures:
    def sign(batch: Hashes) -> Signatures:
        keys = _band_keys(batch.words, batch.rows, *shape)
        return Signatures(batch.strict, batch.wordings, np.diff(batch.rows) > 0, keys)

    none = np.empty(0, np.uint64)
    empty = Signatures(none, none, none.astype(bool), np.empty((shape[0], 0), np.uint32))
    return Signatures.concatenate([empty, *hashed_batches(texts, sign, n_jobs)])


def _groups(
    signatures: Signatures,
    fetch: Fetch,
    join: Callable[[Matrix, Iterator[tuple[Array, Array]], Array], Array],
    n_jobs: int | None,
) -> Array:
    originals = first_equals(signatures.fingerprints)
    versions = np.flatnonzero(leading(originals) & signatures.has_words)
    bands = [_shared_buckets(keys.take(versions)) for keys in signatures.keys]
    is_paired = np.zeros(len(versions), bool)
    for members, _ in bands:
        is_paired[members] = True
    paired, place = versions[is_paired], is_paired.cumsum() - 1
    leaders = np.arange(len(originals))
    if len(paired):
        shingles = list(hashed_batches(fetch(paired), _sorted_shingles, n_jobs))
        sets = assemble(shingles, 2 * _FIRST_PAIR - 1, np.dtype(np.float32), None, 1)
        pairs = (_pairs(place[members], sizes) for members, sizes in bands)
        leaders[paired] = paired[join(sets, pairs, paired)]
    return numbered(leaders[originals])


def _pairs(members: Array, sizes: Array) -> tuple[Array, Array]:
    """Each member of a bucket with the one before it, and with the bucket's first."""
    firsts = offsets_of(sizes)[:-1].repeat(sizes)
    places = np.arange(len(members)) - firsts
    after_first, after_second = np.flatnonzero(places > 0), np.flatnonzero(places > 1)
    earlier = np.concatenate([after_first - 1, firsts[after_second]])
    return members[earlier], members[np.concatenate([after_first, after_second])]


def _join_texts(
    signatures: Signatures, sets: Matrix, pairs: Iterator[tuple[Array, Array]], rows: Array
) -> Array:
    """`rows` has the first row of each version."""
    leaders, alike = join_chains(sets, pairs, NEAR_COPY), first_equals(signatures.wordings)
    wordings, sizes = signatures.wordings[rows], np.bincount(alike)[alike[rows]]
    is_template = np.bincount(leaders) > _MOST_VERSIONS
    is_template |= np.bincount(leaders, sizes >= _FEWEST_HOLDERS) > _MOST_COMMON_VERSIONS
    if len(versions := np.flatnonzero(is_template[leaders])):
        recurring = wordings[versions] * (sizes[versions] > 1)
        keys = _fill_ins(sets, versions, leaders[versions]) + recurring
        leaders[versions] = versions[first_equals(keys)]
    return leaders


def _fill_ins(sets: Matrix, versions: Array, templates: Array) -> Array:
    """For each version, a hash of its template and of its fill-in words."""
    import pyarrow as pa

    shingles = sets.to_scipy()[versions]
    places = np.flatnonzero(shingles.indices < _FIRST_PAIR)
    starts = np.searchsorted(places, shingles.indptr)
    uses = (templates * _FIRST_PAIR).repeat(np.diff(starts)) + shingles.indices[places]
    encoded = pa.array(uses).dictionary_encode()  # hashing is quicker here than a sort
    words, used = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    holders, sizes = np.bincount(used), np.bincount(templates)[words // _FIRST_PAIR]
    codes = np.random.default_rng(0).integers(2**64, size=len(words), dtype=np.uint64)
    codes[(holders < _FEWEST_HOLDERS) | (2 * holders > sizes)] = 0
    return np.asarray(np.add.reduceat(codes[used], starts[:-1]) + templates.astype(np.uint64))


def _band_shape(min_score: float) -> tuple[int, int]:
    """The number and width of the widest bands that still let a pair at `min_score` share one."""
    jaccard = min_score**2  # the least that this cosine allows: one set inside the other
    widths = range(_WIDEST_BAND, 1, -1)
    width = next((n for n in widths if (1 - jaccard**n) ** (_MINIMA // n) < _MISSED_SHARE), 1)
    return _MINIMA // width, width


def _band_keys(words: Array, rows: Array, bands: int, width: int) -> Array:
    """A key for each band of each text. `words` holds a hash of each word."""
    keys = np.empty((bands, len(rows) - 1), np.uint32)
    factors, minima = np.empty((2, bands * width), np.uint32)
    _fill_band_keys(words, rows, width, factors, minima, keys)
    return keys


def _shared_buckets(keys: Array) -> tuple[Array, Array]:
    """The texts whose key is not theirs alone, by key and then in order, and how many have each."""
    keyed = (keys.astype(np.int64) << 32) | np.arange(len(keys))
    keyed.sort()
    repeats = np.zeros(len(keys) + 1, bool)
    repeats[1:-1] = (keyed[1:] ^ keyed[:-1]) >> 32 == 0
    shared = np.flatnonzero(repeats[:-1] | repeats[1:])
    edges = np.flatnonzero(np.concatenate([~repeats[shared], [True]]))
    return keyed[shared].astype(np.uint32), edges[1:] - edges[:-1]


def _sorted_shingles(batch: Hashes) -> SortedRows:
    shingles = np.empty(2 * len(batch.words), np.uint32)
    _shingles(batch.words, batch.rows, shingles)
    return sort_rows(shingles, 2 * batch.rows, with_sign=False)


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
            shingles[2 * at + 1] = pair % _VALUES + _FIRST_PAIR * (at > rows[row])


@kernel
def _fill_band_keys(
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
