"""Any number of labels a row."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from docterm.evaluation.kinds.base import Answers
from docterm.evaluation.kinds.labelled import Labelled, LabelledEvaluation, places_among
from docterm.model.scores import intervals
from docterm.model.scores.figures import Figure, Score, percent
from docterm.model.scores.intervals import Interval
from docterm.model.targets.indicators import as_indicators
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted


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
    def score(self) -> Score:
        """Not accuracy, on which a model that gets most sets nearly right can lose."""
        baseline = self.baseline_micro_f1, "a fixed set", "giving every row the commonest labels"
        return Score("micro-F1", self.micro_f1, self.micro_f1_interval, *baseline)

    @property
    def headline(self) -> str:
        found = percent(self.counts.hits.sum() / max(len(self.truth.codes), 1))
        whole = percent(self.accuracy)
        return f"The model finds {found} of the labels, and gets {whole} of rows wholly right"

    @property
    def subject(self) -> str:
        return f"{counted(len(self.classes), 'label')}, several per row"

    @property
    def sections(self) -> tuple[str, ...]:
        return "classes", "terms", "mistakes", "confidence"

    def figures(self) -> list[Figure]:
        accuracy, *others = super().figures()
        meaning = "The share of rows with every label right. The commonest set gives"
        accuracy = accuracy._replace(meaning=f"{meaning} {percent(self.majority_accuracy)}.")
        return [self.score.figure(), accuracy, *others]

    @property
    def _accuracy_score(self) -> Score:
        return super()._accuracy_score._replace(baseline_name="the commonest set")

    def _contributions(self) -> Array:
        return np.asarray(self.counts.micro_f1_influence + self.micro_f1 / len(self.rows))


@dataclass(frozen=True, eq=False)
class LabelSet(Labelled):
    """`columns` are the classes, in order, if the labels came as a 0/1 matrix."""

    columns: Array | None = None
    result: ClassVar[type[SetEvaluation]] = SetEvaluation

    @classmethod
    def suiting(cls, truth: Labels, known: list[Any], rare_class: Any) -> Self:
        return cls(truth.classes if truth.is_matrix else None)

    def for_estimator(self, truth: Labels) -> Any:
        if self.columns is None:
            return self.values(truth)
        return truth.indicators(range(len(truth.classes))).astype(np.int8)

    def of_estimator(self, fitted: Any, X: Any) -> Answers:
        given = fitted.predict(X)
        are_lists = self.columns is None and isinstance(given, list)
        predicted = Labels.of_lists(given) if are_lists else Labels.of(given)
        if predicted.is_matrix:
            classes = np.asarray(fitted.classes_) if self.columns is None else self.columns
            predicted = replace(predicted, classes=classes)
        return Answers.bare(predicted)

    def label_to_explain(self, label: list[Any], prediction: list[Any]) -> Any:
        """A label that was wrongly given, if there is one."""
        return next((each for each in prediction if each not in label), None)

    def _rival(self, predictions: Any, labels: Any, order: Array, truth: Labels) -> Labels:
        """Labels that came as a matrix may be predicted as one."""
        found = as_indicators(predictions) if truth.is_matrix else None
        if found and len(found[0]) == len(truth.classes):
            predictions = truth.read_alike(predictions).values()
        return super()._rival(predictions, labels, order, truth)

    def _chances(self, fitted: Any, X: Any, predicted: Labels) -> tuple[Array, Array]:
        classes = getattr(fitted, "classes_", None) if self.columns is None else self.columns
        if classes is not None and hasattr(fitted, "predict_proba"):
            chances = fitted.predict_proba(X)
            if isinstance(chances, list):  # scikit-learn's forests give a matrix for each label
                chances = np.stack([1 - each[:, 0] for each in chances], 1)
            return np.asarray(chances), np.asarray(classes)
        if classes is not None and hasattr(fitted, "decision_function"):
            return (1 + np.tanh(fitted.decision_function(X))) / 2, np.asarray(classes)
        return predicted.indicators(range(len(predicted.classes))), predicted.classes

    def _chance_of(self, truth: Labels, chances: Array, classes: Array) -> Array:
        """That of the whole set: each given label is right, and each other is rightly absent."""
        places = places_among(classes, truth.classes)[truth.codes]
        given = truth.owners[places >= 0], places[places >= 0]
        agreement = 1.0 - chances
        agreement[given] = chances[given]
        has_unknown = np.bincount(truth.owners, places < 0, len(truth)) > 0
        return np.where(has_unknown, 0.0, agreement.prod(1))
