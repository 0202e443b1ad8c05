"""Dense vectors in which texts on one subject lie together, learned from the texts alone.

Plain LSA keeps whatever words are frequent. Averaging each text's LSA vector over its nearest
neighbours, twice, leaves what a subject's texts have in common. A term's vector is then the sum of
those of its texts, and a text is placed by its terms, which needs no neighbours.
"""

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.discovery.dense import product, unit_rows
from docterm.discovery.features import heaviest_unit_rows
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.searcher import Searcher

_DIMENSIONS = 128
_POWER_STEPS = 3
_NEIGHBOURS = 15
_SEARCHED_TERMS = 48  # a text's heaviest: their lists are short
_OWN_LINK = 1e-3  # so that a text with no neighbour keeps its vector
_FREQUENCY_DAMPING = 0.6  # at 1 a term's vector is a mean, and rare terms would outweigh others
_NEIGHBOURS_SHARE = 0.5
_NOISE = 1e-7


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
