"""Latent semantic analysis: cosines in the few directions that carry most of a TF-IDF matrix."""

from dataclasses import dataclass

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.heap import drain, offer
from docterm.runtime.jit import summing_kernel
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map
from docterm.similarity.hits import Hits, gathered
from docterm.similarity.narrowing import kept_from_state, narrow_columns, narrowed
from docterm.storage.model_file import State, checked_array

_MOST_DIMENSIONS = 256
_RANK_PER_DIMENSION = 6
_NOISE = 1e-4  # a length or a cosine below this is the rounding error of a zero
_QUERIES_PER_TASK = 32


@dataclass(frozen=True, eq=False)
class LatentSpace:
    terms: Array  # a vector for each kept column
    documents: Array  # unit vectors, or zero
    kept_columns: Array | None

    @staticmethod
    def of(matrix: Matrix, dimensions: int | None) -> "LatentSpace":
        from sklearn.utils.extmath import randomized_svd

        narrow, kept = narrowed(matrix)
        rank = max(min(narrow.height, narrow.width - 1), 1)
        dimensions = min(dimensions or _default_dimensions(rank), rank)
        size = 32 * (narrow.height + narrow.width) * dimensions
        require_memory(size, "The SVD", "Lower dimensions, or keep fewer terms with min_df.")
        rows = narrow.to_scipy().astype(np.float32)
        _, strengths, directions = randomized_svd(rows, dimensions, random_state=0)
        # A direction that no document has is arbitrary, and would only shrink a query's cosines.
        terms = np.ascontiguousarray(directions.T * (strengths > _NOISE * strengths[0]))
        documents = rows @ terms
        return LatentSpace(terms, documents * _inverse_lengths(documents), kept)

    @staticmethod
    def from_state(state: State, height: int, width: int) -> "LatentSpace":
        kept = kept_from_state(state, width)
        terms = checked_array(
            state, "terms", np.float32, width if kept is None else len(kept), None
        )
        documents = checked_array(state, "documents", np.float32, height, terms.shape[1])
        return LatentSpace(terms, documents, kept)

    def to_state(self) -> State:
        return {"terms": self.terms, "documents": self.documents, "kept_columns": self.kept_columns}

    def best(self, queries: Matrix, k: int, min_score: float, n_jobs: int | None) -> Hits:
        """Each query's `k` highest cosines, less those that are zero or below `min_score`."""
        k, floor = min(int(k), len(self.documents)), max(float(min_score), _NOISE)
        projected = self._projected(queries)
        projected *= _inverse_lengths(projected)

        def search(first: int) -> Hits:
            block = projected[first : first + _QUERIES_PER_TASK]
            heaps = np.empty((len(block), k)), np.empty((len(block), k), np.int64)
            sizes = np.zeros(len(block), np.int64)
            rows, scores = np.empty(len(block) * k, np.int64), np.empty(len(block) * k)
            size = _nearest(block, self.documents, floor, *heaps, sizes, rows, scores)
            owners = np.arange(first, first + len(block)).repeat(sizes)
            return Hits(owners, rows[:size].copy(), scores[:size].copy())

        return gathered(ordered_map(search, range(0, queries.height, _QUERIES_PER_TASK), n_jobs))

    def contributions(self, query: Matrix, row: int) -> Array:
        """What each of one query's entries adds to its cosine with a document."""
        terms = self.terms[narrow_columns(self.kept_columns, query.indices)]
        scale = _inverse_lengths(self._projected(query))[0]
        return np.asarray(query.data * (terms @ self.documents[row]) * scale, np.float64)

    def _projected(self, queries: Matrix) -> Array:
        columns = narrow_columns(self.kept_columns, queries.indices)
        parts = queries.indptr.astype(np.int64), columns, queries.data.astype(np.float32)
        return np.asarray(Matrix(*parts, len(self.terms)).to_scipy() @ self.terms)


def _default_dimensions(rank: int) -> int:
    """Far fewer than the rank: with all of it, LSA ranks as the plain cosine does."""
    return min(max(round(float(np.sqrt(rank))), rank // _RANK_PER_DIMENSION), _MOST_DIMENSIONS)


def _inverse_lengths(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray((lengths > _NOISE) / np.maximum(lengths, _NOISE))


@summing_kernel
def _nearest(
    queries: Array,
    documents: Array,
    floor: float,
    heap_scores: Array,
    heap_ids: Array,
    sizes: Array,
    best_rows: Array,
    best_scores: Array,
) -> int:
    """Dense vectors have no lists to skip. Each is read once for a whole block of queries."""
    for row in range(len(documents)):
        for query in range(len(queries)):
            total = np.float32(0)
            for at in range(queries.shape[1]):
                total += queries[query, at] * documents[row, at]
            score = np.float64(total)
            if score >= floor:
                sizes[query] = offer(heap_scores[query], heap_ids[query], sizes[query], score, row)
    written = 0
    for query in range(len(queries)):
        scores, ids = heap_scores[query], heap_ids[query]
        written = drain(scores, ids, sizes[query], best_scores, best_rows, written)
    return written
