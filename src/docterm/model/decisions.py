"""A model's answers for some rows, with how far to trust each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number


class Decisions(NamedTuple):
    answers: Any  # `Labels`, or numbers
    confidence: Array | None  # numbers have none
    coverage: Array
    familiarity: Array  # NaN for a model that kept no held-out fits
    is_empty: Array
    probabilities: Array | None
    interval: Array | None  # low and high × rows; only numbers have one

    @staticmethod
    def concatenate(parts: Sequence[Decisions], target: Target) -> Decisions:
        if len(parts) == 1:
            return parts[0]
        answers, *arrays, intervals = zip(*parts, strict=True)
        joined: list[Any] = [None if own[0] is None else np.concatenate(own) for own in arrays]
        joined.append(None if intervals[0] is None else np.concatenate(intervals, 1))
        return Decisions(target.concatenate(answers), *joined)

    def to_arrow(self, min_confidence: float = 0) -> Any:
        """A table with no prediction for an empty text, or for one below `min_confidence`."""
        import pyarrow as pa

        check_number("min_confidence", min_confidence, 0, 1)
        if self.confidence is None:
            assert self.interval is not None
            numbers = zip(
                ("prediction", "low", "high"), (self.answers, *self.interval), strict=True
            )
            columns = {name: pa.array(own, mask=self.is_empty) for name, own in numbers}
        else:
            withheld = self.is_empty | (self.confidence < min_confidence)
            confidence = np.where(self.is_empty, 0, self.confidence)
            columns = {"prediction": self.answers.to_arrow(withheld), "confidence": confidence}
        familiarity = pa.array(self.familiarity, from_pandas=True)
        return pa.table(columns | {"coverage": self.coverage, "familiarity": familiarity})
