"""One class for each row, out of three or more."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from docterm.model import constants
from docterm.model.predictions import Predictions
from docterm.model.scores import metrics
from docterm.model.scores.figures import Figure, amount, percent
from docterm.model.scores.spelling import label_text
from docterm.model.targets.calibration import Calibration
from docterm.model.targets.classes import Classes, LabelledEvaluation, with_probabilities
from docterm.model.targets.labels import Labels, places_among
from docterm.model.targets.target import Evidence, HeldOut
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted
from docterm.storage.model_file import State, require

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
    def _headline(self) -> str:
        return f"The model gets {percent(self.accuracy)} of rows right"

    @property
    def sections(self) -> tuple[str, ...]:
        return "confusion", "classes", "terms", "mistakes", "confidence"

    def _figures(self) -> list[Figure]:
        if self.mae is None:
            return super()._figures()
        detail = "mean absolute error, if the classes are ratings"
        meaning = "If the classes are ratings: how far off the average prediction is."
        return [*super()._figures(), Figure("MAE", amount(self.mae), detail, meaning)]


@dataclass(frozen=True, eq=False)
class OneClass(Classes):
    kind = "class"
    name = "one of many"
    evaluation = ClassEvaluation

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        require(calibration.base_odds is None, "calibration")
        return cls(classes, calibration=calibration)

    @property
    def subject(self) -> str:
        return counted(len(self.classes), "class", "classes")

    @property
    def guide_share(self) -> float:
        return constants.MANY_CLASSES_GUIDE_SHARE if self._are_many else super().guide_share

    @property
    def blend(self) -> float:
        return constants.CLASS_BLEND

    @property
    def cost(self) -> float:
        return constants.MANY_CLASSES_COST if self._are_many else 1

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Array | float]:
        shift = self._size_shift(held_out) + self.unlearned_shift()
        ranked = self.ranked(held_out._replace(scores=held_out.scores + shift))
        fitted = Calibration.fit(ranked, held_out.evidence, held_out.weights, competes=True)
        return replace(self, calibration=fitted), shift

    def choose(self, scores: Array) -> Labels:
        return Labels(self.classes, scores.argmax(1), np.arange(len(scores) + 1), False)

    def decide(self, scores: Array, evidence: Evidence) -> Predictions[Labels]:
        labels, probabilities = self.choose(scores), self.probabilities(scores, evidence)
        return Predictions(labels, probabilities[labels.rows[:-1], labels.codes], probabilities)

    def of_estimator(self, fitted: Any, X: Any, probabilities: bool) -> Predictions[Labels]:
        """With no `predict_proba`, the softmax of its scores ranks rows, but is no confidence."""
        answers, chances = Labels.of(fitted.predict(X)), None
        if answers.is_multi:
            raise ValueError("The model gives a set of labels, and these rows have one label each.")
        if hasattr(fitted, "predict_proba"):
            chances = np.asarray(fitted.predict_proba(X))
            if not hasattr(fitted, "classes_"):
                return replace(with_probabilities(answers, None, []), confidence=chances.max(1))
            found = with_probabilities(answers, chances, fitted.classes_)
            # A threshold may have chosen the less likely class.
            return replace(found, confidence=self.doubts(found, answers))
        if hasattr(fitted, "decision_function"):
            scores = np.asarray(fitted.decision_function(X))
            scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
            odds = np.exp(scores - scores.max(1, keepdims=True))
            chances = odds / odds.sum(1, keepdims=True)
        return with_probabilities(answers, chances, getattr(fitted, "classes_", []))

    def doubts(self, predicted: Predictions[Labels], truth: Labels) -> Array:
        """The probability of the given class."""
        places = places_among(predicted.answers.classes, truth.classes)[truth.codes]
        chances = predicted.column("probabilities")[np.arange(len(places)), places]
        return np.where(places < 0, 0.0, chances)

    def _size_shift(self, held_out: HeldOut) -> Array:
        """What to add to the larger classes' scores, if that makes more held-out rows right.

        The hinge finds the likeliest class only where the text tells it.
        """
        scores, answers, weights = held_out.scores, held_out.answers, held_out.weights
        sizes = self.sizes * (1 if self.class_costs is None else self.class_costs)
        logs = np.log(sizes / (sizes.sum() or 1) + constants.SMALL_SHARE)
        logs -= np.median(logs)  # so that two classes get opposite shifts
        most = constants.MOST_SIZE_SHIFT / max(np.ptp(logs), constants.UNEVEN_SIZES)
        shifts, weights = np.outer(np.linspace(0, most, 7), logs), weights * self.costs(answers)
        is_right = np.array([(scores + shift).argmax(1) == answers.codes for shift in shifts])
        gains = (1 * is_right - is_right[0]) * weights
        # A model that loses to always giving the commonest class needs no more proof.
        has_signal = (is_right[0] * weights).sum() > np.bincount(answers.codes, weights, 1).max()
        doubt = has_signal * constants.SIGNIFICANCE * np.sqrt(np.square(gains).sum(1))
        return np.asarray(shifts[(gains.sum(1) * (gains.sum(1) > doubt)).argmax()])

    @property
    def _are_many(self) -> bool:
        return self.outputs > constants.MANY_OUTPUTS
