"""Accuracy against the share of rows kept, as the least confident ones are left out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docterm.report.charts import SHARES, Axis, Chart, whole_percent
from docterm.runtime.arrays import Array

_THRESHOLDS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_LEAST_STEP = 0.05  # a threshold is listed if it drops this share of the rows more than the last
_FEWEST_ROWS = 10  # the accuracy of fewer is noise
_CURVE_POINTS = 100


class Cut(NamedTuple):
    """The rows with at least this confidence."""

    confidence: float
    rows: int
    kept: float
    accuracy: float


@dataclass(frozen=True)
class TradeOff:
    curve: list[Cut]
    thresholds: list[Cut]  # round ones, from 0
    chart: Chart


def trade_off(confidence: Array, is_right: Array) -> TradeOff | None:
    """None if the model gives no confidence."""
    if np.isnan(confidence).all():
        return None
    confidence = np.nan_to_num(confidence)
    order = np.argsort(-confidence)
    falling, right_so_far = confidence[order], np.cumsum(is_right[order])

    def cut(least: float) -> Cut:
        rows = int(np.count_nonzero(falling >= least))
        accuracy = float(right_so_far[rows - 1] / rows) if rows else math.nan
        return Cut(least, rows, rows / len(falling), accuracy)

    thresholds = [cut(0)]
    for each in map(cut, _THRESHOLDS):
        if each.rows < _FEWEST_ROWS or thresholds[-1].accuracy == 1:
            break
        if each.kept <= thresholds[-1].kept - _LEAST_STEP:
            thresholds.append(each)
    first = min(max(_FEWEST_ROWS, len(falling) // _CURVE_POINTS), len(falling)) - 1
    places = np.linspace(first, len(falling) - 1, _CURVE_POINTS).round().astype(int)
    curve = sorted({*map(cut, set(falling[places].tolist())), *thresholds})
    accuracies = Axis.around(min(*(each.accuracy for each in curve), 0.95), 1, whole_percent)
    points = [(each.kept, each.accuracy) for each in curve]
    return TradeOff(curve, thresholds, Chart(SHARES, accuracies, points))
