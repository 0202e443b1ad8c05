"""A fitted block of terms: words, pairs or character n-grams."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.counts.columns import Columns, Vocabulary
from docterm.counts.matrix import Matrix
from docterm.counts.sorting import padded
from docterm.model.blocks.block import Block, ColumnName, Stretches
from docterm.model.blocks.digests import NO_DIGESTS, Digests, TermsAndDigests
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.storage.model_file import State, require
from docterm.terms.analyzer import Analyzer
from docterm.terms.locate import locate
from docterm.terms.spans import TermRows
from docterm.terms.table import MISSING
from docterm.vectorize.saving import vectorizer_from_state, vectorizer_to_state
from docterm.vectorize.vectorizer import Vectorizer

WORDS, KNOWN, INFORMATION = range(3)


class Lexicon(NamedTuple):
    """The single words that a model knows, and how much each one tells."""

    analyzer: Analyzer
    columns: Columns
    information: Array  # for each column; zero if it is not known

    def tally(self, batch: Batch) -> Array:
        """For each text: its `WORDS`, how many are `KNOWN`, and their `INFORMATION`."""
        words = self.analyzer.shortest_terms.terms(batch)
        tallies = np.zeros((3, len(batch)))
        tally_words(self.columns.ids(words.spans), words.rows, self.information, tallies)
        return tallies

    def unknown(self, batch: Batch) -> TermRows:
        words = self.analyzer.shortest_terms.terms(batch)
        return words.select(self.columns.ids(words.spans) == MISSING)


def information_of(df: Array, documents: float) -> Array:
    return np.asarray(np.log((documents + 1) / np.maximum(df, 1)), np.float32)


@dataclass(frozen=True, eq=False)
class TextBlock(Block):
    """Its columns are the vectoriser's, then one for each digest of a term of only one text."""

    kind = "text"
    is_text = True

    column: ColumnName
    vectorizer: Vectorizer
    digests: Digests = NO_DIGESTS
    counts_words: bool = False  # whether coverage is measured in its words
    # The digests' terms and their rows, for as long as the model has not left this process.
    private_terms: Strings | None = field(default=None, repr=False)
    private_rows: Array | None = field(default=None, repr=False)

    @classmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        vectorizer = vectorizer_from_state(state["vectorizer"])
        digests, counts_words = Digests.from_state(state["digests"]), bool(state["counts_words"])
        columns, statistics, idf, _ = vectorizer.fitted
        require(vectorizer.settings.dtype == np.float32, "type of features")
        require(isinstance(columns, Vocabulary) or not (counts_words or digests), "block of words")
        require(not digests or (statistics is not None and idf is not None), "digests")
        return cls(column, vectorizer, digests, counts_words)

    def to_state(self) -> State:
        return {
            "vectorizer": vectorizer_to_state(self.vectorizer, resumable=not self.vectorizer.width),
            "digests": self.digests.to_state(),
            "counts_words": self.counts_words,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return TextBlock.from_state, (self.column, self.to_state(), False)

    @property
    def width(self) -> int:
        return self.vectorizer.width + len(self.digests)

    @property
    def is_by_letter(self) -> bool:
        return self.vectorizer.settings.terms.analyzer in ("char", "char_wb")

    @cached_property
    def reading(self) -> Hashable:
        terms = self.vectorizer.settings.terms
        if self.vectorizer.analyzer.runs_python:
            return id(self)
        return self.column, terms.input, terms.encoding, terms.decode_error

    def prepare(self) -> None:
        self._columns.prepare()

    def batch(self, cells: Any, first_row: int) -> Batch:
        return self.vectorizer.analyzer.batch(cells, first_row)

    def features(self, batch: Batch) -> Matrix:
        if self.width:
            return self._engine.transform_batch(batch)
        nothing = np.empty(0, np.int32), np.empty(0, np.float32)
        return Matrix(np.zeros(len(batch) + 1, np.int32), *nothing, 0)

    def attribute(self, cell: Any, row: Matrix, weights: Array) -> Stretches:
        """Each occurrence of a known term has an even share of its column's part."""
        spans, starts, ends = locate(self.vectorizer.analyzer, cell)
        ids = self._columns.ids(spans) >> np.uint32(self._columns.with_sign)
        is_known = ids < self.width
        entries = np.searchsorted(row.indices, ids[is_known])
        parts = (row.data * weights)[entries] / np.bincount(entries)[entries]
        return Stretches(starts[is_known], ends[is_known], parts)

    def feature_names(self) -> list[str]:
        columns = self.vectorizer.fitted.columns
        if not isinstance(columns, Vocabulary):
            return [f"bucket {number}" for number in range(columns.width)]
        names = [f"[{name}]" for name in columns.names] if self.is_by_letter else columns.names
        return names + [f"digest {value:x}" for value in self.digests.values.tolist()]

    @cached_property
    def known_terms(self) -> Strings:
        """By column. Once the model has been saved or pickled, those of the digests are missing."""
        columns = self.vectorizer.fitted.columns
        assert isinstance(columns, Vocabulary)
        if not self.private_terms:
            return columns.terms
        joined = Strings.concatenate([columns.terms, self.private_terms])
        return Strings(padded(joined), joined.offsets)

    @cached_property
    def lexicon(self) -> Lexicon:
        statistics, information = self.vectorizer.fitted.statistics, np.ones(self.width, np.float32)
        if statistics is not None:
            df = np.append(statistics.df, np.ones(len(self.digests)))
            information = information_of(df, statistics.documents)
        return Lexicon(self.vectorizer.analyzer, self._columns, information)

    @cached_property
    def _columns(self) -> Columns:
        columns = self.vectorizer.fitted.columns
        if isinstance(columns, Vocabulary) and self.digests:
            return TermsAndDigests(columns, self.digests)
        return columns

    @cached_property
    def idf(self) -> Array | None:
        """By column. A digest's df is one."""
        _, statistics, idf, _ = self.vectorizer.fitted
        if not self.digests or statistics is None or idf is None:
            return idf
        df, weights = np.ones(len(self.digests), np.int64), self.vectorizer.settings.weights
        own = weights.inverse_frequencies(statistics.documents, df, idf.dtype)
        return np.append(idf, np.asarray(own))

    @cached_property
    def _engine(self) -> Vectorizer:
        named = self.vectorizer
        if not self.digests:
            return named
        return Vectorizer.of_columns(named.settings, named.analyzer, self._columns, None, self.idf)


@kernel
def tally_words(ids: Array, rows: Array, information: Array, tallies: Array) -> None:
    for row in range(len(rows) - 1):
        tallies[WORDS, row] = rows[row + 1] - rows[row]
        for at in range(rows[row], rows[row + 1]):
            if ids[at] < len(information) and information[ids[at]] > 0:
                tallies[KNOWN, row] += 1
                tallies[INFORMATION, row] += information[ids[at]]
