"""A column's kind and format, and its cells converted by them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Number, Real
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.schema.cells import is_blank, is_missing, name_of, written
from docterm.schema.dates import ENGLISH, ORDERS, in_utc, read_date
from docterm.schema.numbers import COMMA, DAYS_FROM_SECONDS, POINT, read_number, split_unit

KINDS = TEXT, CATEGORY, NUMBER, DATE, ID = "text", "category", "number", "date", "id"
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)
_BOOLEANS = {"true": 1.0, "false": 0.0}
_SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Column:
    """A cell's value follows from the cell and from this, and never from its neighbours."""

    name: str
    kind: str
    decimal_mark: str = POINT
    unit: str = ""  # what stands around each number, as in "# min"
    order: str | None = None  # of day, month and year, if the cells needed one
    language: str = ENGLISH  # of the months' names
    is_loose: bool = False  # a number of format 2 may have either mark, or be a date

    def __str__(self) -> str:
        details = [self.kind, *["decimal comma"] * (self.decimal_mark == COMMA)]
        details += [f"as {self.unit}"] * bool(self.unit)
        details += [ORDERS[self.order]] if self.order else ["not learned from"] * (self.kind == ID)
        return f"{self.name!r} ({', '.join(details)})"

    def convert(self, cells: list[Any], rows: Array | None = None, advice: str = "") -> Any:
        """Texts, names, or floats with NaN for a missing cell. A date is its days since 1970.

        An error calls the cells by their `rows`, and ends with the `advice`.
        """
        if self.kind in (TEXT, ID):
            return cells if set(map(type, cells)) <= {str} else list(map(_text, cells))
        if self.kind == NUMBER and set(map(type, cells)) <= {float, int}:
            numbers = np.array(cells, float)
            if not np.isinf(numbers).any():
                return numbers
        read = {CATEGORY: name_of, NUMBER: self.number, DATE: self.days}[self.kind]
        values = {cell: read(cell) for cell in distinct(self.name, cells)}
        converted = list(map(values.__getitem__, cells))
        if None in values.values():
            at = converted.index(None)
            raise ValueError(self._misfit(cells[at], at if rows is None else rows[at]) + advice)
        return converted if self.kind == CATEGORY else np.array(converted, float)

    def shown(self, value: Any) -> Any:
        """A converted value, as a cell that converts to it again."""
        if self.kind != DATE:
            return value
        return None if is_missing(value) else _EPOCH + value * _DAY

    def number(self, cell: Any) -> float | None:
        """`None` if the cell does not fit."""
        if is_blank(cell):
            return math.nan
        if isinstance(cell, timedelta | np.timedelta64):
            return float(cell / np.timedelta64(1, "D"))
        if isinstance(cell, Real | Decimal | np.bool_):
            return None if math.isinf(number := float(cell)) else number
        text = self.without_unit(written(cell))
        found = _BOOLEANS.get(text.lower(), read_number(text, self.decimal_mark))
        if found is None and self.is_loose:
            found = read_number(text, COMMA if self.decimal_mark == POINT else POINT)
            return self.days(cell) if found is None else found
        return found

    def without_unit(self, text: str) -> str:
        if self.unit == DAYS_FROM_SECONDS and text.count(":") == 1:
            return f"0:{text:0>5}"
        number, unit = split_unit(text) if self.unit else (text, "")
        return number if unit.rstrip("s") == self.unit.rstrip("s") else text

    def days(self, cell: Any) -> float | None:
        """`None` if the cell does not fit."""
        if is_blank(cell):
            return math.nan
        moment = getattr(cell, "start_time", cell)  # of pandas' Period
        if not isinstance(moment, date):
            moment = read_date(written(cell), self.order, self.language)
        elif not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        return None if moment is None else (in_utc(moment) - _EPOCH) / _DAY

    def _misfit(self, cell: Any, row: int) -> str:
        like = {"dmy": "31/12/2024", "mdy": "12/31/2024"}.get(self.order or "", "2024-12-31")
        if self.kind == NUMBER:
            like = "1,234.5" if self.decimal_mark == POINT else "1.234,5"
            like = self.unit.replace("#", like) or like
        return (
            f"The column {self.name!r} in row {row} is {written(cell)[:_SHOWN_CHARACTERS]!r}, "
            f"which is not a {self.kind} such as {like}. Correct it, or leave the cell empty."
        )


def distinct(name: str, cells: list[Any]) -> list[Any]:
    try:
        return list(dict.fromkeys(cells))
    except TypeError:
        nested = next(cell for cell in cells if type(cell).__hash__ is None)
        raise TypeError(
            f"The column {name!r} holds a {type(nested).__name__}, not a text, a category or a "
            "number. Join each cell into one text, or leave the column out."
        ) from None


def _text(cell: Any) -> Any:
    """A spreadsheet makes a number of the text 404."""
    return written(cell) if isinstance(cell, Number | date) and not is_missing(cell) else cell
