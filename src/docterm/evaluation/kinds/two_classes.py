"""Two classes. Where one is rare, accuracy says little, and finding that one is what counts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from docterm.evaluation.kinds.base import Answers
from docterm.evaluation.kinds.labelled import places_among
from docterm.evaluation.kinds.one_class import ClassEvaluation, OneClass
from docterm.model.scores import intervals
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.figures import Figure, Score, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import Ranking, ranks
from docterm.model.targets.labels import Labels
from docterm.model.targets.two_classes import RARE_SHARE
from docterm.runtime.arrays import Array
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from docterm.model.blocks.inputs import Inputs
    from docterm.model.model import Model


class TwoClassEvaluation(ClassEvaluation):
    """`precision`, `recall`, `f1`, `average_precision` and `roc_auc` are those of `rare_class`."""

    kind: TwoClasses
    exported: ClassVar[tuple[str, ...]] = (
        *ClassEvaluation.exported,
        "rare_class",
        "precision",
        "recall",
        "f1",
        "average_precision",
        "average_precision_interval",
        "roc_auc",
    )

    @property
    def rare_class(self) -> Any:
        """The one that was rarer in training."""
        return self.kind.rare_class

    @property
    def prevalence(self) -> float:
        """The share of the scored rows that have `rare_class`."""
        return float(self._has.mean())

    @property
    def is_rare(self) -> bool:
        return 0 < self.prevalence < RARE_SHARE

    @property
    def precision(self) -> float:
        return float(self._hits.sum() / max(self._given.sum(), 1))

    @property
    def recall(self) -> float:
        return float(self._hits.sum() / max(self._has.sum(), 1))

    @property
    def f1(self) -> float:
        return float(2 * self._hits.sum() / max(self._has.sum() + self._given.sum(), 1))

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.extras["leaning"], self._has)

    @cached_property
    def average_precision(self) -> float:
        precisions = self.ranking.precision[self.ranking.steps[self._has]]
        return float(precisions.mean()) if len(precisions) else math.nan

    @cached_property
    def average_precision_interval(self) -> Interval | None:
        if not self._has.any():
            return None
        score = self.average_precision
        variance = intervals.grouped_variance(self._influence, self.groups)
        interval = intervals.share_interval(score, variance, self.groups[self._has])
        return self._for_final_model(interval, score, self.prevalence)

    @property
    def roc_auc(self) -> float:
        rare, others = np.count_nonzero(self._has), np.count_nonzero(~self._has)
        below = ranks(self.extras["leaning"])[self._has].sum() - rare * (rare + 1) / 2
        return float(below / rare / others) if rare and others else math.nan

    @property
    def score(self) -> Score:
        if not (self.is_rare and (interval := self.average_precision_interval)):
            return super().score
        baseline = self.prevalence, "chance", "ranking the rows at random"
        return Score("average precision", self.average_precision, interval, *baseline)

    @property
    def headline(self) -> str:
        if not self.is_rare:
            return super().headline
        return (
            f"The model finds {percent(self.recall)} of the {self._name} rows, "
            f"at a precision of {percent(self.precision)}"
        )

    @property
    def sections(self) -> tuple[str, ...]:
        if not self.is_rare:
            return super().sections
        # The most confident rows are all of the common class, so their accuracy says nothing.
        return "precision_recall", "confusion", "classes", "terms", "mistakes"

    def figures(self) -> list[Figure]:
        if not self.is_rare:
            return super().figures()
        rows = f"{self._hits.sum():,} of the"
        shares = (
            ("Precision", self.precision, self._given, f"rows given {self._name} are right"),
            ("Recall", self.recall, self._has, f"{self._name} rows are found"),
        )
        figures = []
        for name, share, among, words in shares:
            interval = intervals.accuracy_interval(self._hits[among], self.groups[among])
            detail = (
                f"{rows} {among.sum():,} {words}; 95% interval {self.score.scale.between(interval)}"
            )
            figures.append(Figure(name, percent(share), detail, f"{detail}."))
        auc = "The chance that a rare row ranks above a common one."
        return [
            *figures,
            self.score.figure(),
            Figure("F1", percent(self.f1), f"of {self._name}", "Precision and recall in one."),
            Figure("ROC AUC", percent(self.roc_auc), "chance gives 50.0%", auc),
            self._accuracy_score.figure(
                f"Says little here: never giving {self._name} gets {percent(1 - self.prevalence)}."
            ),
        ]

    def findings(self) -> Iterator[str]:
        if self.is_rare:
            yield (
                f"Only {percent(self.prevalence)} of the rows are {self._name}, so the verdict "
                "rests on finding them, and not on accuracy."
            )
        yield from super().findings()

    @property
    def _name(self) -> str:
        return f"'{printable(self.rare_class)[:60]}'"

    @cached_property
    def _has(self) -> Array:
        return _has_class(self.truth, self.rare_class)

    @cached_property
    def _given(self) -> Array:
        return _has_class(self.predicted, self.rare_class)

    @property
    def _hits(self) -> Array:
        return np.asarray(self._has & self._given)

    @property
    def _influence(self) -> Array:
        """A row moves the average by its own precision, and by that of each rare row below it."""
        ranking, has = self.ranking, self._has
        pull = np.diff(ranking.hits, prepend=0) / ranking.rows
        raised, lowered = (
            each[::-1].cumsum()[::-1][ranking.steps] for each in (pull, pull * ranking.precision)
        )
        own = ranking.precision[ranking.steps] - self.average_precision
        return np.asarray((has * (own + raised) - lowered) / has.sum())

    def _contributions(self) -> Array:
        if not self.is_rare:
            return super()._contributions()
        return np.asarray(self._influence + self._has * self.average_precision / self._has.sum())

    def _against_answers(self, other: Self) -> Comparison:
        """By F1, since a rival that never gave the rare class could win on accuracy."""
        if not self.is_rare:
            return super()._against_answers(other)
        size = self._has.sum() + (self._given.sum() + other._given.sum()) / 2
        hits, given = 1 * self._hits - other._hits, 1 * self._given - other._given
        gains = (2 * hits - (self.f1 + other.f1) / 2 * given) / size
        return self._comparison(other, "F1", self.f1, other.f1, gains)


@dataclass(frozen=True)
class TwoClasses(OneClass):
    """Each row keeps its `leaning`, which rises with the chance of the rarer class."""

    rare_class: Any
    result: ClassVar[type[ClassEvaluation]] = TwoClassEvaluation

    @classmethod
    def suiting(cls, truth: Labels, known: list[Any], rare_class: Any) -> Self | None:
        rows = dict.fromkeys(known, 0)
        rows |= zip(truth.classes.tolist(), np.bincount(truth.codes).tolist(), strict=False)
        if len(rows) != 2:
            return None
        return cls(min(reversed(rows), key=rows.__getitem__) if rare_class is None else rare_class)

    def of_model(self, model: Model, inputs: Inputs) -> Answers:
        answers, chances, classes = self._with_chances(model, inputs)
        return answers._replace(extras={"leaning": chances[:, self._place_among(classes)]})

    def of_scores(self, model: Model, scores: Array) -> Answers:
        predicted = model.target.choose(scores)
        return Answers.bare(predicted, leaning=self._towards_rare(scores, predicted.classes))

    def of_guesses(self, predicted: Labels) -> Answers:
        return Answers.bare(predicted, leaning=1.0 * _has_class(predicted, self.rare_class))

    def of_estimator(self, fitted: Any, X: Any) -> Answers:
        answers, chances = self._assessed(fitted, X)
        classes = np.asarray(getattr(fitted, "classes_", []))
        if len(classes) == 2 and chances is not None:
            leaning = chances[:, self._place_among(classes)]
        elif len(classes) == 2 and hasattr(fitted, "decision_function"):
            leaning = self._towards_rare(np.asarray(fitted.decision_function(X)), classes)
        else:
            return answers._replace(extras=self.of_guesses(answers.predicted).extras)
        return answers._replace(extras={"leaning": leaning})

    def _place_among(self, classes: Array) -> int:
        return int(places_among(classes, np.array([self.rare_class], object))[0])

    def _towards_rare(self, scores: Array, classes: Array) -> Array:
        """Two classes have one score, which speaks for the second."""
        return scores.reshape(len(scores), -1)[:, -1] * (1 if self._place_among(classes) else -1)


def _has_class(labels: Labels, label: Any) -> Array:
    is_wanted = np.array([each == label for each in labels.classes.tolist()], bool)
    return np.bincount(labels.owners, is_wanted[labels.codes], len(labels)) > 0
