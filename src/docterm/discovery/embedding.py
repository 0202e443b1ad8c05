"""Dense vectors in which texts on one subject lie together, learned from the texts alone.

Each word counts twice: whole, and by its first few letters, which stand in for a stemmer.

Plain LSA keeps whatever words are frequent. Averaging each text's LSA vector over its nearest
neighbours, twice, leaves what a subject's texts have in common. A term's vector is then the sum of
those of its texts, and a text is placed by its terms, which needs no neighbours.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from docterm.batches.strings import offsets_of
from docterm.counts.columns import Vocabulary
from docterm.counts.matrix import Matrix
from docterm.discovery.dense import product, unit_rows
from docterm.inspection.keywords import heaviest_entries
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.searcher import Searcher
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_PREFIX_LETTERS = 4
_LEAST_IDF = 2  # more than is usual, since the word that names a topic is a common one
_UNTOPICAL = r"^([\pN.,]+|[a-z])$"  # numbers, and what is left of "it'd" or "U.S."
_MOST_TERMS = 96  # of one text: the rest of a long one add time, and little else
_DIMENSIONS = 128
_POWER_STEPS = 3
_NEIGHBOURS = 15
_SEARCHED_TERMS = 48  # a text's heaviest: their lists are short
_OWN_LINK = 1e-3  # so that a text with no neighbour keeps its vector
_FREQUENCY_DAMPING = 0.6  # at 1 a term's vector is a mean, and rare terms would outweigh others
_NEIGHBOURS_SHARE = 0.5
_NOISE = 1e-7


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


def by_terms(rows: Matrix, terms: Array, n_jobs: int | None) -> Array:
    """Unit vectors for texts, from those of their terms alone."""
    return unit_rows(product(rows.to_scipy(), terms, n_jobs))


def embed(rows: Matrix, random: np.random.Generator, n_jobs: int | None) -> tuple[Array, Array]:
    """The terms' vectors, and the texts' unit vectors, by their terms and by their neighbours."""
    by_text = rows.to_scipy()
    by_term = by_text.T.tocsr()
    vectors = unit_rows(_latent(by_text, by_term, random, n_jobs))
    graph = _neighbours(rows, n_jobs)
    smoothed = unit_rows(product(graph, product(graph, vectors, n_jobs), n_jobs))
    terms = product(by_term, smoothed - smoothed.mean(axis=0), n_jobs)
    terms /= np.maximum(by_term.sum(axis=1), _NOISE)[:, None] ** _FREQUENCY_DAMPING
    return terms, unit_rows(by_terms(rows, terms, n_jobs) + _NEIGHBOURS_SHARE * smoothed)


def _latent(by_text: Csr, by_term: Csr, random: np.random.Generator, n_jobs: int | None) -> Array:
    """The rows within their leading subspace. Its axes do not matter, so no SVD is needed."""
    vectors = random.standard_normal((by_text.shape[0], _DIMENSIONS), np.float32)
    for _ in range(_POWER_STEPS):
        basis = product(by_term, vectors, n_jobs)
        strengths, axes = np.linalg.eigh((basis.T @ basis).astype(float))
        is_real = strengths > _NOISE * strengths[-1]
        orthonormal = (axes[:, is_real] / np.sqrt(strengths[is_real])).astype(np.float32)
        vectors = product(by_text, basis, n_jobs) @ orthonormal
    return vectors


def _neighbours(rows: Matrix, n_jobs: int | None) -> Csr:
    """Links both ways, by the cosine of the sparse rows. Each text's links add up to one."""
    from scipy import sparse

    rows = heaviest_unit_rows(rows, _SEARCHED_TERMS)
    hits = Searcher.of(rows, n_jobs).best(rows, _NEIGHBOURS, 0, n_jobs)
    hits = hits.take(hits.query != hits.document)
    links = sparse.coo_array((hits.score, (hits.query, hits.document)), shape=(rows.height,) * 2)
    links = links + links.T + _OWN_LINK * sparse.eye_array(rows.height)
    return (sparse.diags_array(1 / links.sum(axis=1)) @ links).tocsr().astype(np.float32)
