"""The classifier's features: blocks of columns side by side, each from its own vectoriser."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from docterm.batches.containers import chunks
from docterm.batches.documents import Batch
from docterm.batches.strings import Strings, offsets_of
from docterm.counts.matrix import Matrix, index_type
from docterm.inspection.coverage import known_share
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel, summing_kernel
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map
from docterm.terms.table import MISSING
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_MOST_WEIGHTS = 2**27  # terms × classes: half a gigabyte
_ENTRIES_PER_COPY = 2**20
_ENOUGH_TO_PRUNE_WORDS = 15_000  # from here on, words of one document add time and no accuracy
_ENOUGH_TO_PRUNE = 50  # with fewer documents, even a common n-gram may be in only one


@dataclass(frozen=True, eq=False)
class Features:
    """The first block always lists single words, since coverage is counted in words."""

    blocks: Sequence[Vectorizer]
    shares: Sequence[float]  # of a row's squared length

    @staticmethod
    def plan(own: Sequence[Settings], documents: int, outputs: int, n_jobs: int | None) -> Features:
        """Unfitted blocks: the user's `own`, or else words and pairs beside character n-grams."""
        min_df = 2 if documents >= _ENOUGH_TO_PRUNE else 1
        word_min_df = 2 if documents >= _ENOUGH_TO_PRUNE_WORDS else 1
        usual = {"tf": "log", "idf": "root", "max_features": _MOST_WEIGHTS // 2 // outputs}
        settings = list(own) or [
            Settings.of(**usual, ngram_range=(1, 2), punctuation=True, min_df=word_min_df),
            Settings.of(**usual, ngram_range=(1, 4), analyzer="char_wb", min_df=min_df),
        ]
        shares = [1 / len(settings)] * len(settings)
        first = settings[0]
        is_by_word = first.terms.analyzer == "word" or callable(first.terms.analyzer)
        if not is_by_word or first.terms.ngram_range[0] > 1 or first.n_features:
            reading = {n: getattr(first.terms, n) for n in ("input", "encoding", "decode_error")}
            settings.insert(0, Settings.of(**usual, **reading, min_df=min_df))
            shares.insert(0, 0.0)
        blocks = [Vectorizer.create(replace(s, dtype=np.float32, n_jobs=n_jobs)) for s in settings]
        return Features(blocks, shares)

    @cached_property
    def edges(self) -> list[int]:
        """Where each block's columns start, and where the last block's end."""
        return list(offsets_of([block.width for block in self.blocks]).tolist())

    def column_shares(self) -> Array:
        return np.repeat(np.array(self.shares, np.float32), np.diff(self.edges))

    def fit_transform(self, texts: Any) -> tuple[Features, Matrix]:
        blocks, matrices = zip(*(block.fit_transform(texts) for block in self.blocks), strict=True)
        return Features(blocks, self.shares), _side_by_side(matrices, blocks[0].settings.n_jobs)

    def transform(self, texts: Any) -> Matrix:
        return _side_by_side([block.transform(texts) for block in self.blocks], 1)

    def without_pruned_terms(self) -> Features:
        return Features([block.without_pruned_terms() for block in self.blocks], self.shares)

    def restricted_to(self, df: Array) -> Features:
        """As if fitted on only the rows that `df` counts: other terms are unknown, so they take
        no part in a row's length or in its coverage."""
        blocks = []
        for block, start in zip(self.blocks, self.edges, strict=False):
            idf, fewest = block.fitted.idf, max(int(block.settings.pruning.min_df), 1)
            is_known = df[start : start + block.width] >= fewest
            blocks.append(block.with_idf(is_known if idf is None else is_known * idf))
        return Features(blocks, self.shares)

    def batches(self, texts: Any) -> Iterator[Sequence[Batch]]:
        """The same rows for each block. Unless a block runs a user's code, all share one batch."""
        for block in self.blocks:
            block.prepare()
        if self._shares_batches:
            return (
                (batch,) * len(self.blocks) for batch in self.blocks[-1].analyzer.batches(texts)
            )
        return self._own_batches(texts)

    def scores(self, batches: Sequence[Batch], weights: Array) -> Array:
        """`weights` has a row for each column, and a last one for the intercepts."""
        scores = np.empty((len(batches[0]), weights.shape[1]))
        scores[:] = weights[-1]
        for block, share, start, batch in zip(
            self.blocks, self.shares, self.edges, batches, strict=False
        ):
            if share:
                add_product(block.transform_batch(batch), weights[start:], scores)
        return scores

    def coverage(self, batches: Sequence[Batch]) -> Array:
        """Each text's share of known words."""
        columns, _, idf, _ = self.blocks[0].fitted
        words = self.blocks[0].analyzer.shortest_terms.terms(batches[0])
        ids = columns.ids(words.spans)
        is_known = ids != MISSING
        if idf is not None:
            is_known &= idf.take(ids, mode="clip") != 0
        return known_share(is_known, words.rows)

    def is_empty(self, batches: Sequence[Batch], coverage: Array) -> Array:
        """Which texts hold nothing but white space."""
        is_empty = np.diff(batches[-1].offsets) == 0
        if isinstance(texts := batches[-1], Strings):
            for row in np.flatnonzero((coverage == 0) & ~is_empty).tolist():
                is_empty[row] = (
                    not self.blocks[0].analyzer.folded(texts[row : row + 1].to_list())[0].strip()
                )
        return np.asarray(is_empty)

    @cached_property
    def _shares_batches(self) -> bool:
        readers = {(b.settings.terms.encoding, b.settings.terms.decode_error) for b in self.blocks}
        return len(readers) == 1 and not any(block.analyzer.runs_python for block in self.blocks)

    def _own_batches(self, texts: Any) -> Iterator[Sequence[Batch]]:
        row = 0
        for chunk in chunks(texts):
            yield [block.analyzer.batch(chunk, row) for block in self.blocks]
            row += len(chunk)


def add_product(matrix: Matrix, weights: Array, scores: Array) -> None:
    """`scores += matrix @ weights`, summed in double precision."""
    _add_product(matrix.indptr, matrix.indices, matrix.data, weights, scores)


def _side_by_side(matrices: Sequence[Matrix], n_jobs: int | None) -> Matrix:
    """SciPy's `hstack` would copy twice, on one thread."""
    edges = offsets_of([matrix.width for matrix in matrices]).tolist()
    entries = sum(len(matrix.data) for matrix in matrices)
    require_memory(8 * entries, "The features")
    index = index_type(max(entries, edges[-1]))
    indptr = np.sum([matrix.indptr for matrix in matrices], 0, index)
    joined = Matrix(indptr, np.empty(entries, index), np.empty(entries, np.float32), edges[-1])
    cuts = np.linspace(0, joined.height, entries // _ENTRIES_PER_COPY + 2).astype(int).tolist()

    def copy(rows: tuple[int, int]) -> None:
        places = indptr[rows[0] : rows[1]].copy()
        for matrix, edge in zip(matrices, edges, strict=False):
            _append_rows(matrix.indptr[rows[0] :], *matrix[1:3], edge, places, *joined[1:3])

    list(ordered_map(copy, pairwise(cuts), n_jobs))
    return joined


@kernel
def _append_rows(
    indptr: Array,
    indices: Array,
    data: Array,
    edge: int,
    places: Array,
    all_indices: Array,
    all_data: Array,
) -> None:
    for row in range(len(places)):
        start, to = signed(indptr[row]), signed(places[row])
        for step in range(indptr[row + 1] - start):
            all_indices[unsigned(to + step)] = indices[unsigned(start + step)] + edge
            all_data[unsigned(to + step)] = data[unsigned(start + step)]
        places[row] += indptr[row + 1] - start


@summing_kernel
def _add_product(indptr: Array, indices: Array, data: Array, weights: Array, scores: Array) -> None:
    outputs, last = weights.shape[1], len(indices) - 1
    for row in range(len(indptr) - 1):
        start, end = signed(indptr[row]), signed(indptr[row + 1])
        if outputs == 1:
            total = 0.0
            for at in range(unsigned(start), unsigned(end)):
                total += np.float64(data[at]) * weights[unsigned(indices[at]), 0]
            scores[row, 0] += total
            continue
        # Four entries at a time, so that the scores are read and written less often.
        for at in range(start, end, 4):
            for ahead in range(at + 8, at + 12):
                prefetch(weights, indices[unsigned(min(ahead, last))] * outputs)
            a, of_a = _entry(indices, data, at, end)
            b, of_b = _entry(indices, data, at + 1, end)
            c, of_c = _entry(indices, data, at + 2, end)
            d, of_d = _entry(indices, data, at + 3, end)
            for output in range(outputs):
                first = of_a * weights[a, output] + of_b * weights[b, output]
                scores[row, output] += first + of_c * weights[c, output] + of_d * weights[d, output]


@inline
def _entry(indices: Array, data: Array, at: int, end: int) -> tuple[int, float]:
    """A term and its value. Past the row's end, the value is zero."""
    inside = unsigned(min(at, end - 1))
    return unsigned(indices[inside]), np.float64(data[inside]) * (at < end)
