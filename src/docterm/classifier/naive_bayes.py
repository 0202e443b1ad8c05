"""Naive Bayes log-count ratios, which guide the SVM twice (after Wang and Manning, 2012).

A term with a large ratio is regularised less, and a little of the ratios is added to the weights.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel

# Chosen by cross-validation on the training parts of nine data sets; see docs/classifier.md.
_GUIDED_SHARE = 0.6
_BLEND = 0.35
_PSEUDO_COUNTS = 2


def count_documents(features: Matrix, members: Array) -> Array:
    """Groups × terms: how many of each group's rows hold the term. `members` is rows × groups."""
    counts = np.zeros((members.shape[1], features.width), np.float32)
    _count(features.indptr, features.indices, np.ascontiguousarray(members), counts)
    return counts


@dataclass(frozen=True)
class Ratios:
    values: Array  # classes × terms
    df: Array
    shares: Array

    @staticmethod
    def of(counts: Array, df: Array, shares: Array) -> Ratios:
        """Pseudo-counts are split as the real ones are, so an unseen term has a ratio of zero."""
        prior = (counts.sum(1, keepdims=True) + 1) / (df.sum() + 2)
        inside, outside = counts / prior, df - counts
        outside /= 1 - prior
        inside += _PSEUDO_COUNTS
        outside += _PSEUDO_COUNTS
        inside /= outside
        return Ratios(np.log(inside, out=inside), df, shares)

    def scales(self, lanes: int) -> Array:
        """(Terms + 1) × lanes, for the solver. The typical term's scale is its block's share."""
        squares = np.square(self.values)
        mean = (squares * self.df).sum(1, keepdims=True) / max(self.df.sum(), 1)
        squares *= _GUIDED_SHARE / np.maximum(mean, 1e-6)
        squares += 1 - _GUIDED_SHARE
        squares *= self.shares
        scales = np.ones((len(self.df) + 1, lanes), np.float32)
        scales[:-1, : len(squares)] = squares.T
        return scales

    def blended_into(self, weights: Array, sample_scores: Callable[[Array], Array]) -> Array:
        """Add the ratios, scaled by how much each model's scores vary over a sample of rows."""
        weights = np.ascontiguousarray(weights)
        ratios = np.zeros_like(weights)
        ratios[:-1] = (self.values * self.shares).T
        svm_scores, bayes_scores = sample_scores(weights), sample_scores(ratios)
        ratios[-1] = -bayes_scores.mean(0)
        ratios *= (_BLEND * svm_scores.std(0) / np.maximum(bayes_scores.std(0), 1e-3)).astype("f4")
        ratios += weights
        return ratios


@kernel
def _count(indptr: Array, indices: Array, members: Array, counts: Array) -> None:
    for row in range(len(members)):
        for group in range(members.shape[1]):
            if members[row, group]:
                for at in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
                    counts[group, unsigned(indices[at])] += 1
