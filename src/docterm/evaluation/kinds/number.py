"""A number a row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from docterm.evaluation.kinds.base import Answers, Kind, other_data_error
from docterm.model.scores import intervals
from docterm.model.scores.figures import Figure, Scale, Score, amount, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import ranks
from docterm.model.scores.result import Evaluation, Listing
from docterm.model.targets.labels import Labels
from docterm.model.targets.numbers import as_numbers
from docterm.runtime.arrays import Array

if TYPE_CHECKING:
    from docterm.evaluation.examples import Examples
    from docterm.model.blocks.inputs import Inputs
    from docterm.model.model import Model

_STRATA = 10
# A weak model's errors are nearly those of the mean, and so hide how much luck its training had.
_TRAINING_VARIANCE = 0.5
_PLAIN = Scale(is_percentage=False)


class NumberEvaluation(Evaluation):
    """`mae` and `rmse` are in the target's units."""

    exported: ClassVar[tuple[str, ...]] = (
        "r2",
        "r2_interval",
        "mae",
        "rmse",
        "spearman",
        "baseline_mae",
        "interval_coverage",
    )

    @cached_property
    def errors(self) -> Array:
        """Each prediction minus the actual value."""
        return np.asarray(self.predicted - self.truth)

    @property
    def r2(self) -> float:
        """NaN if the scored rows all have the same value."""
        return float(1 - np.square(self.errors).sum() / self._spread.sum())

    @cached_property
    def r2_interval(self) -> Interval | None:
        """For the R² that a model of all the rows would have on new ones."""
        if math.isnan(self.r2):
            return None
        missed, groups = np.square(self.errors), self.groups
        # On the logarithm of the unexplained share, which is far less skewed than R² itself.
        influence = missed / (missed.sum() or 1) - self._spread / self._spread.sum()
        variance = intervals.grouped_variance(influence, groups) + 4 / len(groups) ** 2
        variance += _TRAINING_VARIANCE / len(groups) * (self.trained_share < 1)
        factor = math.exp(intervals.Z * math.sqrt(variance))
        interval = Interval(1 - (1 - self.r2) * factor, 1 - (1 - self.r2) / factor)
        return intervals.for_final_model(interval, self.r2, 0, self.trained_share)

    @property
    def mae(self) -> float:
        return float(abs(self.errors).mean())

    @property
    def rmse(self) -> float:
        return math.sqrt(np.square(self.errors).mean())

    @property
    def spearman(self) -> float:
        actual, predicted = (
            ranks(each) - (len(each) + 1) / 2 for each in (self.truth, self.predicted)
        )
        scale = math.sqrt(np.square(actual).sum() * np.square(predicted).sum())
        return float((actual * predicted).sum() / scale) if scale else math.nan

    @property
    def baseline_mae(self) -> float:
        """The error of always giving the scored rows' median."""
        return float(abs(self.truth - np.median(self.truth)).mean())

    @property
    def interval_coverage(self) -> float | None:
        """The share of values inside their 90% prediction interval, if the model gives one."""
        if "low" not in self.extras:
            return None
        return float(
            np.mean((self.extras["low"] <= self.truth) & (self.truth <= self.extras["high"]))
        )

    @property
    def score(self) -> Score:
        interval = self.r2_interval or Interval(math.nan, math.nan)
        return Score("R²", self.r2, interval, 0.0, "the mean", "always giving the mean", _PLAIN)

    @property
    def headline(self) -> str:
        return f"The model is off by {amount(self.mae)} on average"

    @property
    def subject(self) -> str:
        return f"A number from {amount(self.truth.min())} to {amount(self.truth.max())}"

    @property
    def sections(self) -> tuple[str, ...]:
        return "scatter", "directions", "misses"

    def figures(self) -> list[Figure]:
        median = f"the median gives {amount(self.baseline_mae)}"
        figures = [
            self.score.figure(),
            Figure(
                "MAE",
                amount(self.mae),
                f"mean absolute error; {median}",
                f"How far off the average prediction is. Always giving {median}.",
            ),
            Figure(
                "RMSE",
                amount(self.rmse),
                "root mean squared error",
                "Like MAE, but large misses count for more.",
            ),
            Figure(
                "Spearman",
                _PLAIN.value(self.spearman),
                "rank correlation",
                "How well the predictions put the rows in order, from −1 to 1.",
            ),
        ]
        if self.interval_coverage is not None:
            detail = "of the values lie inside their 90% prediction interval"
            meaning = "The share of values inside their 90% prediction interval."
            figures.append(Figure("In interval", percent(self.interval_coverage), detail, meaning))
        return figures

    def listing(self) -> Listing:
        return Listing(("direction",), [])

    def severity(self) -> Array:
        return np.where(self.errors == 0, np.nan, abs(self.errors))

    @cached_property
    def _spread(self) -> Array:
        squares = np.square(self.truth - self.truth.mean())
        return np.asarray(squares if np.ptp(self.truth) else squares * np.nan)

    def _contributions(self) -> Array:
        return np.asarray(np.nan_to_num(-np.square(self.errors) / self._spread.sum()))

    def _predictions(self) -> dict[str, Any]:
        return {"label": self.truth, "prediction": self.predicted, **self.extras}


class Number(Kind):
    result: ClassVar[type[NumberEvaluation]] = NumberEvaluation

    def strata(self, truth: Array) -> Labels:
        tenths = ((ranks(truth) - 1) * _STRATA / len(truth)).astype(np.int64)
        return Labels(np.arange(_STRATA), tenths, np.arange(len(truth) + 1), False)

    def values(self, truth: Array) -> list[Any]:
        return list(truth.tolist())

    def to_arrow(self, truth: Array) -> Any:
        return pa.array(truth)

    def for_estimator(self, truth: Array) -> Array:
        return truth

    def only_answer(self, truth: Array) -> list[Any] | None:
        return None if np.ptp(truth) else [truth[0]]

    def aligned(self, truth: Array, parts: Sequence[Array]) -> tuple[Array, Array]:
        return truth, np.concatenate(parts, dtype=float)

    def differs(self, truth: Array, other: Array) -> Array:
        return np.asarray(truth != other)

    def of_model(self, model: Model, inputs: Inputs) -> Answers:
        decided = model.decide(inputs)
        assert decided.interval is not None
        low, high = decided.interval
        return Answers.bare(decided.answers, low=low, high=high)._replace(known=decided.coverage)

    def of_estimator(self, fitted: Any, X: Any) -> Answers:
        return Answers.bare(np.asarray(fitted.predict(X), float).ravel())

    def doubts(self, fitted: Any, examples: Examples) -> tuple[Array, Array]:
        predicted = self.answers(fitted, examples).predicted
        return predicted, abs(predicted - examples.truth)

    def plausibility(self, doubts: Array) -> Array:
        """The share of all the errors that are at least as large."""
        return np.asarray(1 - np.searchsorted(np.sort(doubts), doubts) / len(doubts))

    def _rival(self, predictions: Any, labels: Any, order: Array, truth: Array) -> Array:
        if labels is not None and not np.allclose(as_numbers(labels)[order], truth):
            raise other_data_error()
        return as_numbers(predictions)[order]
