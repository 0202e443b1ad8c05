"""Another model's predictions for the same rows: is the gap real?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.metrics import Interval, paired_difference
from docterm.files.labels import as_labels, holds_lists, label_key
from docterm.runtime.arrays import Array


@dataclass(frozen=True)
class Comparison:
    accuracy: float
    other_accuracy: float
    difference: float  # this model's accuracy minus the other's
    interval: Interval
    p_value: float
    rows: int

    @property
    def is_real(self) -> bool:
        """Whether the 95% interval leaves out zero."""
        return self.interval.low > 0 or self.interval.high < 0

    def __str__(self) -> str:
        better = "this model" if self.difference > 0 else "the other model"
        verdict = f"{better} is better" if self.is_real else "the gap could be chance"
        return (
            f"{self.accuracy:.1%} against {self.other_accuracy:.1%} on the same {self.rows:,} "
            f"rows: {100 * self.difference:+.1f} points (95% interval "
            f"{100 * self.interval.low:+.1f} to {100 * self.interval.high:+.1f}), so {verdict}."
        )


def compare(ours: pa.Table, is_right: Array, groups: Array, other: Any) -> Comparison:
    theirs = _aligned(_as_table(other), ours["row"].to_numpy())
    truth, predicted = _label_sets(ours["label"]), _label_sets(theirs["prediction"])
    if "label" in theirs.column_names and _label_sets(theirs["label"]) != truth:
        raise ValueError(
            "The other predictions' `label` column differs from the labels of these rows, so they "
            "are for other data. Export the split with .predictions and keep its `row` column."
        )
    if set().union(*truth).isdisjoint(set().union(*predicted)):
        raise ValueError(
            f"None of the other predictions, such as {theirs['prediction'][0].as_py()!r}, is one "
            "of the labels. Map them to the labels' own names."
        )
    they_are_right = np.array(
        [one == another for one, another in zip(truth, predicted, strict=True)]
    )
    scores = float(is_right.mean()), float(they_are_right.mean())
    difference, interval, p_value = paired_difference(is_right, they_are_right, groups)
    return Comparison(*scores, difference, interval, p_value, len(truth))


def _as_table(other: Any) -> pa.Table:
    other = getattr(other, "predictions", other)
    if not isinstance(other, dict) and not hasattr(other, "columns"):
        raise TypeError("compare takes a table or dict with the columns `row` and `prediction`.")
    table = pa.table(other)
    table = table.rename_columns([name.strip().lower() for name in table.column_names])
    if not {"row", "prediction"} <= set(table.column_names):
        raise ValueError(
            f"The other predictions have the columns {table.column_names}. "
            "They need `row` and `prediction`."
        )
    return table


def _aligned(table: pa.Table, rows: Array) -> pa.Table:
    try:
        theirs = table["row"].cast(pa.float64()).to_numpy()
    except pa.ArrowException:
        raise ValueError("The other predictions' `row` column must hold row numbers.") from None
    order = np.argsort(theirs)
    if not np.array_equal(theirs[order], rows):
        raise ValueError(
            f"The other predictions are not for the same rows: {len(np.setdiff1d(rows, theirs)):,} "
            f"of the {len(rows):,} are missing, {len(np.setdiff1d(theirs, rows)):,} are extra and "
            f"{len(theirs) - len(np.unique(theirs)):,} are repeated. Predict each row of "
            ".predictions (--predictions) once."
        )
    return table.take(order)


def _label_sets(column: pa.ChunkedArray) -> list[set[str]]:
    """As text, since a file gives "1" or "Billing" where the labels are 1 or "billing"."""
    cells = as_labels(column, holds_lists(column)).to_pylist()
    lists = [cell if isinstance(cell, list) else [] if cell is None else [cell] for cell in cells]
    keys = {label: label_key(label) for label in set().union(*lists)}
    return [{keys[label] for label in labels} for labels in lists]
