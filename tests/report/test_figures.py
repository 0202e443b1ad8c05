import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.evaluations import evaluation_of, mistake_in

from docterm.report.confidence import trade_off
from docterm.report.confusion import confusion
from docterm.report.excerpts import excerpts
from docterm.report.formatting import percent


@pytest.mark.parametrize("classes", [3, 40])
def test_confusion_agrees_with_the_dense_matrix(classes):
    evaluation = evaluation_of(*np.random.default_rng(0).integers(classes, size=(2, 900)).tolist())
    found, matrix = confusion(evaluation), evaluation.confusion_matrix
    for actual, cells in found.table.items():
        assert [cell.rows for cell in cells] == matrix[actual, list(found.table)].tolist()
        elsewhere = found.elsewhere[actual].rows if found.elsewhere else 0
        assert sum(cell.rows for cell in cells) + elsewhere == matrix[actual].sum()
    assert all(cell.rows == matrix[cell.actual, cell.predicted] for cell in found.map)
    worst = found.commonest[0]
    assert worst.rows == (matrix - np.diag(matrix.diagonal())).max()
    assert {worst.actual, worst.predicted} <= set(found.table)


@given(st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=1), st.integers(1, 20))
def test_each_cut_keeps_the_rows_that_min_confidence_would(rows, copies):
    tenths, is_right = map(np.array, zip(*rows * copies, strict=True))
    found = trade_off(tenths / 10, is_right)
    assert found.thresholds[0].kept == 1
    for cut in found.curve:
        kept = tenths / 10 >= cut.confidence
        assert (cut.rows, cut.accuracy) == (kept.sum(), pytest.approx(is_right[kept].mean()))
        assert found.chart.y.low <= cut.accuracy + 1e-9


def test_a_long_text_is_cut_around_its_heaviest_words():
    filler = "and so on " * 20_000
    [found] = excerpts(
        mistake_in(f"{filler}superb {filler}dire {filler}", {"superb": 2, "dire": -1})
    )
    assert found.is_cut
    assert re.findall('title="(.*?)">(.*?)<', found.html) == [
        ("+2.000", "superb"),
        ("-1.000", "dire"),
    ]
    text = re.sub("<.*?>", "", found.html)
    assert len(text) < 700
    assert set(text.split()) == {"and", "so", "on", "superb", "dire", "[…]"}


@pytest.mark.parametrize("text", ["x" * 10**6, " " * 10**6, "a" + " " * 10**6], ids=list("abc"))
def test_a_huge_word_or_gap_is_cut_too(text):
    mistake = mistake_in(text)
    for each in (mistake, replace(mistake, explanation=None)):
        assert sum(len(excerpt.html) for excerpt in excerpts(each)) < 1000


def test_percentages_do_not_round_to_none_or_all():
    shown = [percent(share, 0) for share in (0, 0.001, 0.01, 0.99, 0.999, 1)]
    assert shown == ["0%", "<1%", "1%", "99%", ">99%", "100%"]
