"""What one cell says, before its column is known."""

import re
from typing import Any, Literal, TypeAlias

import numpy as np

from docterm.schema.dates import looks_like_date
from docterm.schema.numbers import is_number

CellKind: TypeAlias = Literal["blank", "number", "date", "boolean", "id", "text"]

_NO_VALUE = {"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_NO_VALUE |= {"nat", "<na>", "\\n", "0000-00-00", "0000-00-00 00:00:00"}  # from pandas and MySQL
_TRUTHS = dict.fromkeys(("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"), True)
_TRUTHS |= dict.fromkeys(("0", "false", "f", "no", "n", "falsch", "faux", "falso"), False)
# An address, or one token with a digit in it.
_ID = re.compile(r"\w+://\S+|[!-?A-~]+@[!-~]+|(?=\D*\d)[!-~]+")
_DECIMAL = re.compile(r"\d{1,15}|\d{1,9}\.\d{1,6}")
_LONGEST = 2000


def cell_kind(text: str) -> CellKind:
    """By its look alone. `1` is a number here, and `NA` is blank."""
    text = text.strip()
    if is_blank(text):
        return "blank"
    if is_number(text):
        return "number"
    if truth(text) is not None:
        return "boolean"
    if looks_like_date(text):
        return "date"
    return "id" if len(text) < _LONGEST and _ID.fullmatch(text) else "text"


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA and NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_blank(cell: Any) -> bool:
    """Whether a cell stands for a missing number or date."""
    return cell.strip().lower() in _NO_VALUE if isinstance(cell, str) else is_missing(cell)


def truth(text: str) -> bool | None:
    return _TRUTHS.get(name_of(text))


def name_of(cell: Any) -> str:
    """A category's name, whatever its case and spacing. A missing cell's is empty."""
    if is_missing(cell):
        return ""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    name = " ".join(str.split(cell if isinstance(cell, str) else str(cell))).casefold()
    return name.removesuffix(".0") if name.removesuffix(".0").isdigit() else name


def written(cell: Any) -> str:
    """As a file would hold it. pandas makes floats of whole numbers that stand beside a gap."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def meaning_of(name: str) -> str:
    """Equal for names that programs turn into one another.

    Such are `true` and `1`, `02134` and `2134`, `1.10` and `1.1`, and `NA` and a missing cell.
    """
    name = name_of(float(name)) if _DECIMAL.fullmatch(name) else name
    return "" if is_blank(name) else str(_TRUTHS.get(name, name))


def count_words(text: str) -> float:
    """Two characters make a word in the scripts without spaces, which start at Thai."""
    unspaced = 0 if text.isascii() else sum(character >= "\u0e00" for character in text)
    return max(len(text.split()), unspaced / 2)
