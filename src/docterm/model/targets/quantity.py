"""A number for each row, by ridge regression, with intervals from held-out errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from docterm.batches.containers import as_list, column_names
from docterm.model import constants
from docterm.model.folds import renumbered
from docterm.model.predictions import Predictions
from docterm.model.scores import intervals
from docterm.model.scores.figures import Figure, Scale, Score, amount, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import ranks
from docterm.model.scores.result import Evaluation, Listing
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import ClassWeight, Evidence, HeldOut, Target, evenly_ranked
from docterm.runtime.arrays import Array
from docterm.schema.settling import settle_target
from docterm.storage.model_file import State, checked_array, require

USUAL_LEVEL = 0.9
_MOST_ERRORS = 999
_STRATA = 10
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
        variance += intervals.TRAINING_VARIANCE / len(groups) * (self.trained_share < 1)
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
        low, high = self.given.column("low"), self.given.column("high")
        is_inside = ((low <= self.truth) & (self.truth <= high))[~np.isnan(low)]
        return float(is_inside.mean()) if len(is_inside) else None

    @property
    def _score(self) -> Score:
        interval = self.r2_interval or Interval(math.nan, math.nan)
        return Score("R²", self.r2, interval, 0.0, "the mean", "always giving the mean", _PLAIN)

    @property
    def _headline(self) -> str:
        return f"The model is off by {amount(self.mae)} on average"

    @property
    def subject(self) -> str:
        return f"A number from {amount(self.truth.min())} to {amount(self.truth.max())}"

    @property
    def sections(self) -> tuple[str, ...]:
        return "scatter", "directions", "misses"

    def _figures(self) -> list[Figure]:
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
        return {} if self.given.low is None else {"low": self.given.low, "high": self.given.high}


@dataclass(frozen=True, eq=False)
class Quantity(Target[Array]):
    """The scores are in standard units, so that single precision serves numbers of any size."""

    kind = "number"
    name = "number"
    file_kind = "regressor"
    evaluation = NumberEvaluation
    is_one_sided = False
    follows_length = True

    unit: float  # what a score of one is worth
    limits: Array | None  # the lowest and highest predictions; earlier formats have none
    interval_limits: Array | None
    mean: float = 0
    predictions: Array = field(default_factory=lambda: np.zeros(1))  # some typical ones, rising
    spreads: Array = field(default_factory=lambda: np.ones(1))  # the mean error at each of them
    errors: Array = field(default_factory=lambda: np.empty(0))  # in spreads, rising

    @staticmethod
    def read(given: Any, rows: int) -> Array:
        return as_numbers(given, rows)

    @staticmethod
    def concatenate(parts: Sequence[Array]) -> Array:
        return np.concatenate(parts)

    def means(self, answers: Array, groups: Array, weights: Array) -> Array:
        return np.bincount(groups, answers * (weights / np.bincount(groups, weights)[groups]))

    def differs(self, answers: Array, others: Array) -> Array:
        """A file may have rounded them."""
        return ~np.isclose(answers, others, atol=0)

    def strata(self, answers: Array) -> Labels:
        tenths = ((ranks(answers) - 1) * _STRATA / len(answers)).astype(np.int64)
        return Labels(np.arange(_STRATA), tenths, np.arange(len(answers) + 1), False)

    def for_users(self, answers: Array) -> Array:
        return answers

    def to_list(self, answers: Array) -> list[Any]:
        return list(answers.tolist())

    def to_arrow(self, answers: Array) -> Any:
        return answers

    @classmethod
    def of(cls, answers: Array, weights: Array, class_weight: ClassWeight) -> Self:
        size = float(abs(answers).max()) or 1
        mean = float(np.average(answers / size, weights=weights))
        deviation = math.sqrt(np.average(np.square(answers / size - mean), weights=weights)) or 1
        return cls(deviation * size, *_limits(answers), mean * size)

    @classmethod
    def from_state(cls, state: State) -> Self:
        predictions = checked_array(state, "predictions", np.float64, None)
        spreads = checked_array(state, "spreads", np.float64, len(predictions))
        errors = checked_array(state, "errors", np.float64, None)
        limits = [
            None if state[name] is None else checked_array(state, name, np.float64, 2)
            for name in ("limits", "interval_limits")
        ]
        require(all(ends is None or ends[0] <= ends[1] for ends in limits), "limits")
        require(len(spreads) and spreads.min() >= 0 and 0 < state["unit"] < math.inf, "intervals")
        return cls(state["unit"], limits[0], limits[1], 0, predictions, spreads, errors)

    def to_state(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "mean"}

    @property
    def subject(self) -> str:
        return "a number"

    @property
    def outputs(self) -> int:
        return 1

    def goals(self, answers: Array, outputs: Array) -> Array:
        return (answers / self.unit - self.mean / self.unit).astype(np.float32)[:, None]

    @property
    def cost(self) -> float:
        return constants.NUMBER_COST

    def effects(self, sums: Array, df: Array, all_df: float) -> Array:
        """How far the mean of a term's texts lies from that of all, if it has enough texts."""
        return np.asarray(sums / (df + constants.PSEUDO_TEXTS))

    @property
    def guide_share(self) -> float:
        return constants.NUMBER_GUIDE_SHARE

    @property
    def blend(self) -> float:
        return constants.NUMBER_BLEND

    @property
    def held_out_texts(self) -> float:
        return constants.HELD_OUT_NUMBERS

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Array | float]:
        stretched = replace(self, unit=self.unit * self._stretch(held_out))
        shift, weights, presence = self.mean / stretched.unit, held_out.weights, held_out.presence
        if not len(weights):
            return stretched, shift
        predicted = stretched.choose(held_out.scores + shift)
        errors = held_out.answers - predicted
        count = np.clip(presence.sum() // constants.TEXTS_PER_SPREAD, 1, constants.MOST_SPREADS)
        middles = evenly_ranked(predicted, presence, int(count))
        nearest = np.searchsorted(middles[1:] / 2 + middles[:-1] / 2, predicted)
        groups = renumbered(nearest)
        predictions = self.means(predicted, groups, presence)
        spreads = self.means(abs(errors), groups, presence).clip(1e-9 * self.unit)
        errors /= np.interp(predicted, predictions, spreads)
        # They must hold both for new texts and for rows as they come, so the wider side is kept.
        both = np.array([evenly_ranked(errors, each, _MOST_ERRORS) for each in (presence, weights)])
        errors = np.where(np.arange(both.shape[1]) < both.shape[1] / 2, both.min(0), both.max(0))
        return replace(stretched, predictions=predictions, spreads=spreads, errors=errors), shift

    def loss(self, held_out: HeldOut) -> float:
        """On the scale of a log loss."""
        errors = (
            self.goals(held_out.answers, np.arange(1)) - self._stretch(held_out) * held_out.scores
        )
        squares = np.average(np.square(errors[:, 0]), weights=held_out.weights)
        return float(held_out.weights.sum() * np.log(squares + 1e-300) / 2)

    def choose(self, scores: Array) -> Array:
        return _within(self.limits, scores[:, 0] * self.unit)

    def decide(self, scores: Array, evidence: Evidence) -> Predictions[Array]:
        predicted = self.choose(scores)
        if self._lacks_rows_for(USUAL_LEVEL):
            unknown = np.full(len(predicted), np.nan)
            return Predictions(predicted, low=unknown, high=unknown)
        low, high = self.interval(predicted, USUAL_LEVEL)
        return Predictions(predicted, low=low, high=high)

    def interval(self, predicted: Array, level: float) -> Array:
        """A new error falls into each gap between the held-out ones with the same chance."""
        if self._lacks_rows_for(level):
            finest = 1 - 2 / (_MOST_ERRORS + 1)
            raise ValueError(
                f"level={level} is finer than a model measures. Use {finest} or less."
                if level > finest
                else f"An interval at level={level} takes the errors of {_rows_for(level):,} rows, "
                f"and this model has {len(self.errors):,}. Train on more rows, or lower the level."
            )
        places = np.array([1 - level, 1 + level]) / 2 * (len(self.errors) + 1) - 1
        low, high = np.interp(places, np.arange(len(self.errors)), self.errors)
        spread = np.interp(predicted, self.predictions, self.spreads)
        ends = np.stack([predicted + min(low, 0) * spread, predicted + max(high, 0) * spread])
        return _within(self.interval_limits, ends)

    def table(self, predicted: Predictions[Array], min_confidence: float) -> dict[str, Any]:
        columns = {"prediction": predicted.answers, "low": predicted.low, "high": predicted.high}
        is_empty = predicted.column("is_empty")
        return {name: np.where(is_empty, np.nan, np.asarray(own)) for name, own in columns.items()}

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """There is no class to fit, so the known words decide."""
        return np.asarray(evidence.coverage * (1 - 1 / (2 + evidence.information)))

    def sides(self) -> list[tuple[Any, int, float]]:
        return [("higher", 0, self.unit), ("lower", 0, -self.unit)]

    def side_of(self, scores: Array, label: Any) -> int:
        return 0

    def explained(self, score: float, bias: float) -> tuple[float, float, float]:
        """Where a prediction is held within the training range, its parts shrink with it."""
        held, start = _within(self.limits, np.array([score, bias])).tolist()
        if held == score:
            return held, float(bias), 1
        return held, start, (held - start) / (score - bias or 1)

    def of_estimator(self, fitted: Any, X: Any, probabilities: bool) -> Predictions[Array]:
        return Predictions(np.asarray(fitted.predict(X), float).ravel())

    def of_rival(self, predictions: Any, truth: Array) -> Array:
        return as_numbers(predictions)

    def aligned(self, truth: Array, parts: Sequence[Array]) -> tuple[Array, Array]:
        return truth, np.concatenate(parts, dtype=float)

    def doubts(self, predicted: Predictions[Array], truth: Array) -> Array:
        return np.asarray(abs(predicted.answers - truth))

    def plausibility(self, doubts: Array) -> Array:
        """The share of all the errors that are at least as large."""
        return np.asarray(1 - np.searchsorted(np.sort(doubts), doubts) / len(doubts))

    def _stretch(self, held_out: HeldOut) -> float:
        """Regularised scores are too timid, and overfitted ones too bold."""
        scores, weights = held_out.scores[:, 0], held_out.weights
        goals = self.goals(held_out.answers, np.arange(1))[:, 0]
        prior = constants.STRETCH_PRIOR * (np.square(scores).sum() / max(len(scores), 1) + 1e-9)
        slope = ((weights * scores * goals).sum() + prior) / ((weights * scores**2).sum() + prior)
        return float(np.clip(slope, *constants.STRETCH_LIMITS))

    def _lacks_rows_for(self, level: float) -> bool:
        return self.limits is not None and len(self.errors) < _rows_for(level)


def as_numbers(values: Any, documents: int | None = None) -> Array:
    """Floats. `$1,200.50` is one, and a missing cell is an error, as is any other text."""
    if isinstance(values, str) or values is None:
        raise ValueError("There is no target. Pass a list or column with a number for each text.")
    is_wide = isinstance(values, np.ndarray) and values.size > len(values)
    if is_wide or len(column_names(values) or ()) > 1:
        raise ValueError("The target has several columns. Pass one, and fit a model for each.")
    is_ready = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    if is_ready and not np.isinf(values).any():
        numbers = values.astype(float).ravel()
    else:
        cells = as_list(values)
        numbers = settle_target(cells).convert(cells)
    if documents is not None and len(numbers) != documents:
        raise ValueError(
            f"There are {documents:,} texts and {len(numbers):,} targets. Give one for each text."
        )
    if len(missing := np.flatnonzero(np.isnan(numbers))):
        raise ValueError(
            f"The target is missing in {len(missing):,} rows, first in row "
            f"{missing[0]}. Fill those in, or leave them out."
        )
    return np.asarray(numbers)


def _rows_for(level: float) -> int:
    """Each end of an interval needs a held-out error beyond it."""
    return math.ceil(2 / max(1 - level, 1e-9) - 1 - 1e-9)


def _within(limits: Array | None, numbers: Array) -> Array:
    return numbers if limits is None else np.minimum(np.maximum(numbers, limits[0]), limits[1])


def _limits(answers: Array) -> tuple[Array, Array]:
    """The lowest and highest of the predictions, and of the intervals' bounds.

    An end that few rows have may be someone's salary, so it is rounded inwards. One that recurs,
    such as five stars, is never passed. Past any other, a bound only keeps its sign.
    """
    ends, outwards = np.array([answers.min(), answers.max()]), np.array([-1.0, 1.0])
    rows = np.array([np.count_nonzero(answers == end) for end in ends])
    sizes = np.minimum(abs(ends), ends[1] / 2 - ends[0] / 2)
    steps = outwards * 10 ** (np.floor(np.log10(sizes.clip(1e-305))) - 2)
    is_exact = (rows >= constants.STANDARD_MESSAGE_ROWS) | (sizes == 0)
    rounded = np.floor(np.divide(ends, steps, where=~is_exact, out=np.zeros(2)) + 1e-9) * steps
    ends = np.where(is_exact, ends, rounded.clip(*ends))
    beyond = np.where(ends * outwards <= 0, ends / 2, outwards * np.finfo(float).max)
    return ends, np.where(rows > 1, ends, beyond)
