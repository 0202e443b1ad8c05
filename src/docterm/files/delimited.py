"""Read CSV and TSV.

PyArrow parses each block that is regular. It accepts broken quoting without a word and knows
no line numbers, so any other block goes through Python's strict reader.
"""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from docterm.files.cells import is_filled
from docterm.files.decoding import blocks, count_lines
from docterm.files.dialects import NO_SEPARATOR, SEPARATOR_LINE, Dialect
from docterm.files.headers import Layout, Row, count_filled, find_layout
from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.files.tables import TableStream, string_schema
from docterm.runtime import limits


def open_delimited(
    source: Source, head: str, dialect: Dialect, expected: Collection[str]
) -> TableStream:
    declared = SEPARATOR_LINE.match(head)
    start = declared.end() if declared else 0
    layout = find_layout(dialect.sample(head[start:]), source, expected)
    if dialect.separator == NO_SEPARATOR:
        source.note("read as a single column.")
    lines = iter(head[start:].encode().splitlines(keepends=True))
    rows = dialect.reader(map(bytes.decode, lines), strict=False)
    for _ in islice(rows, layout.first_data_row):
        pass
    above = head.encode()[: -sum(map(len, lines)) or None]
    return TableStream(
        source.name,
        string_schema(layout.names),
        lambda: _Pass(source, dialect, layout, count_lines(above) + 1).tables(len(above)),
    )


@dataclass
class _Pass:
    source: Source
    dialect: Dialect
    layout: Layout
    line: int
    repairs: Counter[str] = field(default_factory=Counter)

    def tables(self, skip: int) -> Iterator[pa.Table]:
        pending, wanted = b"", 0
        for block in blocks(self.source):
            pending += block.data[skip:]
            skip = max(0, skip - len(block.data))
            if len(pending) > wanted:
                table, used = self._parse_regular(pending) or self._parse_strictly(pending, False)
                yield table
                self.line += count_lines(pending[:used])
                pending = pending[used:]
                most = limits.MAX_DOCUMENT_BYTES + BATCH_BYTES
                if len(pending) > most:
                    problem = too_long("a quote is never closed, or this row")
                    raise self.source.error(problem, self.line)
                wanted = min(2 * len(pending), most)  # or a huge cell is scanned at every block
        if pending:
            table, used = self._parse_regular(pending) or (None, 0)
            yield table if used == len(pending) else self._parse_strictly(pending, True)[0]
        for repair, count in self.repairs.items():
            self.source.note(repair.format(f"{count:,}"))

    def _parse_regular(self, data: bytes) -> tuple[pa.Table, int] | None:
        """The whole rows at the start of `data` and their size, or None if any is irregular."""
        dialect, names = self.dialect, self.layout.names
        end = None if dialect.escape or dialect.padded else _end_of_rows(data, dialect)
        if not end:
            return None if end is None else (self.layout.table([]), 0)
        numbers = [str(number) for number in range(self.layout.width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)[:end]),
                pyarrow.csv.ReadOptions(
                    column_names=numbers, block_size=end + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.separator,
                    quote_char=dialect.quote or False,
                    newlines_in_values=True,
                ),
                pyarrow.csv.ConvertOptions(column_types=string_schema(numbers), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        filled = [is_filled(column) for column in table.columns]
        has_overflow = any(pc.any(column).as_py() for column in filled[len(names) :])
        if has_overflow or not pc.all(reduce(pc.or_, filled), min_count=0).as_py():
            return None
        return table.select(range(len(names))).rename_columns(names), end

    def _parse_strictly(self, data: bytes, is_last: bool) -> tuple[pa.Table, int]:
        lines = data.splitlines(keepends=True)
        position = 0

        def feed() -> Iterator[str]:
            nonlocal position
            while position < len(lines):
                position += 1
                yield lines[position - 1].decode()
            position += 1  # tells a quote that is still open from one that is misplaced

        rows: list[Row] = []
        reader = self.dialect.reader(feed())
        while (start := position) < len(lines):
            try:
                row = next(reader)
            except csv.Error:
                if position > len(lines) and not is_last:
                    break
                row = self._unquoted(lines[start], start, position - start, position > len(lines))
                position = start + 1
                reader = self.dialect.reader(feed())
            if count_filled(row) or (row == [""] and self.layout.width == 1):
                rows.append(self._fitted(row, start))
            elif len(row) > 1:
                self.repairs["skipped {} empty row(s)."] += 1
        return self.layout.table(rows), sum(map(len, lines[:start]))

    def _unquoted(self, line: bytes, index: int, lines_read: int, is_open: bool) -> Row:
        """A line whose quotes are part of its text, as in `"Fine" is all I can say`."""
        row = line.decode().rstrip("\r\n").split(self.dialect.separator)
        is_sure = lines_read == 1 or self.dialect.separator == "\t"
        if is_open or not is_sure or len(row) != self.layout.width:
            raise self.source.error(
                "a quote opens in this row and is not closed where its cell ends. If the file was "
                'cut off, export it again. A quote inside a quoted cell is written twice ("").',
                self.line + index,
            )
        self.repairs["kept the stray quotes in {} row(s) as part of the text."] += 1
        return row

    def _fitted(self, row: Row, index: int) -> Row:
        names = self.layout.names
        fitted = self.layout.fit(row, self.dialect.separator)
        if fitted is None:
            raise self.source.error(
                f"this row has {len(row)} cell(s) where the table has {len(names)} column(s). "
                f"Put quotes around any text that holds {self.dialect.separator!r} or a line "
                "break, and give every column a name.",
                self.line + index,
            )
        if fitted[-1] != row[len(names) - 1]:
            self.repairs["joined the unnamed columns to the text before them in {} row(s)."] += 1
        return fitted


def _end_of_rows(data: bytes, dialect: Dialect) -> int | None:
    """Where the last whole row ends, or None unless every quote is at the edge of a cell."""
    if dialect.quote is None:
        return len(data)
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord(dialect.quote))
    is_edge = np.zeros(256, bool)
    is_edge[list(f"{dialect.separator}{dialect.quote}\r\n".encode())] = True
    opening, closing = quotes[::2], quotes[1::2]
    neighbours = codes.take(np.concatenate([opening - 1, closing + 1]), mode="clip")
    if not is_edge[neighbours].all():
        return None
    if len(opening) == len(closing):
        return len(data)
    ends = np.flatnonzero((codes == ord("\n")) | (codes == ord("\r")))
    outside = ends[np.searchsorted(quotes, ends) % 2 == 0]
    return int(outside[-1]) + 1 if len(outside) else 0
