"""Counts and ranks that scores are made of. None is as large as rows × classes."""

from typing import Any, NamedTuple

import numpy as np

from docterm.model.scores.intervals import Interval, Z, grouped_variance
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array

_CALIBRATION_BINS = 10


class ClassCounts:
    """For each class: its rows, the rows that were given it, and the rows that are both."""

    def __init__(self, truth: Labels, predicted: Labels) -> None:
        classes = max(len(truth.classes), len(predicted.classes))
        self._truth, self._predicted = truth, predicted
        self._is_hit = np.isin(
            truth.code_rows * classes + truth.codes,
            predicted.code_rows * classes + predicted.codes,
            assume_unique=True,
        )
        self.support, self.predicted, self.hits = (
            np.bincount(codes, minlength=classes)
            for codes in (truth.codes, predicted.codes, truth.codes[self._is_hit])
        )
        self.precision = self.hits / np.maximum(self.predicted, 1)
        self.recall = self.hits / np.maximum(self.support, 1)
        self.f1 = _f1(self.hits, self.support + self.predicted)

    @property
    def is_right(self) -> Array:
        """Whether each row was given all of its labels, and no other."""
        truth, predicted = np.diff(self._truth.rows), np.diff(self._predicted.rows)
        return np.asarray((self._row_hits == truth) & (self._row_hits == predicted))

    @property
    def micro_f1_influence(self) -> Array:
        """How far each row moves the score."""
        sizes = np.diff(self._truth.rows) + np.diff(self._predicted.rows)
        return np.asarray((2 * self._row_hits - self.micro_f1 * sizes) / max(sizes.sum(), 1))

    @property
    def _row_hits(self) -> Array:
        return np.bincount(self._truth.code_rows[self._is_hit], minlength=len(self._truth))

    @property
    def micro_f1(self) -> float:
        return float(_f1(self.hits.sum(), self.support.sum() + self.predicted.sum()))

    @property
    def macro_f1(self) -> float:
        """Over the classes that occur, among the labels or the predictions."""
        return float(self.f1.sum() / self._occurring)

    def macro_f1_interval(self, groups: Array) -> Interval:
        """From how far each row moves the F1 of the classes that it has or was given."""
        sizes = self.support + self.predicted
        truth, predicted, influence = self._truth, self._predicted, np.zeros(len(groups))
        for labels, credit in ((truth, 2 * self._is_hit), (predicted, 0)):
            moves = (credit - self.f1[labels.codes]) / sizes[labels.codes]
            influence += np.bincount(labels.code_rows, moves, len(groups))
        # A class that is always or never right shows no spread, though one more row could move it.
        unseen = np.square(2 / sizes[sizes > 0]).sum()
        margin = Z * (grouped_variance(influence, groups) + unseen) ** 0.5 / self._occurring
        return Interval(max(self.macro_f1 - margin, 0.0), min(self.macro_f1 + margin, 1.0))

    @property
    def _occurring(self) -> int:
        return max(int(np.count_nonzero(self.support + self.predicted)), 1)


class Ranking(NamedTuple):
    """The rows at or above each distinct score, from the highest score down."""

    scores: Array
    rows: Array
    hits: Array
    steps: Array  # for each row, the place of its score in the arrays above

    @staticmethod
    def of(scores: Array, is_positive: Array) -> "Ranking":
        negated, steps = np.unique(-scores, return_inverse=True)
        rows, hits = np.bincount(steps).cumsum(), np.bincount(steps, is_positive).cumsum()
        return Ranking(-negated, rows, hits, steps)

    @property
    def precision(self) -> Array:
        return np.asarray(self.hits / self.rows)


def calibration_error(confidence: Array, is_right: Array) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(abs(np.bincount(bins, is_right - confidence)).sum() / len(bins))


def ranks(values: Array) -> Array:
    """From 1. Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[places])


def _f1(hits: Any, true_and_predicted: Any) -> Any:
    return 2 * hits / np.maximum(true_and_predicted, 1)
