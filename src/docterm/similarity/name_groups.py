"""Group names that are spelled alike, by average linkage.

Two groups join only if the mean cosine over all pairs of their names reaches the score, so one
name that resembles both cannot chain them. That mean is the dot product of the groups' mean rows.
"""

from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.hits import Hits
from docterm.similarity.joining import first_equals, members_of, numbered
from docterm.similarity.searcher import Searcher
from docterm.similarity.spellings import names_of, spelled, trigram_vectorizer

SAME_NAME = 0.62
_PARTNERS = 8
_SLACK = 0.05  # a group waits for its best partner, rather than take one this much worse
_ROUNDING = 1e-12


def name_groups(documents: Any, min_score: float, n_jobs: int | None, direct: bool) -> Array:
    """Group numbers. If `direct`, each name itself reaches the score with its group's first."""
    numbers: dict[str, int] = {}
    names = spelled(names_of(documents))
    spellings = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
    vectorizer = trigram_vectorizer(n_jobs)
    if not len(statistics := vectorizer.count(list(numbers))):
        return np.zeros(len(names), np.int64)
    rows = vectorizer.plus(statistics).transform(list(numbers))
    if direct:
        leaders = _by_first_alike(rows, min_score, n_jobs)
    else:
        leaders = _by_average(rows.to_scipy(), np.bincount(spellings), min_score, n_jobs)
    return numbered(first_equals(leaders[spellings]))


def _partners(rows: Matrix, min_score: float, n_jobs: int | None) -> Hits:
    hits = Searcher.of(rows, n_jobs).best(rows, _PARTNERS, min_score - _ROUNDING, n_jobs)
    return hits.take(hits.query != hits.document)


def _by_first_alike(rows: Matrix, min_score: float, n_jobs: int | None) -> Array:
    hits, leaders = _partners(rows, min_score, n_jobs), list(range(rows.height))
    earlier, later = np.sort([hits.query, hits.document], axis=0)
    for row, other in sorted(zip(later.tolist(), earlier.tolist(), strict=True)):
        if leaders[row] == row and leaders[other] == other:
            leaders[row] = other
    return np.array(leaders)


def _by_average(rows: Csr, sizes: Array, min_score: float, n_jobs: int | None) -> Array:
    """Each round joins groups in pairs. `sizes` says how many names each row stands for."""
    leaders, active, sums = np.arange(len(sizes)), np.arange(len(sizes)), rows.copy()
    sums.data *= sizes.repeat(np.diff(sums.indptr))
    while len(active):
        means = sums.data / sizes.repeat(np.diff(sums.indptr))
        hits = _partners(Matrix(sums.indptr, sums.indices, means, sums.shape[1]), min_score, n_jobs)
        into = _paired(hits, len(active))
        leaders[active] = active[into]
        # A mean of scores below the limit is below it too, so a group with no partner is final.
        kept = np.unique(into[np.concatenate([hits.query, hits.document])])
        merger = members_of(into)[kept]
        active, sums, sizes = active[kept], merger @ sums, merger @ sizes
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return leaders


def _paired(hits: Hits, groups: int) -> Array:
    """For each group, itself or the earlier one that it joins. The best pairs choose first."""
    best = np.zeros(groups)
    np.maximum.at(best, hits.query, hits.score)
    hits = hits.take(hits.score >= np.maximum(best[hits.query], best[hits.document]) - _SLACK)
    hits = hits.take(np.argsort(-hits.score, kind="stable"))
    into, is_taken = np.arange(groups), [False] * groups
    for one, other in zip(hits.query.tolist(), hits.document.tolist(), strict=True):
        if not (is_taken[one] or is_taken[other]):
            is_taken[one] = is_taken[other] = True
            into[max(one, other)] = min(one, other)
    return into
