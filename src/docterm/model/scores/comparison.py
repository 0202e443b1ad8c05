"""Another model's predictions for the same rows: is the gap real?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.model.scores.figures import Scale
from docterm.model.scores.intervals import Interval
from docterm.runtime.arrays import Array

if TYPE_CHECKING:
    from docterm.model.targets.target import Target


@dataclass(frozen=True)
class Comparison:
    """Two models on the same rows.

    `score` and `other_score` are their values of `metric`, and `difference` is the first minus the
    second. `interval` and `p_value` are paired, by groups of copies. `accuracy` and
    `other_accuracy` are None for a numeric target.
    """

    metric: str
    score: float
    other_score: float
    difference: float
    interval: Interval
    p_value: float
    rows: int
    accuracy: float | None = None
    other_accuracy: float | None = None

    @property
    def is_real(self) -> bool:
        """Whether the 95% interval leaves out zero."""
        return self.interval.low > 0 or self.interval.high < 0

    @property
    def scale(self) -> Scale:
        return Scale(is_percentage=self.accuracy is not None)

    @property
    def gap(self) -> str:
        """The difference and its interval, in words."""
        return self.scale.gap(self.difference, self.interval)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"is_real": self.is_real}

    def __str__(self) -> str:
        better = "this model" if self.difference > 0 else "the other model"
        verdict = f"{better} is better" if self.is_real else "the gap could be chance"
        ours, theirs = map(self.scale.value, (self.score, self.other_score))
        return (
            f"{self.metric} {ours} against {theirs} on the same {self.rows:,} rows: "
            f"{self.gap}, so {verdict}."
        )


def rival_columns(other: Any) -> dict[str, Any]:
    """The columns of a dict, or of a pandas, Polars or Arrow table, by their lower-case names."""
    if isinstance(other, Mapping):
        names = list(other)
    elif hasattr(other, "columns"):
        names = list(getattr(other, "column_names", other.columns))
    else:
        raise TypeError("compare takes a table or dict with the columns `row` and `prediction`.")
    columns = {str(name).strip().lower(): other[name] for name in names}
    if not {"row", "prediction"} <= set(columns):
        raise ValueError(
            f"The other predictions have the columns {names}. They need `row` and `prediction`."
        )
    lengths = {each.shape[0] if hasattr(each, "shape") else len(each) for each in columns.values()}
    if len(lengths) > 1:
        raise ValueError(
            "The other predictions' columns differ in length. Give each a value a row."
        )
    return columns


def rival_answers(other: Any, rows: Array, truth: Any, target: "Target[Any]") -> Any:
    """Another model's answers for `rows`, checked."""
    columns = rival_columns(other)
    order = _rival_order(columns["row"], rows)
    theirs = target.of_rival(columns["prediction"], truth).take(order)
    labels = target.of_rival(columns["label"], truth).take(order) if "label" in columns else truth
    if target.differs(truth, labels).any():
        raise ValueError(
            "The other predictions' `label` column differs from the labels of these rows, so they "
            "are for other data. Export the split with .predictions and keep its `row` column."
        )
    return theirs


def _rival_order(numbers: Any, rows: Array) -> Array:
    """Where each of `rows`, which are sorted, stands among the other model's row numbers."""
    try:
        theirs = np.array(as_list(numbers), float)
    except (ValueError, TypeError):
        raise ValueError("The other predictions' `row` column must hold row numbers.") from None
    order = np.argsort(theirs)
    if not np.array_equal(theirs[order], rows):
        raise ValueError(
            f"The other predictions are not for the same rows: {len(np.setdiff1d(rows, theirs)):,} "
            f"of the {len(rows):,} are missing, {len(np.setdiff1d(theirs, rows)):,} are extra and "
            f"{len(theirs) - len(np.unique(theirs)):,} are repeated. Predict each row of "
            ".predictions (--predictions) once."
        )
    return order
