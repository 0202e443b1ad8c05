"""The figures of an evaluation, worded once for the terminal, the notebook and the report."""

import math
from typing import NamedTuple

from docterm.model.scores.intervals import Interval


class Scale(NamedTuple):
    """How a score, and a gap between two scores, are written."""

    is_percentage: bool = True

    def value(self, score: float | None) -> str:
        if self.is_percentage or score is None or math.isnan(score):
            return percent(score)
        return f"{score:.3f}"

    def between(self, interval: Interval) -> str:
        return f"{self.value(interval.low)} to {self.value(interval.high)}"

    def gap(self, difference: float, interval: Interval) -> str:
        factor, digits, unit = (100, 1, " points") if self.is_percentage else (1, 3, "")
        middle, low, high = (f"{factor * each:+.{digits}f}" for each in (difference, *interval))
        return f"{middle}{unit} (95% interval {low} to {high})"


class Score(NamedTuple):
    """The score that an evaluation leads with, and on which its verdict rests. The best is 1."""

    name: str
    value: float
    interval: Interval
    baseline: float  # the score of a model that learns nothing
    baseline_name: str  # short, for a chart
    baseline_method: str  # to fit "better than ..."
    scale: Scale = Scale()
    works_on_repeats: bool = False  # whether it beats the baseline where texts recur

    @property
    def beats_baseline(self) -> bool:
        return self.interval.low > self.baseline

    @property
    def verdict(self) -> str:
        if self.beats_baseline:
            return "clearly better"
        if self.works_on_repeats:
            return "clearly better on repeats"
        return "worse" if self.interval.high < self.baseline else "not clearly better"

    @property
    def skill(self) -> float:
        """The share of the way from the baseline to a perfect score."""
        return (self.value - self.baseline) / (1 - self.baseline or 1)

    def figure(self, meaning: str = "") -> "Figure":
        detail = (
            f"95% interval {self.scale.between(self.interval)}; "
            f"{self.baseline_name} gives {self.scale.value(self.baseline)}"
        )
        return Figure(capitalized(self.name), self.scale.value(self.value), detail, meaning)


class Figure(NamedTuple):
    name: str
    value: str
    detail: str  # for a line of the terminal
    meaning: str  # for the report

    def __str__(self) -> str:
        return f"{self.name} {self.value} ({self.detail})"


def percent(share: float | None, digits: int = 1) -> str:
    """Never rounds to none or all, which a reader would take literally."""
    if share is None or math.isnan(share):
        return "–"
    step = 10 ** -(digits + 2)
    if 0 < share < step:
        return f"<{step:.{digits}%}"
    if 1 - step < share < 1:
        return f">{1 - step:.{digits}%}"
    return f"{share:.{digits}%}"


def amount(value: float) -> str:
    """A number in the target's own units: three or four digits, and all before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.{3 + (abs(value) >= 10)}g}"


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]
