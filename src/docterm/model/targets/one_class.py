"""One class for each row, out of three or more."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from docterm.model.targets.calibration import Calibration
from docterm.model.targets.classes import Classes
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import MANY_OUTPUTS, Adjustment, Evidence, HeldOut, Verdicts
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, require


@dataclass(frozen=True, eq=False)
class OneClass(Classes):
    kind = "class"
    name = "one of many"
    blend = 0.35

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        require(calibration.base_odds is None, "calibration")
        return cls(classes, calibration=calibration)

    @property
    def answers_need_calibration(self) -> bool:
        return self.outputs > MANY_OUTPUTS  # then held-out rows decide how many weights to keep

    # Among very many classes, near neighbours differ in details that naive Bayes makes little of.
    @property
    def guided_share(self) -> float:
        return 0.15 if self.outputs > MANY_OUTPUTS else super().guided_share

    @property
    def cost(self) -> float:
        return 3 if self.outputs > MANY_OUTPUTS else 1

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Adjustment]:
        fitted = Calibration.fit(self.ranked(held_out), held_out.evidence, held_out.weights, True)
        return replace(self, calibration=fitted), Adjustment(shift=self.unlearned_shift())

    def choose(self, scores: Array) -> Labels:
        return Labels(self.classes, scores.argmax(1), np.arange(len(scores) + 1), False)

    def decide(self, scores: Array, evidence: Evidence) -> Verdicts:
        labels, probabilities = self.choose(scores), self.probabilities(scores, evidence)
        return Verdicts(labels, probabilities[labels.rows[:-1], labels.codes], probabilities)
