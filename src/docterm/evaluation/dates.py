"""Times as people write them, as numbers that sort."""

import re
import warnings
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?!\d)")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]")
_NO_DATE = datetime(4, 1, 1)  # fills in what a cell leaves out; a leap year
_MONTHS = 12
_ISO = "Write them as 2024-03-05."


def as_times(values: Any, row_numbers: Array | None = None) -> Array:
    """Dates, times or plain numbers. A time with no zone counts as UTC.

    `row_numbers` are what an error calls the rows.
    """
    if getattr(getattr(values, "dtype", None), "kind", "") == "M" and hasattr(values, "ravel"):
        values = np.asarray(values).astype("datetime64[us]")  # nanoseconds become no datetime
    cells = as_list(values)
    distinct = dict.fromkeys(cells)
    written = [cell.strip() for cell in distinct if isinstance(cell, str)]
    is_day_first = _is_day_first(written)
    are_numbers = all(_NUMBER.fullmatch(cell) for cell in written if cell)
    with warnings.catch_warnings(action="ignore"):  # of zones known only by their letters
        for cell in distinct:
            try:
                distinct[cell] = _seconds(cell, is_day_first, are_numbers)
            except (ValueError, OverflowError):
                row = cells.index(cell)
                place = f"in row {row if row_numbers is None else row_numbers[row]}"
                if _is_blank(cell):
                    problem = f"The time is missing {place}. Fill it in, or leave the row out."
                else:
                    problem = f"The time {str(cell)[:60]!r} {place} is not a full date. {_ISO}"
                raise ValueError(problem) from None
    return np.array([distinct[cell] for cell in cells], float)


def _is_blank(cell: Any) -> bool:
    return bool(is_missing(cell) or cell != cell or not str(cell).strip())


def _is_day_first(written: list[str]) -> bool:
    """One order holds for the whole column, and some date in it must show which."""
    found = [match for match in map(_DAY_AND_MONTH.search, written) if match]
    day_first = next((match[0] for match in found if int(match[1]) > _MONTHS), None)
    month_first = next((match[0] for match in found if int(match[3]) > _MONTHS), None)
    if day_first and month_first:
        raise ValueError(
            f"The dates mix two orders: {day_first!r} has the day first, and {month_first!r} the "
            f"month. {_ISO}"
        )
    unclear = next((match[0] for match in found if int(match[1]) != int(match[3])), None)
    if unclear and not (day_first or month_first):
        raise ValueError(
            f"Dates such as {unclear!r} are ambiguous: the day or the month could come first, "
            f"and no date shows which. {_ISO}"
        )
    return bool(day_first)


def _seconds(cell: Any, is_day_first: bool, are_numbers: bool) -> float:
    if _is_blank(cell):
        raise ValueError
    if isinstance(cell, Real) or (are_numbers and isinstance(cell, str)):
        return float(cell)
    if not isinstance(cell, date):
        cell = _parsed(str(cell).strip(), is_day_first)
    moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parsed(text: str, is_day_first: bool) -> datetime:
    try:
        return datetime.fromisoformat(text)  # a hundred times as fast as the general parser
    except ValueError:
        from dateutil.parser import parse

    # The parser would swap the day and the month after a leading year too.
    swaps = is_day_first and bool(_DAY_AND_MONTH.search(text))
    moment: datetime = parse(_EAST_ASIAN.sub(r"\1-\2-\3 ", text), default=_NO_DATE, dayfirst=swaps)
    if moment.year == _NO_DATE.year:
        raise ValueError
    return moment
