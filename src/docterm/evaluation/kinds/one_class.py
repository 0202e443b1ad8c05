"""One class a row, out of several."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from docterm.evaluation.kinds.base import Answers
from docterm.evaluation.kinds.labelled import Labelled, LabelledEvaluation, places_among
from docterm.model.scores import metrics
from docterm.model.scores.figures import Figure, amount, percent
from docterm.model.scores.spelling import label_text
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted

_RATING = re.compile(r"\s*([-+]?\d{1,3}(?:\.\d+)?)\s*(?:stars?|★|/\s*\d+)?\s*", re.IGNORECASE)
_FEWEST_STEPS, _MOST_STEPS = 3, 21


class ClassEvaluation(LabelledEvaluation):
    exported: ClassVar[tuple[str, ...]] = (*LabelledEvaluation.exported, "mae")

    @property
    def majority_accuracy(self) -> float:
        return float(self.counts.support.max() / len(self.rows))

    @property
    def calibration_error(self) -> float | None:
        """The mean gap between confidence and accuracy, over ten bins."""
        if np.isnan(self.confidence).any():
            return None
        return metrics.calibration_error(self.confidence, self.is_right)

    @property
    def confusion_matrix(self) -> Array:
        """True × predicted, in the order of `classes`."""
        size = len(self.classes)
        cells = self.truth.codes * size + self.predicted.codes
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    @cached_property
    def mae(self) -> float | None:
        """The mean absolute error, if the classes could be ratings: 3 to 21 numbers."""
        if not _FEWEST_STEPS <= len(self.classes) <= _MOST_STEPS:
            return None
        found = [_RATING.fullmatch(label_text(label)) for label in self.classes.tolist()]
        ratings = np.array([float(match[1]) for match in found if match])
        if len(ratings) < len(found):
            return None
        return float(abs(ratings[self.truth.codes] - ratings[self.predicted.codes]).mean())

    @property
    def headline(self) -> str:
        return f"The model gets {percent(self.accuracy)} of rows right"

    @property
    def subject(self) -> str:
        return counted(len(self.classes), "class", "classes")

    @property
    def sections(self) -> tuple[str, ...]:
        return "confusion", "classes", "terms", "mistakes", "confidence"

    def figures(self) -> list[Figure]:
        if self.mae is None:
            return super().figures()
        detail = "mean absolute error, if the classes are ratings"
        meaning = "If the classes are ratings: how far off the average prediction is."
        return [*super().figures(), Figure("MAE", amount(self.mae), detail, meaning)]


class OneClass(Labelled):
    result: ClassVar[type[ClassEvaluation]] = ClassEvaluation

    def of_estimator(self, fitted: Any, X: Any) -> Answers:
        return self._assessed(fitted, X)[0]

    def _assessed(self, fitted: Any, X: Any) -> tuple[Answers, Array | None]:
        """With the estimator's probabilities, if it has any."""
        answers = Answers.bare(Labels.of(fitted.predict(X)))
        if answers.predicted.is_multi:
            raise ValueError("The model gives a set of labels, and these rows have one label each.")
        if not hasattr(fitted, "predict_proba"):
            return answers, None
        chances = np.asarray(fitted.predict_proba(X))
        confidence = chances.max(1)
        if hasattr(fitted, "classes_"):  # a threshold may have chosen the less likely class
            confidence = self._chance_of(answers.predicted, chances, np.asarray(fitted.classes_))
        return answers._replace(confidence=confidence), chances

    def _chances(self, fitted: Any, X: Any, predicted: Labels) -> tuple[Array, Array]:
        if hasattr(fitted, "classes_") and hasattr(fitted, "predict_proba"):
            return np.asarray(fitted.predict_proba(X)), np.asarray(fitted.classes_)
        if hasattr(fitted, "classes_") and hasattr(fitted, "decision_function"):
            scores = np.asarray(fitted.decision_function(X))
            scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
            odds = np.exp(scores - scores.max(1, keepdims=True))
            return odds / odds.sum(1, keepdims=True), np.asarray(fitted.classes_)
        return predicted.indicators(range(len(predicted.classes))), predicted.classes

    def _chance_of(self, truth: Labels, chances: Array, classes: Array) -> Array:
        places = places_among(classes, truth.classes)[truth.codes]
        return np.where(places < 0, 0.0, chances[np.arange(len(places)), places])
