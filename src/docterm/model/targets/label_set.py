"""Any number of labels for each row."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model.targets.calibration import Calibration, Ranked
from docterm.model.targets.classes import Classes, f1_by_threshold
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import Adjustment, Evidence, HeldOut, Preferences, Verdicts
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, require

_FLAGS = ("always_one", "at_most_one", "is_matrix")
_CUTS = np.linspace(-0.9, 0.5, 57)


@dataclass(frozen=True, eq=False)
class LabelSet(Classes):
    kind = "set"
    name = "set"
    blend = 0  # naive Bayes takes classes to exclude each other

    cut: float = 0  # the score that a label must pass
    always_one: bool = True  # whether the best label is given even below the cut
    at_most_one: bool = False  # as with one-hot labels
    is_matrix: bool = False  # whether answers are 0/1 rows, as the labels were

    @classmethod
    def suits(cls, answers: Labels) -> bool:
        return answers.is_multi

    @classmethod
    def of(cls, answers: Labels, weights: Array, preferences: Preferences) -> Self:
        counts = np.diff(answers.rows)
        return replace(
            super().of(answers, weights, preferences),
            always_one=bool(counts.all()),
            at_most_one=bool(counts.max() == 1),
            is_matrix=answers.is_matrix,
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        require(math.isfinite(state["cut"]) and calibration.base_odds is not None, "threshold")
        flags = (bool(state[name]) for name in _FLAGS)
        return cls(classes, state["cut"], *flags, calibration=calibration)

    def to_state(self) -> State:
        return super().to_state() | {name: getattr(self, name) for name in ("cut", *_FLAGS)}

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Adjustment]:
        ranked = self.ranked(held_out)
        fitted = Calibration.fit(ranked, held_out.evidence, held_out.weights, False)
        cut = self._best_cut(ranked, held_out.weights)
        return replace(self, calibration=fitted, cut=cut), Adjustment(shift=self.unlearned_shift())

    def choose(self, scores: Array) -> Labels:
        """The best label first."""
        best = np.arange(len(scores)), scores.argmax(1)
        chosen = (scores > self.cut) & (not self.at_most_one)
        chosen[best] = (scores[best] > self.cut) | self.always_one
        owners, codes = np.nonzero(chosen)
        codes = codes[np.lexsort((-scores[chosen], owners))]
        return Labels(self.classes, codes, offsets_of(chosen.sum(1)), True, self.is_matrix)

    def decide(self, scores: Array, evidence: Evidence) -> Verdicts:
        """The confidence is the chance that the whole set is right."""
        labels, probabilities = self.choose(scores), self.probabilities(scores, evidence)
        chances = 1 - probabilities
        chances[labels.owners, labels.codes] = probabilities[labels.owners, labels.codes]
        is_supported = (np.diff(labels.rows) > 0) | (not evidence.is_all)
        confidence = chances.prod(1) * np.where(is_supported, 1, evidence.coverage)
        return Verdicts(labels, confidence, probabilities)

    def for_users(self, answers: Labels) -> Array | list[list[object]]:
        if self.is_matrix:
            return answers.indicators(range(self.outputs)).astype(np.int64)
        return list(answers.values())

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
