"""What evaluation needs to know about a kind of target."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from docterm.model.model import Model
from docterm.model.scores.comparison import rival_columns, rival_order
from docterm.model.scores.result import Evaluation
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array

if TYPE_CHECKING:
    from docterm.evaluation.examples import Examples
    from docterm.model.blocks.inputs import Inputs

_MOST_SCORES_AT_ONCE = 2**21


class Answers(NamedTuple):
    """What one model said of some rows."""

    predicted: Any  # `Labels`, or numbers
    confidence: Array
    known: Array
    extras: dict[str, Array]

    @staticmethod
    def bare(predicted: Any, **extras: Array) -> Answers:
        unknown = np.full(len(predicted), np.nan)
        return Answers(predicted, unknown, unknown, extras)


class Kind(ABC):
    """A `truth` here is `Labels` or an array of numbers, whichever the kind reads."""

    result: ClassVar[type[Evaluation]]

    @classmethod
    def suiting(cls, truth: Any, known: list[Any], rare_class: Any) -> Kind | None:
        """This kind, set up for these labels, if it is for such ones."""
        return cls()

    @abstractmethod
    def strata(self, truth: Any) -> Labels:
        """What each fold should have its share of."""

    @abstractmethod
    def values(self, truth: Any) -> list[Any]: ...

    @abstractmethod
    def to_arrow(self, truth: Any) -> Any: ...

    @abstractmethod
    def aligned(self, truth: Any, parts: Sequence[Any]) -> tuple[Any, Any]:
        """The truth, and several models' answers end to end, in the same terms."""

    @abstractmethod
    def differs(self, truth: Any, other: Any) -> Array: ...

    @abstractmethod
    def of_model(self, model: Model, inputs: Inputs) -> Answers: ...

    @abstractmethod
    def of_estimator(self, fitted: Any, X: Any) -> Answers:
        """From anything with a `predict`."""

    @abstractmethod
    def doubts(self, fitted: Any, examples: Examples) -> tuple[Any, Array]:
        """A model's answers, and what `plausibility` takes of them."""

    @abstractmethod
    def _rival(self, predictions: Any, labels: Any, order: Array, truth: Any) -> Any: ...

    def answers(self, fitted: Any, examples: Examples) -> Answers:
        if isinstance(fitted, Model):
            return self.of_model(fitted, examples.inputs)
        return self.of_estimator(fitted, examples.X)

    def of_scores(self, model: Model, scores: Array) -> Answers:
        return Answers.bare(model.target.choose(scores))

    def of_guesses(self, predicted: Any) -> Answers:
        return Answers.bare(predicted)

    def for_estimator(self, truth: Any) -> Any:
        """What another library's `fit` takes."""
        return self.values(truth)

    def only_answer(self, truth: Any) -> Any:
        """The answer, in a list, if these rows leave a model no choice."""
        return None

    def label_to_explain(self, label: Any, prediction: Any) -> Any:
        return None

    def plausibility(self, doubts: Array) -> Array:
        """Each row's probability of its given answer, once every row has been scored."""
        return doubts

    def rival(self, table: Any, rows: Array, truth: Any) -> Any:
        """Another model's answers for `rows`, checked."""
        columns = rival_columns(table)
        order = rival_order(columns["row"], rows)
        return self._rival(columns["prediction"], columns.get("label"), order, truth)

    def scored(
        self, truth: Any, groups: Array, rows: Sequence[Array], answers: Sequence[Answers]
    ) -> Evaluation:
        """Each of `answers` is for the same item of `rows`, which index `truth` and `groups`."""
        joined = np.concatenate(rows)
        ordered_truth, predicted = self.aligned(
            truth.take(joined), [each.predicted for each in answers]
        )
        return self.result(
            kind=self,
            rows=joined,
            folds=np.zeros(len(joined), np.int64),
            groups=groups[joined],
            truth=ordered_truth,
            predicted=predicted,
            confidence=np.concatenate([each.confidence for each in answers]),
            known=np.concatenate([each.known for each in answers]),
            extras={
                name: np.concatenate([each.extras[name] for each in answers])
                for name in answers[0].extras
            },
        ).take(joined.argsort())


def samples(rows: int, width: int) -> Iterator[Array]:
    """All the rows, in evenly spread parts that are small enough to be `width` scores wide."""
    parts = min(rows * width // _MOST_SCORES_AT_ONCE + 1, rows)
    return (np.arange(first, rows, parts) for first in range(parts))


def other_data_error() -> ValueError:
    return ValueError(
        "The other predictions' `label` column differs from the labels of these rows, so they "
        "are for other data. Export the split with .predictions and keep its `row` column."
    )
