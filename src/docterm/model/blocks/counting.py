"""Count a column's terms for training, in one pass that keeps four bytes for each entry.

The solver takes a row's entries in any order, so unlike a vectoriser's they are never sorted.
"""

from typing import Any

import numpy as np

from docterm.counts.statistics import TermStatistics
from docterm.counts.tally import Tally, tally_corpus
from docterm.model.blocks import packed
from docterm.model.blocks.packed import CODE_BITS, CODE_MASK, Piece, code_of, count_entry
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import kernel
from docterm.terms.analyzer import Analyzer
from docterm.terms.table import MISSING

_MOST_TERMS = 2**21  # in one table


class EntryTally(Tally):
    """Turns a batch's ids into entries while it counts df."""

    # `place` is the term's place in the current row.
    record = np.dtype([("place", np.int32), ("df", np.int32)], True)
    summed = ("df",)

    @property
    def is_full(self) -> bool:
        return self.size > _MOST_TERMS

    def add(self, ids: Array, rows: Array) -> tuple[Array, Array]:
        entries = ids if self.size < packed.NARROW_COLUMNS else ids.astype(np.uint64)
        counts = np.empty(np.diff(rows).max(initial=0) + 2, np.int32)
        offsets = np.empty(len(rows), np.int64)
        _count(entries, rows, self._counts, counts, offsets)
        self.documents += len(rows) - 1
        return entries[: offsets[-1]].copy(), offsets


class CountedPiece(Piece):
    """Each entry has a tally's own id for a term, and its count's code."""

    def __init__(self, entries: Array, offsets: Array, tally: Tally) -> None:
        super().__init__(offsets)
        self.entries, self.tally = entries, tally

    def write(self, first_column: int, entries: Array, offsets: Array) -> None:
        assert self.tally.places is not None
        _place(self.entries, self.offsets, self.tally.places, first_column, entries, offsets)


def count_terms(
    analyzer: Analyzer, texts: Any, min_df: int, n_jobs: int | None
) -> tuple[TermStatistics, list[CountedPiece]]:
    corpus = tally_corpus(analyzer.batches(texts), analyzer, None, n_jobs, True, EntryTally)
    kept = corpus.statistics.term_order(np.flatnonzero(corpus.statistics.df >= min_df), n_jobs)
    corpus.renumber(kept, n_jobs)
    return corpus.statistics.take(kept, n_jobs), [CountedPiece(*each) for each in corpus.batches]


@kernel
def _count(ids: Array, rows: Array, marks: Array, counts: Array, offsets: Array) -> None:
    """Turns `ids` into entries, in place. A term's places in a row count from one."""
    start = offsets[0] = 0
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        distinct = 0
        counts[1] = 0
        for at in range(rows[row], rows[row + 1]):
            prefetch(marks, signed(ids[unsigned(min(at + 24, last))]))
            term = unsigned(ids[unsigned(at)])
            earlier = signed(marks[term]["place"])
            is_new = signed(earlier == 0)
            ids[unsigned(start + distinct)] = term  # it stays only if the term is new
            distinct += is_new
            place = earlier + (distinct & -is_new)
            marks[term]["place"] = place
            counts[unsigned(distinct + 1)] = 0
            counts[unsigned(place)] += 1
        for place in range(distinct):
            term = unsigned(ids[unsigned(start + place)])
            marks[term]["place"] = 0
            marks[term]["df"] += 1
            code = code_of(counts[unsigned(place + 1)])
            ids[unsigned(start + place)] = (term << unsigned(CODE_BITS)) | unsigned(code)
        start += distinct
        offsets[row + 1] = start


@kernel
def _place(
    counted: Array, rows: Array, places: Array, first_column: int, entries: Array, offsets: Array
) -> None:
    to = offsets[0] = 0
    for row in range(len(rows) - 1):
        for at in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            column = places[unsigned(counted[at]) >> unsigned(CODE_BITS)]
            code = signed(counted[at]) & CODE_MASK
            entries[unsigned(to)] = count_entry(entries[0], first_column + column, code)
            to += column != MISSING
        offsets[row + 1] = to
