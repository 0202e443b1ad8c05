"""What one class a row and a set of labels a row have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from docterm.batches.containers import as_list
from docterm.batches.documents import is_missing
from docterm.batches.strings import offsets_of
from docterm.evaluation.kinds.base import Answers, Kind, other_data_error
from docterm.files.cells import strings
from docterm.files.labels import as_labels
from docterm.inspection.notebook import displayable
from docterm.model.model import Model
from docterm.model.scores import intervals
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.figures import Figure, Score, capitalized, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import ClassCounts
from docterm.model.scores.result import Evaluation, Listing
from docterm.model.scores.spelling import speller
from docterm.model.targets.labels import Labels, arrow_classes, sorted_classes
from docterm.runtime.arrays import Array

if TYPE_CHECKING:
    from docterm.evaluation.examples import Examples
    from docterm.model.blocks.inputs import Inputs

# A class's F1 is biased when it has few rows, and a mean over classes does not average that away.
_FEW_ROWS, _MOST_SMALL_CLASSES = 10, 0.1


class LabelledEvaluation(Evaluation):
    """Scores are fractions. With several labels, a row is right if its whole set of them is."""

    exported: ClassVar[tuple[str, ...]] = (
        "accuracy",
        "accuracy_interval",
        "macro_f1",
        "macro_f1_interval",
        "micro_f1",
        "majority_accuracy",
        "calibration_error",
    )
    noun, nouns = "class", "classes"

    @property
    def classes(self) -> Array:
        classes: Array = self.truth.classes
        return classes

    @property
    def is_multi_label(self) -> bool:
        return bool(self.truth.is_multi)

    @cached_property
    def counts(self) -> ClassCounts:
        return ClassCounts(self.truth, self.predicted)

    @cached_property
    def is_right(self) -> Array:
        return self.counts.is_right

    @property
    def accuracy(self) -> float:
        return float(self.is_right.mean())

    @cached_property
    def accuracy_interval(self) -> Interval:
        """For the accuracy that a model of all the rows would have on new ones."""
        interval = intervals.accuracy_interval(self.is_right, self.groups)
        return self._for_final_model(interval, self.accuracy, self.majority_accuracy)

    @property
    def macro_f1(self) -> float:
        return self.counts.macro_f1

    @cached_property
    def macro_f1_interval(self) -> Interval | None:
        """None if more than a tenth of the classes have fewer than ten scored rows."""
        support = self.counts.support[self.counts.support > 0]
        if not len(support) or np.mean(support < _FEW_ROWS) > _MOST_SMALL_CLASSES:
            return None
        interval = self.counts.macro_f1_interval(self.groups)
        return self._for_final_model(interval, self.macro_f1, support.mean() / len(self.rows))

    @property
    def micro_f1(self) -> float:
        return self.counts.micro_f1

    @property
    @abstractmethod
    def majority_accuracy(self) -> float:
        """The score of always giving the scored rows' commonest answer."""

    @property
    def per_class(self) -> pa.Table:
        """The `precision`, `recall`, `f1` and `support` of each `label`."""
        names = arrow_classes(self.classes)
        scores = "precision", "recall", "f1", "support"
        columns = {"label": names} | {name: getattr(self.counts, name) for name in scores}
        return displayable(pa.table(columns))

    @property
    def score(self) -> Score:
        return self._accuracy_score

    def figures(self) -> list[Figure]:
        interval, majority = self.macro_f1_interval, percent(self.majority_accuracy)
        detail = f"no interval: too many {self.nouns} have under {_FEW_ROWS} rows"
        if interval:
            detail = f"95% interval {self.score.scale.between(interval)}"
        meaning = f"Counts each {self.noun} the same, however rare. {capitalized(detail)}."
        return [
            self._accuracy_score.figure(
                f"The share of rows that are right. The majority class gives {majority}."
            ),
            Figure("Macro-F1", percent(self.macro_f1), detail, meaning),
        ]

    def listing(self) -> Listing:
        """The largest class first."""
        order = np.argsort(-self.counts.support, kind="stable")
        columns = (
            each[order].tolist() for each in (self.classes, self.counts.support, self.counts.f1)
        )
        lines = [
            (label, f"{rows:,}", f"{f1:.0%}" if rows else "-")
            for label, rows, f1 in zip(*columns, strict=True)
        ]
        return Listing((self.noun, "rows", "F1"), lines)

    def severity(self) -> Array:
        return np.where(self.is_right, np.nan, np.nan_to_num(self.confidence))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"per_class": self.per_class.to_pylist()}

    @property
    def _accuracy_score(self) -> Score:
        baseline = self.majority_accuracy, "the majority class", "always giving the majority class"
        return Score("accuracy", self.accuracy, self.accuracy_interval, *baseline)

    def _for_final_model(self, interval: Interval, score: float, baseline: float) -> Interval:
        classes_a_row = len(self.classes) / max(len(self.truth.codes), len(self.classes), 1)
        return intervals.for_final_model(
            interval, score, baseline, self.trained_share, classes_a_row
        )

    def _contributions(self) -> Array:
        return self.is_right / len(self.rows)

    def _against_answers(self, other: Self) -> Comparison:
        gains = (1 * self.is_right - other.is_right) / len(self.rows)
        return self._comparison(other, "accuracy", self.accuracy, other.accuracy, gains)

    def _predictions(self) -> dict[str, Any]:
        return {
            "label": self.truth.to_arrow(),
            "prediction": self.predicted.to_arrow(),
            "confidence": pa.array(self.confidence, mask=np.isnan(self.confidence)),
        }


class Labelled(Kind):
    def strata(self, truth: Labels) -> Labels:
        return truth

    def values(self, truth: Labels) -> list[Any]:
        return as_list(truth.values())

    def to_arrow(self, truth: Labels) -> Any:
        return truth.to_arrow()

    def aligned(self, truth: Labels, parts: Sequence[Labels]) -> tuple[Labels, Labels]:
        classes, own = truth.classes, set(truth.classes.tolist())
        given = {label for part in parts for label in part.classes[np.unique(part.codes)].tolist()}
        if not given <= own:
            classes = sorted_classes(list(own | given))
        codes = np.concatenate([places_among(classes, part.classes)[part.codes] for part in parts])
        rows = offsets_of(np.concatenate([np.diff(part.rows) for part in parts]))
        truth = truth.among(classes, truth.is_multi)
        return truth, replace(truth, codes=codes, rows=rows)

    def differs(self, truth: Labels, other: Labels) -> Array:
        return ~ClassCounts(truth, other).is_right

    def only_answer(self, truth: Labels) -> list[Any] | None:
        return self.values(truth.take(np.arange(1))) if len(np.unique(truth.codes)) < 2 else None

    def of_model(self, model: Model, inputs: Inputs) -> Answers:
        decided = model.decide(inputs)
        assert decided.confidence is not None
        return Answers(decided.answers, decided.confidence, decided.coverage, {})

    def doubts(self, fitted: Any, examples: Examples) -> tuple[Labels, Array]:
        if isinstance(fitted, Model):
            answers, chances, classes = self._with_chances(fitted, examples.inputs)
            predicted = answers.predicted
        else:
            predicted = self.of_estimator(fitted, examples.X).predicted
            chances, classes = self._chances(fitted, examples.X, predicted)
        return predicted, self._chance_of(examples.truth, chances, classes)

    def _with_chances(self, model: Model, inputs: Inputs) -> tuple[Answers, Array, Array]:
        """With the probabilities, and their columns' classes."""
        decided = model.decide(inputs, probabilities=True)
        assert decided.confidence is not None
        answers = Answers(decided.answers, decided.confidence, decided.coverage, {})
        return answers, np.asarray(decided.probabilities), decided.answers.classes

    @abstractmethod
    def _chances(self, fitted: Any, X: Any, predicted: Labels) -> tuple[Array, Array]:
        """An estimator's probabilities, or what stands in for them, and their columns' classes."""

    @abstractmethod
    def _chance_of(self, truth: Labels, chances: Array, classes: Array) -> Array: ...

    def _rival(self, predictions: Any, labels: Any, order: Array, truth: Labels) -> Labels:
        if labels is not None and self.differs(truth, _respelled(labels, truth).take(order)).any():
            raise other_data_error()
        theirs = _respelled(predictions, truth).take(order)
        if len(theirs.codes) and (theirs.codes >= len(truth.classes)).all():
            raise ValueError(
                f"None of the other predictions, such as {as_list(predictions)[0]!r}, is one "
                "of the labels. Map them to the labels' own names."
            )
        return theirs


def places_among(classes: Array, wanted: Array) -> Array:
    """Where each of `wanted` stands in `classes`, or -1."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([places.get(label, -1) for label in wanted.tolist()], np.int64)


def _respelled(column: Any, truth: Labels) -> Labels:
    """Numbered as `truth` is, with one more class for whatever spells none of its own."""
    cells = [None if is_missing(cell) else cell for cell in as_list(column)]
    if truth.is_multi and all(isinstance(cell, str | None) for cell in cells):
        cells = as_labels(pa.chunked_array([strings(cells)]), True).to_pylist()
    classes = truth.classes.tolist()
    spelled, places = speller(classes), {label: place for place, label in enumerate(classes)}
    lists = (
        cell if isinstance(cell, list | tuple | set | np.ndarray) else [cell] * (cell is not None)
        for cell in cells
    )
    sets = [{places.get(spelled(label), len(classes)) for label in each} for each in lists]
    codes = np.fromiter(chain.from_iterable(sets), np.int64)
    names = np.array([*classes, None], object)
    return Labels(names, codes, offsets_of(list(map(len, sets))), truth.is_multi)
