"""Group the texts that are copies or near-copies of each other."""

import math
from typing import Any

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings, offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.threads import ordered_map
from docterm.similarity.candidate_pairs import candidate_pairs
from docterm.similarity.fingerprints import fingerprints, word_hashes
from docterm.similarity.shingles import band_keys, band_width, shingle_sets
from docterm.terms.analyzer import Analyzer
from docterm.terms.fold import fold
from docterm.terms.options import TermOptions
from docterm.terms.spans import TermRows

_ROUNDING = 1e-12


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared by those that are equal once normalised."""
    analyzer = Analyzer(TermOptions())
    parts = ordered_map(lambda b: _read(analyzer, b)[0], analyzer.batches(documents), n_jobs)
    return _numbered(np.concatenate([np.empty(0, np.uint64), *parts]))[0]


def duplicates(documents: Any, min_score: float = 0.9, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared by copies and near-copies, in order of appearance.

    The score of two texts is the cosine of their sets of words and pairs of adjacent words.
    """
    check_number("min_score", min_score, 0, 1)
    if min_score == 0:
        raise ValueError("min_score=0 would make every text a copy of every other. Try 0.9.")
    analyzer, width = Analyzer(TermOptions()), band_width(min_score)

    def sketch(batch: Batch) -> tuple[Array, Array, Array, Array]:
        hashes, (spans, rows) = _read(analyzer, batch)
        words = word_hashes(spans)
        return hashes, words, np.diff(rows), band_keys(words, rows, width)

    parts = list(ordered_map(sketch, analyzer.batches(documents), n_jobs))
    if not parts:
        return np.empty(0, np.int64)
    hashes, words, lengths, keys = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
    del parts
    copy_of, originals = _numbered(hashes)
    worded = originals[lengths[originals] > 0]
    pairs = candidate_pairs(keys[:, worded], n_jobs)
    is_paired = np.zeros(len(worded), bool)
    is_paired[pairs.query] = is_paired[pairs.document] = True
    paired, place = worded[is_paired], is_paired.cumsum() - 1
    sets = shingle_sets(words, offsets_of(lengths), paired)
    roots = np.arange(len(paired))
    _join(*sets[:2], place[pairs.query], place[pairs.document], min_score - _ROUNDING, roots)
    leaders = originals.copy()
    leaders[copy_of[paired]] = paired[roots]
    return _numbered(leaders)[0][copy_of]


def _read(analyzer: Analyzer, batch: Batch) -> tuple[Array, TermRows]:
    folded = fold(batch, analyzer.tables) if isinstance(batch, Strings) else None
    words = analyzer.words(batch) if folded is None else analyzer.split(folded)
    return fingerprints(words, folded), words


def _numbered(values: Array) -> tuple[Array, Array]:
    """A number for each value, in order of first appearance, and where each first appears."""
    _, firsts, which = np.unique(values, return_index=True, return_inverse=True)
    is_first = np.zeros(len(values), bool)
    is_first[firsts] = True
    return (is_first.cumsum() - 1)[firsts][which], np.flatnonzero(is_first)


@kernel
def _join(
    indptr: Array, indices: Array, left: Array, right: Array, min_score: float, roots: Array
) -> None:
    """Merge the groups of each pair that reaches the score. `roots` takes each group's first."""
    for pair in range(len(left)):
        one, other = _root(roots, left[pair]), _root(roots, right[pair])
        if one != other and _reaches(indptr, indices, left[pair], right[pair], min_score):
            roots[max(one, other)] = min(one, other)
    for row in range(len(roots)):
        roots[row] = roots[roots[row]]


@inline
def _root(roots: Array, row: int) -> int:
    while roots[row] != row:
        roots[row] = roots[roots[row]]
        row = roots[row]
    return row


@inline
def _reaches(indptr: Array, indices: Array, one: int, other: int, min_score: float) -> bool:
    at, end = signed(indptr[one]), signed(indptr[one + 1])
    other_at, other_end = signed(indptr[other]), signed(indptr[other + 1])
    needed = math.ceil(min_score * math.sqrt((end - at) * (other_end - other_at)))
    while 0 < needed <= min(end - at, other_end - other_at):
        shingle, other_shingle = indices[unsigned(at)], indices[unsigned(other_at)]
        needed -= shingle == other_shingle
        at += shingle <= other_shingle
        other_at += other_shingle <= shingle
    return needed <= 0
