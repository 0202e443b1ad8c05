"""Numbers as people write them: `$1,200.50`, `1.200,50 €`, `(3.50)`, `45%` and `1:30:00`."""

import math
import re
from collections.abc import Sequence

POINT, COMMA = ".", ","
SECONDS_A_DAY = 86_400
_CURRENCY = (
    r"(?:[a-z]{0,2}[$¢-¥֏৳฿៛₠-₿﷼＄￡￥￦元円원]|(?:rs|kr|fr|руб|грн)\.?|rp|zł|kč|lei"
    r"|usd|eur|gbp|jpy|chf|cad|aud|nzd|inr|cny|brl|mxn|sek|nok|dkk|pln|czk|huf|rub|zar|aed)"
)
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
_PLAIN = {mark: re.compile(rf"-?\d{{1,30}}(?:\{mark}\d+)?") for mark in (POINT, COMMA)}
_DURATION = re.compile(
    r"(?:(?P<days>-?\d{1,9}) days?,? \+?)?(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?|(?P<count>-?\d{1,30}) (?P<unit>[mun]?s)"
)
_SECONDS = {"days": SECONDS_A_DAY, "hours": 3600, "minutes": 60, "seconds": 1}
_UNITS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_LONGEST = 100


def read_number(text: str, decimal_mark: str) -> float | None:
    """`None` if it is no number with this mark. A duration is its number of days."""
    if _PLAIN[decimal_mark].fullmatch(text):
        return float(text.replace(COMMA, POINT))
    text = text.strip().lower()
    if len(text) > _LONGEST:
        return None
    is_debit = text.startswith("(") and text.endswith(")")  # as accountants write it
    found = _AMOUNT.fullmatch(text[1:-1] if is_debit else text)
    if not found:
        return _days(text)
    if not _NOTATIONS[decimal_mark].fullmatch(found["digits"]):
        return None
    digits = re.sub(rf"[^\d\{decimal_mark}]", "", found["digits"]).replace(COMMA, POINT)
    number = float(digits + (found["exponent"] or ""))
    is_negative = is_debit or found["sign"] in ("-", "−") or bool(found["late_sign"])
    return None if math.isinf(number) else -number if is_negative else number


def is_number(text: str) -> bool:
    return read_number(text, POINT) is not None or read_number(text, COMMA) is not None


def likely_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of numbers that both marks suit, or `None` if it could be either."""
    if not any(POINT in text.strip().rstrip(POINT) for text in map(_digits, texts)):
        return POINT  # so 1,200 is 1200, as in English
    whole = [text for text in texts if POINT not in _digits(text) and read_number(text, POINT)]
    if not whole:
        return None if any(re.search(_CURRENCY, text.lower()) for text in texts) else POINT
    # Whoever writes 850 with no decimals would not write 1.2 as 1.200.
    has_zero = any(POINT in digits and digits.endswith("0") for digits in map(_digits, texts))
    return COMMA if has_zero else None


def _digits(text: str) -> str:
    found = _AMOUNT.search(text.lower())
    return found["digits"] if found and not _DURATION.fullmatch(text) else ""


def _days(text: str) -> float | None:
    if not (found := _DURATION.fullmatch(text)):
        return None
    if found["unit"]:
        return int(found["count"]) * _UNITS[found["unit"]] / SECONDS_A_DAY
    return sum(float(found[part] or 0) * size for part, size in _SECONDS.items()) / SECONDS_A_DAY
