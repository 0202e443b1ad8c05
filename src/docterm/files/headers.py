"""Find the table in a grid of cells: the titles above it, and its header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median_high
from typing import NamedTuple, TypeAlias

from docterm.files.names import Role, count_words, exact_role, name_key, role
from docterm.files.origins import Origin
from docterm.files.sources import EmptyFileError, Source
from docterm.files.tables import unique_names

Row: TypeAlias = list[str]
SAMPLE_ROWS = 500
NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*")
_MOST_TITLE_ROWS = 30


class Layout(NamedTuple):
    header: Row | None
    first_data_row: int

    def origins(self, width: int) -> list[Origin]:
        if self.header is None:
            return [Origin(name) for name in unique_names([""] * width)]
        return list(map(Origin, unique_names(self.header[:width]), self.header))


def find_layout(rows: Sequence[Row], source: Source) -> Layout:
    """Judge a file's first rows, unless the caller has said where the header is."""
    request = source.request
    if not any(map(count_filled, rows)):
        raise EmptyFileError(f"{source.name}: it is empty: no cell has a value.")
    if request.header is False:
        return Layout(None, 0)
    if request.header is not None:
        top = request.header - 1
        if not any(map(count_filled, rows[top : top + 1])):
            raise source.error(f"row {top + 1:,} is empty, so it cannot be the header.")
        return _headed(rows, top, source)
    top = _first_full_row(rows, request.names)
    votes = _votes(rows[top], rows[top + 1 :], request.names)
    has_header = sum(votes) > 0 or not any(votes)
    if not has_header:
        source.note(f"the first row is data. If not, pass {request.option('header')}.", warn=False)
        while top and len(rows[top - 1]) == len(rows[top]) and count_filled(rows[top - 1]):
            top -= 1  # a row with gaps, since no empty row sets it apart as a title
    elif not has_known_names(rows[top], request.names):
        taken = f"took {', '.join(rows[top])[:80]!r} for the header"
        source.note(f"{taken}. If it is data, pass {request.no_header}.", warn=not any(votes))
    if titles := list(filter(count_filled, rows[:top])):
        start = " ".join(titles[0]).strip()[:60]
        source.note(f"skipped {len(titles)} line(s) above the table, starting with {start!r}.")
    return _headed(rows, top, source) if has_header else Layout(None, top)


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


def _first_full_row(rows: Sequence[Row], given: Collection[str]) -> int:
    filled = list(filter(count_filled, rows))
    width, usual = median_high(map(len, filled)), median_high(map(count_filled, filled))

    is_padded = 2 * sum(map(_is_split_prose, filled)) > len(filled)

    def is_full(row: Row) -> bool:
        if len(row) < min(2, width) or has_known_names(row, given):
            return len(row) >= min(2, width)
        count = count_filled(row)
        is_detail = count == 2 and [cell.strip()[-1:] for cell in row[:2]].count(":") == 1
        count += bool(count and not row[0] and all(row[1:]))  # an index has no name
        return 4 * count >= 3 * usual and not is_detail and (is_padded or not _is_split_prose(row))

    tops = [index for index, row in enumerate(rows[:_MOST_TITLE_ROWS]) if is_full(row)]
    if not tops:
        return rows.index(filled[0])
    # Details of an export may fill their rows too. Known names begin the table below them, if an
    # empty row parts the two, or if the details could be no header.
    for index in tops[:10]:
        if has_known_names(rows[index], given) and (
            index == tops[0]
            or not count_filled(rows[index - 1])
            or (
                all(map(exact_role, rows[index]))
                and sum(_votes(rows[tops[0]], rows[index + 1 :], given)) < 0
            )
        ):
            return index
    return tops[0]


def _is_split_prose(row: Row) -> bool:
    return len(row) > 1 and row[1].startswith(" ")


def _votes(row: Row, below: Sequence[Row], given: Collection[str]) -> list[int]:
    """Each cell's evidence that the row is a header (above 0) or data (below 0)."""
    if len(row) > 1 and row == [str(number) for number in range(len(row))]:
        return [1]  # as pandas writes a frame with no names
    below, votes = [other for other in below if other != row], []
    has_numbers = has_sentences = False  # each counts once: years and prompts are headings too
    for position, cell in enumerate(map(str.strip, row[:100])):
        others = column_cells(below, position)
        counts = Counter(others)
        if not cell:
            continue
        if name_key(cell) in ("text", *given) and counts[cell] < 2:
            votes.append(10)
        elif NUMBER_OR_DATE.fullmatch(cell) and cell not in counts:
            has_numbers = True
        elif cell in counts or (not role(cell) and _shape(cell) in map(_shape, counts)):
            votes.append(-2)
        elif others and all(map(NUMBER_OR_DATE.fullmatch, others)):
            votes.append(2)
        elif others and 2 * len(counts) <= len(others):
            # A value that is new to a column of few values. Rare ones make that less telling.
            votes.append(1 + (min(counts.values()) > 1) + bool(role(cell)))
        elif _is_text(cell, others):
            has_sentences = True
        else:
            votes.append(bool(role(cell)) + bool(exact_role(cell)))
    return [*votes, -has_numbers, -has_sentences]


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.casefold()) if len(cell) < 200 else cell


def _is_text(cell: str, others: Sequence[str]) -> bool:
    """Whether a cell reads as a text does. A survey asks questions, but its answers do not."""
    if cell[-1] in "?？:":
        return 5 * sum(other[-1] in "?？:" for other in others) >= len(others)
    return count_words(cell[:200]) > 3 or (len(cell) > 4 and cell[-1] in ".!。！")


def _headed(rows: Sequence[Row], top: int, source: Source) -> Layout:
    """Qualtrics repeats its header with the questions spelled out, and again with its own ids."""
    extra = 0
    for count, row in enumerate(rows[top + 1 : top + 3], 1):
        first, name = (each[0].replace(" ", "").casefold() for each in (row, rows[top]))
        is_spelled_out = (
            first == name and row[0].count(" ") > rows[top][0].count(" ") and bool(name)
        )
        if first.startswith(('{"importid"', "responseid")) or (is_spelled_out and count == 1):
            extra = count
    if extra:
        source.note(f"skipped {extra} more header row(s).")
    return Layout(rows[top], top + 1 + extra)
