"""95% intervals and paired tests. Copies are not independent evidence, so these count groups."""

import math
from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array

Z = 1.959964
_SIGNIFICANCE = 0.05
_MOST_EXACT_OUTCOMES = 200_000

# A model's errors fall no faster than this power of its training rows, and near chance its lead
# over the baseline grows no faster than that one.
_ERROR_DECAY, _LEAD_GROWTH = 0.35, 0.7
# Folds share training rows, so their errors go together. Near chance, where a model is least
# stable, the score's spread is larger by this share than independent rows would make it.
_SHARED_TRAINING = 0.35
# Stratified folds score each class as often as it was taught, and new rows do not oblige. That
# flatters a model's lead by about this share, divided by the rows that a class has.
_STRATIFYING = 0.2
# A weak model of a number errs much as the mean does, which hides how lucky its training was.
TRAINING_VARIANCE = 0.5


class Interval(NamedTuple):
    """The two ends of a 95% interval."""

    low: float
    high: float


def grouped_variance(influence: Array, groups: Array) -> float:
    """The variance of a score, given how far each row moves it from its expected value."""
    return float(np.square(np.bincount(groups, influence)).sum())


def share_interval(share: float, variance: float, groups: Array) -> Interval:
    """Wilson's interval, on the number of independent rows that would vary as much."""
    rows = len(groups) ** 2 / np.square(np.bincount(groups)).sum()
    if variance > 0 and 0 < share < 1:
        rows = min(share * (1 - share) / variance, len(groups))
    middle = share + Z**2 / (2 * rows)
    margin = Z * math.sqrt(share * (1 - share) / rows + (Z / (2 * rows)) ** 2)
    low, high = ((middle + side * margin) / (1 + Z**2 / rows) for side in (-1, 1))
    return Interval(float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))


def accuracy_interval(is_right: Array, groups: Array) -> Interval:
    if not len(groups):
        return Interval(0.0, 1.0)
    share = float(is_right.mean())
    return share_interval(share, grouped_variance((is_right - share) / len(groups), groups), groups)


def for_final_model(
    interval: Interval,
    score: float,
    baseline: float,
    trained_share: float,
    classes_a_row: float = 0,
) -> Interval:
    """Widen a score's interval to hold for a model of all the rows, when folds had only a share.

    The best score is 1, and `baseline` is that of a model that learns nothing.
    """
    if trained_share >= 1:
        return interval
    room, lead = 1 - score, max(score - baseline, 0)
    gain = -math.log(trained_share) * min(_ERROR_DECAY * room, _LEAD_GROWTH * lead)
    flattery = _STRATIFYING * classes_a_row * lead
    spread = 1 + _SHARED_TRAINING * room / (room + lead or 1)
    low = score - spread * (score - interval.low) - flattery
    high = score + spread * (interval.high - score) + gain
    return Interval(low if interval.low < 0 else max(low, 0.0), min(high, 1.0))


def paired_difference(gains: Array, groups: Array) -> tuple[Interval, float]:
    """The interval and p-value of the sum of `gains`, each row's part in one model's lead."""
    gaps = np.bincount(groups, gains)
    gaps = gaps[abs(gaps) > 1e-12]
    difference, p_value = float(gaps.sum()), _sign_test(gaps)
    one_row = float(abs(gains).max()) or 1 / len(gains)
    margin = Z * math.sqrt(np.square(gaps).sum() + one_row**2)  # Agresti and Min's correction
    if p_value >= _SIGNIFICANCE:  # with few gaps the exact test is the stricter of the two
        margin = max(margin, abs(difference))
    return Interval(difference - margin, difference + margin), p_value


def _sign_test(gaps: Array) -> float:
    """The chance of so large a sum if each gap were as likely to favour either model.

    On single rows and accuracy, this is McNemar's exact test.
    """
    if not len(gaps):
        return 1.0
    gaps = gaps / abs(gaps).max()
    observed = abs(gaps.sum())
    sizes, counts = np.unique(abs(gaps).round(12), return_counts=True)
    if np.log(counts + 1).sum() > math.log(_MOST_EXACT_OUTCOMES):
        return math.erfc(observed / math.sqrt(2 * np.square(gaps).sum()))
    sums, chances = np.zeros(1), np.ones(1)
    for size, count in zip(sizes.tolist(), counts.tolist(), strict=True):
        sums = np.add.outer(sums, size * np.arange(-count, count + 1, 2)).ravel()
        chances = np.outer(chances, _heads(count)).ravel()
    return min(float(chances[abs(sums) >= observed - 1e-6].sum()), 1.0)


def _heads(tosses: int) -> Array:
    """The chance of each number of heads, from none to all."""
    steps = np.log(np.arange(tosses, 0, -1) / np.arange(1, tosses + 1))
    return np.asarray(np.exp(np.append(0, steps.cumsum()) - tosses * math.log(2)))
