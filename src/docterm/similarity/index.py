"""Search a collection of documents."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docterm.batches import documents as batching
from docterm.batches.containers import as_list
from docterm.batches.strings import Strings
from docterm.inspection.buckets import column_names
from docterm.runtime.checks import check_choice, check_count, check_number
from docterm.similarity.cosines import best_cosines
from docterm.similarity.hits import Hits
from docterm.similarity.latent import LatentSpace
from docterm.similarity.searcher import Searcher
from docterm.similarity.snippets import WIDTH, Snippet, snippet
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, require, write_model
from docterm.vectorize.saving import vectorizer_from_state, vectorizer_to_state
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer
from docterm.weights.options import WeightOptions

KIND = "index"
SCORINGS = ("bm25", "cosine", "lsa")
_BM25 = {"tf": "bm25", "idf": "bm25", "norm": None}
_COUNTS = WeightOptions(use_idf=False, norm=None)


class _Fitted(NamedTuple):
    vectorizer: Vectorizer
    query_vectorizer: Vectorizer
    scorer: Searcher | LatentSpace
    size: int


class Index:
    """Takes `TfidfVectorizer`'s options. `dimensions` is the number that `"lsa"` keeps."""

    def __init__(
        self, scoring: str = "bm25", *, dimensions: int | None = None, **options: Any
    ) -> None:
        check_choice("scoring", scoring, SCORINGS)
        if dimensions is not None:
            check_count("dimensions", dimensions)
            if scoring != "lsa":
                raise ValueError("dimensions has no effect here. Remove it, or use scoring='lsa'.")
        self.scoring, self.dimensions = scoring, dimensions
        self.settings = Settings.of(**(_BM25 | options if scoring == "bm25" else options))
        if scoring != "bm25" and self.settings.weights.norm != "l2":
            raise ValueError(f"scoring={scoring!r} needs rows of unit length. Remove norm.")
        if self.settings.dtype != self.settings.kernel_dtype or self.settings.gives_counts:
            raise ValueError("An index holds weights as numpy.float64 or float32. Remove dtype.")
        self._state: _Fitted | None = None
        self._texts: Strings | list[str] | None = None

    def __repr__(self) -> str:
        size = f", {self._state.size:,} documents" if self._state else ""
        return f"<Index: {self.scoring}{size}>"

    def fit(self, documents: Any) -> Index:
        vectorizer, matrix = Vectorizer.create(self.settings).fit_transform(documents)
        scorer: Searcher | LatentSpace
        if self.scoring == "lsa":
            scorer = LatentSpace.of(matrix, self.dimensions)
        else:
            scorer = Searcher.of(matrix, self.settings.n_jobs)
        return self._learn(vectorizer.without_pruned_terms(), scorer, matrix.height, None)

    def search(self, queries: Any, k: int = 10, min_score: float = 0) -> Hits:
        """Each query's `k` best documents, of those that score above zero and reach `min_score`."""
        check_count("k", k)
        check_number("min_score", min_score, 0)
        _, vectorizer, scorer, _ = self._fitted
        rows = vectorizer.transform([queries] if isinstance(queries, str) else queries)
        if self.scoring == "bm25":
            return scorer.best(rows, k, min_score, self.settings.n_jobs)
        return best_cosines(scorer, rows, k, min_score, self.settings.n_jobs)

    def explain(self, query: Any, document: int) -> Any:
        """A table of the query's terms that count towards a document's score, largest first.

        Its `score` column adds up to the hit's score, and its `share` column to one.
        """
        import pyarrow as pa

        _, vectorizer, scorer, size = self._fitted
        check_count("document", document, 0, size - 1)
        row = vectorizer.transform([query])
        scores = scorer.contributions(row, int(document))
        order = np.argsort(-scores, kind="stable")
        order = order[scores[order] != 0]
        terms = pa.array(column_names(vectorizer, row.indices[order], [query]), pa.string())
        shares = scores[order] / (scores.sum() or 1)
        return pa.table({"term": terms, "score": scores[order], "share": shares})

    def snippet(self, query: str, text: str, width: int = WIDTH) -> Snippet:
        """The part of `text` that best matches the query, and where the matching words are."""
        return snippet(self._fitted.vectorizer, query, text, width)

    @property
    def size(self) -> int:
        """The number of documents."""
        return self._fitted.size

    @property
    def texts(self) -> list[str] | None:
        """The texts that a loaded index was saved with, if any."""
        if isinstance(self._texts, Strings):
            self._texts = self._texts.to_list()
        return self._texts

    def save(self, path: PathLike, texts: Any = None) -> None:
        """The file holds no document unless `texts` gives one for each, to show beside hits."""
        vectorizer, _, scorer, size = self._fitted
        stored = None if texts is None else Strings.from_list(batching.texts(as_list(texts), 0))
        if stored is not None and len(stored) != size:
            raise ValueError(
                f"There are {len(stored):,} texts for {size:,} documents. Pass one for each."
            )
        state = {
            "scoring": self.scoring,
            "dimensions": self.dimensions,
            "engine": vectorizer_to_state(vectorizer),
            "scorer": scorer.to_state(),
            "texts": None if stored is None else stored.to_state(),
        }
        write_model(path, KIND, state)

    @classmethod
    def from_state(cls, state: State) -> Index:
        vectorizer = vectorizer_from_state(state["engine"])
        options = vectorizer.settings.to_options()
        index = cls(state["scoring"], dimensions=state["dimensions"], **options)
        statistics = vectorizer.fitted.statistics
        size = statistics.documents if statistics else 0
        require(size, "number of documents")
        kind = LatentSpace if index.scoring == "lsa" else Searcher
        scorer = kind.from_state(state["scorer"], size, vectorizer.width)
        texts = None if state["texts"] is None else Strings.from_state(state["texts"])
        require(texts is None or len(texts) == size, "number of texts")
        return index._learn(vectorizer, scorer, size, texts)

    def _learn(
        self,
        vectorizer: Vectorizer,
        scorer: Searcher | LatentSpace,
        size: int,
        texts: Strings | None,
    ) -> Index:
        # Queries are texts even if the documents were files.
        terms = replace(vectorizer.settings.terms, input="content")
        vectorizer = vectorizer.with_settings(replace(vectorizer.settings, terms=terms))
        for_queries = vectorizer
        if self.scoring == "bm25":  # its idf is on the documents' side
            counting = vectorizer.with_settings(replace(vectorizer.settings, weights=_COUNTS))
            for_queries = replace(counting, given=counting.fitted._replace(idf=None))
        self._state = _Fitted(vectorizer, for_queries, scorer, size)
        self._texts = texts
        return self

    @property
    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise ValueError("This Index is not fitted yet. Call fit with your documents.")
        return self._state
