from itertools import product

import numpy as np
import pytest
from report.evaluations import evaluation_of
from scipy.stats import binomtest

from docterm.model.predictions import Predictions
from docterm.model.scores.intervals import (
    Interval,
    accuracy_interval,
    for_final_model,
    paired_difference,
)
from docterm.model.targets.labels import Labels
from docterm.model.targets.two_classes import TwoClasses

DRAWS = 200


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def test_the_interval_is_wilsons_and_copies_do_not_narrow_it():
    is_right = np.arange(100) < 80
    assert accuracy_interval(is_right, np.arange(100)) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    doubled = accuracy_interval(np.tile(is_right, 2), np.tile(np.arange(100), 2))
    assert doubled == pytest.approx((0.7112, 0.8666), abs=1e-4)


def test_folds_allow_for_what_the_last_fifth_teaches():
    plain = Interval(0.69, 0.71)
    assert for_final_model(plain, 0.7, 0.1, 1) == plain
    low, high = for_final_model(plain, 0.7, 0.1, 0.8)
    assert 0.68 < low < 0.69
    assert high > 0.72
    assert for_final_model(plain, 0.7, 0.7, 0.8).high < 0.72  # nothing was learned so far
    assert for_final_model(plain, 0.7, 0.1, 0.8, classes_a_row=1 / 4).low < low - 0.02


@pytest.mark.parametrize(
    ("ours", "theirs"), [(5, 0), (6, 0), (3, 3), (12, 25), (1000, 1100), (0, 0)]
)
def test_the_paired_test_is_exact_and_its_interval_agrees(ours, theirs):
    gains = np.repeat([1, -1, 0], [ours, theirs, 50]) / (ours + theirs + 50)
    (low, high), p_value = paired_difference(gains, np.arange(len(gains)))
    assert p_value == pytest.approx(binomtest(ours, ours + theirs).pvalue if ours else 1)
    assert (low > 0 or high < 0) == (p_value < 0.05)


def test_a_group_of_copies_changes_sides_as_one():
    gaps = np.array([3, 1, 1, 2, -1, 1, 4])
    groups = np.repeat(np.arange(len(gaps)), abs(gaps))
    sums = np.array([abs((gaps * signs).sum()) for signs in product((1, -1), repeat=len(gaps))])
    assert paired_difference(np.sign(gaps)[groups] / 13, groups)[1] == pytest.approx(
        np.mean(sums >= 11)
    )


def test_macro_f1_has_an_interval_that_holds_or_none():
    def draw(rows, seed):
        random = np.random.default_rng(seed)
        truth = random.choice(5, rows, p=[0.5, 0.2, 0.1, 0.1, 0.1])
        given = np.where(random.random(rows) < 0.6, truth, random.integers(2, size=rows))
        return evaluation_of(truth.tolist(), given.tolist())

    intervals = [draw(300, seed).macro_f1_interval for seed in range(DRAWS)]
    assert 0.9 < coverage(intervals, draw(100_000, 0).macro_f1) < 0.995
    assert draw(30, 0).macro_f1_interval is None
    assert "no interval: too many classes have under 10 rows" in repr(draw(30, 0))


@pytest.mark.parametrize("signal", [0, 1.5, 3])
def test_the_interval_of_average_precision_holds(signal):
    def draw(size, seed):
        rows = np.arange(size)
        truth = Labels.of((rows % 25 == 0).astype(int))
        leaning = np.random.default_rng(seed).normal(signal * truth.codes)
        return TwoClasses(truth.classes).scored(
            truth, rows, [rows], [Predictions(truth, leaning=leaning)]
        )

    intervals = [draw(1000, seed).average_precision_interval for seed in range(DRAWS)]
    assert coverage(intervals, draw(200_000, 0).average_precision) > 0.9


def test_the_interval_of_r2_holds():
    def draw(seed):
        known, noise = np.random.default_rng(seed).normal(size=(2, 150))
        return evaluation_of((known + noise).tolist(), known.tolist()).r2_interval

    assert 0.9 < coverage(map(draw, range(DRAWS)), 0.5) < 0.995
