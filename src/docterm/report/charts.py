"""Axes and points. Places are shares of a chart's width or height, so that it fits any page."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docterm.model.scores.figures import percent

if TYPE_CHECKING:
    from docterm.model.targets.quantity import NumberEvaluation
    from docterm.model.targets.two_classes import TwoClassEvaluation

_MOST_STEPS = 6
_CURVE_POINTS = 200
_MOST_DOTS = 1500
_OUTLYING = 0.005
_RECALLS = (0.25, 0.5, 0.75, 0.9)


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]  # values, and how they are written

    @staticmethod
    def around(low: float, high: float, write: Callable[[float], str]) -> Axis:
        """From one round number to another."""
        least = (high - low or abs(high) or 1) / _MOST_STEPS
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= least)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        ticks = [(step * at, write(step * at)) for at in range(first, last + 1)]
        return Axis(step * first, step * last, ticks)

    def place(self, value: float) -> float:
        """What lies beyond an end is drawn at it."""
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)


class Chart(NamedTuple):
    x: Axis
    y: Axis
    points: list[tuple[float, float]]

    def line(self, points: Iterable[tuple[float, float]]) -> str:
        """In SVG's form, within a square of side 1."""
        return " ".join(f"{self.x.place(x):.4f},{1 - self.y.place(y):.4f}" for x, y in points)


class Operating(NamedTuple):
    """The rows that are flagged to find a share of the rare ones."""

    recall: float
    precision: float
    flagged: int
    score: float


def whole_percent(share: float) -> str:
    return f"{100 * share:.4g}%"


SHARES = Axis(0, 1, [(share, percent(share, 0)) for share in (0, 0.25, 0.5, 0.75, 1)])


def precision_recall(evaluation: TwoClassEvaluation) -> tuple[Chart, list[Operating]]:
    ranking = evaluation.ranking
    recall = ranking.hits / ranking.hits[-1]

    def reaching(recalls: Iterable[float]) -> list[int]:
        return list(np.unique(np.searchsorted(recall, list(recalls))).tolist())

    corners = reaching(np.linspace(1e-9, 1, _CURVE_POINTS))
    recalls, precisions = recall[corners].tolist(), ranking.precision[corners].tolist()
    steps = zip([0.0, *recalls], recalls, precisions, strict=False)
    points = [(x, precision) for start, end, precision in steps for x in (start, end)]
    table = [
        Operating(recall[at], ranking.precision[at], int(ranking.rows[at]), ranking.scores[at])
        for at in reaching(_RECALLS)
    ]
    return Chart(SHARES, SHARES, points), table


def predicted_against_actual(evaluation: NumberEvaluation) -> Chart:
    """Both axes are the same, and a few extreme values do not squeeze the rest."""
    pairs = np.c_[evaluation.truth, evaluation.predicted]
    low = np.quantile(pairs, _OUTLYING, method="lower")
    high = np.quantile(pairs, 1 - _OUTLYING, method="higher")
    axis = Axis.around(float(low), float(high), _short)
    shown = pairs[np.random.default_rng(0).permutation(len(pairs))[:_MOST_DOTS]]
    return Chart(axis, axis, list(map(tuple, shown.tolist())))


def learning_chart(curve: list[dict[str, float]], is_percentage: bool) -> Chart:
    """Each doubling of the rows is one step to the right."""
    points = [(math.log2(each["rows"]), each["score"]) for each in curve]
    ticks = [(math.log2(each["rows"]), f"{each['rows']:,}") for each in curve]
    low, high = min(each["low"] for each in curve), max(each["high"] for each in curve)
    y = Axis.around(low, high, whole_percent if is_percentage else _short)
    return Chart(Axis(points[0][0] - 0.25, points[-1][0] + 0.25, ticks), y, points)


def _short(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / 1000 ** (math.log10(size) // 3):.5g}{letter}"
    return f"{value:.5g}"
