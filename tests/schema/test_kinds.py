import datetime as dt
import uuid

import numpy as np
import pandas as pd
import pytest

from docterm.schema.settling import guess_kind, settle

ROWS = range(200)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("text", [f"Maker {row:x}" for row in ROWS]),
        ("text", [f"这个手机的电池一点都不耐用而且屏幕很差{'啊' * (row % 5)}" for row in ROWS]),
        ("text", [f"Chateau{row:x}x {1990 + row % 30}" for row in ROWS]),
        ("category", ["New Zealand", "Peru"] * 100),
        ("category", ["10 to 49 employees", "1000 to 4999 employees"] * 100),
        ("category", [f"Room {row % 9 + 1}, {2020 + row % 2}" for row in ROWS]),
        ("category", [True, False, None] * 10),
        ("category", ["yes", "No", "YES"]),
        ("category", ["1", "2", "3", "4 or more"] * 10),
        ("category", [f"{90000 + row}" for row in range(5000)] + ["02134"]),
        ("category", [f"C-{row % 20}" for row in ROWS]),
        ("category", [None] * 5),
        ("number", [f"${row},000.50" if row else "N/A" for row in ROWS]),
        ("number", [f"{row}" for row in range(10, 99)] + ["00"]),
        ("number", [f"{row}" for row in ROWS] + ["05"]),
        ("number", [dt.timedelta(hours=row) for row in ROWS]),
        ("number", [dt.time(row % 24) for row in ROWS]),
        ("date", [dt.date(2024, 1, 1) + dt.timedelta(row) for row in ROWS]),
        ("id", [f"TCK-{row * 7919}" for row in ROWS]),
        ("id", [str(uuid.UUID(int=row * 7919**9)) for row in ROWS]),
        ("id", [f"https://example.com/issues/{row}" for row in ROWS]),
        ("text", [f"https://example.com/{('sport', 'money')[row % 2]}/{row}" for row in ROWS]),
        ("text", [f"{('sw', 'sm')[row % 2]}{row * 7919}" for row in ROWS]),
        ("text", [f"今天真的很开心{chr(0x4E00 + row)}@小明" for row in ROWS]),
        ("number", [f"RM{row}.50" for row in ROWS]),
        ("number", [f"{row} minutes" for row in ROWS]),
        ("category", ["3G", "4G", "5G"] * 50),
        ("number", [f"{row}" for row in range(18, 90)] + ["05"]),
        ("category", [f"{row % 95 + 1:02}" for row in ROWS]),
        ("number", [pd.NA, 1, 2, 3]),
        *(
            ("category", [form.format(10 + row % 40) for row in ROWS])
            for form in ("AB-{}", "SET-{}", "E{}.0", "#1{}", "{}A")
        ),
        ("category", [f"10.{100 + row % 60}.150.{4 * (row % 60)}" for row in ROWS]),
        ("text", [f"PT{row % 60}M{row // 7}S" for row in ROWS]),
        ("text", ["see attached"] * 2000 + [f"please call about order {row}" for row in ROWS]),
    ],
)
def test_a_kind_comes_from_the_cells(kind, cells):
    assert guess_kind("column", cells) == kind


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["850 €", "1.200 €", "15.000 €"], [850, 1200, 15000]),
        (["850", "1,200", "15,000"], [850, 1200, 15000]),
        (["1.200", "15.000", "2.345"], [1.2, 15, 2.345]),
        (["850", "1.200", "0.125"], [850, 1.2, 0.125]),
        (["1.200"] * 5000 + ["3,5"], [1200] * 5000 + [3.5]),
        (["Rs. 1,91,000", "R$ 12", "500円", "12 kr."], [191000, 12, 500, 12]),
        (["6.126,53 TL", "850 TL", "<NA>"], [6126.53, 850, pytest.approx(np.nan, nan_ok=True)]),
        (["1:12:00", "36:00"], [0.05, 0.025]),
        (["12 days", "3 days", "1 day"], [12, 3, 1]),
        (["₹6,126/-", "₹90/-"], [6126, 90]),
        (["42.04-", "$(1.50)", "3"], [-42.04, -1.5, 3]),
        ([np.timedelta64(36, "h")], [1.5]),
        (["1 days 12:00:00", "6:00:00", "43200 s", dt.timedelta(2)], [1.5, 0.25, 0.5, 2]),
    ],
)
def test_one_decimal_mark_holds_for_a_column(cells, numbers):
    assert settle("price", cells, "number").convert(cells).tolist() == numbers


@pytest.mark.parametrize(
    "cells", [["1.799 €", "1.850 €"], ["2", "1.125"], ["5", "1.250"], ["11.200", "15.000"]]
)
def test_a_point_that_could_be_either_mark_is_asked_about(cells):
    with pytest.raises(ValueError, match=r"or number:comma .* --kind price="):
        settle("price", cells)
    as_decimals, as_thousands = (
        settle("price", cells, f"number:{mark}").convert(cells)[1] for mark in ("point", "comma")
    )
    assert as_thousands == pytest.approx(1000 * as_decimals)


@pytest.mark.parametrize("rows", [8, 40, 3000])
@pytest.mark.parametrize("ages", [20, 80])
def test_a_word_among_numbers_is_an_error_at_any_count(rows, ages):
    cells = [str(20 + row % ages) for row in range(rows)] + ["unknown"]
    with pytest.raises(ValueError, match=f"row {rows} is 'unknown'"):
        settle("age", cells).convert(cells)


def test_numbers_are_ids_only_if_their_name_says_so_and_they_do_not_recur():
    kinds = [guess_kind(name, list(ROWS)) for name in ("id", "Ticket ID", "tweetId", "paid")]
    assert kinds == ["id", "id", "id", "number"]
    assert guess_kind("shop_id", [row % 20 for row in ROWS]) == "number"


def test_a_unit_is_shown_and_another_does_not_fit():
    column = settle("length", [f"{row} min" for row in ROWS])
    assert str(column) == "'length' (number, as # min)"
    assert column.convert(["90 MIN", 45]).tolist() == [90, 45]
    with pytest.raises(ValueError, match="row 0 is '2 h'"):
        column.convert(["2 h"])
    assert str(settle("wait", ["7:30", "0:15"])) == "'wait' (number, as # days)"


@pytest.mark.parametrize("cells", [["1,679 €", "1,729 €"], ["47.435 km", "12.001 km"]])
def test_fuel_prices_and_mileages_are_asked_about(cells):
    with pytest.raises(ValueError, match="ambiguous"):
        settle("amount", cells, "number")


def test_an_unknown_kind_lists_the_kinds():
    with pytest.raises(ValueError, match="text, category, number, date, id"):
        settle("age", [np.nan], "integer")
