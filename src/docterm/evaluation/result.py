"""What an evaluation found."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.classifier.explanation import Explanation
from docterm.evaluation import metrics
from docterm.evaluation.comparison import Comparison, compare
from docterm.evaluation.metrics import Interval
from docterm.runtime.arrays import Array
from docterm.targets.labels import Labels


@dataclass(frozen=True)
class Duplicates:
    rows: int  # those that repeat an earlier text, exactly or nearly
    groups: int  # the texts that are repeated
    conflicting_groups: int  # those of them whose copies have different labels
    test_overlap: int | None = None  # test rows that repeat a training text
    accuracy_without_overlap: float | None = None


@dataclass(frozen=True)
class Mistake:
    row: int
    text: str
    label: Any
    prediction: Any
    confidence: float
    explanation: Explanation | None  # by the model that had not seen this row


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Scores are fractions. With several labels, a row is right if its whole set of them is."""

    method: str
    documents: int
    rows: Array  # the rows that were scored, in order; the arrays below match it
    folds: Array
    groups: Array
    truth: Labels
    predicted: Labels
    confidence: Array  # NaN where the model gives no probabilities
    known: Array  # each row's share of known words; NaN for a model that is not docterm's
    unseen: list[tuple[str, int]]  # the commonest words that training had not seen
    duplicates: Duplicates
    mistakes: list[Mistake]  # the most confident first: likely label errors
    seed: int = 0

    @property
    def classes(self) -> Array:
        return self.truth.classes

    @property
    def is_multi_label(self) -> bool:
        return self.truth.is_multi

    @cached_property
    def is_right(self) -> Array:
        return self.predicted.agrees_with(self.truth)

    @property
    def accuracy(self) -> float:
        return float(self.is_right.mean())

    @property
    def accuracy_interval(self) -> Interval:
        return metrics.accuracy_interval(self.is_right, self.groups)

    @property
    def macro_f1(self) -> float:
        return self._counts.macro_f1

    @cached_property
    def macro_f1_interval(self) -> Interval:
        return self._counts.macro_f1_interval(self.groups, self.seed)

    @property
    def micro_f1(self) -> float:
        return self._counts.micro_f1

    @property
    def majority_accuracy(self) -> float:
        """The score of always giving the scored rows' commonest answer."""
        answers = self.truth.codes[np.diff(self.truth.rows)[self.truth.owners] == 1]
        return float(np.bincount(answers, minlength=1).max() / len(self.rows))

    @property
    def coverage(self) -> float | None:
        """The mean share of a scored text's words that training had seen."""
        return None if np.isnan(self.known).any() else float(self.known.mean())

    @property
    def calibration_error(self) -> float | None:
        if self.is_multi_label or np.isnan(self.confidence).any():
            return None
        return metrics.calibration_error(self.confidence, self.is_right)

    @property
    def confusion_matrix(self) -> Array:
        """True × predicted, in the order of `classes`; with several labels, 2 × 2 for each."""
        return self._counts.confusion_matrix(self.is_multi_label)

    @property
    def per_class(self) -> pa.Table:
        counts = self._counts
        return pa.table(
            {
                "label": self.classes,
                "precision": counts.hits / np.maximum(counts.predicted, 1),
                "recall": counts.hits / np.maximum(counts.support, 1),
                "f1": counts.f1,
                "support": counts.support,
            }
        )

    @cached_property
    def predictions(self) -> pa.Table:
        """Each scored row. Its model was trained on all the rows that are not in its fold."""
        return pa.table(
            {
                "row": self.rows,
                "fold": self.folds,
                "label": self.truth.to_arrow(),
                "prediction": self.predicted.to_arrow(),
                "confidence": pa.array(self.confidence, from_pandas=True),
            }
        )

    def compare(self, other: Any) -> Comparison:
        """`other` is a table with `row` and `prediction` for these rows, or an `Evaluation`."""
        return compare(self.predictions, self.is_right, self.groups, other)

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values."""
        names = (
            "method documents accuracy accuracy_interval macro_f1 macro_f1_interval micro_f1 "
            "majority_accuracy calibration_error coverage unseen"
        )
        return {name: getattr(self, name) for name in names.split()} | {
            "scored": len(self.rows),
            "duplicates": asdict(self.duplicates),
            "per_class": self.per_class.to_pylist(),
        }

    def __repr__(self) -> str:
        (low, high), found = self.accuracy_interval, self.duplicates
        lines = [
            f"Accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}); "
            f"the majority class gives {self.majority_accuracy:.1%}",
            f"Macro-F1 {self.macro_f1:.1%}"
            + f", micro-F1 {self.micro_f1:.1%}" * self.is_multi_label,
            f"Scored on {len(self.rows):,} rows by {self.method}",
        ]
        if found.rows:
            lines.append(f"{found.rows:,} rows repeat another text, exactly or nearly")
        if found.test_overlap:
            score = found.accuracy_without_overlap
            lines.append(
                f"{found.test_overlap:,} test rows repeat a training text"
                + ("" if score is None else f"; without them accuracy is {score:.1%}")
            )
        return "\n".join(lines)

    @cached_property
    def _counts(self) -> metrics.ClassCounts:
        return metrics.ClassCounts(self.truth, self.predicted)
