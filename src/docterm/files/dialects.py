"""Decide whether text is a table, and how its cells are separated and quoted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from docterm.files.headers import SAMPLE_ROWS, Row, count_filled, named_header

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
NO_SEPARATOR = "\x1f"  # for one column, where a comma is part of the text
SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_SEPARATORS = ",;\t|"
_SNIFFED_CHARACTERS = 12_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False  # a space follows each separator

    def reader(self, lines: Iterable[str], strict: bool = True) -> Iterator[Row]:
        # The module's limit of 128 kB a cell can only be lifted for the whole process.
        csv.field_size_limit(2**31 - 1)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def sample(self, text: str, strict: bool = False) -> list[Row]:
        """The first rows, up to the first badly quoted one if `strict`."""
        rows: list[Row] = []
        try:
            for row in islice(self.reader(io.StringIO(text, newline=""), strict), SAMPLE_ROWS):
                rows.append(row)
        except csv.Error:
            pass
        return rows


def find_dialect(head: str, suffix: str, expected: Collection[str]) -> Dialect | None:
    """The dialect of a file that starts with `head`, or None if it is one document a line."""
    if declared := SEPARATOR_LINE.match(head):
        return _sniff(head[declared.end() :], declared[1])
    top = head[:_SNIFFED_CHARACTERS]
    headed = ""
    for separator in _SEPARATORS:
        rows = Dialect(separator).sample(top)
        if (index := named_header(rows, expected)) is not None and len(rows[index]) > 1:
            headed += separator
    is_promised = suffix in TABLE_SUFFIXES
    # The detector favours cells of types that it knows, and may miss a table in other scripts.
    trials = ["\t"] * (suffix == ".tsv") + [_SEPARATORS, *filter(top.count, _SEPARATORS)]
    padded = None
    for separators in [headed] if headed else trials:
        dialect = _sniff(head, separators)
        if (headed and is_promised) or _is_table(dialect, head, is_promised, bool(headed)):
            if not dialect.padded:
                return dialect
            padded = padded or dialect  # may be the punctuation of a table with another separator
    if padded:
        return padded
    one_column = Dialect(NO_SEPARATOR)
    has_name = named_header(one_column.sample(top)[:1], expected) == 0
    return one_column if is_promised or has_name else None


def _sniff(head: str, separators: str) -> Dialect:
    # Long runs of plain text slow the detector and say nothing about the dialect.
    top = re.sub(r"""([^,;\t|"'\\\r\n]{24})[^,;\t|"'\\\r\n]+""", r"\1", head[:100_000])
    top = top[:_SNIFFED_CHARACTERS].replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    top = top[: top.rfind("\n") + 1] or top
    standard = _standard(separators[0], top)
    has_apostrophes = re.search(rf"(?m)(^|{re.escape(separators[0])} ?)'", top)
    if len(separators) == 1 and not has_apostrophes and _regularity(standard, head) == 1:
        return standard  # nothing is left to detect, and the detector is slow to import

    import clevercsv

    try:
        found = clevercsv.Detector().detect(top, delimiters=separators)
    except clevercsv.Error:
        found = None
    if found and found.delimiter and found.delimiter in separators:
        standard = _standard(found.delimiter, top)
    # The detector sees only the top of the file, so anything but standard quoting has to prove
    # itself on more rows.
    candidates = [standard]
    if found and found.quotechar == "'":
        candidates.insert(0, replace(standard, quote="'"))
    if found and found.escapechar == "\\":
        candidates.append(replace(candidates[0], escape="\\"))
    if standard.separator == "\t" and not (found and found.quotechar):
        candidates.append(replace(standard, quote=None))
    if len(candidates) == 1:
        return standard
    return max(candidates, key=lambda dialect: _regularity(dialect, head))


def _standard(separator: str, top: str) -> Dialect:
    cells = (row[1] for row in Dialect(separator).sample(top) if len(row) > 1 and row[1])
    seconds = [cell for cell in cells if cell[0] == " " or not set(cell) & {separator, '"', "\n"}]
    spaced = sum(cell.startswith(" ") for cell in seconds)
    return Dialect(separator, padded=spaced > 0.7 * len(seconds))


def _regularity(dialect: Dialect, head: str) -> float:
    """The share of rows that are well quoted and of the usual width."""
    widths = Counter(len(row) for row in dialect.sample(head, strict=True) if row)
    return max(widths.values(), default=0) / max(1, sum(map(bool, dialect.sample(head))))


def _is_table(dialect: Dialect, head: str, by_suffix: bool, by_header: bool) -> bool:
    rows = [row for row in dialect.sample(head) if count_filled(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    regular = max(widths.values(), default=0) / max(1, len(rows))
    if by_header or dialect.separator == "\t":
        return regular > (0.5 if by_suffix or by_header else 0.8)
    if regular == 1 and any(2 * len(set(cells)) <= len(rows) for cells in zip(*rows, strict=True)):
        return True
    if dialect.padded:  # as in prose
        return False
    split = sum(len(row) > 1 and not row[1].startswith(" ") for row in rows) / max(1, len(rows))
    return split > 0.6 if by_suffix else min(split, regular) > 0.8 and len(rows) > 1
