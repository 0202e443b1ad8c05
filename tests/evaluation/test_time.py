from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import topical_corpus

from docterm import evaluate
from docterm.evaluation.dates import as_times

DAYS = [
    date(2023, 12, 20) + timedelta(9 * int(n)) for n in np.random.default_rng(0).permutation(40)
]
FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y 3:05 PM", "%d %B %Y",
    "%b %d, %Y", "%d-%b-%y", "%a, %d %b %Y 10:00:00 +0100", "%Y-%m-%dT08:00:00Z", "%Y%m%d",
    "%Y年%m月%d日", "10:30 %d/%m/%Y", "%d. %m. %Y",
)  # fmt: skip


@pytest.mark.parametrize("form", FORMATS)
def test_dates_as_people_write_them(form):
    written = [day.strftime(form) for day in DAYS]
    assert as_times(written).argsort().tolist() == np.argsort(DAYS).tolist()


@pytest.mark.parametrize(
    "form",
    [list, pa.array, pl.Series, pd.to_datetime, lambda days: np.array(days, "datetime64[ns]")],
)
def test_typed_dates(form):
    assert as_times(form(DAYS)).argsort().tolist() == np.argsort(DAYS).tolist()


def test_a_leading_year_is_followed_by_its_month_among_dates_with_the_day_first():
    assert as_times(["2024/03/05", "13/04/2024", "01/05/2024"]).argsort().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["03/04/2024", "05/06/2024"], "'03/04/2024' are ambiguous"),
        (["13/04/2024", "05/16/2024"], "mix two orders"),
        (["2024-01-01", "soon"], "'soon' in row 1"),
        (["March 5", "March 6"], "not a full date"),
        (["2024-01-01", None], "missing in row 1"),
        (pd.to_datetime(["2024-01-01", None]), "missing in row 1"),
    ],
)
def test_unclear_dates_are_refused(times, message):
    with pytest.raises(ValueError, match=message):
        as_times(times)


def test_the_latest_fifth_is_scored_and_copies_of_earlier_rows_are_counted():
    texts, labels = topical_corpus(200)
    times = np.random.default_rng(0).permutation(200) // 4
    late, early = np.flatnonzero(times >= 40), np.flatnonzero(times < 40)
    for to, source in zip(late[:7], early, strict=False):
        texts[to], labels[to] = texts[source], labels[source]
    found = evaluate(texts, labels, time=times)
    assert found.rows.tolist() == late.tolist()
    assert found.duplicates.test_overlap == 7
    with pytest.raises(ValueError, match="same time"):
        evaluate(texts, labels, time=[2024] * 200)
    with pytest.raises(ValueError, match="groups and time"):
        evaluate(texts, labels, groups=times, time=times)
