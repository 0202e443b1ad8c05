"""A fuzzy join of two lists of names."""

from typing import Any

import pyarrow as pa

from docterm.batches.containers import as_list
from docterm.runtime.checks import check_count, check_number
from docterm.similarity.cosines import best_cosines
from docterm.similarity.hits import Hits, gathered
from docterm.similarity.searcher import Searcher
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer


def match(
    left: Any, right: Any, k: int = 1, min_score: float = 0.0, n_jobs: int | None = None
) -> Any:
    """A table of `left` row, `right` row and `score`: each left text's `k` nearest on the right.

    The score is the TF-IDF cosine of character 3-grams. A text with no match has no row.
    """
    check_count("k", k)
    check_number("min_score", min_score, 0, 1)
    hits = _nearest(as_list(left), as_list(right), k, min_score, n_jobs)
    return pa.table({"left": hits.query, "right": hits.document, "score": hits.score})


def _nearest(
    left: list[Any], right: list[Any], k: int, min_score: float, n_jobs: int | None
) -> Hits:
    settings = Settings.of(
        analyzer="char_wb", ngram_range=(3, 3), strip_accents="unicode", n_jobs=n_jobs
    )
    vectorizer = Vectorizer.create(settings)
    # Both sides give the vocabulary, so that letters found only on the left still lower a score.
    sides = vectorizer.count(left), vectorizer.count(right)
    if not all(map(len, sides)):
        return gathered([])
    vectorizer = vectorizer.plus(sides[0]).plus(sides[1])
    searcher = Searcher.of(vectorizer.transform(right), n_jobs)
    return best_cosines(searcher, vectorizer.transform(left), k, min_score, n_jobs)
