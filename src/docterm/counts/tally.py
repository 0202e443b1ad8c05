"""Count a corpus into term statistics: one tally for each thread, added up at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.counts.columns import Columns
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.counts.union import union_of_lists, union_of_tables
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.memory import Growth, require_memory
from docterm.runtime.pages import Shelf, release_freed_memory
from docterm.runtime.threads import ordered_map, threads_for
from docterm.terms.analyzer import Analyzer
from docterm.terms.spans import Spans
from docterm.terms.table import MISSING, TermTable

# Sorted statistics take half the memory of a tally, and hold each term once for all threads.
_MOST_TALLIED_TERMS = 2**21
# One record, so that counting a term touches one cache line. Documents are numbered from 1.
_COUNTS = np.dtype([("total", np.int64), ("df", np.uint32), ("last_document", np.uint32)], True)
_AHEAD = 32  # how many terms ahead to fetch


class Tally:
    """Counts that one thread at a time adds to, by the ids of `columns` or else of its table."""

    record = _COUNTS
    summed: tuple[str, ...] = ("df", "total")  # the fields that are not scratch

    def __init__(self, columns: Columns | None) -> None:
        self.documents = self.size = 0
        self.places: Array | None = None  # once all are added up: each id's place in the sum
        self._columns = columns
        self._table = TermTable()
        self._terms: Strings | None = None  # in place of the table, once it is closed
        width = columns.width if columns else 0
        require_memory(48 * width, f"Statistics for {width:,} columns", "Use fewer n_features.")
        self._counts = np.zeros(width, self.record)

    @property
    def is_full(self) -> bool:
        """Whether to close it, when its ids are kept. That saves memory and costs time."""
        return False

    def ids(self, spans: Spans) -> Array:
        if self._columns:
            return self._columns.ids(spans)
        ids = self._table.add(spans)
        self.size = self._table.size
        if self.size > len(self._counts):
            counts = np.zeros(3 * self.size, self.record)
            counts.view(np.uint8)[: self._counts.nbytes] = self._counts.view(np.uint8)
            self._counts = counts
        return ids

    def add(self, ids: Array, rows: Array) -> tuple[Array, Array]:
        """Count a batch's ids. Returns what to keep of them, and where each document's start."""
        unsigned_ids = ids >> 1 if self._columns and self._columns.with_sign else ids
        _count(unsigned_ids, rows, self.documents, self._counts)
        self.documents += len(rows) - 1
        return ids, rows

    def close(self) -> None:
        """Keep only the terms and their counts, in a third of the room. It can count no more."""
        self._terms = vars(self).pop("_table").terms()
        fields = [(name, self.record[name]) for name in self.summed]
        self._counts = self._counts[list(self.summed)][: self.size].astype(fields)

    def finish(self) -> TermStatistics:
        return Tally.add_up([self], 1).in_term_order()

    @staticmethod
    def add_up(tallies: Sequence["Tally"], n_jobs: int | None) -> TermStatistics:
        """Uses up the tallies."""
        documents, columns = sum(tally.documents for tally in tallies), tallies[0]._columns
        terms = None if columns else Tally._unite(tallies, n_jobs)
        width = columns.width if columns else len(terms or ())
        sums = {name: np.zeros(width, np.int64) for name in tallies[0].summed}
        for tally in tallies:
            counts = vars(tally).pop("_counts")
            for name, total in sums.items():
                if tally.places is None:
                    total += counts[name]
                elif tally is tallies[0]:  # its ids are its places
                    total[: tally.size] = counts[name][: tally.size]
                else:
                    np.add.at(total, tally.places, counts[name][: tally.size].astype(np.int64))
        totals = sums.get("total", sums["df"])
        return TermStatistics(terms, sums["df"], totals, documents, is_sorted=terms is None)

    @staticmethod
    def _unite(tallies: Sequence["Tally"], n_jobs: int | None) -> Strings:
        """All their terms, each once. Sets their `places`."""
        still_open = [tally for tally in tallies if tally._terms is None]
        if len(still_open) == len(tallies):
            terms, places = union_of_tables([vars(each).pop("_table") for each in tallies], n_jobs)
        else:
            for tally in still_open:
                tally.close()
            terms, places = union_of_lists([vars(each).pop("_terms") for each in tallies], n_jobs)
        for tally, own in zip(tallies, places, strict=True):
            tally.places = own
        return terms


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
        move_places(self.tallies, column_of, n_jobs)


def move_places(tallies: Iterable[Tally], column_of: Array, n_jobs: int | None) -> None:
    """Turn each of the tallies' places into its column. One that is `MISSING` stays so."""
    column_of = np.append(column_of, MISSING)

    def move(tally: Tally) -> None:
        if tally.places is not None:
            tally.places = column_of.take(tally.places, mode="clip")

    list(ordered_map(move, tallies, threads_for(len(column_of), n_jobs)))


def tally_corpus(
    batches: Iterable[Batch],
    analyzer: Analyzer,
    columns: Columns | None,
    n_jobs: int | None,
    keeps_ids: bool,
    kind: type[Tally] = Tally,
) -> TalliedCorpus:
    """Without `keeps_ids`, memory follows the vocabulary and not the number of documents.

    The terms may be left unsorted, since pruning may drop most.
    """
    # A batch takes any idle tally, so there are no more of them than batches that run at once.
    idle: list[Tally] = []
    closed: list[Tally] = []
    shelf = Shelf()

    def add(batch: Batch) -> TalliedBatch | TermStatistics | None:
        try:
            tally = idle.pop()
        except IndexError:
            tally = kind(columns)
        ids, rows = tally.add(*analyzer.ids(batch, tally.ids))
        if not keeps_ids and tally.size > _MOST_TALLIED_TERMS:
            return tally.finish()
        result = TalliedBatch(shelf.keep(ids), rows, tally) if keeps_ids else None
        if tally.is_full:
            tally.close()
            closed.append(tally)
        else:
            idle.append(tally)
        return result

    kept, earlier, growth = [], RunningTotal(), Growth()
    for result in ordered_map(add, batches, n_jobs):
        if isinstance(result, TalliedBatch):
            kept.append(result)
            growth.add(result.ids.nbytes)
        elif result is not None:
            earlier = earlier.plus(result)
    # The first tally's terms need no look-up.
    tallies = sorted(closed + idle, key=lambda tally: -tally.size) or [kind(columns)]
    statistics = Tally.add_up(tallies, n_jobs)
    if columns is None:
        release_freed_memory(len(statistics))
    if earlier.parts:
        statistics = earlier.plus(statistics.in_term_order(n_jobs)).total()
    return TalliedCorpus(statistics, kept, tallies)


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
