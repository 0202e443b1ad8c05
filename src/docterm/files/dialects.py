"""Split text into rows of cells, and find the separator and quote that a file uses."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from docterm.files.headers import Row, count_filled, has_known_names
from docterm.files.request import Request

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
NO_SEPARATOR = "\ud800"  # for one column: no decoded text holds it
SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_SEPARATORS = "\t;,|\x01"  # in the order that settles a tie; the last is Hive's
_JUDGED_ROWS = 200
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
    padded: bool = False  # a space follows each separator

    def readings(self, text: str, start: int) -> Iterator[Reading]:
        """The ways to read the row at `start`, the likeliest first. There is at least one."""
        line = LINE.match(text, start)
        assert line
        if self.quote is None or self.quote not in line[1]:
            cells = line[1].split(self.separator)
            yield Reading([c.lstrip(" ") for c in cells] if self.padded else cells, line.end())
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

    def is_quoted_in(self, text: str) -> bool:
        """Whether some cell is quoted within one line, as a writer that quotes would leave it."""
        return bool(self._pattern(r"(?m)(^|{s}){q}[^{q}\n]*+{q}({q}|{s}|\r|$)").search(text))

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
        cell = r"(?: *+{q}(?P<quoted>%s){q} *+|(?P<bare>%s))(?P<end>{s}|\r\n|\r|\n|\Z)"
        return {name: self._pattern(cell % parts) for name, parts in _QUOTINGS.items()}

    @cached_property
    def _open_row(self) -> re.Pattern[str]:
        row = r"(?:(?: *+{q}%s{q} *+|%s){s})*+ *+{q}%s\Z"
        ways = (_QUOTINGS[name] for name in (STANDARD, BACKSLASHES))
        return self._pattern("|".join(row % (quoted, bare, quoted) for quoted, bare in ways))

    def _pattern(self, template: str) -> re.Pattern[str]:
        return re.compile(template.format(q=self.quote, s=re.escape(self.separator)))

    def _unquoted(self, cell: re.Match[str], quoting: str) -> str:
        quote, text = self.quote or "", cell["quoted"]
        if text is None:
            text = cell["bare"].lstrip(" ") if self.padded else cell["bare"]
            return text.replace("\\" + self.separator, self.separator)
        return text.replace("\\" + quote if quoting == BACKSLASHES else 2 * quote, quote)


class _Trial(NamedTuple):
    dialect: Dialect
    rows: list[Row]
    share: float  # of the rows that have the usual number of cells, if that is over one
    has_names: bool
    is_prose: bool  # whether most separators are followed by a space, as punctuation is


def find_dialect(head: str, suffix: str, request: Request) -> Dialect | None:
    """The dialect of a file that starts with `head`, or None if it is one document a line."""
    declared = SEPARATOR_LINE.match(head)
    head = head[declared.end() :] if declared else head
    top = "".join(line[0] for line in islice(LINE.finditer(head), _JUDGED_ROWS))
    separators = declared[1] if declared else filter(top.__contains__, _SEPARATORS)
    trials = [_best_quoting(separator, head, request) for separator in separators]
    is_promised = suffix in TABLE_SUFFIXES or request.header is not None
    first, second, *_ = *Dialect(NO_SEPARATOR).sample(top, 2, 2), None
    is_named = has_known_names(first.cells, request.names)
    # One name with text right below it heads one column, whatever punctuation that text has.
    is_column = is_named and second is not None and count_filled(second.cells)
    tables = [t for t in trials if t.has_names or (not is_column and _is_table(t, is_promised))]
    if declared or tables:
        return max(tables or trials, key=lambda t: (t.has_names, not t.is_prose, t.share)).dialect
    return Dialect(NO_SEPARATOR) if is_promised or is_named else None


def _best_quoting(separator: str, head: str, request: Request) -> _Trial:
    best = _trial(Dialect(separator), head, request)
    cells = [cell for row in best.rows for cell in row]
    if opened := sum(cell.lstrip(" ").startswith("'") for cell in cells):
        single = _trial(Dialect(separator, "'"), head, request)
        is_usual = 2 * opened > len(best.rows) and sum(c.endswith("'") for c in cells) >= opened
        if single.share > best.share or (single.share == best.share and is_usual):
            best = single
    if separator == "\t" and any('"' in cell for cell in cells):
        # Many programs write TSV with no quoting at all, and then a quote is always text.
        bare = _trial(Dialect(separator, None), head, request)
        quoted = [cell for row in bare.rows for cell in row if '"' in cell]
        whole = sum(bool(re.fullmatch(r'"([^"]|""|\\")*"', cell)) for cell in quoted)
        is_on_lines = all("\n" not in cell and "\r" not in cell for cell in cells)
        if is_on_lines and bare.share >= best.share and 2 * whole <= len(quoted):
            best = bare
    return best


def _trial(dialect: Dialect, head: str, request: Request) -> _Trial:
    rows = [row.cells for row in dialect.sample(head, _JUDGED_ROWS, 50 + (request.header or 0))]
    rows = list(filter(count_filled, rows[(request.header or 1) - 1 :]))
    widths = Counter(map(len, rows))
    share = max((n for width, n in widths.items() if width > 1), default=0) / max(1, len(rows))
    split = [row for row in rows if len(row) > 1]
    is_spaced = [row[1].startswith(" ") for row in split if row[1]]
    is_prose = dialect.separator != "\t" and 2 * sum(is_spaced) > len(is_spaced)
    if is_prose and (is_spaced[0] or f'{dialect.separator} "' in head[:1000]):
        dialect = replace(dialect, padded=True)
    has_names = any(has_known_names(row, request.names) for row in split[:1])
    return _Trial(dialect, rows, share, has_names and rows.index(split[0]) < 10, is_prose)


def _is_table(trial: _Trial, is_promised: bool) -> bool:
    rows = trial.rows
    if trial.share == 1 and (
        (is_promised and len(rows) > 20) or any(map(_repeats, zip(*rows, strict=True)))
    ):
        return True  # punctuation is never so regular
    if is_promised and not trial.is_prose and rows and min(map(len, rows)) > 1:
        return True  # if its rows are ragged, that is an error and not one column
    has_evidence = is_promised or len(rows) > 1 or trial.dialect.separator == "\t"
    return has_evidence and not trial.is_prose and trial.share > (0.5 if is_promised else 0.8)


def _repeats(cells: tuple[str, ...]) -> bool:
    return 2 * len(set(cells[1:])) <= len(cells) > 2
