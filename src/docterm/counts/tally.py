"""Count a corpus into term statistics: one tally for each thread, added up at the end."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docterm.batches.documents import Batch
from docterm.counts.columns import Columns
from docterm.counts.sorting import sorted_order, taken
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.memory import Growth, require_memory
from docterm.runtime.threads import ordered_map
from docterm.terms.analyzer import Analyzer
from docterm.terms.spans import Spans
from docterm.terms.table import MISSING, TermTable

# Sorted statistics take half the memory of a tally, and hold each term once for all threads.
_MOST_TALLIED_TERMS = 2**21
_WORTH_THREADS = 4000


class Tally:
    """One thread's counts, by the ids of fixed `columns` or else of its own table."""

    def __init__(self, columns: Columns | None) -> None:
        self.documents = 0
        self.places: Array | None = None  # once all are added up: each id's place in the sum
        self._columns = columns
        self._table = TermTable()
        width = columns.width if columns else 0
        require_memory(48 * width, f"Statistics for {width:,} columns", "Use fewer n_features.")
        # For each id: its occurrences; then its last document << 32 | its documents.
        self._counts = np.zeros((width, 2), np.int64)

    @property
    def size(self) -> int:
        return self._table.size

    def ids(self, spans: Spans) -> Array:
        return self._columns.ids(spans) if self._columns else self._table.add(spans)

    def add(self, ids: Array, rows: Array) -> None:
        if self.size > len(self._counts):
            counts = np.zeros((3 * self.size, 2), np.int64)
            counts[: len(self._counts)] = self._counts
            self._counts = counts
        unsigned_ids = ids >> 1 if self._columns and self._columns.with_sign else ids
        _count(unsigned_ids, rows, self.documents, self._counts)
        self.documents += len(rows) - 1

    def finish(self) -> TermStatistics:
        terms, counts = None, self._counts
        order = np.arange(len(counts) if self._columns else 0, dtype=np.uint32)
        if not self._columns:
            terms = self._table.terms()
            del self._table
            order = sorted_order(terms)
            terms = taken(terms, order)
        del self._counts
        df, totals = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
        places = np.empty(len(order), np.uint32)
        _unpack(counts, order, df, totals, places)
        self.places = None if self._columns else places
        return TermStatistics(terms, df, totals, self.documents)


class TalliedBatch(NamedTuple):
    ids: Array
    rows: Array
    tally: Tally


@dataclass
class TalliedCorpus:
    statistics: TermStatistics
    batches: list[TalliedBatch]
    tallies: list[Tally]


def tally_corpus(
    batches: Iterable[Batch],
    analyzer: Analyzer,
    columns: Columns | None,
    n_jobs: int | None,
    keeps_ids: bool,
) -> TalliedCorpus:
    """Without `keeps_ids`, memory follows the vocabulary and not the number of documents."""
    open_tallies: dict[int, Tally] = {}

    def add(batch: Batch) -> TalliedBatch | TermStatistics | None:
        thread = threading.get_ident()
        tally = open_tallies[thread] = open_tallies.get(thread) or Tally(columns)
        ids, rows = analyzer.ids(batch, tally.ids)
        tally.add(ids, rows)
        if keeps_ids:
            return TalliedBatch(ids, rows, tally)
        return open_tallies.pop(thread).finish() if tally.size > _MOST_TALLIED_TERMS else None

    kept, earlier, growth = [], RunningTotal(), Growth()
    for result in ordered_map(add, batches, n_jobs):
        if isinstance(result, TalliedBatch):
            kept.append(result)
            growth.add(result.ids.nbytes)
        elif result is not None:
            earlier = earlier.plus(result)
    tallies = list(open_tallies.values()) or [Tally(columns)]
    statistics = _add_up(tallies, n_jobs if tallies[0].size > _WORTH_THREADS else 1)
    return TalliedCorpus(earlier.plus(statistics).total(), kept, tallies)


def _add_up(tallies: list[Tally], n_jobs: int | None) -> TermStatistics:
    """Add in pairs, as a tree, and follow each tally's terms to their place in the sum."""
    Partial = tuple[TermStatistics, list[Tally]]

    def add(pair: list[Partial]) -> Partial:
        if len(pair) == 1:
            return pair[0]
        total, *moves = pair[0][0].add(pair[1][0])
        for (_, members), moved in zip(pair, moves, strict=True):
            for tally in members:
                tally.places = None if moved is None else moved.take(tally.places)  # type: ignore[arg-type]
        return total, pair[0][1] + pair[1][1]

    sums = list(ordered_map(lambda tally: (tally.finish(), [tally]), tallies, n_jobs))
    while len(sums) > 1:
        sums = list(ordered_map(add, [sums[i : i + 2] for i in range(0, len(sums), 2)], n_jobs))
    return sums[0][0]


@kernel
def _count(ids: Array, rows: Array, earlier_documents: int, counts: Array) -> None:
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        stamp = (earlier_documents + row + 1) << 32
        for at in range(rows[row], rows[row + 1]):
            prefetch(counts, 2 * signed(ids[unsigned(min(at + 32, last))]))
            term = ids[unsigned(at)]
            if term != MISSING:
                df = counts[term, 1] & 0xFFFFFFFF
                counts[term, 0] += 1
                counts[term, 1] = stamp | df + (counts[term, 1] - df != stamp)


@kernel
def _unpack(counts: Array, order: Array, df: Array, totals: Array, places: Array) -> None:
    for place in range(len(order)):
        term = order[place]
        totals[place], df[place] = counts[term, 0], counts[term, 1] & 0xFFFFFFFF
        places[term] = place
