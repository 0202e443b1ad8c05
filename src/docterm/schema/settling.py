"""Settle a column's kind and format, once, from all of its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from numbers import Number
from statistics import fmean
from typing import Any

import numpy as np

from docterm.schema import dates, numbers
from docterm.schema.cells import cell_kind, count_words, is_blank, is_missing, name_of, written
from docterm.schema.columns import CATEGORY, DATE, ID, KINDS, NUMBER, TEXT, Column, distinct
from docterm.schema.numbers import COMMA, POINT

_FORMATS: dict[str, dict[str, Any]] = {
    "number:point": {"decimal_mark": POINT},
    "number:comma": {"decimal_mark": COMMA},
    **{f"date:{order}": {"order": order} for order in dates.ORDERS},
}
_VOTERS = 200
_MOST_STEPS = 12  # of a scale such as 1, 2, 3 and "4 or more"
_MOST_CATEGORY_WORDS = 8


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
    values = [cell for cell in distinct(name, cells) if not is_blank(cell)]
    if column.kind == DATE:
        return _with_date_format(column, values)
    texts = [cell for cell in values if isinstance(cell, str)]
    return column if chosen else replace(column, decimal_mark=_decimal_mark(name, texts, usual))


def settle_times(name: str, cells: list[Any], kind: str | None = None) -> Column:
    """Dates, or plain numbers that count time."""
    kind = kind or guess_kind(name, cells)
    return settle(name, cells, kind if kind.startswith((NUMBER, DATE)) else DATE)


def guess_kind(name: str, cells: list[Any]) -> str:
    """Each different value has one vote, so a stray cell is an error in a column of any length."""
    values = [cell for cell in distinct(name, cells) if not is_blank(cell)]
    voters = values[:: len(values) // _VOTERS + 1]
    votes = Counter(map(_kind_of, voters))
    leader = next((kind for kind, count in votes.items() if 2 * count > len(voters)), TEXT)
    filled = len(cells) - sum(map(is_missing, cells)) - cells.count("")
    rows_a_value = (filled + 2) / max(len(values), 1)
    if leader == NUMBER and all(dates.looks_like_date(written(cell)) for cell in voters):
        leader = DATE  # 20240305, or 03.2024
    if leader == NUMBER and _are_codes(values):
        return CATEGORY
    if leader == NUMBER or (leader == DATE and _are_dates(name, voters)):
        is_scale = len(votes) > 1 and len(values) <= _MOST_STEPS and rows_a_value >= 2
        return CATEGORY if is_scale else leader
    if leader == "boolean" or not values:
        return CATEGORY
    # The longer a value is, the more rows must share it before it counts as a name.
    words = mean_words(voters)
    if words <= _MOST_CATEGORY_WORDS and rows_a_value >= max(words, 2):
        return CATEGORY
    return ID if leader == ID else TEXT


def mean_words(cells: Sequence[Any]) -> float:
    return fmean([count_words(name_of(cell)[:1000]) for cell in cells] or [0])


def _kind_of(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "boolean"
    if isinstance(cell, Number | timedelta):
        return NUMBER
    is_moment = isinstance(getattr(cell, "start_time", cell), date)
    return DATE if is_moment else cell_kind(written(cell))


def _are_codes(values: list[Any]) -> bool:
    """Such as postcodes: digits, which zeros pad to the full width."""
    if not all(isinstance(cell, str) and cell.isdigit() for cell in values):
        return False
    width = max(map(len, values))
    return any(len(cell) == width and cell[0] == "0" and cell.strip("0") for cell in values)


def _are_dates(name: str, values: list[Any]) -> bool:
    """`Room 12, 2024` only looks like one."""
    language = dates.likely_language(_taken_apart(values))
    columns = [Column(name, DATE, order=order, language=language) for order in dates.ORDERS]
    readable = sum(any(own.days(cell) is not None for own in columns) for cell in values)
    return 2 * readable > len(values)


def _taken_apart(values: list[Any]) -> list[dates.Written]:
    texts = (written(cell) for cell in values if not isinstance(cell, date))
    return list(filter(None, (dates.take_apart(text) for text in texts if not dates.is_iso(text))))


def _with_date_format(column: Column, values: list[Any]) -> Column:
    found = _taken_apart(values)
    orders = [column.order] if column.order else dates.likely_orders(found)
    if len(orders) > 1:
        unclear = next(cell for cell in values if Column("", DATE).days(cell) is None)
        choices = " or ".join(f"date:{order} ({dates.ORDERS[order]})" for order in orders)
        raise ValueError(
            f"Dates such as {unclear!r} in {column.name!r} are ambiguous: no one order of day, "
            f"month and year suits them best. Write them as 2024-12-31, or give the column the "
            f"kind {choices}, as in --kind {column.name}=date:{orders[0]}."
        )
    return replace(column, order=next(iter(orders), None), language=dates.likely_language(found))


def _decimal_mark(name: str, texts: list[str], usual: str | None) -> str:
    """The one that suits the most cells."""
    marked = [text for text in texts if POINT in text or COMMA in text]
    by_point = sum(numbers.read_number(text, POINT) is None for text in marked)
    misfits = (text for text in marked if numbers.read_number(text, COMMA) is None)
    by_comma = sum(1 for _ in zip(misfits, range(by_point + 1), strict=False))
    if by_point or by_comma:
        return COMMA if by_comma < by_point else POINT
    if mark := usual or numbers.likely_mark(texts if marked else []):
        return mark
    unclear = next(text for text in marked if POINT in text)
    raise ValueError(
        f"Numbers such as {unclear!r} in {name!r} are ambiguous: the point could mark decimals or "
        f"thousands. Pass plain numbers, or --kind {name}=number:point for decimals, or "
        f"--kind {name}=number:comma for thousands."
    )
