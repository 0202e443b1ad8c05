"""Split text into rows of cells, and find the separator and quote that a file uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from docterm.files.headers import Row, count_filled, has_known_names, usual_width
from docterm.files.request import Request

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
NO_SEPARATOR = "\ud800"  # for one column: no decoded text holds it
SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_SEPARATORS = "\t;,|\x01"  # in the order that settles a tie; the last is Hive's
_JUDGED_ROWS, _JUDGED_CHARACTERS = 200, 50_000
_USUAL_ROW_LENGTH = 250
STANDARD, BACKSLASHES = "standard", "backslashes"
# The ways in which a row is tried: what may stand between a cell's quotes, and in a bare cell.
_QUOTINGS = {
    STANDARD: (r"(?:[^{q}]++|{q}{q})*+", r"(?!{q})[^{s}\r\n]*+"),
    BACKSLASHES: (r"(?:[^{q}\\]++|\\[\s\S])*+", r"(?!{q})(?:[^{s}\r\n\\]++|\\{s}?)*+"),
    "stray quotes": (r"(?:[^{q}\r\n]++|{q}{q})*+", r"[^{s}\r\n]*+"),
    "inner quotes not doubled": (r"[^\r\n]*?", r"(?!{q})[^{s}\r\n]*+"),
}


class Reading(NamedTuple):
    cells: Row
    end: int
    quoting: str = STANDARD
    is_on_lines: bool = False  # whether a quoted cell holds a line break


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    is_quoted: bool = False  # whether some cell needs its quotes, so that a program wrote them

    def readings(self, text: str, start: int) -> Iterator[Reading]:
        """The ways to read the row at `start`, the likeliest first. There is at least one."""
        line = LINE.match(text, start)
        assert line
        if self.quote is None or self.quote not in line[1]:
            yield Reading(line[1].split(self.separator), line.end())
            if "\\" not in line[1] or self.quote is None:
                return
        for quoting, pattern in self._cells.items():
            cells, at = [], start
            while cell := pattern.match(text, at):
                cells.append(self._unquoted(cell, quoting))
                at = cell.end()
                if cell["end"] != self.separator:
                    yield Reading(cells, at, quoting, at > line.end())
                    break

    def runs_on(self, text: str, start: int) -> bool:
        """Whether the row at `start` has a quoted cell that is still open where `text` ends."""
        return self.quote is not None and bool(self._open_row.match(text, start))

    def sample(self, text: str, count: int, at_least: int) -> list[Reading]:
        """The first rows, each in its likeliest reading. Fewer long rows are enough."""
        rows: list[Reading] = []
        while (at := rows[-1].end if rows else 0) < len(text):
            if len(rows) >= at_least and (len(rows) >= count or at > _USUAL_ROW_LENGTH * count):
                break
            rows.append(next(self.readings(text, at)))
        return rows

    @cached_property
    def _cells(self) -> dict[str, re.Pattern[str]]:
        cell = r"(?: *+{q}(?P<quoted>%s){q}{p}|(?P<bare>%s))(?P<end>{s}|\r\n|\r|\n|\Z)"
        return {name: self._pattern(cell % parts) for name, parts in _QUOTINGS.items()}

    @cached_property
    def _open_row(self) -> re.Pattern[str]:
        row = r"(?:(?: *+{q}%s{q}{p}|%s){s})*+ *+{q}%s\Z"
        ways = (_QUOTINGS[name] for name in (STANDARD, BACKSLASHES))
        return self._pattern("|".join(row % (quoted, bare, quoted) for quoted, bare in ways))

    def _pattern(self, template: str) -> re.Pattern[str]:
        padding = " *+" if self.separator == "\t" else "[ \t]*+"
        return re.compile(template.format(q=self.quote, s=re.escape(self.separator), p=padding))

    def _unquoted(self, cell: re.Match[str], quoting: str) -> str:
        quote, text = self.quote or "", cell["quoted"]
        if text is None:
            return cell["bare"].replace("\\" + self.separator, self.separator)
        return text.replace("\\" + quote if quoting == BACKSLASHES else 2 * quote, quote)


class _Trial(NamedTuple):
    """A dialect's merits, the weightiest first."""

    is_table: bool
    has_names: bool
    is_plain: bool  # whether most separators have no space after them, unlike punctuation
    regular_share: float  # of the rows that have the usual number of cells
    split_share: float


def find_dialect(head: str, suffix: str, request: Request) -> Dialect | None:
    """The dialect of a file that starts with `head`, or None if it is one document a line."""
    declared = SEPARATOR_LINE.match(head)
    head = head[declared.end() :] if declared else head
    above = request.header or 0
    lines = [line[0] for line in islice(LINE.finditer(head), _JUDGED_ROWS + above)]
    is_promised = suffix in TABLE_SUFFIXES or request.header is not None
    separators = declared[1] if declared else filter("".join(lines).__contains__, _SEPARATORS)
    top = head[:_JUDGED_CHARACTERS]
    dialects = [dialect for separator in separators for dialect in _with_quotes(separator, top)]
    trials = {dialect: _trial(dialect, head, request, is_promised) for dialect in dialects}
    best = max(trials, key=trials.__getitem__, default=None)
    is_named = has_known_names([lines[0].strip().strip('"')], request.names)
    # One name with text right below it heads one column, whatever punctuation that text has.
    is_column = is_named and any(map(str.strip, lines[1:2]))
    if best and (declared or (trials[best].has_names if is_column else trials[best].is_table)):
        return best
    return Dialect(NO_SEPARATOR) if is_promised or is_named else None


def _with_quotes(separator: str, top: str) -> Iterator[Dialect]:
    """The separator with each quote that encloses some cell, the likeliest first."""
    edge = re.escape(separator)
    either = "|".join(rf"{q}(?:[^{q}\\]++|\\{q}|{q}{q}|\\)*(?:{q}|\Z)" for q in "\"'")
    cells = re.findall(rf"(?<![^{edge}\r\n]) *+({either}) *+(?![^{edge}\r\n])", top)
    single = sum(cell[0] == cell[-1] == "'" for cell in cells)
    for quote in "'" if 2 * single > top.count("\n") else "\"'" if single else '"':
        own = [cell[1:-1] for cell in cells if cell[0] == quote]
        # Many programs write TSV with no quoting at all, and then a quote is always text.
        is_bare = separator == "\t" and 2 * "".join(cells).count(quote) < top.count(quote)
        is_needed = (2 * quote in cell or (separator in cell and "\n" not in cell) for cell in own)
        yield Dialect(separator, None if is_bare else quote, any(is_needed))


def _trial(dialect: Dialect, head: str, request: Request, is_promised: bool) -> _Trial:
    """The table runs from the first row with the usual number of cells. Notes may come before."""
    sample = dialect.sample(head, _JUDGED_ROWS, 50 + (request.header or 0))
    rows = [row.cells for row in sample[(request.header or 1) - 1 :] if count_filled(row.cells)]
    if not (split := [row for row in rows if len(row) > 1]):
        return _Trial(False, False, False, 0, 0)
    width = usual_width(map(len, split))
    regular = [row for row in split if len(row) == width]
    table = rows[rows.index(regular[0]) :]
    is_spaced = [row[1].startswith(" ") for row in split if row[1]]
    is_plain = dialect.separator == "\t" or 2 * sum(is_spaced) <= len(is_spaced)
    if is_plain:
        is_ragged_table = is_promised and 2 * len(split) > len(rows)
        is_table = is_ragged_table or len(regular) > 0.8 * len(table)
        is_table &= is_promised or len(rows) > 1 or dialect.separator == "\t"
    else:  # punctuation is never so regular
        columns = zip(*regular, strict=True)
        repeats = any(2 * len(set(cells[1:])) <= len(cells) > 2 for cells in columns)
        is_table = regular == table and (repeats or (is_promised and len(table) > 20))
    has_names = (is_table or split[0] is rows[0]) and has_known_names(split[0], request.names)
    # A few lines at the end of a list of texts may hold a separator by chance.
    is_table &= 4 * len(table) >= len(rows) and len(split) >= min(2, len(rows))
    shares = len(regular) / len(rows), len(split) / len(rows)
    return _Trial(has_names or is_table, has_names, is_plain, *shares)
