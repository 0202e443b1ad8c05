"""Group the texts that are copies or near-copies of each other."""

from typing import Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.similarity.candidate_pairs import candidate_pairs
from docterm.similarity.fingerprints import Hashes, hashed_batches
from docterm.similarity.joining import first_equals, join_chains, join_directly, leading, numbered
from docterm.similarity.shingles import NEAR_COPY, band_keys, band_shape, shingle_sets


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared by those that are equal once normalised."""
    parts = hashed_batches(documents, lambda batch: batch.strict, n_jobs)
    return numbered(first_equals(np.concatenate([np.empty(0, np.uint64), *parts])))


def duplicates(documents: Any, min_score: float = NEAR_COPY, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared by copies and near-copies, in order of appearance."""
    check_number("min_score", min_score, 0, 1)
    if min_score == 0:
        raise ValueError("min_score=0 would make every text a copy of every other. Try 0.9.")
    return near_copies(documents, min_score, n_jobs, chains=True)


def near_copies(documents: Any, min_score: float, n_jobs: int | None, chains: bool) -> Array:
    """Group numbers. Without `chains`, each text reaches the score with its group's first."""
    shape = band_shape(min_score)

    def sketch(batch: Hashes) -> tuple[Array, Array, Array, Array]:
        keys = band_keys(batch.words, batch.rows, *shape)
        return batch.strict, batch.words, np.diff(batch.rows), keys

    parts = list(hashed_batches(documents, sketch, n_jobs, marks_words=True))
    if not parts:
        return np.empty(0, np.int64)
    hashes, words, lengths, keys = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
    del parts
    originals = first_equals(hashes)
    worded = np.flatnonzero(leading(originals) & (lengths > 0))
    pairs = candidate_pairs(keys[:, worded], n_jobs)
    is_paired = np.zeros(len(worded), bool)
    is_paired[pairs.query] = is_paired[pairs.document] = True
    paired, place = worded[is_paired], is_paired.cumsum() - 1
    sets = shingle_sets(words, offsets_of(lengths), paired)
    left, right = place[pairs.query], place[pairs.document]
    if chains:
        join_chains(sets, left, right, min_score, roots := np.arange(len(paired)))
    else:
        roots = join_directly(sets, left, right, min_score)
    leaders = np.arange(len(originals))
    leaders[paired] = paired[roots]
    return numbered(leaders[originals])
