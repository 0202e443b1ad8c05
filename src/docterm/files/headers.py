"""Find the table in a grid of cells: the titles above it, and its header."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from docterm.files.cells import usual_kind
from docterm.files.names import Role, exact_role, name_key, role
from docterm.files.origins import Origin
from docterm.files.sources import EmptyFileError, Source
from docterm.files.tables import unique_names
from docterm.schema.cells import cell_kind, count_words

Row: TypeAlias = list[str]
SAMPLE_ROWS = 500
_MOST_TITLE_ROWS = 30


class Layout(NamedTuple):
    header: Row | None
    first_data_row: int

    def origins(self, width: int) -> list[Origin]:
        if self.header is None:
            return [Origin(name) for name in unique_names([""] * width)]
        return list(map(Origin, unique_names(self.header[:width]), self.header))


class _Fit(Enum):
    """How a cell compares with the others of its column."""

    RECURS = auto()
    VALUE = auto()  # a number or a date, or an id among ids
    SENTENCE = auto()
    UNKNOWN = auto()
    ODD_TEXT = auto()  # a word or a gap among sentences, or a question among answers
    NEW = auto()  # where the others all recur
    OTHER_KIND = auto()  # a word among numbers, dates or ids, or a question among categories


def find_layout(rows: Sequence[Row], source: Source) -> Layout:
    """Judge a file's first rows, unless the caller has said where the header is."""
    request = source.request
    if not any(map(count_filled, rows)):
        raise EmptyFileError(f"{source.name}: it is empty: no cell has a value.")
    if request.header is False:
        return Layout(None, 0)
    if request.header is None:
        top, has_header = _judge_top(rows, source)
    elif any(map(count_filled, rows[request.header - 1 : request.header])):
        top, has_header = request.header - 1, True
    else:
        raise source.error(f"row {request.header:,} is empty, so it cannot be the header.")
    if not has_header:
        return Layout(None, top)
    first = top + 1
    while first < len(rows) and _is_heading(rows, first):
        first += 1
    if first == top + 2 and has_known_names(rows[top], request.names):
        # One such row may just be a short text with a rare label.
        first -= all(rows[top + 1]) and _Fit.OTHER_KIND not in _fits(rows, top + 1)
    if first > top + 1:
        source.note(f"skipped {first - top - 1} more header row(s), {_start(rows[top + 1])}.")
    return Layout(rows[top], first)


def usual_width(widths: Iterable[int]) -> int:
    """The width, above one if there is any, of the rows that hold the most cells."""
    rows = Counter(width for width in widths if width > 1)
    return max(rows, key=lambda width: width * rows[width], default=1)


def has_known_names(row: Row, given: Collection[str]) -> bool:
    short = [cell for cell in row if len(cell) < 200 and cell.strip()]
    if any(name_key(cell) in ("text", *given) for cell in short):
        return True
    if len(row) == 1:
        return any(exact_role(cell) in (Role.TEXT, Role.TITLE) for cell in short)
    roles = [role(cell) for cell in short if len(cell.split()) <= 2]
    return sum(map(bool, roles)) > 1 and bool(set(roles) - {None, Role.BOOKKEEPING})


def count_filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def column_cells(rows: Sequence[Row], position: int) -> list[str]:
    return [cell for row in rows if position < len(row) and (cell := row[position].strip())]


def _fit(cell: str, others: Sequence[str]) -> _Fit:
    counts = Counter(others)
    if cell in counts:
        return _Fit.RECURS
    own, usual = cell_kind(cell), usual_kind(others[-9:])
    if own in ("number", "date") or own == usual == "id":
        return _Fit.VALUE
    if own == "blank":
        return _Fit.UNKNOWN
    if usual in ("number", "date", "id"):
        return _Fit.OTHER_KIND
    # The two values that may stand alone are for more header rows.
    if 0 < 3 * len(counts) <= len(others) and list(counts.values()).count(1) <= 2:
        return _Fit.OTHER_KIND if cell[-1] in "?？" else _Fit.NEW
    words = count_words(cell[:200])
    if cell[-1] in "?？:":
        is_usual = 5 * sum(other[-1] in "?？:" for other in others) >= len(others)
        return _Fit.SENTENCE if is_usual else _Fit.ODD_TEXT
    if words > 3 or (len(cell) > 4 and cell[-1] in ".!。！"):
        return _Fit.SENTENCE
    is_long = [count_words(other[:200]) > 2 * words for other in others[:20]]
    return _Fit.ODD_TEXT if 4 * sum(is_long) >= 3 * len(is_long) > 0 else _Fit.UNKNOWN


def _judge_top(rows: Sequence[Row], source: Source) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    request = source.request
    top = _first_row(rows, request.names)
    row, fits = rows[top], _fits(rows, top)
    names = [cell for cell, own in zip(row, fits, strict=False) if own is not _Fit.RECURS]
    is_numbered = len(row) > 1 and row == list(map(str, range(len(row))))  # as pandas writes it
    is_named = is_numbered or has_known_names(names, request.names)
    evidence = _evidence(fits) + sum(bool(role(name)) for name in names if len(name.split()) < 3)
    has_header = is_named or evidence > 0 or set(fits) == {_Fit.UNKNOWN}
    if not has_header:
        source.note(f"the first row is data. If not, pass {request.option('header')}.", warn=False)
        while top and len(rows[top - 1]) == len(row) and count_filled(rows[top - 1]):
            top -= 1  # a row with gaps, since no empty row sets it apart as a title
    elif not is_named:
        taken = f"took {', '.join(row)[:80]!r} for the header"
        source.note(f"{taken}. If it is data, pass {request.no_header}.", warn=evidence < 2)
    if titles := list(filter(count_filled, rows[:top])):
        source.note(f"skipped {len(titles)} line(s) above the table, {_start(titles[0])}.")
    return top, has_header


def _first_row(rows: Sequence[Row], given: Collection[str]) -> int:
    """The first full row, unless a header follows it.

    It takes two of three signs to show one: familiar names, a new shape, and fitting no column.
    """
    counts = list(map(count_filled, rows))
    width = usual_width(counts)
    tops: list[int] = []
    for at, row in enumerate(rows):
        is_named = len(row) >= min(width, 2) and has_known_names(row, given)
        filled = counts[at] and counts[at] + (not row[0])  # an index has no name
        if not is_named and 4 * filled < 3 * width:
            continue
        is_new = tops[-1:] != [at - 1] or counts[at] > counts[tops[0]]
        if is_named and is_new:
            return at
        if not tops or ((is_named or is_new) and _is_heading(rows, at)):
            best = at
        tops.append(at)
        if len(tops) == _MOST_TITLE_ROWS:
            break
    return best


def _fits(rows: Sequence[Row], at: int) -> list[_Fit]:
    below = [row for row in rows[at + 1 :] if row != rows[at] and any(row)]
    fits = []
    for position, cell in enumerate(map(str.strip, rows[at][:100])):
        others = column_cells(below, position)
        is_only_gap = not cell and 0 < len(others) == len(below)
        fits.append(_Fit.ODD_TEXT if is_only_gap else _fit(cell, others))
    return fits


def _evidence(fits: Sequence[_Fit]) -> int:
    """Above 0 for a header. Signs that often come together in one row count once."""
    counted = 2 * fits.count(_Fit.OTHER_KIND) + fits.count(_Fit.NEW) - 2 * fits.count(_Fit.RECURS)
    return counted + (_Fit.ODD_TEXT in fits) - (_Fit.VALUE in fits) - (_Fit.SENTENCE in fits)


def _is_heading(rows: Sequence[Row], at: int) -> bool:
    """Whether a row fits none of the columns below it. One odd cell is not enough to tell."""
    fits = _fits(rows, at)
    odd = sum(own in (_Fit.ODD_TEXT, _Fit.NEW, _Fit.OTHER_KIND) for own in fits)
    return min(odd, _evidence(fits)) > 1 and not {_Fit.RECURS, _Fit.VALUE} & set(fits)


def _start(row: Row) -> str:
    return f"starting with {' '.join(row).strip()[:60]!r}"
