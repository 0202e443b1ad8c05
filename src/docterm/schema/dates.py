"""Dates as people write them. Digits have a fixed form, and dateparser knows words and zones."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from docterm.schema.numbers import SECONDS_A_DAY

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
ENGLISH = "en"
_MONTHS = "january february march april may june july august september october november december"
_LONGEST = 100
_LAST_SHORT_YEAR = 39  # data reaches further back than ahead, so 40 is 1940
_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T\d")
_TIME_NAME = re.compile(r"(?i)time|date|creat|^ts$")
_UNIX_TIME = re.compile(r"(1\d{9}|[6-9]\d{8})(?:\d{3}|\.\d+)?")
_DOTTED_CLOCK = re.compile(r"(?<=\d )(\d\d?)\.(\d\d)(?:\.\d\d)?$")
_CLOCK = re.compile(
    r"(?ix) (?:(?P<early_half>午前|上午|오전|午後|下午|오후)\s*)? (?:(?<=\d)[T:]|(?<![\d:+]))"
    r"(?P<hour>\d\d?)"
    r"(?: [:h](?P<minute>\d\d) (?::(?P<second>\d\d(?:[.,]\d+)?))? | (?=\s*[ap]m\b))"
    r"(?:\s*(?P<half>[ap])\.?\s?m\b\.?)?"
    r"(?:\s*(?:GMT|UTC)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b(?![-/.])"
    r"  | \s*(?P<zone>(?-i:Z|UTC|[A-Z]{1,3}[TK]))\b)? (?:\s*\([^()]*\))?"
)
_AFTERNOON = ("p", "P", "午後", "下午", "오후")
_YEAR = r"(?:18|19|20|25)\d\d"  # Thailand counts from 543 BC
_WORD = r"[^\W\d_]+\.?"
# Each may stand beside a word, such as a weekday. A group that is called `y` is surely the year.
_IN_DIGITS = [
    re.compile(rf"(?:{_WORD},? )?{form}\.?(?:,? {_WORD})?")
    for form in (
        r"(?P<y>\d{4}) ?[-/.年년] ?(?P<m>\d\d?) ?[-/.月월] ?(?P<d>\d\d?) ?[日일]?",
        r"(?P<a>\d\d?)([-/.]) ?(?P<b>\d\d?)\2 ?(?:(?P<y>\d{4})|(?P<c>\d\d))",
    )
] + [
    re.compile(form)
    for form in (
        rf"(?P<y>{_YEAR})(?P<m>0\d|1[0-2])(?P<d>\d\d)",
        rf"(?P<a>\d\d?)(?P<b>\d\d)(?P<y>{_YEAR})",
        rf"(?P<y>{_YEAR}) (?P<m>\d\d) (?P<d>\d\d)",
        rf"(?P<a>\d\d?) (?P<b>\d\d?),? (?P<y>{_YEAR})",
        rf"(?P<y>{_YEAR})(?:[-/]| ?[年년] ?)(?P<m>\d\d?) ?[月월]?",
        rf"(?P<m>\d\d?)[-/.](?P<y>{_YEAR})",
    )
]
# The numbers beside a month's name. A year has two digits only as in 5 Mar 24, or Excel's Mar-24.
_IN_WORDS = {
    "dy": re.compile(rf"\D*[0-3]?\d\D+{_YEAR}\D*|[0-3]?\d\W*{_WORD}\W*\d\d|\D+\d\d?(, |/| ')\d\d"),
    "yd": re.compile(rf"\D*{_YEAR}\D+[0-3]?\d\D*"),
    "y": re.compile(rf"\D*{_YEAR}\D*|[^\W\d_]{{3,}}\.?-\d\d"),
}
_NUMBER = re.compile(r"\d+")
_WORDS = re.compile(r"[^\d\s.,/'’-]+")
_MOST_WORDS, _MOST_WORDINGS, _MOST_LANGUAGES = 5, 40, 4
_ANY_DAY, _ANY_YEAR = 15, 2001


class Written(NamedTuple):
    """A date that is taken apart, before its column says how to read it."""

    digits: dict[str, int]  # by `y`, `m` and `d`, or by `a`, `b` and `c` where the order is open
    wording: str | None  # if the month is a word: the date, with any day and any year
    time: timedelta  # from midnight, in UTC

    def moment(self, order: str | None, language: str) -> datetime | None:
        """With no `order`, every order that suits the date must agree."""
        if order is None and "a" in self.digits:
            found = {self.moment(each, language) for each in ORDERS} - {None}
            return found.pop() if len(found) == 1 else None
        names = dict(zip("abc", order or "", strict=False))
        parts = {names.get(name, name): number for name, number in self.digits.items()}
        if len(parts) < len(self.digits):  # the year is at the other end
            return None
        year = parts["y"]
        year += 0 if year > 99 else 1900 if year > _LAST_SHORT_YEAR else 2000
        month = parts.get("m", 0)
        if self.wording:  # many languages share some months, so a column may not show its own
            month = _month(self.wording, language) or _month(self.wording, _language(self.wording))
        try:
            return datetime(year, month, parts.get("d", 1)) + self.time
        except (ValueError, OverflowError):
            return None


def read_date(text: str, order: str | None = None, language: str = ENGLISH) -> datetime | None:
    """In UTC, or `None` if it is no date in this order and language."""
    if is_iso(text):
        with suppress(ValueError, OverflowError):
            return in_utc(datetime.fromisoformat(text))
    written = take_apart(text)
    return written.moment(order, language) if written else None


def is_iso(text: str) -> bool:
    return bool(_ISO.match(text))


def in_utc(moment: datetime) -> datetime:
    """A time with no zone counts as UTC."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def looks_like_date(text: str) -> bool:
    """Quickly, so a word where a month would stand is taken to be one."""
    if not (written := take_apart(text)):
        return is_iso(text) and read_date(text) is not None
    if written.wording:
        return "d" in written.digits or len(_WORDS.findall(written.wording)) == 1
    return any(written.moment(order, ENGLISH) for order in ORDERS)


def take_apart(text: str) -> Written | None:
    if len(text) > _LONGEST:
        return None
    time = timedelta()
    if clock := _CLOCK.search(text := _DOTTED_CLOCK.sub(r"\1:\2", text)):
        text, time = f"{text[: clock.start()]} {text[clock.end() :]}", _time(clock)
    day = _day(" ".join(text.split()).strip(" ,-@"))
    return Written(*day, time) if day else None


def likely_orders(dates: Sequence[Written]) -> list[str]:
    """The orders that suit the most dates, and differ on them. None if no date needs one."""
    days = {tuple(each.digits.items()): each for each in dates if "a" in each.digits}.values()
    readings = {order: [day.moment(order, ENGLISH) for day in days] for order in ORDERS}
    if short := [day.digits for day in days if "c" in day.digits]:
        # A column's days run over the whole month, and its years seldom over ten.
        first, last = (max(d[end] for d in short) - min(d[end] for d in short) for end in "ac")
        if first > max(last, 9) and {day["c"] for day in short} != {1}:  # not each month's first
            del readings["ymd"]
    fewest = min(each.count(None) for each in readings.values())
    best = {tuple(own): order for order, own in readings.items() if own.count(None) == fewest}
    # If no order suits them all, the user is to hear of a date that does not fit.
    return list(best.values())[: 1 if fewest else None] if days else []


def likely_language(dates: Iterable[Written]) -> str:
    wordings = dict.fromkeys(each.wording for each in dates if each.wording)
    return _language(*list(wordings)[:_MOST_WORDINGS])


@lru_cache(2**12)
def _language(*wordings: str) -> str:
    """The commonest of those that read the most wordings."""
    if all(_month(each, ENGLISH) for each in wordings):
        return ENGLISH
    from dateparser.languages.loader import default_loader

    # Trying every language would take seconds, so only those that have these months are.
    words = {word for each in wordings for word in _WORDS.findall(each.lower())}
    known = {
        locale.shortname: len(words & {n for m in _MONTHS.split() for n in locale.info.get(m, ())})
        for locale in default_loader.get_locales()
    }
    likeliest = sorted(filter(known.get, known), key=lambda name: -known[name])[:_MOST_LANGUAGES]
    return max([ENGLISH, *likeliest], key=lambda name: sum(bool(_month(w, name)) for w in wordings))


def _time(clock: re.Match[str]) -> timedelta:
    hour, half = int(clock["hour"]), clock["half"] or clock["early_half"]
    if half:
        hour = hour % 12 + 12 * (half in _AFTERNOON)
    seconds = float((clock["second"] or "0").replace(",", "."))
    time = timedelta(hours=hour, minutes=int(clock["minute"] or 0), seconds=seconds)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return time + offset if clock["sign"] == "-" else time - offset
    return time - _offset(clock["zone"]) if clock["zone"] not in (None, "Z", "UTC") else time


@lru_cache(2**14)
def _day(text: str) -> tuple[dict[str, int], str | None] | None:
    for form in _IN_DIGITS:
        if found := form.fullmatch(text):
            return {name: int(part) for name, part in found.groupdict().items() if part}, None
    names = next((own for own in _IN_WORDS if _IN_WORDS[own].fullmatch(text)), None)
    if not names or not 0 < len(_WORDS.findall(text)) <= _MOST_WORDS:
        return None
    stand_ins = (str(_ANY_YEAR if part == "y" else _ANY_DAY) for part in names)
    wording = _NUMBER.sub(lambda _: next(stand_ins), text)
    return dict(zip(names, map(int, _NUMBER.findall(text)), strict=True)), wording


@lru_cache(2**12)
def _month(wording: str, language: str) -> int:
    """0 for none. dateparser takes milliseconds, so it sees each wording once, not each date."""
    moment = _parsed(wording, language)
    return moment.month if moment and (moment.year, moment.day) == (_ANY_YEAR, _ANY_DAY) else 0


@lru_cache(2**8)
def _offset(zone: str) -> timedelta:
    moment = _parsed(f"{_ANY_DAY} May {_ANY_YEAR} 12:00 {zone}", ENGLISH)
    return (moment and moment.utcoffset()) or timedelta()


def _parsed(text: str, language: str) -> datetime | None:
    import dateparser

    settings: Any = {
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": ["month", "year"],
        "RELATIVE_BASE": datetime(_ANY_YEAR, 1, _ANY_DAY),
    }
    moment: datetime | None = dateparser.parse(text, languages=[language], settings=settings)
    return moment


def are_unix_times(name: str, cells: Iterable[str | None]) -> bool:
    """Seconds or milliseconds since 1970 look like ids, so the column's name must agree."""
    return bool(_TIME_NAME.search(name)) and all(map(unix_days, filter(None, cells)))


def unix_days(cell: str | None) -> float | None:
    time = _UNIX_TIME.fullmatch(cell or "")
    return int(time[1]) / SECONDS_A_DAY if time else None
