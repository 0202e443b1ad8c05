"""Blocks of terms in training: docterm's own, and those of a user's vectoriser."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.columns import Vocabulary
from docterm.counts.sorting import taken
from docterm.counts.statistics import TermStatistics
from docterm.counts.tally import move_places
from docterm.model import constants
from docterm.model.blocks.block import Block, ColumnName, Featurizer
from docterm.model.blocks.counting import count_terms
from docterm.model.blocks.digests import Digests, hold_numbers
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.packed import MatrixPiece, Piece
from docterm.model.blocks.text import Lexicon, TextBlock, information_of
from docterm.runtime.arrays import Array
from docterm.terms.spans import Spans
from docterm.vectorize.vectorizer import Vectorizer


@dataclass(frozen=True, eq=False)
class TextFeaturizer(Featurizer):
    is_text = True

    column: ColumnName
    vectorizer: Vectorizer
    counts_words: bool

    @abstractmethod
    def lexicon(self, frequencies: Frequencies, gains: Array) -> Lexicon:
        """The words that a model with these gains knows."""


@dataclass(frozen=True, eq=False)
class TermsFeaturizer(TextFeaturizer):
    """Log tf, an idf and unit length. No term that only one text holds is spelled out."""

    # How many rows of its one text must hold a term for it to be learned as a digest.
    rows_for_digest: float = math.inf
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary(Strings.encode([])))

    @property
    def is_normalised(self) -> bool:
        return True

    @property
    def width(self) -> int:
        return self.vocabulary.width

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[Any, Any]:
        min_df = 2 if is_whole and self._drops_lone_terms else 1
        statistics, pieces = count_terms(self.vectorizer.analyzer, cells, min_df, n_jobs)
        return statistics, (statistics.terms, pieces)

    def fitted(self, summaries: Sequence[TermStatistics]) -> Self:
        total = sum(summaries[1:], summaries[0])
        if len(summaries) > 1 and self._drops_lone_terms:
            total = total.take(np.flatnonzero(total.df > 1))
        assert total.terms is not None
        return replace(self, vocabulary=Vocabulary(total.terms))

    def pieces(self, kept: tuple[Strings, list[Any]], n_jobs: int | None) -> list[Piece]:
        terms, pieces = kept
        if terms != self.vocabulary.terms:  # other shards have other terms
            places = [np.empty(0, np.uint32), *map(self.vocabulary.ids, Spans.pieces(terms))]
            move_places({piece.tally for piece in pieces}, np.concatenate(places), 1)
        return pieces

    def gains(self, frequencies: Frequencies) -> Array:
        weights = self.vectorizer.settings.weights
        idf = weights.inverse_frequencies(*self._whole_counts(frequencies), np.dtype(np.float32))
        return np.asarray(
            np.asarray(idf) * (frequencies.is_shared | self._is_digested(frequencies))
        )

    def lexicon(self, frequencies: Frequencies, gains: Array) -> Lexicon:
        documents, df = self._whole_counts(frequencies)
        information = information_of(df, documents) * (gains > 0)
        return Lexicon(self.vectorizer.analyzer, self.vocabulary, information)

    def pruned(self, frequencies: Frequencies) -> tuple[Block, Array]:
        named, terms = np.flatnonzero(frequencies.is_shared), self.vocabulary.terms
        private = np.flatnonzero(self._is_digested(frequencies))
        digests, order = Digests.of(taken(terms, private))
        private = private[order]
        documents, df = self._whole_counts(frequencies)
        names, df = taken(terms, named), df[named]
        statistics, own = TermStatistics(names, df, df, documents), self.vectorizer
        fitted = Vocabulary(names), statistics, own.idf_of(statistics)
        block = TextBlock(
            self.column,
            Vectorizer.of_columns(own.settings, own.analyzer, *fitted),
            digests,
            self.counts_words,
            taken(terms, private),
            frequencies.rows[private],
        )
        return block, np.concatenate([named, private])

    @property
    def _drops_lone_terms(self) -> bool:
        """Whether a term of one row can be neither shared nor digested, in any fold."""
        return self.rows_for_digest > 1

    @cached_property
    def _hold_numbers(self) -> Array:
        return hold_numbers(self.vocabulary.terms, self.vectorizer.analyzer.tables)

    def _is_digested(self, frequencies: Frequencies) -> Array:
        """All numbers can be tried in turn, so only those of a standard message get a digest."""
        is_wanted = ~frequencies.is_shared & (frequencies.rows >= self.rows_for_digest)
        if is_wanted.any():
            is_wanted &= ~self._hold_numbers | (frequencies.rows >= constants.STANDARD_MESSAGE_ROWS)
        return np.asarray(is_wanted)

    @staticmethod
    def _whole_counts(frequencies: Frequencies) -> tuple[int, Array]:
        """The documents and the df as a model file holds them. A digest's df is one."""
        documents = max(round(frequencies.documents), 1)
        df = (frequencies.df * frequencies.is_shared + 0.5).astype(np.int64)
        return documents, df.clip(1, documents)


@dataclass(frozen=True, eq=False)
class VectorizerFeaturizer(TextFeaturizer):
    """The user's own terms and weights, which are kept as the vectoriser has them."""

    serves_any_rows = False

    @property
    def is_normalised(self) -> bool:
        return self.vectorizer.settings.weights.norm == "l2"

    @property
    def width(self) -> int:
        return self.vectorizer.width

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[Any, Any]:
        return self.vectorizer.with_threads(n_jobs).count(cells), cells

    def fitted(self, summaries: Sequence[TermStatistics]) -> Self:
        fitted = self.vectorizer.plus(sum(summaries[1:], summaries[0]))
        fitted.check_not_empty()
        return replace(self, vectorizer=fitted.frozen())

    def pieces(self, kept: Any, n_jobs: int | None) -> list[Piece]:
        return list(map(MatrixPiece, self.vectorizer.with_threads(n_jobs).transform_batches(kept)))

    def gains(self, frequencies: Frequencies) -> Array:
        """A fold's model must not know the terms of the rows that it holds out."""
        is_given = self.vectorizer.settings.fixes_columns
        return np.asarray(is_given | (frequencies.rows > 0), np.float32)

    def lexicon(self, frequencies: Frequencies, gains: Array) -> Lexicon:
        information = information_of(frequencies.df, frequencies.documents) * gains
        return Lexicon(self.vectorizer.analyzer, self.vectorizer.fitted.columns, information)

    def pruned(self, frequencies: Frequencies) -> tuple[Block, Array]:
        block = TextBlock(self.column, self.vectorizer, counts_words=self.counts_words)
        return block, np.arange(self.width)
