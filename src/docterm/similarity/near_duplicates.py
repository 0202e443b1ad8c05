"""Group the texts that are copies or near-copies of each other."""

from typing import Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_choice, check_number
from docterm.similarity.candidate_pairs import candidate_pairs
from docterm.similarity.fingerprints import Hashes, fingerprints, hashed_batches
from docterm.similarity.joining import first_equals, join_chains, join_directly, leading, numbered
from docterm.similarity.name_groups import SAME_NAME, name_groups
from docterm.similarity.shingles import NEAR_COPY, band_keys, band_shape, shingle_sets

COMPARISONS = ("words", "spelling")


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared only by exact copies.

    Those differ at most in case, spacing, Unicode form and sentence punctuation. The parameters
    and the numbering are those of `duplicates`.
    """
    return numbered(first_equals(fingerprints(documents, n_jobs, strict=True)))


def duplicates(
    documents: Any, min_score: float | None = None, n_jobs: int | None = None, *, by: str = "words"
) -> Array:
    """A group number for each text, shared by copies and near-copies, in order of appearance.

    Parameters
    ----------
    documents
        A list, column or iterable of strings.
    min_score
        The least score that joins texts. `None` means 0.9 by words, and 0.62 by spelling.
    n_jobs
        The number of threads. `None` uses every core.
    by
        `"words"` scores the cosine of two texts' sets of words and pairs of adjacent words, and a
        group is all that such pairs connect. `"spelling"`, for names, scores as `match` does, and
        joins two groups only if their names reach the score on average.
    """
    return similar_groups(documents, by, min_score, n_jobs, direct=False)


def similar_groups(
    documents: Any, by: str, min_score: float | None, n_jobs: int | None, direct: bool
) -> Array:
    """Group numbers. If `direct`, each text itself reaches the score with its group's first."""
    check_choice("by", by, COMPARISONS)
    group, usual = (name_groups, SAME_NAME) if by == "spelling" else (_near_copies, NEAR_COPY)
    min_score = usual if min_score is None else min_score
    check_number("min_score", min_score, 0, 1)
    if min_score == 0:
        raise ValueError(f"min_score=0 would make every text a copy of every other. Try {usual}.")
    return group(documents, min_score, n_jobs, direct)


def _near_copies(documents: Any, min_score: float, n_jobs: int | None, direct: bool) -> Array:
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
    if direct:
        roots = join_directly(sets, left, right, min_score)
    else:
        join_chains(sets, left, right, min_score, roots := np.arange(len(paired)))
    leaders = np.arange(len(originals))
    leaders[paired] = paired[roots]
    return numbered(leaders[originals])
