"""One class out of two. If one is rare, the threshold between them is chosen for its F1."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from docterm.model.targets.calibration import Calibration, Ranked
from docterm.model.targets.classes import counts_above, f1_by_threshold
from docterm.model.targets.labels import Labels
from docterm.model.targets.one_class import OneClass
from docterm.model.targets.target import FOLDS, Adjustment, Evidence, HeldOut, Preferences
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, require

RARE_SHARE = 0.2
_WANTED_POSITIVES, _MOST_POSITIVES = 300, 1000  # held out, to place the threshold by
_OPPOSITES = np.array([-1.0, 1.0])
_CUTS = np.linspace(-1.2, 1.2, 121)
_CUT_SPREAD = 0.12  # a cut's F1 is averaged with those this near, since few rows make it jagged
_CLEARLY = 2  # standard deviations
_FAR_SCORES = np.array([-1e4, -1, -0.5, 0.5, 1e4])  # the calibration's curve is straight between


@dataclass(frozen=True, eq=False)
class TwoClasses(OneClass):
    """The one output scores the second class, and is zero at the threshold."""

    name = "one of two"

    rare: int = 1
    threshold: float | None = None  # of the rarer class's probability; None for the likelier class
    cut: float = 0  # the rarer class's score at the threshold, as calibration knew it
    base_rate: float = 0.5

    @classmethod
    def suits(cls, answers: Labels) -> bool:
        return not answers.is_multi and len(answers.classes) == 2

    @classmethod
    def of(cls, answers: Labels, weights: Array, preferences: Preferences) -> Self:
        target = super().of(answers, weights, replace(preferences, threshold=None))
        totals = np.bincount(answers.codes, weights, 2)
        rare = int(2 * answers.codes.sum() <= len(answers))  # by rows, as its user counts
        base_rate = float(totals[rare] / totals.sum())
        return replace(target, preferences=preferences, rare=rare, base_rate=base_rate)

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        rare, threshold, cut, rate = (state[n] for n in ("rare", "threshold", "cut", "base_rate"))
        require(len(classes) == 2 and type(rare) is int and rare in (0, 1), "classes")
        require((threshold is None) == (calibration.base_odds is None), "threshold")
        require(math.isfinite(cut + (threshold or 0) + rate), "threshold")
        return cls(classes, rare, threshold, cut, rate, calibration=calibration)

    def to_state(self) -> State:
        names = ("rare", "threshold", "cut", "base_rate")
        return super().to_state() | {name: getattr(self, name) for name in names}

    @property
    def outputs(self) -> int:
        return 1

    def goals(self, answers: Labels, outputs: Array) -> Array:
        return _OPPOSITES.astype(np.float32)[answers.codes, None]

    def folds(self, rows: float) -> int:
        if not self._has_threshold:
            return super().folds(rows)
        return min(math.ceil(_WANTED_POSITIVES * FOLDS / max(rows * self.base_rate, 1)), FOLDS)

    @property
    def answers_need_calibration(self) -> bool:
        return self._has_threshold

    def held_out_rows(self) -> int:
        """The rarer class needs enough rows of its own."""
        for_positives = int(_MOST_POSITIVES / max(self.base_rate, 1e-9)) * self._has_threshold
        return max(super().held_out_rows(), for_positives)

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Adjustment]:
        scores, answers, evidence, weights = held_out
        if not self._has_threshold:
            return super().calibrated(held_out._replace(scores=scores * _OPPOSITES))[
                0
            ], Adjustment()
        rare_rows = np.flatnonzero(answers.codes == self.rare)
        ranked = Ranked.of(scores * self._sign, rare_rows, np.zeros_like(rare_rows))
        # Low coverage is allowed for afterwards, so that the threshold is one score for all texts.
        calibration = Calibration.fit(ranked, evidence._replace(is_all=False), weights, False)
        odds = calibration.sharpness[-1] * calibration.curve(_FAR_SCORES) + calibration.base_odds
        if (threshold := self.preferences.threshold) is None:
            cut = _best_cut(ranked, weights * self.costs(answers))
            threshold = float(
                np.clip(1 / (1 + np.exp(-np.interp(cut, _FAR_SCORES, odds))), 1e-9, 1 - 1e-9)
            )
        else:
            cut = float(np.interp(math.log(threshold / (1 - threshold)), odds, _FAR_SCORES))
        calibration = calibration.with_doubts(evidence)
        fitted = replace(self, calibration=calibration, threshold=threshold, cut=cut)
        return fitted, Adjustment(shift=-self._sign * cut)

    def choose(self, scores: Array) -> Labels:
        codes = (scores[:, 0] > 0).astype(np.int64)
        return Labels(self.classes, codes, np.arange(len(scores) + 1), False)

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        if self.threshold is None:
            return super().probabilities(scores * _OPPOSITES, evidence)
        sure = evidence._replace(is_all=False)
        chances = super().probabilities(scores * self._sign + self.cut, sure)[:, 0]
        # With few known words the chance nears the base rate, but never crosses the threshold.
        chances += (1 - self.fitted.trust(evidence)) * (self.base_rate - chances)
        chances = np.where(
            self.choose(scores).codes == self.rare,
            np.maximum(chances, self.threshold),
            np.minimum(chances, np.nextafter(self.threshold, 0)),
        )
        return np.stack([1 - chances, chances][:: int(self._sign)], 1)

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        return super().fit_of(abs(scores), evidence)

    def sides(self) -> list[tuple[Any, int, float]]:
        return [
            (label, 0, sign) for label, sign in zip(self.classes.tolist(), (-1, 1), strict=True)
        ]

    @property
    def _has_threshold(self) -> bool:
        return self.preferences.threshold is not None or 0 < self.base_rate < RARE_SHARE

    @property
    def _sign(self) -> float:
        return float(_OPPOSITES[self.rare])


def _best_cut(ranked: Ranked, weights: Array) -> float:
    """The solver's own, unless another finds clearly more of the rare rows than chance would.

    With no signal at all, the best F1 comes from giving every row the rarer class.
    """
    hits, given = counts_above(ranked, _CUTS, np.ones(len(weights)))
    by_chance = given * len(ranked.true_rows) / max(len(weights), 1)
    is_useful = hits > by_chance + _CLEARLY * np.sqrt(by_chance + 0.25)
    if not is_useful.any() or not weights[ranked.true_rows].any():
        return 0.0
    nearness = np.exp(-np.square((_CUTS[:, None] - _CUTS) / _CUT_SPREAD) / 2)
    f1 = (nearness * f1_by_threshold(ranked, _CUTS, weights)).sum(1) / nearness.sum(1) * is_useful
    return float(np.median(_CUTS[f1 >= f1.max() * (1 - 1e-3)]))
