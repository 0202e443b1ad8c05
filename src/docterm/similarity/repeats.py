"""Which rows hold the same text: the one definition of a copy and of a near-copy.

Each text is read once, for a few hashes. Only those that then look alike are read again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_indexable, take_rows
from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.counts.rows import SortedRows
from docterm.runtime.arrays import Array
from docterm.similarity.fingerprints import Hashes, hashed_batches
from docterm.similarity.joining import first_equals, join_chains, join_directly, leading, numbered
from docterm.similarity.shingles import (
    FIRST_PAIR,
    NEAR_COPY,
    band_keys,
    band_shape,
    shared_buckets,
    shingle_sets,
    sorted_shingles,
)

Fetch = Callable[[Array], Any]

# Bands and their width. 99 in 100 of the pairs that only just count as near-copies share one.
_FEW_BANDS = 8, 4
_MOST_VERSIONS = 20  # a group with more is a template that people filled in
_FEWEST_HOLDERS = 5  # of a fill-in word; a rarer one is a name, a number or a slip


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

    The versions of a template share one only if they have the same fill-in words. `fetch` gives
    the texts of rising row numbers, and is called at most once.
    """
    return _groups(signatures, fetch, _join_texts, n_jobs)


def different_texts(texts: Any, n_jobs: int | None = None) -> Array:
    """`text_numbers` of a list, column or iterable."""
    texts = as_indexable(texts)
    return text_numbers(signatures(texts, n_jobs), partial(take_rows, texts), n_jobs)


def near_copies(texts: Any, min_score: float, n_jobs: int | None, direct: bool) -> Array:
    """Group numbers, from enough bands to miss almost no pair. A template is one group."""
    texts = as_indexable(texts)
    join = partial(join_directly if direct else join_chains, min_score=min_score)
    signed = _signatures(texts, band_shape(min_score), n_jobs)
    return _groups(signed, partial(take_rows, texts), join, n_jobs)


def _signatures(texts: Any, shape: tuple[int, int], n_jobs: int | None) -> Signatures:
    def sign(batch: Hashes) -> Signatures:
        keys = band_keys(batch.words, batch.rows, *shape)
        return Signatures(batch.strict, batch.wordings, np.diff(batch.rows) > 0, keys)

    none = np.empty(0, np.uint64)
    empty = Signatures(none, none, none.astype(bool), np.empty((shape[0], 0), np.uint32))
    return Signatures.concatenate([empty, *hashed_batches(texts, sign, n_jobs)])


def _groups(
    signatures: Signatures,
    fetch: Fetch,
    join: Callable[[Matrix, Iterator[tuple[Array, Array]]], Array],
    n_jobs: int | None,
) -> Array:
    originals = first_equals(signatures.fingerprints)
    versions = np.flatnonzero(leading(originals) & signatures.has_words)
    bands = [shared_buckets(keys.take(versions)) for keys in signatures.keys]
    is_paired = np.zeros(len(versions), bool)
    for members, _ in bands:
        is_paired[members] = True
    paired, place = versions[is_paired], is_paired.cumsum() - 1
    leaders = np.arange(len(originals))
    if len(paired):
        sets = shingle_sets(list(hashed_batches(fetch(paired), _shingles, n_jobs)))
        pairs = (_pairs(place[members], sizes) for members, sizes in bands)
        leaders[paired] = paired[join(sets, pairs)]
    return numbered(leaders[originals])


def _shingles(batch: Hashes) -> SortedRows:
    return sorted_shingles(batch.words, batch.rows)


def _pairs(members: Array, sizes: Array) -> tuple[Array, Array]:
    """Each member of a bucket with the one before it, and with the bucket's first."""
    firsts = offsets_of(sizes)[:-1].repeat(sizes)
    places = np.arange(len(members)) - firsts
    after_first, after_second = np.flatnonzero(places > 0), np.flatnonzero(places > 1)
    earlier = np.concatenate([after_first - 1, firsts[after_second]])
    return members[earlier], members[np.concatenate([after_first, after_second])]


def _join_texts(sets: Matrix, pairs: Iterator[tuple[Array, Array]]) -> Array:
    leaders = join_chains(sets, pairs, NEAR_COPY)
    versions = np.flatnonzero(np.bincount(leaders)[leaders] > _MOST_VERSIONS)
    if len(versions):
        leaders[versions] = versions[first_equals(_fill_ins(sets, versions, leaders[versions]))]
    return leaders


def _fill_ins(sets: Matrix, versions: Array, templates: Array) -> Array:
    """For each version, a hash of its template and of its fill-in words."""
    import pyarrow as pa

    shingles = sets.to_scipy()[versions]
    places = np.flatnonzero(shingles.indices < FIRST_PAIR)
    starts = np.searchsorted(places, shingles.indptr)
    uses = (templates * FIRST_PAIR).repeat(np.diff(starts)) + shingles.indices[places]
    encoded = pa.array(uses).dictionary_encode()  # hashing is quicker here than a sort
    words, used = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    holders, sizes = np.bincount(used), np.bincount(templates)[words // FIRST_PAIR]
    codes = np.random.default_rng(0).integers(2**64, size=len(words), dtype=np.uint64)
    codes[(holders < _FEWEST_HOLDERS) | (2 * holders > sizes)] = 0
    return np.asarray(np.add.reduceat(codes[used], starts[:-1]) + templates.astype(np.uint64))
