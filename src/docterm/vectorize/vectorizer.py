"""The engine's vectoriser: an immutable value that `fit` makes and any thread may use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.documents import Batch
from docterm.counts.columns import Buckets, Columns, Vocabulary
from docterm.counts.matrix import Matrix, assemble
from docterm.counts.pruning import nothing_pruned
from docterm.counts.rows import SortedRows, sort_rows
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.counts.tally import TalliedBatch, TalliedCorpus, tally_corpus
from docterm.runtime.arrays import Array
from docterm.runtime.memory import Growth
from docterm.runtime.pages import Shelf, release_freed_memory
from docterm.runtime.threads import ordered_map
from docterm.terms.analyzer import Analyzer
from docterm.vectorize.given_vocabulary import given_vocabulary
from docterm.vectorize.settings import Settings, empty_vocabulary
from docterm.weights.options import WeightOptions
from docterm.weights.weigher import Weigher


class Fitted(NamedTuple):
    """What `transform` needs. It holds no pruned term."""

    columns: Columns
    statistics: TermStatistics | None  # by column; None if no document was counted
    idf: Array | None
    pruned: dict[str, int]


@dataclass(frozen=True, eq=False)
class Vectorizer:
    settings: Settings
    analyzer: Analyzer
    fixed_columns: Columns | None
    seen: RunningTotal | None  # every term so far, for `partial_fit`; None once they are dropped
    given: Fitted | None = None  # if `fitted` is not to be worked out from `seen`

    @staticmethod
    def create(settings: Settings, analyzer: Analyzer | None = None) -> Vectorizer:
        """A vectoriser that has seen no documents."""
        analyzer = analyzer or Analyzer(settings.terms)
        columns: Columns | None = None
        if settings.n_features is not None:
            columns = Buckets(int(settings.n_features), bool(settings.alternate_sign))
        elif settings.vocabulary is not None:
            columns = given_vocabulary(settings.vocabulary, analyzer)
        return Vectorizer(settings, analyzer, columns, RunningTotal())

    @staticmethod
    def of_columns(
        settings: Settings,
        analyzer: Analyzer,
        columns: Columns,
        statistics: TermStatistics | None,
        idf: Array | None,
    ) -> Vectorizer:
        """A fitted vectoriser that takes no more documents. Statistics and idf are by column."""
        fitted = Fitted(columns, statistics, idf, nothing_pruned())
        fixed_columns = columns if settings.fixes_columns else None
        return Vectorizer(settings, analyzer, fixed_columns, None, fitted)

    def __deepcopy__(self, memo: dict[int, Any]) -> Vectorizer:
        """Users are handed the idf and the vocabulary's dict, and may edit them."""
        fitted = self.given or vars(self).get("fitted")
        if fitted is None:
            return replace(self)
        columns = fitted.columns
        columns = deepcopy(columns, memo) if isinstance(columns, Vocabulary) else columns
        return replace(self, given=fitted._replace(columns=columns, idf=deepcopy(fitted.idf, memo)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectorizer, (self.settings, self.analyzer, self.fixed_columns, self.seen, self.given)

    def with_settings(self, settings: Settings) -> Vectorizer:
        """The same columns and idf, under other options for the stages around them."""
        analyzer = self.analyzer.with_options(settings.terms)
        return replace(self, settings=settings, analyzer=analyzer, given=self.fitted)

    def with_threads(self, n_jobs: int | None) -> Vectorizer:
        """The same vectoriser, fitted or not, on another number of threads."""
        if n_jobs == self.settings.n_jobs:
            return self
        twin = replace(self, settings=replace(self.settings, n_jobs=n_jobs))
        vars(twin).update(vars(self) | vars(twin))  # nothing that is cached depends on threads
        return twin

    def with_weights(self, weights: WeightOptions) -> Vectorizer:
        """The same columns under other weights. The idf stays, unless they use none."""
        weighted = self.with_settings(replace(self.settings, weights=weights))
        return weighted if weights.use_idf else weighted.without_idf()

    def without_idf(self) -> Vectorizer:
        return replace(self, given=self.fitted._replace(idf=None))

    def taking_texts(self) -> Vectorizer:
        """The same vectoriser for texts, even if it was fitted on files."""
        terms = replace(self.settings.terms, input="content")
        return self.with_settings(replace(self.settings, terms=terms))

    def emptied(self) -> Vectorizer:
        """The same options, having seen no documents."""
        return replace(self, seen=RunningTotal(), given=None)

    def having_seen(self, other: Vectorizer) -> Vectorizer:
        """The same options, having seen just the documents that `other` has."""
        return replace(self, seen=other.all_terms(), given=None)

    def frozen(self) -> Vectorizer:
        """Only what `transform` needs, so it takes no more documents."""
        return replace(self, seen=None, given=self.fitted)

    def check_can_add(self, other: Vectorizer) -> None:
        """Statistics add up only if both sides turn text into terms in the same way."""
        for name, value in self.settings.term_options().items():
            if value != (others := other.settings.term_options()[name]):
                raise ValueError(
                    f"The documents were counted with different options: {name} is {value!r} on "
                    f"one side and {others!r} on the other. Fit again with the same options."
                )
        if self.fixed_columns != other.fixed_columns:
            raise ValueError("The two vectorisers have different vocabularies. Give both the same.")
        if not self.analyzer.tables.same_as(other.analyzer.tables):
            raise ValueError(
                "The two vectorisers were made under different word rules or Unicode versions. "
                "Pass the documents to partial_fit instead."
            )

    def count(self, documents: Any) -> TermStatistics:
        """The documents' own statistics, to pass to `plus`."""
        counted = self.tally(self.analyzer.batches(documents)).statistics
        return counted.in_term_order(self.settings.n_jobs)

    def plus(self, statistics: TermStatistics) -> Vectorizer:
        """The vectoriser that has also seen these documents."""
        return replace(self, seen=self.all_terms().plus(statistics), given=None)

    def all_terms(self) -> RunningTotal:
        if self.seen is None:
            raise ValueError(
                "This vectoriser no longer has the counts of its pruned terms, so it cannot take "
                "more documents. Save it with resumable=True, or fit it with partial_fit."
            )
        return self.seen

    def without_pruned_terms(self) -> Vectorizer:
        """One-off names and card numbers are among the pruned terms, so they must not travel."""
        return self.frozen() if any(self.fitted.pruned.values()) else self

    def fit(self, documents: Any) -> Vectorizer:
        return self._fitted_on(self.tally(self.analyzer.batches(documents)))

    def fit_transform(self, documents: Any) -> tuple[Vectorizer, Matrix]:
        """Reads the documents once, keeping their term ids until the columns are known."""
        corpus = self.tally(self.analyzer.batches(documents), keeps_ids=True)
        vectorizer = self.emptied()._fitted_on(corpus)
        with_sign, n_jobs = vectorizer.fitted.columns.with_sign, self.settings.n_jobs
        tallied = corpus.batches
        del corpus
        release_freed_memory(0 if self.fixed_columns else vectorizer.width)

        def sort(batch: TalliedBatch) -> SortedRows:
            return sort_rows(batch.ids, batch.rows, with_sign, batch.tally.places)

        blocks = list(ordered_map(sort, tallied, n_jobs))
        del tallied
        return vectorizer, vectorizer._assemble(blocks, n_jobs)

    def transform(self, documents: Any) -> Matrix:
        self.prepare()
        blocks, growth, n_jobs = [], Growth(), self.settings.n_jobs
        shelf = Shelf()

        def sort(batch: Batch) -> SortedRows:
            block = self._sorted_rows(batch)
            keys = shelf.keep(block.keys)
            return block if keys is block.keys else block._replace(keys=keys)

        for block in ordered_map(sort, self.analyzer.batches(documents), n_jobs):
            blocks.append(block)
            growth.add(block.keys.nbytes)
        return self._assemble(blocks, n_jobs)

    def transform_batches(self, documents: Any) -> Iterator[Matrix]:
        """Consecutive blocks of rows, with only a few in memory at a time."""
        self.prepare()
        batches = self.analyzer.batches(documents)
        return ordered_map(self.transform_batch, batches, self.settings.n_jobs)

    def transform_batch(self, batch: Batch) -> Matrix:
        return self._assemble([self._sorted_rows(batch)], 1)

    @cached_property
    def fitted(self) -> Fitted:
        if self.given is not None:
            return self.given
        kept, pruned = self._selection
        statistics = self._total
        if kept is not None and statistics is not None:
            statistics = statistics.take(kept, self.settings.n_jobs)
        idf = self.idf_of(statistics)
        if self.fixed_columns is not None:
            return Fitted(self.fixed_columns, statistics, idf, pruned)
        if statistics is None or statistics.terms is None:
            raise empty_vocabulary(self.settings, 0, pruned)
        return Fitted(Vocabulary(statistics.terms), statistics, idf, pruned)

    def idf_of(self, statistics: TermStatistics | None) -> Array | None:
        if statistics is None:
            return None
        weights = self.settings.weights
        return weights.inverse_frequencies(statistics.documents, statistics.df, self._dtype)

    def with_idf(self, idf: Any) -> Vectorizer:
        """The same vectoriser with the user's own idf."""
        weights = np.require(idf, self._dtype, ("C", "W"))
        if weights.shape != (self.width,):
            raise ValueError(f"idf has shape {weights.shape}; there are {self.width:,} columns.")
        return replace(self, given=self.fitted._replace(idf=weights))

    @cached_property
    def width(self) -> int:
        return self.fitted.columns.width

    @property
    def vocabulary(self) -> Vocabulary:
        self.check_not_empty()
        if not isinstance(self.fitted.columns, Vocabulary):
            raise AttributeError(
                "Hashed columns have no vocabulary. bucket_terms(documents) lists their terms."
            )
        return self.fitted.columns

    @property
    def average_length(self) -> float:
        statistics = self.fitted.statistics
        if statistics is None or self.settings.weights.tf_scheme != "bm25":
            return 1.0
        return int(statistics.totals.sum()) / max(statistics.documents, 1)

    def check_not_empty(self) -> None:
        statistics = self.fitted.statistics
        if not self.width or (statistics is not None and not statistics.documents):
            documents = statistics.documents if statistics is not None else 0
            raise empty_vocabulary(self.settings, documents, self.fitted.pruned)

    @cached_property
    def _total(self) -> TermStatistics | None:
        return self.seen.total() if self.seen and self.seen.parts else None

    @cached_property
    def _selection(self) -> tuple[Array | None, dict[str, int]]:
        if self._total is None:
            return None, nothing_pruned()
        settings = self.settings
        by_df = settings.weights.tf_scheme == "binary"
        return settings.pruning.select(self._total, by_df, settings.as_sklearn, settings.n_jobs)

    @cached_property
    def _weigher(self) -> Weigher | None:
        settings = self.settings
        if (
            settings.gives_counts
            and settings.weights.tf_scheme == "count"
            and self.fitted.idf is None
        ):
            return None
        return Weigher(settings.weights, self.fitted.idf, self.average_length, self._dtype)

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        return self.settings.kernel_dtype

    def prepare(self) -> None:
        """Fail, or build what `transform` needs, before any thread starts."""
        _ = self._columns

    @cached_property
    def _columns(self) -> Columns:
        self.check_not_empty()
        self.fitted.columns.prepare()
        return self.fitted.columns

    def tally(self, batches: Iterable[Batch], keeps_ids: bool = False) -> TalliedCorpus:
        if self.fixed_columns:
            self.fixed_columns.prepare()
        n_jobs = self.settings.n_jobs
        return tally_corpus(batches, self.analyzer, self.fixed_columns, n_jobs, keeps_ids)

    def _fitted_on(self, corpus: TalliedCorpus) -> Vectorizer:
        """Also turns the places of the corpus's tallies into columns."""
        counted = self.plus(corpus.statistics)
        counted.check_not_empty()
        kept, fitted = counted._selection[0], counted.fitted
        if kept is not None and corpus.batches:
            corpus.renumber(kept, self.settings.n_jobs)
        if any(fitted.pruned.values()) or fitted.statistics is None:
            return replace(counted, given=fitted)
        return replace(counted, seen=RunningTotal([fitted.statistics]), given=fitted)

    def _sorted_rows(self, batch: Batch) -> SortedRows:
        columns = self._columns
        return sort_rows(*self.analyzer.ids(batch, columns.ids), columns.with_sign)

    def _assemble(self, blocks: list[SortedRows], n_jobs: int | None) -> Matrix:
        matrix = assemble(blocks, self.width, self._dtype, self._weigher, n_jobs)
        if self._dtype == self.settings.dtype:
            return matrix
        with np.errstate(over="ignore"):
            data = matrix.data.astype(self.settings.dtype)
        is_checked = self.settings.gives_counts and not self.settings.as_sklearn
        if is_checked and data.dtype != bool and (data != matrix.data).any():
            count, dtype = matrix.data[data != matrix.data][0], data.dtype
            raise ValueError(f"A count of {count:,} does not fit dtype={dtype}. Use numpy.int32.")
        return matrix._replace(data=data)
