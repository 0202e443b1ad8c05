"""Numbers as people write them: `$1,200.50`, `1.200,50 €`, `(3.50)`, `45%` and `1:30:00`."""

import math
import re
from collections.abc import Sequence

POINT, COMMA = ".", ","
SECONDS_A_DAY = 86_400
# The units of durations. Beside 1:03:24, 45:10 is minutes and seconds.
DAYS, DAYS_FROM_SECONDS = "# days", "# days, from [h:]mm:ss"
_CURRENCY = (
    r"(?:[a-z]{0,2}[$¢-¥֏৳฿៛₠-₿﷼＄￡￥￦元円원]|(?:rs|kr|fr|руб|грн)\.?|rp|zł|kč|lei"
    r"|usd|eur|gbp|jpy|chf|cad|aud|nzd|inr|cny|brl|mxn|sek|nok|dkk|pln|czk|huf|rub|zar|aed)"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−]?)\s*(?:{_CURRENCY}\s*)?(?P<late_sign>[-−]?)"
    rf"(?P<digits>[\d.,'’\s]*\d\.?)(?P<exponent>e[-+]?\d+)?\s*(?:{_CURRENCY}|%)?"
)
_DEBIT = re.compile(r"([^\d(]*)\((.*)\)|(.*[.,]\d+)-")  # as accountants write it
_WITH_UNIT = re.compile(r"([^\d#+-]{0,4})(-?\d(?:[\d.,' ]{0,30}\d)?)(\D{0,10})")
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
    debit = _DEBIT.fullmatch(text)
    found = _AMOUNT.fullmatch("".join(debit.groups("")) if debit else text)
    if not found:
        return _days(text)
    if not _NOTATIONS[decimal_mark].fullmatch(found["digits"]):
        return None
    digits = re.sub(rf"[^\d\{decimal_mark}]", "", found["digits"]).replace(COMMA, POINT)
    number = float(digits + (found["exponent"] or ""))
    is_negative = debit or found["sign"] in ("-", "−") or found["late_sign"]
    return None if math.isinf(number) else -number if is_negative else number


def is_number(text: str) -> bool:
    return read_number(text, POINT) is not None or read_number(text, COMMA) is not None


def split_unit(text: str) -> tuple[str, str]:
    """`142 min` is the number `142` and the unit `# min`. A text of another form has no unit."""
    found = _WITH_UNIT.fullmatch(text)
    return (found[2], f"{found[1]}#{found[3]}".lower()) if found else (text, "")


def is_duration(text: str) -> bool:
    return _days(text) is not None


def likely_mark(texts: Sequence[str], has_unit: bool) -> str | None:
    """The decimal mark of numbers that both marks suit, or `None` if it could be either."""
    digits = [_digits(text).strip().rstrip(POINT) for text in texts]
    if not (pointed := [each for each in digits if POINT in each]):
        # 1,200 is 1200, as in English, but whoever writes € last may mean a price of fuel.
        return None if any(text.endswith("€") for text in texts) else POINT
    has_whole = any(each.strip("0") for each in digits if POINT not in each)
    are_round = [each.endswith("0") for each in pointed]
    if any(re.search(_CURRENCY, text.lower()) for text in texts):
        # Whoever writes 850 € with no cents would not write 1.20 € as 1.200 €.
        return COMMA if has_whole and any(are_round) else None
    return None if has_whole or has_unit or all(are_round) else POINT


def _digits(text: str) -> str:
    found = _AMOUNT.search(text.lower())
    return found["digits"] if found and not _DURATION.fullmatch(text) else ""


def _days(text: str) -> float | None:
    if not (found := _DURATION.fullmatch(text)):
        return None
    if found["unit"]:
        return int(found["count"]) * _UNITS[found["unit"]] / SECONDS_A_DAY
    return sum(float(found[part] or 0) * size for part, size in _SECONDS.items()) / SECONDS_A_DAY
