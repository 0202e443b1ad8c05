"""Settle a column's kind and format, once, from all of its cells."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from numbers import Number
from random import Random
from statistics import fmean, median
from typing import Any

import numpy as np

from docterm.schema import dates, numbers
from docterm.schema.cells import cell_kind, count_words, is_blank, name_of, written
from docterm.schema.columns import CATEGORY, DATE, ID, KINDS, NUMBER, TEXT, Column, distinct
from docterm.schema.numbers import COMMA, POINT

_FORMATS: dict[str, dict[str, Any]] = {
    "number:point": {"decimal_mark": POINT},
    "number:comma": {"decimal_mark": COMMA},
    **{f"date:{order}": {"order": order} for order in dates.ORDERS},
}
_VOTERS, _MOST_STRAYS = 200, 3
_MOST_STEPS = 12  # of a scale such as 1, 2, 3 and "4 or more"
_FEWEST_REMARK_WORDS, _MOST_CATEGORY_WORDS = 3, 8
_SERIAL = re.compile(r"[0-9a-f]*\d[0-9a-f]*")
_ID_NAME = re.compile(r"(?i:^id\b|^id_|[\W_]id$)|[a-z]I[Dd]$")
# As numbers these are out of order: 31.12, 311224, 122024, and pandas' 3.202 for 03.2020.
_DAY_FIRST = re.compile(
    r"[0-3]?\d(?:\.[0-3]\d?|(?:0\d|1[0-2])\d\d)|(?:0?\d|1[0-2])\.?(?:19|20)\d\d|\d\d?\.20\d"
)


class AmbiguousError(ValueError):
    """A column has two readings. Only a column of a table or a file can be given a kind."""

    def __init__(self, doubt: str, name: str, kinds: dict[str, str]) -> None:
        super().__init__(doubt, name, kinds)
        self.doubt, self._name, self._kinds = doubt, name, kinds

    def __str__(self) -> str:
        choices = " or ".join(f"{kind} ({meaning})" for kind, meaning in self._kinds.items())
        example = shlex.quote(f"{self._name}={next(iter(self._kinds))}")
        return f"{self.doubt} Or give the column the kind {choices}, as in --kind {example}."


def settle(
    name: str, cells: list[Any], kind: str | None = None, usual: str | None = None
) -> Column:
    """`kind` overrules the guess, and may name a format too, as in `date:dmy`.

    `usual` is the decimal mark to take if the cells suit both.
    """
    if kind not in (None, *KINDS, *_FORMATS):
        raise ValueError(
            f"{name!r} cannot be of the kind {kind!r}. Use one of {', '.join([*KINDS, *_FORMATS])}."
        )
    chosen = _FORMATS.get(kind or "", {})
    column = Column(name, kind.partition(":")[0] if kind else guess_kind(name, cells), **chosen)
    if column.kind not in (NUMBER, DATE):
        return column
    values = list(_filled(distinct(name, cells)))
    if column.kind == DATE:
        return _with_date_format(column, values)
    column = replace(column, unit=_unit(_voters(values), 0.5))
    texts = [column.without_unit(cell.strip()) for cell in values if isinstance(cell, str)]
    return column if chosen else replace(column, decimal_mark=_decimal_mark(column, texts, usual))


def settle_times(name: str, cells: list[Any], kind: str | None = None) -> Column:
    """Dates, or plain numbers that count time."""
    if kind is None:
        kind, first = guess_kind("", cells), next(_filled(cells), None)
        is_unread = kind != DATE and first is not None
        if is_unread and all(_DAY_FIRST.fullmatch(written(cell)) for cell in _filled(cells)):
            doubt = f"Times such as {written(first)!r} in {name!r} may be dates or numbers."
            raise AmbiguousError(f"{doubt} Write dates as 2024-12-31.", name, {NUMBER: "a count"})
    return settle(name, cells, kind if kind.startswith((NUMBER, DATE)) else DATE)


def settle_target(cells: list[Any]) -> Column:
    """Numbers to predict, as Python gives them."""
    with outside_a_table():
        return settle("target", cells, NUMBER)


@contextmanager
def outside_a_table() -> Iterator[None]:
    """Such as a target or times in Python, which cannot be given a kind."""
    try:
        yield
    except AmbiguousError as error:
        raise ValueError(error.doubt) from None


def guess_kind(name: str, cells: list[Any]) -> str:
    """Each different value has one vote, so a stray cell is an error in a column of any length."""
    values = list(_filled(distinct(name, cells)))
    voters = _voters(values)
    votes = Counter(map(_kind_of, voters))
    leader = next((kind for kind in votes if _are_nearly_all(votes[kind], len(voters))), TEXT)
    rows_a_value = (sum(1 for _ in _filled(cells)) + 2) / max(len(values), 1)
    if leader == NUMBER and all(dates.looks_like_date(written(cell)) for cell in voters):
        leader = DATE  # 20240305, or 03.2024
    if leader == NUMBER and _ID_NAME.search(name) and rows_a_value < 2:
        return ID
    if leader == NUMBER and _are_codes(values):
        return CATEGORY
    if leader == NUMBER or (leader == DATE and _are_dates(voters)):
        is_scale = len(votes) > 1 and len(values) <= _MOST_STEPS and rows_a_value >= 2
        return CATEGORY if is_scale else leader
    if leader == "boolean" or not values:
        return CATEGORY
    # The longer a value is, the more rows must share it before it counts as a name. Among remarks,
    # one stock phrase would raise the mean.
    if (words := mean_words(voters)) >= _FEWEST_REMARK_WORDS:
        rows_a_value = median(Counter(_filled(cells)).values())
    if words <= _MOST_CATEGORY_WORDS and rows_a_value >= max(words, 2):
        return CATEGORY
    if len(values) > _MOST_STEPS and _unit(voters, 1):
        return NUMBER
    return ID if leader == ID and _differ_only_in_numbers(voters) else TEXT


def mean_words(cells: Sequence[Any]) -> float:
    return fmean([count_words(name_of(cell)[:1000]) for cell in cells] or [0])


def _kind_of(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "boolean"
    if isinstance(cell, Number | timedelta):
        return NUMBER
    is_moment = isinstance(getattr(cell, "start_time", cell), date)
    return DATE if is_moment else cell_kind(written(cell))


def _are_nearly_all(count: int, values: int) -> bool:
    """With more exceptions they are no strays: some versions and addresses pass for numbers."""
    return 2 * count > values and values - count <= max(_MOST_STRAYS, values // 10)


def _voters(values: list[Any]) -> list[Any]:
    return Random(0).sample(values, min(len(values), _VOTERS))


def _filled(cells: list[Any]) -> Iterator[Any]:
    return (cell for cell in cells if not is_blank(cell))


def _unit(values: list[Any], share: float) -> str:
    """What stands around this share of the numbers. `R 2.04` is a number, but `T204` is a code."""
    texts = list(map(written, values))
    if texts and all(map(numbers.is_duration, texts)):
        has_seconds = any(text.count(":") == 2 for text in texts)
        return numbers.DAYS_FROM_SECONDS if has_seconds else numbers.DAYS
    parts = [numbers.split_unit(text) for text in texts if not numbers.is_number(text)]
    units = Counter(unit for number, unit in parts if numbers.is_number(number))
    unit, count = max(units.items(), key=lambda each: each[1], default=("", 0))
    has_marks = any(POINT in number or COMMA in number for number, _ in parts)
    return unit if count >= share * len(texts) and (unit.startswith("#") or has_marks) else ""


def _are_codes(values: list[Any]) -> bool:
    """Such as postcodes: digits that zeros pad to one width, or that mostly start with a zero."""
    if not all(isinstance(cell, str) and cell.isdigit() for cell in values):
        return False
    padded = sum(cell[0] == "0" and bool(cell.strip("0")) for cell in values)
    width, *other_widths = set(map(len, values))
    fewest = 1 if width > 2 else 2  # a lone 05 among ages is a slip
    return 2 * padded > len(values) or (padded >= fewest and not other_widths)


def _differ_only_in_numbers(values: list[Any]) -> bool:
    """Otherwise their letters may tell something, as those of an address or a part number do."""
    [(shape, count)] = Counter(_SERIAL.sub("0", name_of(c)[:1000]) for c in values).most_common(1)
    return shape.rstrip("/}").endswith("0") and _are_nearly_all(count, len(values))


def _are_dates(values: list[Any]) -> bool:
    """`Room 12, 2024` only looks like one, and so does `SET-24` if no other month comes."""
    found = _taken_apart(values)
    if (
        len({each.wording for each in found}) == 1
        and found[0].wording
        and "d" not in found[0].digits
    ):
        return False
    language = dates.likely_language(found)
    columns = [Column("", DATE, order=order, language=language) for order in dates.ORDERS]
    readable = sum(any(own.days(cell) is not None for own in columns) for cell in values)
    return _are_nearly_all(readable, len(values))


def _taken_apart(values: list[Any]) -> list[dates.Written]:
    texts = (written(cell) for cell in values if not isinstance(cell, date))
    return list(filter(None, (dates.take_apart(text) for text in texts if not dates.is_iso(text))))


def _with_date_format(column: Column, values: list[Any]) -> Column:
    found = _taken_apart(values)
    orders = [column.order] if column.order else dates.likely_orders(found)
    if len(orders) > 1:
        unclear = next(cell for cell in values if Column("", DATE).days(cell) is None)
        raise AmbiguousError(
            f"Dates such as {unclear!r} in {column.name!r} are ambiguous: no one order of day, "
            "month and year suits them best. Write them as 2024-12-31.",
            column.name,
            {f"date:{order}": dates.ORDERS[order] for order in orders} | {CATEGORY: "no dates"},
        )
    return replace(column, order=next(iter(orders), None), language=dates.likely_language(found))


def _decimal_mark(column: Column, texts: list[str], usual: str | None) -> str:
    """The one that suits the most cells."""
    name = column.name
    marked = [text for text in texts if POINT in text or COMMA in text]
    by_point = sum(numbers.read_number(text, POINT) is None for text in marked)
    misfits = (text for text in marked if numbers.read_number(text, COMMA) is None)
    by_comma = sum(1 for _ in zip(misfits, range(by_point + 1), strict=False))
    if by_point or by_comma:
        return COMMA if by_comma < by_point else POINT
    if mark := usual or numbers.likely_mark(texts if marked else [], bool(column.unit)):
        return mark
    raise AmbiguousError(
        f"Numbers such as {marked[0]!r} in {name!r} are ambiguous: the mark could be for decimals "
        "or for thousands. Convert them to plain numbers.",
        name,
        {"number:point": "as in 1,234.5", "number:comma": "as in 1.234,5"},
    )
