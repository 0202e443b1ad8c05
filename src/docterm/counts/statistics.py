"""Term statistics: the one value that threads, `partial_fit`, streams and clusters add up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.matrix import Matrix
from docterm.counts.sorting import merged, sorted_order, taken
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import run_all, threads_for
from docterm.storage.model_file import State, checked_array, require

_BYTES_PER_TERM = 28  # its offset, its two counts and its new place


@dataclass(frozen=True, eq=False)
class TermStatistics:
    """For each term: how many documents hold it, and how often it occurs.

    `terms` is `None` where the columns are fixed beforehand, by hashing or by a given vocabulary.
    Terms are sorted, except in a fresh count that is still to be pruned. Training counts no
    totals, so there `totals` is `df` itself.
    """

    terms: Strings | None
    df: Array
    totals: Array
    documents: int
    is_sorted: bool = True

    @staticmethod
    def of_matrix(counts: Matrix) -> TermStatistics:
        df, totals = np.zeros(counts.width, np.int64), np.zeros(counts.width)
        _add_columns(counts.indices, counts.data, df, totals)
        return TermStatistics(None, df, totals, counts.height)

    def __len__(self) -> int:
        return len(self.df)

    def __add__(self, other: TermStatistics) -> TermStatistics:
        documents = self.documents + other.documents
        if self.terms is None or other.terms is None:
            return TermStatistics(None, self.df + other.df, self.totals + other.totals, documents)
        if not (self.is_sorted and other.is_sorted):
            return self.in_term_order() + other.in_term_order()
        size = len(self) + len(other)
        text_bytes = len(self.terms.text) + len(other.terms.text)
        require_memory(size * _BYTES_PER_TERM + text_bytes, f"A vocabulary of {size:,} terms")
        terms, *places = merged(self.terms, other.terms)
        df, totals = np.zeros(len(terms), np.int64), np.zeros(len(terms), np.int64)
        for side, place in zip((self, other), places, strict=True):
            np.add.at(df, place, side.df)
            np.add.at(totals, place, side.totals)
        return TermStatistics(terms, df, totals, documents)

    def term_order(self, among: Array | None, n_jobs: int | None = 1) -> Array:
        """These rising positions, or all, in the order of their terms."""
        if self.is_sorted or self.terms is None:
            return np.arange(len(self)) if among is None else among
        return sorted_order(self.terms, among, n_jobs)

    def in_term_order(self, n_jobs: int | None = 1) -> TermStatistics:
        return self if self.is_sorted else self.take(self.term_order(None, n_jobs), n_jobs)

    def take(self, positions: Array, n_jobs: int | None = 1) -> TermStatistics:
        """The positions must be in term order."""
        steps: list[Callable[[], Any]] = [
            lambda: None if self.terms is None else taken(self.terms, positions),
            lambda: self.df.take(positions),
            lambda: None if self.totals is self.df else self.totals.take(positions),
        ]
        terms, df, totals = run_all(steps, threads_for(len(positions), n_jobs))
        return TermStatistics(terms, df, df if totals is None else totals, self.documents)

    def to_state(self) -> State:
        if not self.is_sorted:
            return self.in_term_order().to_state()
        narrow = np.min_scalar_type(int(self.totals.max(initial=0)))
        return {
            "terms": None if self.terms is None else self.terms.to_state(),
            "df": self.df.astype(narrow),
            "totals": self.totals.astype(narrow),
            "documents": self.documents,
        }

    @staticmethod
    def from_state(state: State) -> TermStatistics:
        terms = None if state["terms"] is None else Strings.from_state(state["terms"])
        narrow, documents = state["totals"].dtype, state["documents"]
        df = checked_array(state, "df", narrow, None if terms is None else len(terms))
        totals = checked_array(state, "totals", narrow, len(df))
        require(narrow.kind == "u" and type(documents) is int, "term statistics")
        require(int(df.max(initial=0)) <= documents < 2**63, "document count")
        return TermStatistics(terms, df.astype(np.int64), totals.astype(np.int64), documents)


@dataclass(frozen=True, eq=False)
class RunningTotal:
    """A sum kept as parts of falling size, so that many small additions take linear time."""

    parts: Sequence[TermStatistics] = ()

    def plus(self, statistics: TermStatistics) -> RunningTotal:
        parts = [*self.parts, statistics]
        while len(parts) > 1 and 2 * len(parts[-1]) >= len(parts[-2]):
            parts.append(parts.pop() + parts.pop())
        return RunningTotal(parts)

    def total(self) -> TermStatistics:
        return sum(self.parts[-2::-1], self.parts[-1])


@kernel
def _add_columns(indices: Array, data: Array, df: Array, totals: Array) -> None:
    for at in range(len(indices)):
        df[indices[at]] += 1
        totals[indices[at]] += data[at]
