"""Labelled rows as the trainer sees them. A cluster holds one of these for each partition."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.columns import take_rows
from docterm.classifier.features import Features, add_product
from docterm.classifier.labels import Labels
from docterm.classifier.naive_bayes import count_documents
from docterm.classifier.solver import Descent
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array

FOLDS = 5
EVERY_ROW = FOLDS  # the fold that holds no row out


class Task(NamedTuple):
    """A few classes, to be learned from all rows but those of one fold."""

    fold: int
    classes: range

    @property
    def tolerance(self) -> float:
        """The duality gap to stop at. Accuracy stays put below 2%, and calibration below 10%."""
        return 0.02 if self.fold == EVERY_ROW else 0.1


class HeldOut(NamedTuple):
    texts: Any
    labels: Labels
    weights: Array


@dataclass(frozen=True, eq=False)
class Examples:
    texts: Any
    matrix: Matrix
    labels: Labels
    sample_weights: Array
    costs: Array
    folds: Array

    @staticmethod
    def of(
        texts: Any,
        features: Features,
        matrix: Matrix,
        labels: Labels,
        sample_weights: Array,
        class_costs: Array,
        seed: int,
    ) -> Examples:
        """A row's fold comes from its words, so that copies share one, on any machine."""
        projection = np.zeros((matrix.width, 1), np.float32)
        block = next(index for index, share in enumerate(features.shares) if share)
        start, end = features.edges[block : block + 2]
        projection[start:end, 0] = np.random.default_rng(seed).random(end - start)
        keys = np.zeros((matrix.height, 1))
        add_product(matrix, projection, keys)
        folds = (keys[:, 0].astype(np.float32).view(np.uint32) >> 4) % FOLDS
        label_counts = np.diff(labels.rows)
        total = np.bincount(labels.owners, class_costs[labels.codes], len(labels))
        costs = np.where(label_counts, total / np.maximum(label_counts, 1), np.median(class_costs))
        costs = (costs * sample_weights).astype(np.float32)
        return Examples(texts, matrix, labels, sample_weights, costs, folds)

    def df(self, fold: int) -> Array:
        return count_documents(self.matrix, self._takes_part(fold)[:, None])[0]

    def class_counts(self, task: Task) -> Array:
        members = self.labels.indicators(task.classes) & self._takes_part(task.fold)[:, None]
        return count_documents(self.matrix, members)

    def descent(self, task: Task, scales: Array) -> Descent:
        signs = np.zeros((len(self.labels), scales.shape[1]), np.int8)
        signs[:, : len(task.classes)] = self.labels.indicators(task.classes) * np.int8(2) - 1
        return Descent.start(signs, self.costs * (self.folds != task.fold), scales)

    def solve(self, task: Task, scales: Array, seed: int) -> Array:
        descent = self.descent(task, scales)
        if not descent.run(self.matrix, task.tolerance, seed):
            warnings.warn("The solver did not converge. Lower C, or use norm='l2'.", stacklevel=2)
        return descent.weights

    def sample(self, most: int) -> Matrix:
        rows = self.matrix.to_scipy()[_evenly(np.flatnonzero(self.costs), most)]
        return Matrix(rows.indptr, rows.indices, rows.data, self.matrix.width)

    def held_out(self, fold: int, most: int) -> HeldOut:
        rows = _evenly(np.flatnonzero((self.folds == fold) & (self.costs > 0)), most)
        return HeldOut(
            take_rows(self.texts, rows), self.labels.take(rows), self.sample_weights[rows]
        )

    def _takes_part(self, fold: int) -> Array:
        return np.asarray((self.folds != fold) & (self.costs > 0))


def _evenly(rows: Array, most: int) -> Array:
    """At random rather than by a stride, which could keep step with a pattern in the labels."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).permutation(rows)[:most])
