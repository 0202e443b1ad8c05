"""Copies and near-copies, found cheaply enough to do so in every fit."""

from typing import Any, NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.runtime.arrays import Array
from docterm.similarity.fingerprints import Hashes, hashed_batches
from docterm.similarity.joining import first_equals, join_chains, leading, numbered
from docterm.similarity.shingles import (
    NEAR_COPY,
    band_keys,
    shared_buckets,
    shingle_sets,
    sorted_shingles,
)

# 99 in 100 of the pairs that only just count as near-copies share one of these bands.
_BANDS, _BAND_WIDTH = 8, 4


class RelatedTexts(NamedTuple):
    """A value for each text. `copies` and `groups` count from zero, in order of appearance."""

    copies: Array  # equal but for case, spacing and sentence punctuation; signs count
    groups: Array  # linked by equal fingerprints, or by a chain of near-copies
    fingerprints: Array  # of the words alone; the same in every process and on every machine


def related_texts(texts: Any, n_jobs: int | None = None) -> RelatedTexts:
    """Reads the texts once. Each near-copy is checked, but a few are missed."""
    parts = list(hashed_batches(texts, _sketch, n_jobs))
    if not parts:
        return RelatedTexts(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.uint64))
    loose, strict, words, lengths, keys = (
        np.concatenate(each, -1) for each in zip(*parts, strict=True)
    )
    del parts
    leaders = first_equals(loose)
    worded = np.flatnonzero(leading(leaders) & (lengths > 0))
    bands = [shared_buckets(band.take(worded)) for band in keys]
    members, sizes = map(np.concatenate, zip(*bands, strict=True))
    is_paired = np.zeros(len(worded), bool)
    is_paired[members] = True
    paired, place = worded[is_paired], is_paired.cumsum() - 1
    is_read = np.isin(np.arange(len(leaders)), paired).repeat(lengths)
    sets = shingle_sets([sorted_shingles(words[is_read], offsets_of(lengths[paired]))])
    roots = join_chains(sets, [_pairs(place[members], sizes)], NEAR_COPY)
    chained, originals = np.arange(len(leaders)), np.arange(len(leaders))
    chained[paired] = paired[roots]
    repeated = np.flatnonzero(np.bincount(leaders)[leaders] > 1)
    originals[repeated] = repeated[first_equals(strict[repeated])]
    return RelatedTexts(numbered(originals), numbered(chained[leaders]), loose)


def _sketch(batch: Hashes) -> tuple[Array, ...]:
    keys = band_keys(batch.words, batch.rows, _BANDS, _BAND_WIDTH)
    # Two bytes of each word are enough to check a pair, and take less room than the text.
    return batch.loose, batch.strict, batch.words.astype(np.uint16), np.diff(batch.rows), keys


def _pairs(members: Array, sizes: Array) -> tuple[Array, Array]:
    """Each member of a bucket with the one before it, and with the bucket's first."""
    firsts = offsets_of(sizes)[:-1].repeat(sizes)
    places = np.arange(len(members)) - firsts
    after_first, after_second = np.flatnonzero(places > 0), np.flatnonzero(places > 1)
    left = np.concatenate([after_first - 1, firsts[after_second]])
    return members[left], members[np.concatenate([after_first, after_second])]
