"""Decide whether text is a table, and how its cells are separated and quoted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from docterm.files.headers import SAMPLE_ROWS, Row, count_filled, named_header

TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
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
    usual = TABLE_SUFFIXES.get(suffix, "")
    dialect = _sniff(head, headed or _SEPARATORS)
    if (headed and usual) or _is_table(dialect.sample(head), dialect, bool(usual), bool(headed)):
        return dialect
    one_column = Dialect(NO_SEPARATOR)
    if usual:
        dialect = _sniff(head, usual)
        return dialect if _is_table(dialect.sample(head), dialect, True, False) else one_column
    return one_column if named_header(one_column.sample(top)[:1], expected) == 0 else None


def _sniff(head: str, separators: str) -> Dialect:
    import clevercsv

    # Long runs of plain text slow the detector and say nothing about the dialect.
    top = re.sub(r"""([^,;\t|"'\\\r\n]{24})[^,;\t|"'\\\r\n]+""", r"\1", head[:100_000])
    top = top[:_SNIFFED_CHARACTERS].replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    top = top[: top.rfind("\n") + 1] or top
    try:
        found = clevercsv.Detector().detect(top, delimiters=separators)
    except clevercsv.Error:
        found = None
    separator = found.delimiter if found and found.delimiter else separators[0]
    if separator not in separators:
        separator = separators[0]
    lines = [line for line in top.split("\n") if separator in line]
    padded = bool(lines) and all(f"{separator} " in line for line in lines[:20])
    standard = Dialect(separator)
    if padded:
        cells = [row[1] for row in standard.sample(top) if len(row) > 1 and row[1]]
        standard = replace(standard, padded=10 * sum(c[0] == " " for c in cells) > 7 * len(cells))
    # The detector sees only the top of the file, so anything but standard quoting has to prove
    # itself on more rows.
    candidates = [standard]
    if found and found.quotechar == "'":
        candidates.insert(0, replace(standard, quote="'"))
    if found and found.escapechar == "\\":
        candidates.append(replace(candidates[0], escape="\\"))
    if separator == "\t" and not (found and found.quotechar):
        candidates.append(replace(standard, quote=None))
    if len(candidates) == 1:
        return standard
    return max(candidates, key=lambda dialect: _regularity(dialect, head))


def _regularity(dialect: Dialect, head: str) -> float:
    """The share of rows that are well quoted and of the usual width."""
    widths = Counter(len(row) for row in dialect.sample(head, strict=True) if row)
    return max(widths.values(), default=0) / max(1, sum(map(bool, dialect.sample(head))))


def _is_table(rows: list[Row], dialect: Dialect, by_suffix: bool, by_header: bool) -> bool:
    rows = [row for row in rows if count_filled(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    regular = max(widths.values(), default=0) / max(1, len(rows))
    if by_header or dialect.separator == "\t":
        return regular > (0.5 if by_suffix or by_header else 0.8)
    if dialect.padded:  # so is prose, but it does not repeat what comes before or after a comma
        repeats = any(2 * len(set(cells)) <= len(rows) for cells in zip(*rows, strict=False))
        return regular == 1 and repeats
    split = sum(len(row) > 1 and not row[1].startswith(" ") for row in rows) / max(1, len(rows))
    return split > 0.6 if by_suffix else min(split, regular) > 0.8 and len(rows) > 1
