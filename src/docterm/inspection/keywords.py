"""Each document's heaviest terms."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from docterm.batches.containers import chunks
from docterm.batches.documents import Batch
from docterm.counts.columns import Buckets
from docterm.counts.matrix import Matrix
from docterm.inspection.buckets import column_names
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.heap import drain, offer
from docterm.runtime.jit import kernel
from docterm.runtime.threads import ordered_map
from docterm.vectorize.vectorizer import Vectorizer

Keywords = list[tuple[str, float]]


def keywords(vectorizer: Vectorizer, documents: Any, k: int) -> list[Keywords]:
    """Heaviest first; equal weights in term order."""
    check_count("k", k)
    is_hashed = isinstance(vectorizer.fixed_columns, Buckets)
    found = []
    # Hashed columns are named from the documents, which are therefore read twice.
    for part in chunks(documents) if is_hashed else [documents]:
        for top in heaviest_columns(vectorizer, part, k):
            names = column_names(vectorizer, top.indices, part)
            pairs = list(zip(names, top.data.tolist(), strict=True))
            found += [pairs[start:end] for start, end in pairwise(top.indptr.tolist())]
    return found


def heaviest_columns(vectorizer: Vectorizer, documents: Any, k: int) -> Iterator[Matrix]:
    """Blocks of rows that hold their `k` heaviest entries, heaviest first."""

    def heaviest(batch: Batch) -> Matrix:
        indptr, indices, data, width = vectorizer.transform_batch(batch)
        room = min(k, int(np.diff(indptr).max(initial=1)))
        top = Matrix(np.empty_like(indptr), np.empty_like(indices), np.empty(len(data)), width)
        heap = np.empty(room), np.empty(room, np.int64)
        count = _heaviest(indptr, indices, data.astype(float, copy=False), *heap, *top[:3])
        return top._replace(indices=top.indices[:count], data=top.data[:count])

    vectorizer.prepare()
    return ordered_map(heaviest, vectorizer.analyzer.batches(documents), vectorizer.settings.n_jobs)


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
