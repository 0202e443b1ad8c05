"""Find the table in a grid of cells: the titles above it, its header and its real columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mean, median_high
from typing import TypeAlias

import pyarrow as pa

from docterm.files.cells import strings
from docterm.files.names import Role, exact_role, name_key, role
from docterm.files.sources import Source
from docterm.files.tables import unique_names

Row: TypeAlias = list[str]
SAMPLE_ROWS = 500
NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*")
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    names: list[str]
    first_data_row: int
    width: int  # counts the unnamed columns at the right, which `names` leaves out
    ends_with_text: bool

    def fit(self, row: Row, separator: str) -> Row | None:
        """One cell for each name, or None if the row does not match the header."""
        named = len(self.names)
        if len(row) == named:
            return row
        used = _used_width(row)
        if len(row) < named or used > (self.width if self.ends_with_text else named):
            return None
        # A text that was split at its commas runs on into the unnamed columns.
        return [*row[: named - 1], separator.join(row[named - 1 : max(used, named)])]

    def table(self, rows: Sequence[Row]) -> pa.Table:
        columns = zip(*rows, strict=True) if rows else [()] * len(self.names)
        return pa.Table.from_arrays([strings(column) for column in columns], self.names)


def find_layout(rows: Sequence[Row], source: Source, expected: Collection[str]) -> Layout:
    """Judge a file's first rows. `expected` holds the column names that the user gave."""
    if not any(map(count_filled, rows)):
        raise source.error("it is empty: no cell has a value.")
    top = named_header(rows, expected)
    has_header = top is not None
    if top is None:
        top, has_header = _top_by_shape(rows)
        if has_header:
            source.note(f"took {', '.join(rows[top])[:80]!r} for the header.")
    if titles := [row for row in rows[:top] if count_filled(row)]:
        start = " ".join(titles[0]).strip()[:60]
        source.note(f"skipped {len(titles)} line(s) above the table, starting with {start!r}.")
    body = [row for row in rows[top + has_header :] if count_filled(row)]
    if has_header:
        width, named = len(rows[top]), _used_width(rows[top])
        # An unnamed column that every row fills is data, not the overflow of a text.
        while named < width and len(_column(body, named)) == len(body) > 1:
            named += 1
        names = unique_names(rows[top][:named])
    else:
        width = median_high(map(len, body))
        named = min(width, max(map(_used_width, body)))
        names = unique_names([""] * named)
        source.note("found no header, so the first row is data.")
    sizes = [sum(map(len, _column(body, index))) for index in range(named)]
    return Layout(names, top + has_header, width, sizes[-1] == max(sizes))


def named_header(rows: Sequence[Row], expected: Collection[str]) -> int | None:
    """The index of a row that holds familiar column names."""
    usual = median_high([count for row in rows if (count := count_filled(row))] or [0])
    best, most = None, 0
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        filled = count_filled(row)
        is_plain = any(name_key(cell) in ("text", *expected) for cell in row if len(cell) < 200)
        if not filled or (filled == 1 < usual and row[0].strip() and not is_plain):
            continue
        familiar = [
            cell
            for position, cell in enumerate(row)
            if _is_familiar(cell, expected, alone=filled == 1)
            # A label may be "question", but then it comes again.
            and cell.strip() not in _column([other for other in rows if other != row], position)
        ]
        above = [count_filled(other) for other in rows[:index]]
        is_on_top = max(above, default=0) < filled or (above[-1] == 0 and len(above) < 10)
        roles = {exact_role(cell) for cell in familiar} - {None}
        if is_plain:
            is_header = is_on_top or len(familiar) > 1
        elif len(familiar) > 1:
            is_header = bool(roles) and (is_on_top or not any(map(_is_sentence, row)))
        else:
            is_header = (
                is_on_top and bool(roles - {Role.BOOKKEEPING}) and not any(map(_is_sentence, row))
            )
        if is_header and len(familiar) > most:
            best, most = index, len(familiar)
    return best


def count_filled(row: Row) -> int:
    return sum(bool(cell) and not cell.isspace() for cell in row)


def _is_familiar(cell: str, expected: Collection[str], alone: bool) -> bool:
    if len(cell) > 200:
        return False
    if name_key(cell) in expected:
        return True
    if alone:
        return exact_role(cell) in (Role.TEXT, Role.TITLE)
    return len(cell.split()) <= 2 and role(cell) is not None


def _top_by_shape(rows: Sequence[Row]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header, where no name is familiar."""
    counts = {index: count for index, row in enumerate(rows) if (count := count_filled(row))}
    first, usual = min(counts), median_high(counts.values())
    top = next(index for index, count in counts.items() if 2 * count > usual)
    if top < _MOST_TITLE_ROWS:
        if _stands_out(rows[top], [rows[index] for index in counts if index > top]):
            return top, True
        if top - 1 not in counts:  # only an empty row tells a title from a row with gaps
            return top, False
    return first, False


def _stands_out(row: Row, body: Sequence[Row]) -> bool:
    """Whether the cells could be names, and some differ in kind from the cells below."""
    if len(row) > 1 and row == [str(number) for number in range(len(row))]:
        return True  # as pandas writes a frame with no names
    differs = False
    for position, cell in enumerate(map(str.strip, row)):
        below = _column(body, position)
        if not cell or not below:
            continue
        if cell in below or NUMBER_OR_DATE.fullmatch(cell) or _is_sentence(cell):
            return False
        differs |= (
            all(map(NUMBER_OR_DATE.fullmatch, below))
            or (len(row) > 1 and 2 * len(set(below)) <= len(below))
            or (len(row) > 1 and role(cell) is not None)
            or (" " not in cell and _are_much_longer(below, cell, alone=len(row) == 1))
        )
    return differs


def _is_sentence(cell: str) -> bool:
    return len(cell) > 40 or len(cell.split()) > 3 or (len(cell) > 4 and cell[-1] in ".!。！")


def _are_much_longer(cells: list[str], name: str, alone: bool) -> bool:
    # With one column there is no other evidence, so nearly every text must be longer.
    return mean(len(cell) > 2 * len(name) for cell in cells) > (0.95 if alone else 0.5)


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [cell for row in rows if position < len(row) and (cell := row[position].strip())]


def _used_width(row: Row) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell.strip()), default=0)
