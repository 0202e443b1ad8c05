"""Give each distinct text a topic."""

from typing import Any

import numpy as np

from docterm.batches.containers import take_rows
from docterm.discovery.clustering import cluster, sums_by
from docterm.discovery.dense import unit_rows
from docterm.discovery.embedding import by_terms, embed
from docterm.discovery.features import TopicFeatures
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.joining import members_of

NO_TOPIC = -1
# Topics are learned from this many texts, since neighbours take more than linear time.
_MOST_LEARNED = 20_000
_LEAST_FIT = 0.5  # of a text that repeats, as a share of the mean in its topic


def assign(
    texts: Any, rows: Array, copies: Array, k: int | None, seed: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """For the texts in `rows`, each of which stands for a number of `copies`.

    Gives their topics, and their cosines with the topics' centres: zero if they were not sampled.
    """
    random = np.random.default_rng(seed)
    found, typicality = np.full(len(rows), NO_TOPIC), np.zeros(len(rows), np.float32)
    # A text is as likely to be sampled as if each of its copies were drawn.
    order = np.argsort(random.exponential(size=len(rows)) / copies)
    sample, rest = np.sort(order[:_MOST_LEARNED]), np.sort(order[_MOST_LEARNED:])
    fitted = TopicFeatures.fit_transform(take_rows(texts, rows[sample]), copies[sample] > 1, n_jobs)
    if fitted is None:
        return found, typicality
    features, matrix = fitted
    (terms, vectors), has_terms = embed(matrix, random, n_jobs), np.diff(matrix.indptr) > 0
    vectors, learned = vectors[has_terms], sample[has_terms]
    topics = cluster(vectors, k, random)
    centres = unit_rows(sums_by(topics, vectors))
    typicality[learned] = np.einsum("ij,ij->i", vectors, centres[topics])
    # Copies count once, so they win no centre, and would swamp a topic that they do not fit.
    is_stray = copies[learned] > 1
    if is_stray.any():
        is_stray &= _shares_few_terms(matrix.to_scipy()[has_terms], topics)
    found[learned] = np.where(is_stray, NO_TOPIC, topics)
    if len(rest):
        centres = unit_rows(sums_by(topics, by_terms(matrix, terms, n_jobs)[has_terms]))
    for start in range(0, len(rest), _MOST_LEARNED):
        part = rest[start : start + _MOST_LEARNED]
        matrix = features.transform(take_rows(texts, rows[part]))
        nearest = (by_terms(matrix, terms, n_jobs) @ centres.T).argmax(axis=1)
        found[part] = np.where(np.diff(matrix.indptr) > 0, nearest, NO_TOPIC)
    return found, typicality


def _shares_few_terms(rows: Csr, topics: Array) -> Array:
    """With the other texts of its topic. Vectors would not tell, being those of its neighbours."""
    sums = (members_of(topics) @ rows).tocsr()
    texts = np.arange(len(topics)).repeat(np.diff(rows.indptr))
    others = np.asarray(sums[topics[texts], rows.indices]).ravel() - rows.data
    shared = np.bincount(texts, rows.data * others, len(topics))
    usual = np.bincount(topics, shared) / np.bincount(topics)
    return np.asarray(shared < _LEAST_FIT * usual[topics])
