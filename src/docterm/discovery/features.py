"""TF-IDF rows that suit any language, for finding topics.

Each word counts twice: whole, and by its first few letters, which stand in for a stemmer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from docterm.batches.strings import offsets_of
from docterm.counts.columns import Vocabulary
from docterm.counts.matrix import Matrix
from docterm.inspection.keywords import heaviest_entries
from docterm.runtime.arrays import Array, Csr
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_PREFIX_LETTERS = 4
_LEAST_IDF = 2  # more than is usual, since the word that names a topic is a common one
_UNTOPICAL = r"^([\pN.,]+|[a-z])$"  # numbers, and what is left of "it'd" or "U.S."
_MOST_TERMS = 96  # of one text: the rest of a long one add time, and little else


@dataclass(frozen=True, eq=False)
class TopicFeatures:
    counter: Vectorizer
    terms_of_words: Csr
    idf: Array

    @staticmethod
    def fit_transform(
        texts: Any, is_repeated: Array, n_jobs: int | None
    ) -> "tuple[TopicFeatures, Matrix] | None":
        """`None` if no two texts share a term. A text that `is_repeated` shares all of its own."""
        counts = {"use_idf": False, "norm": None, "dtype": np.float32, "n_jobs": n_jobs}
        blank = Vectorizer.create(Settings.of(stop_words="english", **counts))
        counter = blank.plus(statistics := blank.count(texts))
        if not len(statistics):
            return None
        words = counter.transform(texts).to_scipy()
        terms_of_words = _word_and_prefix(counter.vocabulary)
        terms = words @ terms_of_words
        df = np.bincount(terms.indices, minlength=terms.shape[1])
        is_shared = df > 1
        is_shared[terms[is_repeated].indices] = True
        if not is_shared.any():
            return None
        idf = (np.log(terms.shape[0] / df[is_shared]) + _LEAST_IDF).astype(np.float32)
        features = TopicFeatures(counter, terms_of_words[:, is_shared], idf)
        return features, features._weighted(terms[:, is_shared])

    def transform(self, texts: Any) -> Matrix:
        return self._weighted(self.counter.transform(texts).to_scipy() @ self.terms_of_words)

    def _weighted(self, counts: Csr) -> Matrix:
        weights = (1 + np.log(counts.data)) * self.idf[counts.indices]
        matrix = Matrix(counts.indptr, counts.indices, weights, len(self.idf))
        return heaviest_unit_rows(matrix, _MOST_TERMS)


def heaviest_unit_rows(matrix: Matrix, most: int) -> Matrix:
    """Each row's heaviest entries, scaled to unit length."""
    indptr, indices, data, width = heaviest_entries(matrix, most)
    squares = np.diff(np.append(0, np.cumsum(data**2))[indptr])
    data = data / np.sqrt(squares).repeat(np.diff(indptr))
    return Matrix(indptr, indices, data.astype(np.float32), width)


def _word_and_prefix(vocabulary: Vocabulary) -> Csr:
    words = vocabulary.terms.to_arrow()
    prefixes = pc.utf8_slice_codeunits(words, 0, _PREFIX_LETTERS).dictionary_encode()
    is_kept = ~pc.match_substring_regex(words, _UNTOPICAL).to_numpy(zero_copy_only=False)
    columns = np.stack([np.arange(len(words)), len(words) + prefixes.indices.to_numpy()], 1)[
        is_kept
    ]
    starts, ones = offsets_of(2 * is_kept), np.ones(columns.size, np.float32)
    parts = starts.astype(np.int32), columns.ravel().astype(np.int32), ones
    return Matrix(*parts, len(words) + len(prefixes.dictionary)).to_scipy()
