"""Unseen words vanish without a trace in the matrix. This counts them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import offsets_of
from docterm.counts.columns import Buckets
from docterm.counts.sorting import taken
from docterm.counts.tally import Tally
from docterm.inspection.notebook import html_table
from docterm.runtime.arrays import Array
from docterm.runtime.threads import ordered_map
from docterm.terms.spans import Spans, TermRows
from docterm.terms.table import MISSING
from docterm.vectorize.vectorizer import Vectorizer

_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Coverage:
    """How much of some documents a vectoriser knows.

    Attributes
    ----------
    known
        Each document's share of known tokens; 0 where it has no tokens.
    empty_rows
        The rows that are all zero, missing texts included.
    unseen
        The commonest unseen terms, with their counts.
    """

    known: Array
    empty_rows: Array
    unseen: list[tuple[str, int]]

    def __repr__(self) -> str:
        return f"Coverage({self._summary()}, commonest unseen: {self.unseen[:_SHOWN]})"

    def _repr_html_(self) -> str:
        return html_table(("unseen term", "count"), self.unseen[:_SHOWN], self._summary())

    def _summary(self) -> str:
        share = self.known.mean() if len(self.known) else 0
        return (
            f"{len(self.known):,} documents, {share:.1%} of tokens known on average, "
            f"{len(self.empty_rows):,} empty rows"
        )


def coverage(vectorizer: Vectorizer, documents: Any, most_unseen: int = 50) -> Coverage:
    """Tokens are the shortest terms that the vectoriser makes: words, unless told otherwise."""
    vectorizer.prepare()
    analyzer = vectorizer.analyzer.shortest_terms

    def measure(batch: Batch) -> tuple[Array, Array, TermRows]:
        tokens = analyzer.terms(batch)
        is_known = _is_known(vectorizer, tokens.spans)
        matrix = vectorizer.transform_batch(batch)
        is_empty = known_share(matrix.data != 0, matrix.indptr) == 0
        return known_share(is_known, tokens.rows), is_empty, tokens.select(~is_known)

    shares, empties = [np.empty(0)], [np.empty(0, bool)]

    def unseen_of_each_batch() -> Iterator[TermRows]:
        batches = vectorizer.analyzer.batches(documents)
        for share, is_empty, unseen in ordered_map(measure, batches, vectorizer.settings.n_jobs):
            shares.append(share)
            empties.append(is_empty)
            yield unseen

    commonest = commonest_unseen(unseen_of_each_batch(), most_unseen)
    return Coverage(np.concatenate(shares), np.flatnonzero(np.concatenate(empties)), commonest)


def commonest_unseen(parts: Iterable[TermRows], most: int) -> list[tuple[str, int]]:
    tally = Tally(None)
    for words in parts:
        tally.add(tally.ids(words.spans), words.rows)
    counted = tally.finish()
    top = np.argsort(-counted.totals, kind="stable")[:most]
    names = taken(counted.terms, top).to_list() if counted.terms else []
    return list(zip(names, counted.totals[top].tolist(), strict=True))


def known_share(is_known: Array, rows: Array) -> Array:
    """Each row's share of true flags; 0 for a row with none at all."""
    known = offsets_of(is_known)[rows]
    return np.asarray((known[1:] - known[:-1]) / np.maximum(rows[1:] - rows[:-1], 1))


def _is_known(vectorizer: Vectorizer, tokens: Spans) -> Array:
    columns, statistics, *_ = vectorizer.fitted
    ids = columns.ids(tokens)
    if isinstance(columns, Buckets) and statistics is not None:
        return np.asarray(statistics.df[ids >> int(columns.with_sign)] > 0)
    return np.asarray(ids != MISSING)
