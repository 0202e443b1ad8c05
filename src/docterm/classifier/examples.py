"""Labelled rows as the trainer sees them. A cluster holds one of these for each partition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import take_rows
from docterm.batches.documents import Batch
from docterm.classifier.features import Features, add_product
from docterm.classifier.model import per_class
from docterm.classifier.naive_bayes import count_documents
from docterm.classifier.solver import Descent, warn_not_converged
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.threads import ordered_map
from docterm.targets.labels import Labels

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
    scores: Array
    truth: Array
    coverage: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Examples:
    texts: Any
    matrix: Matrix
    labels: Labels
    sample_weights: Array
    costs: Array
    folds: Array
    _samples: dict[int, Matrix] = field(default_factory=dict)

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
        return count_documents(self.matrix, self._takes_part(fold)[:, None]).ravel()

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
            warn_not_converged()
        return descent.weights

    def sample_scores(self, weights: Array, most: int) -> Array:
        """Some rows' scores, without the intercepts."""
        if most not in self._samples:
            rows = self.matrix.to_scipy()[_evenly(np.flatnonzero(self.costs), most)]
            self._samples[most] = Matrix(rows.indptr, rows.indices, rows.data, self.matrix.width)
        scores = np.zeros((self._samples[most].height, weights.shape[1]))
        add_product(self._samples[most], weights, scores)
        return scores

    def held_out(self, fold: int, features: Features, weights: Array, most: int) -> list[HeldOut]:
        """Score rows of the fold from their text, as new texts will be."""

        def score(batches: Sequence[Batch]) -> tuple[Array, Array]:
            return per_class(features.scores(batches, weights)), features.coverage(batches)

        rows = _evenly(np.flatnonzero((self.folds == fold) & (self.costs > 0)), most)
        batches = features.batches(take_rows(self.texts, rows))
        parts, classes = [], range(len(self.labels.classes))
        for scores, coverage in ordered_map(score, batches, features.blocks[0].settings.n_jobs):
            own, rows = np.split(rows, [len(scores)])
            truth = self.labels.take(own).indicators(classes)
            parts.append(HeldOut(scores, truth, coverage, self.sample_weights[own]))
        return parts

    def __sizeof__(self) -> int:
        """Tells a scheduler to bring work to these rows, rather than move them."""
        return int(self.matrix.data.nbytes + self.matrix.indices.nbytes)

    def _takes_part(self, fold: int) -> Array:
        return np.asarray((self.folds != fold) & (self.costs > 0))


def _evenly(rows: Array, most: int) -> Array:
    """At random rather than by a stride, which could keep step with a pattern in the labels."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).permutation(rows)[:most])
