"""The methods of the vectorisers that learn their columns or their idf."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, Self

import numpy as np

from docterm.cluster import vectorizing
from docterm.cluster.partitions import is_distributed
from docterm.counts.statistics import TermStatistics
from docterm.counts.validation import checked_matrix
from docterm.estimators.base import Csr, EngineMethods, to_scipy, transformed
from docterm.estimators.glossary import documented
from docterm.runtime.arrays import Array
from docterm.vectorize.vectorizer import Vectorizer


@documented(X="A matrix that this vectoriser made.")
class LearningMethods(EngineMethods):
    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Add documents. The result is that of one `fit` on all of them."""
        engine = self._engine_to_extend()
        return self._extend(engine, _count(engine, raw_documents))

    def merge(self, other: LearningMethods) -> Self:
        """Add the documents that `other` has seen, in place, as `partial_fit` would."""
        if not isinstance(other, LearningMethods):
            raise TypeError(f"merge takes a fitted vectoriser, not a {type(other).__name__}.")
        if other._learned is None:
            raise other._not_fitted()
        engine = self._engine_to_extend()
        if type(self) is not type(other) or not self._overridden_stages():
            engine.check_can_add(other._learned)
        return self._extend(engine, other._learned.all_terms().total())

    @property
    def pruned_(self) -> dict[str, int]:
        """How many terms each of `min_df`, `max_df` and `max_features` removed."""
        if self._learned is None:
            raise self._not_fitted()
        return dict(self._learned.fitted.pruned)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The terms, in column order."""
        names = self._engine().vocabulary.names
        return np.fromiter(names, object, len(names))

    def inverse_transform(self, X: Any) -> list[Array]:
        """The terms that have a non-zero entry in each row."""
        vocabulary, rows = self._engine().vocabulary, checked_matrix(X, "X")
        if rows.width != vocabulary.width:
            raise ValueError(
                f"X has {rows.width:,} columns and the vocabulary {vocabulary.width:,}. "
                "Pass a matrix that this vectoriser made."
            )
        names = vocabulary.names_of(rows.indices)
        return [np.array(names[start:end], str) for start, end in pairwise(rows.indptr.tolist())]

    def _learn(self, engine: Vectorizer) -> Self:
        self._learned = engine
        self._ready = (self._engine_key(), engine)
        return self

    def _new_engine(self) -> Vectorizer:
        return Vectorizer.create(self._unfitted_settings())

    def _fit(self, documents: Any) -> Self:
        engine = self._new_engine()
        if is_distributed(documents):
            engine = engine.plus(vectorizing.count(engine, documents))
            engine.check_not_empty()
        else:
            engine = engine.fit(documents)
        self._travels_whole = False
        return self._learn(engine)

    def _fit_transform(self, documents: Any) -> Csr:
        if is_distributed(documents):
            return transformed(self._fit(documents)._engine(), documents)
        engine, matrix = self._new_engine().fit_transform(documents)
        self._travels_whole = False
        self._learn(engine)
        return to_scipy(matrix)

    def _engine_to_extend(self) -> Vectorizer:
        learned = self._learned
        if learned is None:
            return self._new_engine()
        learned.all_terms()
        settings = self._settings()
        engine = Vectorizer.create(settings, learned.analyzer.with_options(settings.terms))
        if not self._overridden_stages():  # their closures are new each time
            engine.check_can_add(learned)
        return engine.having_seen(learned)

    def _extend(self, engine: Vectorizer, statistics: TermStatistics) -> Self:
        self._travels_whole = True  # unfinished work must survive a trip between processes
        return self._learn(engine.plus(statistics))


def _count(engine: Vectorizer, documents: Any) -> TermStatistics:
    if is_distributed(documents):
        return vectorizing.count(engine, documents)
    return engine.count(documents)
