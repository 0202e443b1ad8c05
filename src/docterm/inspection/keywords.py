"""Each document's heaviest words and phrases."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import chunks
from docterm.batches.documents import Batch
from docterm.counts.columns import Buckets
from docterm.counts.matrix import Matrix
from docterm.inspection.buckets import column_names
from docterm.inspection.keywords_in_place import heaviest_phrases, occurrences
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.heap import drain, offer
from docterm.runtime.jit import kernel
from docterm.runtime.threads import ordered_map
from docterm.vectorize.vectorizer import Vectorizer

Keywords = list[tuple[str, float]]


class KeywordRows(NamedTuple):
    """Document `i` has the phrases and weights from `rows[i]` up to `rows[i + 1]`."""

    rows: Array
    phrases: list[str]
    weights: Array


def keywords(vectorizer: Vectorizer, documents: Any, k: int) -> list[Keywords]:
    """Heaviest first. Of equal weights, the phrase of fewer words is first, then the lower term."""
    found = []
    for rows, phrases, weights in keyword_rows(vectorizer, documents, k):
        pairs = list(zip(phrases, weights.tolist(), strict=True))
        found += [pairs[start:end] for start, end in pairwise(rows.tolist())]
    return found


def keyword_rows(vectorizer: Vectorizer, documents: Any, k: int) -> Iterator[KeywordRows]:
    """Consecutive blocks of documents."""
    check_count("k", k)
    vectorizer.prepare()

    def heaviest(batch: Batch) -> KeywordRows | Matrix:
        matrix = vectorizer.transform_batch(batch)
        if (found := occurrences(vectorizer, batch)) is None:
            return heaviest_entries(matrix, k)
        return KeywordRows(*heaviest_phrases(matrix, found, k))

    # Hashed columns are named from the documents, which are therefore read twice.
    for part in chunks(documents) if isinstance(vectorizer.fixed_columns, Buckets) else [documents]:
        batches = vectorizer.analyzer.batches(part)
        for top in ordered_map(heaviest, batches, vectorizer.settings.n_jobs):
            if isinstance(top, Matrix):
                yield KeywordRows(top.indptr, column_names(vectorizer, top.indices, part), top.data)
            else:
                yield top


def heaviest_entries(matrix: Matrix, k: int) -> Matrix:
    """Each row's `k` heaviest entries, heaviest first."""
    indptr, indices, data, width = matrix
    room = min(k, int(np.diff(indptr).max(initial=1)))
    top = Matrix(np.empty_like(indptr), np.empty_like(indices), np.empty(len(data)), width)
    heap = np.empty(room), np.empty(room, np.int64)
    count = _heaviest(indptr, indices, data.astype(float, copy=False), *heap, *top[:3])
    return top._replace(indices=top.indices[:count], data=top.data[:count])


@kernel
def _heaviest(
    indptr: Array,
    indices: Array,
    data: Array,
    scores: Array,
    ids: Array,
    top_indptr: Array,
    top_indices: Array,
    top_data: Array,
) -> int:
    count = top_indptr[0] = 0
    for row in range(len(indptr) - 1):
        size = 0
        for at in range(indptr[row], indptr[row + 1]):
            size = offer(scores, ids, size, data[at], indices[at])
        count = top_indptr[row + 1] = drain(scores, ids, size, top_data, top_indices, count)
    return count
