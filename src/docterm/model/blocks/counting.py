"""Count a column's terms for training, in one pass that keeps four bytes for each entry.

The solver takes a row's entries in any order, so unlike a vectoriser's they are never sorted.
"""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.counts.sorting import sorted_order, taken
from docterm.counts.statistics import TermStatistics
from docterm.model.blocks import packed
from docterm.model.blocks.packed import (
    CODE_BITS,
    CODE_MASK,
    EXACT_COUNTS,
    LOG_STEP,
    Piece,
    count_entry,
)
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.memory import Growth
from docterm.runtime.pages import Shelf
from docterm.runtime.threads import ordered_map
from docterm.terms.analyzer import Analyzer
from docterm.terms.hashing import hash_terms
from docterm.terms.spans import Spans
from docterm.terms.table import MISSING, TermTable

_MOST_TERMS = 2**21  # in one table; a closed one keeps only its terms, in a third of the room
_BUCKETS_PER_TERM = 4
_PLACE, _DF = 0, 1


class TermCounter:
    """One thread's terms, numbered as they come."""

    def __init__(self) -> None:
        self._table = TermTable()
        self._marks = np.zeros((0, 2), np.int32)  # a term's place in the current row, and its df
        self.places = np.empty(0, np.uint32)  # at the end: each term's column, or `MISSING`

    @property
    def is_full(self) -> bool:
        return self._table.size > _MOST_TERMS

    def count(self, analyzer: Analyzer, batch: Batch) -> CountedPiece:
        ids, rows = analyzer.ids(batch, self._table.add)
        if self._table.size > len(self._marks):
            marks = np.zeros((2 * self._table.size, 2), np.int32)
            marks[: len(self._marks)] = self._marks
            self._marks = marks
        entries = ids if self._table.size < packed.NARROW_COLUMNS else ids.astype(np.uint64)
        counts = np.empty(np.diff(rows).max(initial=0) + 2, np.int32)
        offsets = np.empty(len(rows), np.int64)
        _count(entries, rows, self._marks, counts, offsets)
        return CountedPiece(entries[: offsets[-1]].copy(), offsets, self)

    def close(self) -> None:
        self.terms, self.df = self._table.terms(), self._marks[: self._table.size, _DF].copy()
        del self._table, self._marks

    def buckets(self, count: int) -> Array:
        hashed = [hash_terms(spans, count, False) for spans in Spans.pieces(self.terms)]
        return np.concatenate([np.empty(0, np.uint32), *hashed])

    def statistics(self, is_wanted: Array | None) -> TermStatistics:
        """Its terms in order, which `places` then follows."""
        terms, df = self.terms, self.df
        del self.terms, self.df
        kept = np.arange(len(df)) if is_wanted is None else np.flatnonzero(is_wanted)
        kept = kept[sorted_order(terms if is_wanted is None else taken(terms, kept))]
        self.places = np.full(len(df), MISSING)
        self.places[kept] = np.arange(len(kept), dtype=np.uint32)
        df = df[kept].astype(np.int64)
        return TermStatistics(taken(terms, kept), df, df, 0)

    def move(self, places: Array) -> None:
        self.places = np.append(places, MISSING).take(self.places, mode="clip")


@dataclass
class CountedPiece:
    entries: Array  # a counter's own number for a term, and its count's code
    offsets: Array
    counter: TermCounter

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        return len(self.entries)

    def write(self, first_column: int, entries: Array, offsets: Array) -> None:
        _place(self.entries, self.offsets, self.counter.places, first_column, entries, offsets)


@dataclass
class Counts:
    statistics: TermStatistics
    pieces: list[CountedPiece]

    @property
    def terms(self) -> Strings:
        assert self.statistics.terms is not None
        return self.statistics.terms

    def hand_over(self) -> list[Piece]:
        """The pieces, which can then be freed one by one."""
        pieces: list[Piece] = list(self.pieces)
        self.pieces = []
        return pieces

    def move(self, places: Array) -> None:
        """Give each of the terms another column, or `MISSING`."""
        for counter in {piece.counter for piece in self.pieces}:
            counter.move(places)


def count_terms(analyzer: Analyzer, texts: Any, min_df: int, n_jobs: int | None) -> Counts:
    counters, pieces = _counted(analyzer, texts, n_jobs)
    wanted: list[Any] = [None] * len(counters)
    if min_df > 1:
        wanted = _could_be_common(counters, min_df, n_jobs)
    sums = list(
        ordered_map(lambda i: (counters[i].statistics(wanted[i]), [i]), range(len(wanted)), n_jobs)
    )

    def add(pair: list[tuple[TermStatistics, list[int]]]) -> tuple[TermStatistics, list[int]]:
        if len(pair) == 1:
            return pair[0]
        total, *moves = pair[0][0].add(pair[1][0])
        for (_, members), places in zip(pair, moves, strict=True):
            for member in members:
                counters[member].move(np.asarray(places))
        return total, pair[0][1] + pair[1][1]

    while len(sums) > 1:
        sums = list(ordered_map(add, [sums[i : i + 2] for i in range(0, len(sums), 2)], n_jobs))
    counts = Counts(sums[0][0], pieces)
    if min_df > 1:
        kept = np.flatnonzero(counts.statistics.df >= min_df)
        places = np.full(len(counts.statistics), MISSING)
        places[kept] = np.arange(len(kept), dtype=np.uint32)
        counts.move(places)
        counts.statistics = counts.statistics.take(kept)
    return counts


def _counted(
    analyzer: Analyzer, texts: Any, n_jobs: int | None
) -> tuple[list[TermCounter], list[CountedPiece]]:
    closed: list[TermCounter] = []
    by_thread: dict[int, TermCounter] = {}
    shelf = Shelf()

    def count(batch: Batch) -> CountedPiece:
        thread = threading.get_ident()
        counter = by_thread[thread] = by_thread.get(thread) or TermCounter()
        piece = counter.count(analyzer, batch)
        piece.entries = shelf.keep(piece.entries)
        if counter.is_full:
            by_thread.pop(thread).close()
            closed.append(counter)
        return piece

    pieces: list[CountedPiece] = []
    growth = Growth()
    for piece in ordered_map(count, analyzer.batches(texts), n_jobs):
        pieces.append(piece)
        growth.add(piece.entries.nbytes)
    still_open = list(by_thread.values()) or [TermCounter()]
    list(ordered_map(TermCounter.close, still_open, n_jobs))
    return closed + still_open, pieces


def _could_be_common(counters: list[TermCounter], min_df: int, n_jobs: int | None) -> list[Array]:
    """Most terms occur once. Their hashes show which, so that those are never sorted."""
    if len(counters) == 1:
        return [counters[0].df >= min_df]
    terms = sum(len(counter.df) for counter in counters)
    size = min(1 << (_BUCKETS_PER_TERM * terms).bit_length(), 2**31)
    buckets = list(ordered_map(lambda counter: counter.buckets(size), counters, n_jobs))
    seen, seen_twice = np.zeros(size, bool), np.zeros(size, bool)
    for own in buckets:
        seen_twice[own[seen[own]]] = True
        seen[own] = True
    return [(c.df >= min_df) | seen_twice[own] for c, own in zip(counters, buckets, strict=True)]


@kernel
def _count(ids: Array, rows: Array, marks: Array, counts: Array, offsets: Array) -> None:
    """Turns `ids` into entries, in place. A term's places in a row count from one."""
    start = offsets[0] = 0
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        distinct = 0
        counts[1] = 0
        for at in range(rows[row], rows[row + 1]):
            prefetch(marks, 2 * signed(ids[unsigned(min(at + 24, last))]))
            term = unsigned(ids[unsigned(at)])
            earlier = signed(marks[term, _PLACE])
            is_new = signed(earlier == 0)
            ids[unsigned(start + distinct)] = term  # it stays only if the term is new
            distinct += is_new
            place = earlier + (distinct & -is_new)
            marks[term, _PLACE] = place
            counts[unsigned(distinct + 1)] = 0
            counts[unsigned(place)] += 1
        for place in range(distinct):
            term = unsigned(ids[unsigned(start + place)])
            marks[term, _PLACE] = 0
            marks[term, _DF] += 1
            code = _code_of(counts[unsigned(place + 1)])
            ids[unsigned(start + place)] = (term << unsigned(CODE_BITS)) | unsigned(code)
        start += distinct
        offsets[row + 1] = start


@inline
def _code_of(count: int) -> int:
    if count <= EXACT_COUNTS:
        return signed(count)  # type: ignore[no-any-return]
    return min(EXACT_COUNTS + int(math.log(count / EXACT_COUNTS) / LOG_STEP + 0.5), CODE_MASK)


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
