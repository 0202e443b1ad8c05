"""Hashing forgets which terms went where. This works it out again from documents."""

from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from docterm.batches.strings import Strings
from docterm.counts.columns import Buckets
from docterm.counts.tally import tally_corpus
from docterm.inspection.notebook import html_table
from docterm.terms.spans import Spans
from docterm.vectorize.vectorizer import Vectorizer

_SHOWN = 10


@dataclass(frozen=True, repr=False)
class BucketTerms:
    """The terms behind hashed columns. Index it with a column for that column's.

    Attributes
    ----------
    terms
        The terms of each column in use, in order.
    collision_rate
        The share of distinct terms that have their column in common.
    """

    terms: dict[int, list[str]]
    collision_rate: float

    def __getitem__(self, column: int) -> list[str]:
        return self.terms.get(column, [])

    def __repr__(self) -> str:
        return f"BucketTerms({len(self.terms):,} columns, collision_rate={self.collision_rate:.4f})"

    def _repr_html_(self) -> str:
        fullest = nlargest(_SHOWN, self.terms.items(), key=lambda each: len(each[1]))
        rows = [(column, ", ".join(terms)) for column, terms in fullest]
        caption = (
            f"{len(self.terms):,} columns in use; {self.collision_rate:.2%} of terms share one"
        )
        return html_table(("column", "terms"), rows, caption)


def bucket_terms(vectorizer: Vectorizer, documents: Any) -> BucketTerms:
    if not isinstance(vectorizer.fixed_columns, Buckets):
        raise ValueError("This vectoriser does not hash. get_feature_names_out names its columns.")
    analyzer, buckets = vectorizer.analyzer, Buckets(vectorizer.fixed_columns.width)
    n_jobs = vectorizer.settings.n_jobs
    corpus = tally_corpus(analyzer.batches(documents), analyzer, None, n_jobs, keeps_ids=False)
    terms = corpus.statistics.in_term_order(n_jobs).terms or Strings.encode([])
    by_column: dict[int, list[str]] = {}
    for column, term in zip(buckets.ids(Spans.of(terms)).tolist(), terms.to_list(), strict=True):
        by_column.setdefault(column, []).append(term)
    colliding = sum(len(shared) for shared in by_column.values() if len(shared) > 1)
    return BucketTerms(dict(sorted(by_column.items())), colliding / max(len(terms), 1))


def column_terms(vectorizer: Vectorizer, columns: Any, documents: Any) -> list[str]:
    """A hashed column is named by the terms of `documents` that fall in it."""
    if isinstance(vectorizer.fitted.columns, Buckets):
        buckets = bucket_terms(vectorizer, documents)
        return ["|".join(buckets[column]) for column in columns.tolist()]
    return vectorizer.vocabulary.names_of(columns)
