"""Count a corpus into term statistics: one tally for each thread, added up at the end."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings, offsets_of
from docterm.counts.columns import Columns
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.memory import Growth, require_memory
from docterm.runtime.pages import Shelf, release_freed_memory
from docterm.runtime.threads import ordered_map, threads_for
from docterm.terms.analyzer import Analyzer
from docterm.terms.spans import PADDING, Spans
from docterm.terms.table import MISSING, TermTable

# Sorted statistics take half the memory of a tally, and hold each term once for all threads.
_MOST_TALLIED_TERMS = 2**21
# One record, so that counting a term touches one cache line. Documents are numbered from 1.
_COUNTS = np.dtype([("total", np.int64), ("df", np.uint32), ("last_document", np.uint32)], True)
_AHEAD = 32  # how many terms ahead to fetch


class Tally:
    """One thread's counts, by the ids of fixed `columns` or else of its own table."""

    def __init__(self, columns: Columns | None) -> None:
        self.documents = 0
        self.places: Array | None = None  # once all are added up: each id's place in the sum
        self._columns = columns
        self._table = TermTable()
        width = columns.width if columns else 0
        require_memory(48 * width, f"Statistics for {width:,} columns", "Use fewer n_features.")
        self._counts = np.zeros(width, _COUNTS)

    @property
    def size(self) -> int:
        return self._table.size

    def ids(self, spans: Spans) -> Array:
        return self._columns.ids(spans) if self._columns else self._table.add(spans)

    def add(self, ids: Array, rows: Array) -> None:
        if self.size > len(self._counts):
            counts = np.zeros(3 * self.size, _COUNTS)
            counts.view(np.int64)[: 2 * len(self._counts)] = self._counts.view(np.int64)
            self._counts = counts
        unsigned_ids = ids >> 1 if self._columns and self._columns.with_sign else ids
        _count(unsigned_ids, rows, self.documents, self._counts)
        self.documents += len(rows) - 1

    def finish(self) -> TermStatistics:
        return Tally.add_up([self], 1).in_term_order()

    @staticmethod
    def add_up(tallies: Sequence["Tally"], n_jobs: int | None) -> TermStatistics:
        """Uses up the tallies. The terms are left unsorted, since pruning may drop most."""
        documents = sum(tally.documents for tally in tallies)
        if tallies[0]._columns:
            df, totals = np.zeros((2, len(tallies[0]._counts)), np.int64)
            for tally in tallies:
                df += tally._counts["df"]
                totals += tally._counts["total"]
                del tally._counts
            return TermStatistics(None, df, totals, documents)
        firsts = offsets_of([tally.size for tally in tallies]).tolist()
        places, new_terms = _match([vars(each).pop("_table") for each in tallies], firsts, n_jobs)
        terms = Strings.concatenate(new_terms, PADDING)
        del new_terms
        df, totals = np.zeros(len(terms), np.int64), np.zeros(len(terms), np.int64)
        placed = 0
        for tally, first, stop in zip(tallies, firsts, firsts[1:], strict=False):
            placed = _place(tally._counts, first, stop, placed, places, df, totals)
            tally.places = places[first:stop]
            del tally._counts
        return TermStatistics(terms, df, totals, documents, is_sorted=False)


class TalliedBatch(NamedTuple):
    ids: Array
    rows: Array
    tally: Tally


@dataclass
class TalliedCorpus:
    statistics: TermStatistics
    batches: list[TalliedBatch]
    tallies: list[Tally]

    def renumber(self, kept: Array, n_jobs: int | None) -> None:
        """Make the tallies' places count only these positions of the statistics, in this order."""
        column_of = np.full(len(self.statistics), MISSING)
        column_of[kept] = np.arange(len(kept), dtype=np.uint32)

        def move(tally: Tally) -> None:
            tally.places = None if tally.places is None else column_of.take(tally.places)

        list(ordered_map(move, self.tallies, threads_for(len(column_of), n_jobs)))


def tally_corpus(
    batches: Iterable[Batch],
    analyzer: Analyzer,
    columns: Columns | None,
    n_jobs: int | None,
    keeps_ids: bool,
    sorts: bool = True,
) -> TalliedCorpus:
    """Without `keeps_ids`, memory follows the vocabulary and not the number of documents."""
    open_tallies: dict[int, Tally] = {}
    shelf = Shelf()

    def add(batch: Batch) -> TalliedBatch | TermStatistics | None:
        thread = threading.get_ident()
        tally = open_tallies[thread] = open_tallies.get(thread) or Tally(columns)
        ids, rows = analyzer.ids(batch, tally.ids)
        tally.add(ids, rows)
        if keeps_ids:
            return TalliedBatch(shelf.keep(ids), rows, tally)
        return open_tallies.pop(thread).finish() if tally.size > _MOST_TALLIED_TERMS else None

    kept, earlier, growth = [], RunningTotal(), Growth()
    for result in ordered_map(add, batches, n_jobs):
        if isinstance(result, TalliedBatch):
            kept.append(result)
            growth.add(result.ids.nbytes)
        elif result is not None:
            earlier = earlier.plus(result)
    # The first tally's terms need no look-up.
    tallies = sorted(open_tallies.values(), key=lambda tally: -tally.size) or [Tally(columns)]
    corpus = TalliedCorpus(Tally.add_up(tallies, n_jobs), kept, tallies)
    if columns is None:
        release_freed_memory(len(corpus.statistics))
    if (sorts or earlier.parts) and not corpus.statistics.is_sorted:
        order = corpus.statistics.term_order(None, n_jobs)
        if keeps_ids:
            corpus.renumber(order, n_jobs)
        corpus.statistics = corpus.statistics.take(order, n_jobs)
    corpus.statistics = earlier.plus(corpus.statistics).total()
    return corpus


def _match(
    tables: list[TermTable], firsts: list[int], n_jobs: int | None
) -> tuple[Array, list[Strings]]:
    """Number all the tables' terms in turn, each table's from its own of `firsts`.

    Returns for each the number of the same term in an earlier table, and the terms with none.
    """
    earlier = np.full(firsts[-1], MISSING)

    def new_among(piece: tuple[int, int, Strings]) -> Strings:
        rank, number, terms = piece
        spans, twins = Spans.of(terms), earlier[number : number + len(terms)]
        new = np.arange(len(terms))
        for table, first in zip(tables[:rank], firsts, strict=False):
            ids = table.find(spans)
            found, missing = np.flatnonzero(ids != MISSING), np.flatnonzero(ids == MISSING)
            twins[new.take(found)] = ids.take(found) + np.uint32(first)
            spans, new = spans.take(missing), new.take(missing)
        return spans.to_strings()

    pieces = [
        (rank, first, terms)
        for rank, table in enumerate(tables[1:], 1)
        for first, terms in zip(
            offsets_of([*map(len, table.added)]) + firsts[rank], table.added, strict=False
        )
    ]
    threads = threads_for(firsts[-1] - firsts[1], n_jobs)
    return earlier, [*tables[0].added, *ordered_map(new_among, pieces, threads)]


@kernel
def _count(ids: Array, rows: Array, earlier_documents: int, counts: Array) -> None:
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        document = np.uint32(earlier_documents + row + 1)
        for at in range(rows[row], rows[row + 1]):
            prefetch(counts, ids[unsigned(min(at + _AHEAD, last))])
            term = ids[unsigned(at)]
            if term != MISSING:
                own = counts[term]
                own["total"] += 1
                own["df"] += own["last_document"] != document
                own["last_document"] = document


@kernel
def _place(
    counts: Array, first: int, stop: int, placed: int, places: Array, df: Array, totals: Array
) -> int:
    """Add one tally's counts to the sum, which has `placed` terms so far. Returns how many now.

    From `first` to `stop`, the numbers that `_match` gave become places in the sum.
    """
    for number in range(first, stop):
        twin = places[number]
        is_new = twin == MISSING
        twins_place = places[0 if is_new else twin]
        place = places[number] = placed if is_new else twins_place
        placed += is_new
        df[unsigned(place)] += counts[number - first]["df"]
        totals[unsigned(place)] += counts[number - first]["total"]
    return placed
