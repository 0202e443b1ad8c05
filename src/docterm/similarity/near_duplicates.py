"""Group the texts that are copies or near-copies, and the names that are spelled alike."""

from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array, Csr
from docterm.runtime.checks import check_choice, check_number
from docterm.similarity.fingerprints import as_strings
from docterm.similarity.hits import Hits
from docterm.similarity.joining import first_equals, members_of, numbered
from docterm.similarity.matching import names_of, spelled, trigram_vectorizer
from docterm.similarity.repeats import NEAR_COPY, near_copies
from docterm.similarity.searcher import Searcher
from docterm.terms.analyzer import Analyzer
from docterm.terms.options import TermOptions
from docterm.terms.unicode_data import composed

COMPARISONS = ("words", "spelling")
_SAME_NAME = 0.62
_PARTNERS = 8
_SLACK = 0.05  # a group waits for its best partner, rather than take one this much worse
_ROUNDING = 1e-12


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared only by exact copies.

    Those differ at most in the length and kind of their runs of white space, in white space at
    their ends, and in canonical Unicode form. The documents and the numbering are those of
    `duplicates`. It runs on one thread, whatever `n_jobs` is.
    """
    numbers: dict[str, int] = {}
    batches = Analyzer(TermOptions()).batches(documents)
    texts = (text for batch in batches for text in as_strings(batch).to_list())
    plain = (" ".join(composed(text).split()) for text in texts)
    return np.fromiter((numbers.setdefault(text, len(numbers)) for text in plain), np.int64)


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
    group, usual = (_name_groups, _SAME_NAME) if by == "spelling" else (near_copies, NEAR_COPY)
    min_score = usual if min_score is None else min_score
    check_number("min_score", min_score, 0, 1)
    if min_score == 0:
        raise ValueError(f"min_score=0 would make every text a copy of every other. Try {usual}.")
    return group(documents, min_score, n_jobs, direct)


def _name_groups(documents: Any, min_score: float, n_jobs: int | None, direct: bool) -> Array:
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
    """Each round joins groups in pairs. `sizes` says how many names each row stands for.

    Two groups join only if the mean cosine over all pairs of their names reaches the score, so one
    name that resembles both cannot chain them. That mean is the dot product of their mean rows.
    """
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
