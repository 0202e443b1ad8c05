"""A number for each row, by ridge regression, with intervals from held-out errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from docterm.model.targets.numbers import as_numbers
from docterm.model.targets.target import (
    FOLDS,
    Adjustment,
    Evidence,
    Guide,
    HeldOut,
    Preferences,
    Target,
    Verdicts,
    evenly_ranked,
)
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

USUAL_LEVEL = 0.9
_GUIDED_SHARE, _BLEND, _PSEUDO_ROWS = 0.45, 0.2, 2
_COST = 0.6
_FEWEST_HELD_OUT = 1200
_SLOPE_PRIOR = 5  # rows' worth of belief that the scores need no stretching
_ROWS_PER_SPREAD, _MOST_SPREADS = 300, 5
_MOST_ERRORS = 1000


@dataclass(frozen=True, eq=False)
class Quantity(Target):
    """The solver sees standard scores; the fitted model's scores are in the target's units."""

    kind = "number"
    name = "number"
    file_kind = "regressor"
    is_one_sided = False
    follows_length = True

    mean: float = 0
    deviation: float = 1
    predictions: Array | None = None  # some typical ones, rising
    spreads: Array | None = None  # the mean error at each of them
    errors: Array | None = None  # held-out errors as multiples of their spread, rising

    @staticmethod
    def read(given: Any, rows: int) -> Array:
        return as_numbers(given, rows)

    @staticmethod
    def concatenate(parts: Sequence[Array]) -> Array:
        return np.concatenate(parts)

    @classmethod
    def of(cls, answers: Array, weights: Array, preferences: Preferences) -> Self:
        mean = float(np.average(answers, weights=weights))
        return cls(mean, math.sqrt(np.average(np.square(answers - mean), weights=weights)) or 1)

    @classmethod
    def from_state(cls, state: State) -> Self:
        predictions = checked_array(state, "predictions", np.float64, None)
        spreads = checked_array(state, "spreads", np.float64, len(predictions))
        errors = checked_array(state, "errors", np.float64, None)
        require(len(predictions) and len(errors), "intervals")
        return cls(predictions=predictions, spreads=spreads, errors=errors)

    def to_state(self) -> State:
        return {"predictions": self.predictions, "spreads": self.spreads, "errors": self.errors}

    @property
    def outputs(self) -> int:
        return 1

    def goals(self, answers: Array, outputs: Array) -> Array:
        return ((answers - self.mean) / self.deviation).astype(np.float32)[:, None]

    @property
    def cost(self) -> float:
        return _COST

    def amounts(self, goals: Array) -> Array:
        return goals

    def guide(self, sums: Array, df: Array, all_df: float) -> Guide:
        """How far the mean of a term's rows lies from that of all, if it has enough rows."""
        return Guide(sums / (df + _PSEUDO_ROWS), _GUIDED_SHARE, _BLEND)

    def folds(self, rows: float) -> int:
        return min(math.ceil(_FEWEST_HELD_OUT * FOLDS / rows), FOLDS)

    def loss(self, held_out: HeldOut) -> float:
        """On the scale of a log loss."""
        errors = held_out.answers - self._predicted(held_out)[0]
        squares = np.average(np.square(errors), weights=held_out.weights)
        return float(held_out.weights.sum() * np.log(squares + 1e-300) / 2)

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Adjustment]:
        predicted, adjustment = self._predicted(held_out)
        errors, weights = held_out.answers - predicted, held_out.weights
        if not len(errors):  # nothing could be held out, so only the spread of the target is known
            predicted, errors = np.full(2, self.mean), self.deviation * np.array([-2.0, 2.0])
            weights = np.ones(2)
        parts = np.clip(len(errors) // _ROWS_PER_SPREAD, 1, _MOST_SPREADS)
        groups = np.array_split(np.argsort(predicted, kind="stable"), parts)
        predictions = np.array([predicted[group].mean() for group in groups])
        spreads = np.array([abs(errors[group]).mean() for group in groups])
        spreads = np.maximum(spreads, spreads.mean() / 10 or 1)
        errors /= np.interp(predicted, predictions, spreads)
        errors = evenly_ranked(errors, weights, _MOST_ERRORS)
        return replace(self, predictions=predictions, spreads=spreads, errors=errors), adjustment

    def choose(self, scores: Array) -> Array:
        return scores[:, 0]

    def for_users(self, answers: Array) -> Array:
        return answers

    def decide(self, scores: Array, evidence: Evidence) -> Verdicts:
        return Verdicts(scores[:, 0], interval=self.interval(scores[:, 0], USUAL_LEVEL))

    def interval(self, predicted: Array, level: float) -> Array:
        """A new error falls into each gap between the held-out ones with the same chance."""
        assert self.predictions is not None and self.spreads is not None and self.errors is not None  # noqa: PT018
        ranks = np.array([1 - level, 1 + level]) / 2 * (len(self.errors) + 1) - 1
        low, high = np.interp(ranks, np.arange(len(self.errors)), self.errors)
        spread = np.interp(predicted, self.predictions, self.spreads)
        return np.stack([predicted + min(low, 0) * spread, predicted + max(high, 0) * spread])

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """There is no class to fit, so the known words decide."""
        return np.asarray(evidence.coverage * (1 - 1 / (2 + evidence.information)))

    def sides(self) -> list[tuple[Any, int, float]]:
        return [("higher", 0, 1.0), ("lower", 0, -1.0)]

    def side_of(self, scores: Array, label: Any) -> int:
        return 0

    def _predicted(self, held_out: HeldOut) -> tuple[Array, Adjustment]:
        """Scores are stretched or shrunk as the held-out rows suggest."""
        scores, weights = held_out.scores[:, 0], held_out.weights
        goals = (held_out.answers - self.mean) / self.deviation
        prior = _SLOPE_PRIOR * (np.square(scores).sum() / max(len(scores), 1) + 1e-9)
        slope = ((weights * scores * goals).sum() + prior) / ((weights * scores**2).sum() + prior)
        scale = float(np.clip(slope, 0.05, 2)) * self.deviation
        return self.mean + scale * scores, Adjustment(scale, self.mean)
