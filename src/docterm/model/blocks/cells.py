"""What a table's cell says: nothing, a number, or a name."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from numbers import Number
from typing import Any

import numpy as np

from docterm.model.blocks.block import distinct_cells
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing

_NO_NUMBER = frozenset(("", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"))
_CURRENCY = r"(?:[a-z]{0,2}[$£€¥₹₽₩₺₪฿₫]|usd|eur|gbp|jpy|chf|cad|aud|inr|cny|kr\.?|zł)"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−]?)\s*(?:{_CURRENCY}\s*)?(?P<late_sign>[-−]?)"
    rf"(?P<digits>[\d.,'’\s]*\d\.?)(?P<exponent>e[-+]?\d+)?\s*(?:{_CURRENCY}|%)?"
)
_GROUP_MARKS = r"'’\s"
# With each decimal mark: digits in groups of three (or two, as in India), or in one run.
_NOTATIONS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?:[{other}{_GROUP_MARKS}]\d\d\d?)*[{other}{_GROUP_MARKS}]\d{{3}}|\d*)"
        rf"(?:\{mark}\d*)?"
    )
    for mark, other in (".,", ",.")
}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)


class NotANumberError(ValueError):
    """A cell that should hold a number does not."""


def read_numbers(cells: Any, what: str, first_row: int = 0, mark: str | None = None) -> Array:
    """Floats, with NaN for a missing cell. A date is its number of days since 1970."""
    return read_numbers_and_mark(cells, what, first_row, mark)[0]


def read_numbers_and_mark(
    cells: Any, what: str, first_row: int = 0, mark: str | None = None
) -> tuple[Array, str]:
    """The decimal mark is `mark` or a point, unless only the other one suits every cell."""
    values, codes = distinct_cells(cells)
    attempts = []
    for own in dict.fromkeys((mark or ".", ".", ",")):
        numbers = [_number(value, own) for value in values]
        if None not in numbers:
            return np.array(numbers, float)[codes], own
        attempts.append([place for place, number in enumerate(numbers) if number is None])
    bad = min(attempts, key=len)[0]
    raise NotANumberError(
        f"{what} in row {first_row + int((codes == bad).argmax())} is {values[bad]!r}, which is "
        "not a number. Correct it, or leave the cell empty."
    )


def name_of(cell: Any) -> str:
    """A category's name, however a file or a frame spells it. A missing cell's is empty."""
    if is_missing(cell):
        return ""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    name = " ".join(str.split(cell if isinstance(cell, str) else str(cell))).casefold()
    return name.removesuffix(".0") if name.removesuffix(".0").isdigit() else name


def _number(cell: Any, mark: str) -> float | None:
    if is_missing(cell):
        return math.nan
    if isinstance(cell, str):
        return _written_number(cell.strip().lower(), mark)
    if isinstance(cell, timedelta):
        return cell / _DAY
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / _DAY
    is_real = isinstance(cell, Number | np.bool_) and not isinstance(cell, complex)
    return _finite(float(cell)) if is_real else None


def _written_number(text: str, mark: str) -> float | None:
    if text in _NO_NUMBER:
        return math.nan
    if _ISO_DATE.match(text):
        try:
            return _number(datetime.fromisoformat(text.upper()), mark)
        except ValueError:
            return None
    is_debit = text[0] == "(" and text[-1] == ")"  # as accountants write it
    found = _AMOUNT.fullmatch(text[1:-1] if is_debit else text)
    if not found or not _NOTATIONS[mark].fullmatch(found["digits"]):
        return None
    digits = re.sub(rf"[^\d\{mark}]", "", found["digits"]).replace(",", ".")
    is_negative = is_debit or found["sign"] in ("-", "−") or bool(found["late_sign"])
    return _finite(float(digits + (found["exponent"] or "")) * (-1 if is_negative else 1))


def _finite(number: float) -> float | None:
    return None if math.isinf(number) else number
