"""Run the top-k kernel over many queries, on threads, in memory that follows the hits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map
from docterm.similarity.hits import Hits, gathered
from docterm.similarity.narrowing import kept_from_state, narrow_columns, narrowed
from docterm.similarity.postings import (
    MOST_ROWS,
    Postings,
    postings_of,
    weights_in_row,
    with_summaries,
)
from docterm.similarity.ranking import Candidates, Heap, Terms, rank
from docterm.similarity.tails import no_tails
from docterm.storage.model_file import State, checked_array, require

_FREE_WIDTH = 2**20
_BUFFERED_HITS = 2**16
_WORK_PER_TASK = 2**22  # list entries that a task would read without pruning
_WORTH_THREADS = 2**18
_FEWEST_TASKS = 4
# Each task solves the queries' common tails anew, so only many queries or hits get more tasks.
_USUAL_TASKS, _QUERIES_PER_TASK, _HITS_PER_TASK = 12, 2**14, 2**22


@dataclass(eq=False)
class Searcher:
    """The rows of a matrix, ready to be searched from any number of threads."""

    postings: Postings
    kept_columns: Array | None  # of a very wide matrix, the only ones that have a list
    _idle: list[Candidates] = field(default_factory=list, repr=False)

    @staticmethod
    def of(matrix: Matrix, n_jobs: int | None) -> "Searcher":
        if matrix.width <= _FREE_WIDTH + len(matrix.data):
            return Searcher(postings_of(matrix, n_jobs), None)
        narrow, kept = narrowed(matrix)
        return Searcher(postings_of(narrow, n_jobs), kept)

    @staticmethod
    def from_state(state: State, height: int, width: int) -> "Searcher":
        kept = kept_from_state(state, width)
        lists = width if kept is None else len(kept)
        starts = offsets_of(checked_array(state, "lengths", np.uint32, lists))
        rows = checked_array(state, "rows", np.uint32, int(starts[-1]))
        dtype = np.float32 if state["weights"].dtype == np.float32 else np.float64
        weights = checked_array(state, "weights", dtype, len(rows))
        require(int(rows.max(initial=0)) < height <= MOST_ROWS, "document numbers")
        falls = np.flatnonzero(rows[1:] <= rows[:-1]) + 1
        require(np.isin(falls, starts).all(), "order of documents")
        longest_row = float(state["longest_row"])
        require(longest_row >= 0, "row length")
        return Searcher(with_summaries(starts, rows, weights, height, longest_row), kept)

    def to_state(self) -> State:
        return {
            "kept_columns": self.kept_columns,
            "lengths": np.diff(self.postings.starts).astype(np.uint32),
            "rows": self.postings.rows,
            "weights": self.postings.weights,
            "longest_row": self.postings.longest_row,
        }

    def best(self, queries: Matrix, k: int, min_score: float, n_jobs: int | None) -> Hits:
        """Each query's `k` highest dot products, less those that are zero or below `min_score`."""
        k = min(int(k), max(self.postings.height, 1))
        indptr = queries.indptr.astype(np.int64, copy=False)
        lists = narrow_columns(self.kept_columns, queries.indices)
        data = queries.data.astype(np.float64, copy=False)

        def search(part: tuple[int, int]) -> list[Hits]:
            return self._search(indptr, lists, data, *part, k, float(min_score), queries.data.dtype)

        if queries.height <= 1:
            return gathered(search((0, queries.height)))
        parts = ordered_map(search, pairwise(self._task_edges(indptr, lists, k)), n_jobs)
        return gathered(hits for part in parts for hits in part)

    def contributions(self, query: Matrix, row: int) -> Array:
        """What each of one query's entries adds to its dot product with a row."""
        weights = weights_in_row(
            self.postings, row, narrow_columns(self.kept_columns, query.indices)
        )
        return np.asarray(query.data * weights)

    def _task_edges(self, indptr: Array, lists: Array, k: int) -> Sequence[int]:
        starts = self.postings.starts
        work = np.concatenate([[0], np.cumsum(starts[lists + 1] - starts[lists])])[indptr]
        tasks = max(work[-1] // _WORK_PER_TASK, _FEWEST_TASKS) if work[-1] > _WORTH_THREADS else 1
        most = max(
            _USUAL_TASKS, len(indptr) // _QUERIES_PER_TASK, len(indptr) * k // _HITS_PER_TASK
        )
        tasks = min(tasks, most)
        edges = np.searchsorted(work, np.arange(tasks) * (work[-1] // tasks))
        return sorted({*edges.tolist(), len(indptr) - 1})

    def _search(
        self,
        indptr: Array,
        lists: Array,
        data: Array,
        first: int,
        stop: int,
        k: int,
        min_score: float,
        dtype: np.dtype[Any],
    ) -> list[Hits]:
        candidates = self._take_candidates()
        longest = int((indptr[first + 1 : stop + 1] - indptr[first:stop]).max(initial=0))
        tails = no_tails(stop - first, k, dtype)
        scratch = candidates, Terms.empty(longest), tails, Heap.empty(longest), Heap.empty(k)
        room = min((stop - first) * k, k + _BUFFERED_HITS)
        counts, rows, scores = np.empty(stop - first, np.int64), np.empty(room, int), np.empty(room)
        found = []
        while first < stop:
            search = indptr[first : stop + 1], lists, data, self.postings, min_score
            done, size = rank(*search, *scratch, counts, rows, scores)
            owners = np.arange(first, first + done).repeat(counts[:done])
            hits = Hits(owners, rows[:size].copy(), scores[:size].copy())
            found.append(
                hits if np.count_nonzero(hits.score) == size else hits.take(hits.score != 0)
            )
            first += done
        self._idle.append(candidates)
        return found

    def _take_candidates(self) -> Candidates:
        """Scratch space is as long as the matrix, so it is kept from one search to the next."""
        try:
            return self._idle.pop()
        except IndexError:
            size = self.postings.height + 1
            require_memory(16 * size, "A thread's scores", "Lower n_jobs.")
            stamps, rows = np.zeros(size, np.uint32), np.empty(size, np.uint32)
            return Candidates(stamps, np.zeros(1, np.int64), rows, np.empty(size))
