"""What a model says of some rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from docterm.inspection.notebook import displayable
from docterm.runtime.arrays import Array

Answers = TypeVar("Answers", bound=Any)  # `Labels`, or an array of numbers


@dataclass(eq=False)
class Predictions(Generic[Answers]):
    """Each array has a value for each row. A model leaves out what it does not give."""

    answers: Answers
    confidence: Array | None = None
    probabilities: Array | None = None  # rows × the answers' classes
    leaning: Array | None = None  # with two classes, rises with the chance of the positive one
    low: Array | None = None  # the ends of a number's interval
    high: Array | None = None
    coverage: Array | None = None
    familiarity: Array | None = None
    is_empty: Array | None = None

    @staticmethod
    def concatenate(
        parts: Sequence[Predictions[Answers]], answers: Answers
    ) -> Predictions[Answers]:
        """`answers` are those of all the parts. What only some parts give is NaN in the others."""
        names = {name for part in parts for name in part._arrays()}
        joined = {name: np.concatenate([part.column(name) for part in parts]) for name in names}
        return Predictions(answers, **joined)

    def take(self, rows: Array) -> Predictions[Answers]:
        taken = {name: values[rows] for name, values in self._arrays().items()}
        return Predictions(self.answers.take(rows), **taken)

    def column(self, name: str) -> Array:
        """All NaN, if the model does not give it."""
        values: Array | None = getattr(self, name)
        return np.full(len(self.answers), np.nan) if values is None else values

    def _arrays(self) -> dict[str, Array]:
        return {n: own for n, own in vars(self).items() if n != "answers" and own is not None}


def as_table(columns: dict[str, Any]) -> pa.Table:
    """NaN becomes a missing value."""
    arrays = [
        pa.array(own, from_pandas=True) if isinstance(own, np.ndarray) else own
        for own in columns.values()
    ]
    return displayable(pa.Table.from_arrays(arrays, list(columns)))
