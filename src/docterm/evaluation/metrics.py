"""Scores and their 95% intervals. Copies are not independent, so intervals count groups."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from docterm.runtime.arrays import Array
from docterm.targets.labels import Labels

_Z = 1.959964
_RESAMPLES = 200
_CALIBRATION_BINS = 10


class Interval(NamedTuple):
    low: float
    high: float


def accuracy_interval(is_right: Array, groups: Array) -> Interval:
    """Wilson's interval, on the number of independent rows that would vary as much."""
    share, sizes = is_right.mean(), np.bincount(groups)
    variance = np.square(np.bincount(groups, is_right - share)).sum() / len(groups) ** 2
    rows = len(groups) ** 2 / np.square(sizes).sum()
    if variance > 0:
        rows = min(share * (1 - share) / variance, len(groups))
    middle = share + _Z**2 / (2 * rows)
    margin = _Z * math.sqrt(share * (1 - share) / rows + (_Z / (2 * rows)) ** 2)
    low, high = ((middle + side * margin) / (1 + _Z**2 / rows) for side in (-1, 1))
    return Interval(float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))


def paired_difference(ours: Array, theirs: Array, groups: Array) -> tuple[float, Interval, float]:
    """The difference in accuracy, its interval and its p-value: McNemar's test, by groups."""
    gaps = np.bincount(groups, ours.astype(int) - theirs)
    difference = float(gaps.sum() / len(groups))
    error = math.sqrt(np.square(gaps).sum() + 1) / len(groups)  # + 1: Agresti and Min's correction
    interval = Interval(max(difference - _Z * error, -1), min(difference + _Z * error, 1))
    return difference, interval, math.erfc(abs(difference) / error / math.sqrt(2))


class ClassCounts:
    """For each class: its rows, the rows that were given it, and the rows that are both."""

    def __init__(self, truth: Labels, predicted: Labels) -> None:
        self._true, self._predicted = _indicator_matrix(truth), _indicator_matrix(predicted)
        self._hits = self._true.multiply(self._predicted).tocsr()
        self.support, self.predicted, self.hits = (
            matrix.sum(0) for matrix in (self._true, self._predicted, self._hits)
        )
        self.f1 = _f1(self.hits, self.support + self.predicted)

    @property
    def micro_f1(self) -> float:
        return float(_f1(self.hits.sum(), self.support.sum() + self.predicted.sum()))

    @property
    def macro_f1(self) -> float:
        return _macro_f1(self.hits, self.support + self.predicted)

    def macro_f1_interval(self, groups: Array, seed: int) -> Interval:
        """From the spread of the score when groups are resampled."""
        random, hits, both = (
            np.random.default_rng(seed),
            self._hits.T,
            (self._true + self._predicted).T,
        )
        draws = (random.poisson(1, groups.max() + 1)[groups] for _ in range(_RESAMPLES))
        margin = _Z * float(np.std([_macro_f1(hits @ draw, both @ draw) for draw in draws]))
        return Interval(max(self.macro_f1 - margin, 0), min(self.macro_f1 + margin, 1))

    def confusion_matrix(self, is_multi: bool) -> Array:
        """True × predicted classes or, with several labels, a 2 × 2 matrix for each."""
        if not is_multi:
            return np.asarray((self._true.T @ self._predicted).toarray())
        extra, missed = self.predicted - self.hits, self.support - self.hits
        neither = self._true.shape[0] - self.support - extra
        return np.stack([neither, extra, missed, self.hits], 1).reshape(-1, 2, 2)


def calibration_error(confidence: Array, is_right: Array) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(abs(np.bincount(bins, is_right - confidence)).sum() / len(bins))


def _indicator_matrix(labels: Labels) -> Any:
    parts = np.ones(len(labels.codes), np.int64), (labels.owners, labels.codes)
    return sparse.csr_array(parts, shape=(len(labels), len(labels.classes)))


def _f1(hits: Any, true_and_predicted: Any) -> Any:
    return 2 * hits / np.maximum(true_and_predicted, 1)


def _macro_f1(hits: Array, true_and_predicted: Array) -> float:
    """Over the classes that occur, among the labels or the predictions."""
    return float(_f1(hits, true_and_predicted).sum() / max(np.count_nonzero(true_and_predicted), 1))
