"""Search a collection of documents."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docterm.batches import documents as batching
from docterm.batches.containers import as_list
from docterm.batches.strings import Strings
from docterm.inspection.buckets import column_terms
from docterm.inspection.notebook import displayable
from docterm.runtime.checks import check_choice, check_count, check_number
from docterm.similarity.cosines import best_cosines
from docterm.similarity.hits import Hits
from docterm.similarity.latent import LatentSpace
from docterm.similarity.searcher import Searcher
from docterm.similarity.snippets import WIDTH, Snippet, snippet
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, require, write_model
from docterm.storage.pickling import unversioned, versioned
from docterm.vectorize.saving import refuse_code, vectorizer_from_state, vectorizer_to_state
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
    """A searchable collection of documents. Once fitted, it can be shared between threads.

    Parameters
    ----------
    scoring
        `"bm25"`, `"cosine"` of TF-IDF rows, or `"lsa"`, which also finds related words.
    dimensions
        How many `"lsa"` keeps. `None` chooses from the size of the collection, up to 256.
    **options
        Those of `TfidfVectorizer`, such as `stem`, `stop_words` and `n_jobs`.
    """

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
        self._names: list[str] | None = None

    def __repr__(self) -> str:
        size = f", {self._state.size:,} documents" if self._state else ""
        return f"<Index: {self.scoring}{size}>"

    def __getstate__(self) -> State:
        own = {"scoring": self.scoring, "dimensions": self.dimensions}
        fitted = self._state and self._to_state(self.texts, self._names)
        return versioned({"parameters": own | self.settings.to_options(), "fitted": fitted})

    def __setstate__(self, pickled: State) -> None:
        state = unversioned(pickled)
        if state is None:  # format 1 pickled the attributes themselves
            vars(self).update(pickled, _names=None)
            return
        vars(self).update(vars(Index(**state["parameters"])))
        if fitted := state["fitted"]:
            vectorizer = vectorizer_from_state(fitted["engine"])
            self._restore(vectorizer.with_threads(self.settings.n_jobs), fitted)

    def fit(self, documents: Any) -> Index:
        """Index a list, column or iterable of `documents`, which are numbered from zero."""
        vectorizer, matrix = Vectorizer.create(self.settings).fit_transform(documents)
        scorer: Searcher | LatentSpace
        if self.scoring == "lsa":
            scorer = LatentSpace.of(matrix, self.dimensions)
        else:
            scorer = Searcher.of(matrix, self.settings.n_jobs)
        return self._learn(vectorizer.without_pruned_terms(), scorer, matrix.height)

    def search(self, queries: Any, k: int = 10, min_score: float = 0) -> Hits:
        """Each query's best documents, of those that score above zero.

        Parameters
        ----------
        queries
            One string, or a list, column or iterable of them.
        k
            The most hits for each query.
        min_score
            The least score of a hit.
        """
        check_count("k", k)
        check_number("min_score", min_score, 0)
        _, vectorizer, scorer, _ = self._fitted
        rows = vectorizer.transform([queries] if isinstance(queries, str) else queries)
        if self.scoring == "bm25":
            return scorer.best(rows, k, min_score, self.settings.n_jobs)
        return best_cosines(scorer, rows, k, min_score, self.settings.n_jobs)

    def explain(self, query: Any, document: int) -> pa.Table:
        """Why the `document` of that number matches one `query`.

        Returns an Arrow table of the query's terms that count, largest first. Its `score` column
        adds up to the hit's score, and its `share` column to one.
        """
        _, vectorizer, scorer, size = self._fitted
        check_count("document", document, 0, size - 1)
        row = vectorizer.transform([query])
        scores = scorer.contributions(row, int(document))
        order = np.argsort(-scores, kind="stable")
        order = order[scores[order] != 0]
        terms = pa.array(column_terms(vectorizer, row.indices[order], [query]), pa.string())
        shares = scores[order] / (scores.sum() or 1)
        return displayable(pa.table({"term": terms, "score": scores[order], "share": shares}))

    def snippet(self, query: str, text: str, width: int = WIDTH) -> Snippet:
        """At most `width` characters of `text` around the words that best match one `query`."""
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

    @property
    def names(self) -> list[str] | None:
        """The names that a loaded index was saved with, if any."""
        return self._names

    def save(self, path: PathLike, texts: Any = None, names: Any = None) -> None:
        """Write a model file, which `docterm.load` opens.

        Parameters
        ----------
        path
            Where to write it. A failure leaves an older file there whole.
        texts
            A text for each document, to show beside hits. Without them, the file holds only terms.
        names
            A name for each document, such as that of its file.
        """
        state = self._to_state(texts, names)
        refuse_code(state["engine"]["options"])
        write_model(path, KIND, state)

    @classmethod
    def from_state(cls, state: State) -> Index:
        """The index that a model file's `state` describes."""
        vectorizer = vectorizer_from_state(state["engine"])
        options = vectorizer.settings.to_options()
        index = cls(state["scoring"], dimensions=state["dimensions"], **options)
        index._restore(vectorizer, state)
        return index

    def _restore(self, vectorizer: Vectorizer, state: State) -> None:
        statistics = vectorizer.fitted.statistics
        size = statistics.documents if statistics else 0
        require(size, "number of documents")
        kind = LatentSpace if self.scoring == "lsa" else Searcher
        self._learn(vectorizer, kind.from_state(state["scorer"], size, vectorizer.width), size)
        stored = state["texts"], state.get("names")
        texts, names = (None if each is None else Strings.from_state(each) for each in stored)
        require(
            all(each is None or len(each) == size for each in (texts, names)), "number of texts"
        )
        self._texts, self._names = texts, None if names is None else names.to_list()

    def _to_state(self, texts: Any, names: Any) -> State:
        vectorizer, _, scorer, size = self._fitted
        return {
            "scoring": self.scoring,
            "dimensions": self.dimensions,
            "engine": vectorizer_to_state(vectorizer),
            "scorer": scorer.to_state(),
            "texts": _one_each(texts, "texts", size),
            "names": _one_each(names, "names", size),
        }

    def _learn(self, vectorizer: Vectorizer, scorer: Searcher | LatentSpace, size: int) -> Index:
        vectorizer = vectorizer.taking_texts()  # queries are texts even if the documents were files
        # BM25 has its idf on the documents' side.
        for_queries = vectorizer.with_weights(_COUNTS) if self.scoring == "bm25" else vectorizer
        self._state = _Fitted(vectorizer, for_queries, scorer, size)
        self._texts = self._names = None
        return self

    @property
    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise ValueError("This Index is not fitted yet. Call fit with your documents.")
        return self._state


def _one_each(strings: Any, what: str, size: int) -> State | None:
    if strings is None:
        return None
    stored = Strings.from_list(batching.texts(as_list(strings), 0))
    if len(stored) != size:
        raise ValueError(
            f"There are {len(stored):,} {what} for {size:,} documents. Pass one for each."
        )
    return stored.to_state()
