from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from docterm.evaluation.splitting import checked_times
from docterm.schema.settling import guess_kind, settle

DAYS = [
    date(2023, 12, 20) + timedelta(9 * int(n)) for n in np.random.default_rng(0).permutation(40)
]
SINCE_1970 = [(day - date(1970, 1, 1)).days for day in DAYS]
FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y 3:05 PM", "%d %B %Y",
    "%b %d, %Y", "%d-%b-%y", "%a, %d %b %Y 10:00:00 +0100", "%Y-%m-%dT08:00:00Z", "%Y%m%d",
    "%Y年%m月%d日", "10:30 %d/%m/%Y", "%d. %m. %Y", "%d%m%Y", "%m%d%Y", "%d/%b/%y 3:05 PM",
    "%a %b %d %Y 09:00:00 GMT+0100 (Central European Standard Time)", "%d/%b/%Y:13:55:36 -0700",
    "%a %b %d 20:19:24 +0000 %Y", "%Y. %m. %d 오후 3:04:05", "%a %d.%m.%Y, 14:30", "%d%b%Y",
    "%m %d, %Y", "%Y%m%dT080000", "%b %d '%y", "%Y %m %d", "%d-%m-%Y 10.53",
)  # fmt: skip
MONTHS = {
    "{d}. {m} {y}": "Januar Februar März April Mai Juni Juli August September Oktober November "
    "Dezember",
    "{d} de {m} de {y}": "enero febrero marzo abril mayo junio julio agosto septiembre octubre "
    "noviembre diciembre",
    "{d} {m} {y} г., 14:30": "января февраля марта апреля мая июня июля августа сентября октября "
    "ноября декабря",
    # In Polish, listopada is a month later.
    "{d}. {m} {y}.": "siječnja veljače ožujka travnja svibnja lipnja srpnja kolovoza rujna "
    "listopada studenoga prosinca",
}


def as_times(cells):
    return checked_times(cells, len(cells))


@pytest.mark.parametrize("form", FORMATS)
def test_dates_as_people_write_them(form):
    written = [day.strftime(form) for day in DAYS]
    assert guess_kind("when", written) == "date"
    assert np.floor(as_times(written)).tolist() == SINCE_1970


@pytest.mark.parametrize("form", MONTHS)
def test_months_in_other_languages(form):
    names = MONTHS[form].split()
    written = [form.format(d=day.day, m=names[day.month - 1], y=day.year) for day in DAYS]
    assert np.floor(as_times(written)).tolist() == SINCE_1970


def test_a_month_that_training_lacked_is_read_in_its_own_language():
    column = settle("when", ["3 April 2024", "9 August 2024"])
    assert column.convert(["3 Oktober 2024"]) == column.convert(["2024-10-03"])


def test_a_short_year_may_be_of_the_last_century():
    assert as_times(["6/17/47", "6/17/99", "6/17/15"]).argsort().tolist() == [0, 1, 2]


@pytest.mark.parametrize("form", ["%d.%m", "%d%m%y"])
def test_numbers_that_could_be_dates_are_not_sorted_as_numbers(form):
    with pytest.raises(ValueError, match="may be dates or numbers"):
        as_times([day.strftime(form) for day in DAYS])


@pytest.mark.parametrize("form", ["%m.%Y", "%m/%Y", "%Y-%m", "%B %Y", "%b-%y", "%Y年%m月"])
def test_a_month_with_no_day(form):
    firsts = [day.replace(day=1) for day in DAYS]
    assert as_times([day.strftime(form) for day in DAYS]).tolist() == as_times(firsts).tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2023/01/01 03:00:00 PM GMT+3",
        "2023/01/01 07:00:00 AM GMT-5",
        "1 Jan 2023 17:30 +05:30",
        "Sun Jan 01 04:00:00 PST 2023",
        "2023-01-01T13:00+01:00",
        "January 1st, 2023 at 12pm",
    ],
)
def test_zones(cell):
    assert as_times([cell]) == pytest.approx(as_times([datetime(2023, 1, 1, 12, tzinfo=UTC)]), 1e-9)


@pytest.mark.parametrize(
    "form",
    [
        list,
        pa.array,
        pl.Series,
        pd.to_datetime,
        lambda days: np.array(days, "datetime64[ns]"),
        lambda days: pd.Series(pd.to_datetime(days)).dt.to_period("D"),
        lambda days: [int(day.strftime("%d%m%Y")) for day in days],
    ],
)
def test_typed_dates(form):
    assert as_times(form(DAYS)).tolist() == SINCE_1970


def test_a_leading_year_is_followed_by_its_month_among_dates_with_the_day_first():
    assert as_times(["2024/03/05", "13/04/2024", "01/05/2024"]).argsort().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["03/04/2024", "05/06/2024"], "'03/04/2024' in 'time' are ambiguous"),
        (["03052024", "04052024"], "ambiguous.* Write them as 2024-12-31.$"),
        ([day.strftime("%y-%m-%d") for day in DAYS], "ambiguous"),
        (["13/04/2024", "05/16/2024"], "row 1 is '05/16/2024', which is not a date such as 31/12"),
        (["13/04/2024", "14/04/2024", "05/16/2024"], "row 2 is '05/16/2024'"),
        (["2024-01-01", "soon"], "row 1 is 'soon'"),
        (["2024-01-01", "2024-02-30"], "row 1 is '2024-02-30'"),
        (["March 5", "March 6"], "not a date"),
        (["030524", "040524"], "may be dates or numbers"),
        ([30524, 40524], "may be dates or numbers"),
        (["42020", "112020"], "may be dates or numbers"),
        ([f"{10 + n // 12}-{n % 12 + 1:02}-01" for n in range(170)], "ambiguous"),
        ([12.2019, 1.202], "may be dates or numbers"),
        (["2024-01-01", None], "missing in row 1"),
        (pd.to_datetime(["2024-01-01", None]), "missing in row 1"),
    ],
)
def test_unclear_dates_are_refused(times, message):
    with pytest.raises(ValueError, match=message):
        as_times(times)


def test_the_user_can_say_the_order():
    written = [day.strftime("%y-%m-%d") for day in DAYS]
    assert settle("when", written, "date:ymd").convert(written).tolist() == SINCE_1970


def test_a_date_is_read_alike_whatever_stands_beside_it():
    day_first, iso = settle("when", ["25/04/2024"]), settle("when", ["2024-04-25"])
    assert day_first.convert(["03/04/2024", "2024-04-03", date(2024, 4, 3)]).tolist() == [19816] * 3
    assert iso.convert(["25/04/2024", "04/25/2024", "25 April 2024"]).tolist() == [19838] * 3
    with pytest.raises(ValueError, match="row 1 is '04/25/2024'"):
        day_first.convert(["03/04/2024", "04/25/2024"])
    with pytest.raises(ValueError, match="row 1 is '03/04/2024'"):
        iso.convert(["25/04/2024", "03/04/2024"])
