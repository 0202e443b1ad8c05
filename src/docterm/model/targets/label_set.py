"""Any number of labels for each row."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model import constants
from docterm.model.predictions import Predictions
from docterm.model.scores import intervals
from docterm.model.scores.figures import Figure, Score, percent
from docterm.model.scores.intervals import Interval
from docterm.model.targets.calibration import Calibration, Ranked, fit_odds
from docterm.model.targets.classes import (
    Classes,
    LabelledEvaluation,
    f1_by_threshold,
    with_probabilities,
)
from docterm.model.targets.indicators import as_indicators
from docterm.model.targets.labels import Labels, places_among
from docterm.model.targets.target import ClassWeight, Evidence, HeldOut
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted
from docterm.storage.model_file import State, checked_array, require

_FLAGS = ("always_one", "at_most_one", "is_matrix")
_CUTS = np.linspace(-0.9, 0.5, 57)


class SetEvaluation(LabelledEvaluation):
    noun, nouns = "label", "labels"
    calibration_error = None
    exported: ClassVar[tuple[str, ...]] = (
        *LabelledEvaluation.exported,
        "micro_f1_interval",
        "baseline_micro_f1",
    )

    @cached_property
    def majority_accuracy(self) -> float:
        """The score of always giving the commonest set of labels, which may be the empty one."""
        codes, edges = self.truth.codes.tolist(), self.truth.rows.tolist()
        sets = Counter(frozenset(codes[start:end]) for start, end in pairwise(edges))
        return max(sets.values()) / len(self.rows)

    @property
    def confusion_matrix(self) -> Array:
        """For each of `classes`, a 2 × 2 matrix of true × predicted."""
        counts = self.counts
        extra, missed = counts.predicted - counts.hits, counts.support - counts.hits
        neither = len(self.rows) - counts.support - extra
        return np.stack([neither, extra, missed, counts.hits], 1).reshape(-1, 2, 2)

    @cached_property
    def baseline_micro_f1(self) -> float:
        """The best score of giving every row the same labels."""
        hits = np.sort(self.counts.support)[::-1].cumsum()
        given = len(self.rows) * np.arange(1, len(hits) + 1)
        return float(np.max(2 * hits / (given + len(self.truth.codes)), initial=0))

    @cached_property
    def micro_f1_interval(self) -> Interval:
        variance = intervals.grouped_variance(self.counts.micro_f1_influence, self.groups)
        interval = intervals.share_interval(self.micro_f1, variance, self.groups)
        return self._for_final_model(interval, self.micro_f1, self.baseline_micro_f1)

    @property
    def _score(self) -> Score:
        """Not accuracy, on which a model that gets most sets nearly right can lose."""
        baseline = self.baseline_micro_f1, "a fixed set", "giving every row the commonest labels"
        return Score("micro-F1", self.micro_f1, self.micro_f1_interval, *baseline)

    @property
    def _headline(self) -> str:
        found = percent(self.counts.hits.sum() / max(len(self.truth.codes), 1))
        whole = percent(self.accuracy)
        return f"The model finds {found} of the labels, and gets {whole} of rows wholly right"

    @property
    def sections(self) -> tuple[str, ...]:
        return "classes", "terms", "mistakes", "confidence"

    def _figures(self) -> list[Figure]:
        accuracy, *others = super()._figures()
        meaning = "The share of rows with every label right. The commonest set gives"
        accuracy = accuracy._replace(meaning=f"{meaning} {percent(self.majority_accuracy)}.")
        return [self.score.figure(), accuracy, *others]

    @property
    def accuracy_score(self) -> Score:
        return super().accuracy_score._replace(baseline_name="the commonest set")

    def _contributions(self) -> Array:
        return np.asarray(self.counts.micro_f1_influence + self.micro_f1 / len(self.rows))


@dataclass(frozen=True, eq=False)
class LabelSet(Classes):
    kind = "set"
    name = "set"
    evaluation = SetEvaluation

    cut: float = 0  # the score that a label must pass
    always_one: bool = True  # whether the best label is given even below the cut
    at_most_one: bool = False  # as with one-hot labels
    is_matrix: bool = False  # whether answers are 0/1 rows, as the labels were
    whole_set: Array | None = None  # from `_doubt_features` to the log-odds that a set is right

    @classmethod
    def suits(cls, answers: Labels) -> bool:
        return answers.is_multi

    @classmethod
    def of(cls, answers: Labels, weights: Array, class_weight: ClassWeight) -> Self:
        counts = np.diff(answers.rows)
        return replace(
            super().of(answers, weights, class_weight),
            always_one=bool(counts.all()),
            at_most_one=bool(counts.max() == 1),
            is_matrix=answers.is_matrix,
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        require(math.isfinite(state["cut"]) and calibration.base_odds is not None, "threshold")
        fields: State = {name: bool(state[name]) for name in _FLAGS}
        if state["whole_set"] is not None:
            fields["whole_set"] = checked_array(state, "whole_set", np.float64, 3)
        return cls(classes, state["cut"], calibration=calibration, **fields)

    def to_state(self) -> State:
        return super().to_state() | {
            name: getattr(self, name) for name in ("cut", "whole_set", *_FLAGS)
        }

    @property
    def subject(self) -> str:
        return f"{counted(len(self.classes), 'label')}, several per row"

    @property
    def blend(self) -> float:
        """Naive Bayes takes classes to exclude each other."""
        return 0

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Array | float]:
        ranked = self.ranked(held_out)
        fitted = Calibration.fit(ranked, held_out.evidence, held_out.weights, competes=False)
        target = replace(self, calibration=fitted, cut=self._best_cut(ranked, held_out.weights))
        scores, given = held_out.scores, target.choose(held_out.scores)
        features = target._doubt_features(
            scores, given, target.probabilities(scores, held_out.evidence)
        )
        is_right, usual = ~self.differs(held_out.answers, given), np.array([1, 0.01, 0])
        odds = fit_odds(features, is_right, held_out.weights, usual, constants.WHOLE_SET_PRIOR)
        return replace(target, whole_set=odds), self.unlearned_shift()

    def choose(self, scores: Array) -> Labels:
        """The best label first."""
        best = np.arange(len(scores)), scores.argmax(1)
        chosen = (scores > self.cut) & (not self.at_most_one)
        chosen[best] = (scores[best] > self.cut) | self.always_one
        code_rows, codes = np.nonzero(chosen)
        codes = codes[np.lexsort((-scores[chosen], code_rows))]
        return Labels(self.classes, codes, offsets_of(chosen.sum(1)), True, self.is_matrix)

    def decide(self, scores: Array, evidence: Evidence) -> Predictions[Labels]:
        """The confidence is the chance that the whole set is right."""
        labels, probabilities = self.choose(scores), self.probabilities(scores, evidence)
        *slopes, constant = [1, 0, 0] if self.whole_set is None else self.whole_set
        odds = (
            np.einsum("f,fr->r", slopes, self._doubt_features(scores, labels, probabilities))
            + constant
        )
        is_supported = (np.diff(labels.rows) > 0) | (not evidence.is_all)
        confidence = np.exp(-np.logaddexp(0, -odds)) * np.where(is_supported, 1, evidence.coverage)
        return Predictions(labels, confidence, probabilities)

    def for_users(self, answers: Labels) -> Array | list[list[object]]:
        if self.is_matrix:
            return answers.indicators(range(len(answers.classes))).astype(np.int64)
        return list(answers.values())

    def label_to_explain(self, label: list[Any], prediction: list[Any]) -> Any:
        """A label that was wrongly given, if there is one."""
        return next((each for each in prediction if each not in label), None)

    def of_estimator(self, fitted: Any, X: Any, probabilities: bool) -> Predictions[Labels]:
        given, classes = fitted.predict(X), getattr(fitted, "classes_", [])
        are_lists = not self.is_matrix and isinstance(given, list)
        answers, chances = Labels.of_lists(given) if are_lists else Labels.of(given), None
        classes = self.classes if self.is_matrix else classes
        if answers.is_matrix:
            answers = replace(answers, classes=np.asarray(classes))
        if not probabilities:
            return Predictions(answers)
        if hasattr(fitted, "predict_proba"):
            chances = fitted.predict_proba(X)
            if isinstance(chances, list):  # scikit-learn's forests give a matrix for each label
                chances = np.stack([1 - each[:, 0] for each in chances], 1)
        elif hasattr(fitted, "decision_function"):
            chances = (1 + np.tanh(fitted.decision_function(X))) / 2
        return with_probabilities(answers, chances, classes)

    def of_rival(self, predictions: Any, truth: Labels) -> Labels:
        """Labels that came as a matrix may be predicted as one."""
        found = as_indicators(predictions) if truth.is_matrix else None
        if found and len(found[0]) == len(truth.classes):
            predictions = truth.read_alike(predictions).values()
        return super().of_rival(predictions, truth)

    def doubts(self, predicted: Predictions[Labels], truth: Labels) -> Array:
        """The chance that each given label is right, and each other is rightly absent."""
        chances, classes = predicted.column("probabilities"), predicted.answers.classes
        places = places_among(classes, truth.classes)[truth.codes]
        given = truth.code_rows[places >= 0], places[places >= 0]
        agreement = 1.0 - chances
        agreement[given] = chances[given]
        has_unknown = np.bincount(truth.code_rows, places < 0, len(truth)) > 0
        return np.where(has_unknown, 0.0, agreement.prod(1))

    def _doubt_features(self, scores: Array, labels: Labels, probabilities: Array) -> Array:
        """The odds of a set if its labels were unrelated, and the margin of its least sure one.

        The first alone is too low where texts recur, since their labels are all right together.
        """
        chosen, chances, margins = (
            (labels.code_rows, labels.codes),
            1 - probabilities,
            self.cut - scores,
        )
        chances[chosen], margins[chosen] = probabilities[chosen], -margins[chosen]
        product = chances.prod(1).clip(1e-30, 1 - 1e-15)
        return np.stack([np.log(product / (1 - product)), margins.min(1)])

    def _best_cut(self, ranked: Ranked, weights: Array) -> float:
        """For the highest micro-F1."""
        if not len(ranked.true_rows):
            return 0.0
        scores, true_scores = ranked.scores.copy(), ranked.true_scores.copy()
        is_best = true_scores >= scores[0, ranked.true_rows]
        if self.always_one:
            scores[0], true_scores[is_best] = np.inf, np.inf
        if self.at_most_one:
            scores[1:], true_scores[~is_best] = -np.inf, -np.inf
        ranked = ranked._replace(scores=scores, true_scores=true_scores)
        f1 = f1_by_threshold(ranked, _CUTS, weights)
        # Among equally good cuts take the middle one, which leaves a margin on both sides.
        return float(np.median(_CUTS[f1 >= f1.max() - 1e-3]))
