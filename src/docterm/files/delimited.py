"""Read CSV and TSV.

PyArrow parses each block that is regular. It accepts broken quoting without a word and knows
no line numbers, so any other block is read a row at a time.
"""

from collections.abc import Iterator
from functools import reduce
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from docterm.files.cells import is_filled, strings, usual_kind
from docterm.files.decoding import blocks, count_lines
from docterm.files.dialects import (
    BACKSLASHES,
    LINE,
    NO_SEPARATOR,
    SEPARATOR_LINE,
    STANDARD,
    Dialect,
    Reading,
)
from docterm.files.headers import SAMPLE_ROWS, Row, column_cells, count_filled, find_layout
from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.files.tables import TableStream, string_schema
from docterm.runtime import limits
from docterm.schema.cells import cell_kind

# PyArrow reserves a whole block's size for each column.
_MOST_RESERVED_BYTES = 2**29
_Repairs = dict[str, tuple[int, int]]  # the number of rows with each, and the first one's line


def open_delimited(source: Source, head: str, dialect: Dialect) -> TableStream:
    if dialect.separator == NO_SEPARATOR:
        source.note("read as a single column.", warn=False)
    table = _Table(source, head, dialect)
    return TableStream(source, table.schema, table.tables)


class _Table:
    def __init__(self, source: Source, head: str, dialect: Dialect) -> None:
        self._source, self._dialect = source, dialect
        start = declared.end() if (declared := SEPARATOR_LINE.match(head)) else 0
        sample = dialect.sample(head[start:], SAMPLE_ROWS, 100 + (source.request.header or 0))
        layout = find_layout([row.cells for row in sample], source)
        first = layout.first_data_row
        self._above = head[: start + (sample[first - 1].end if first else 0)].encode()
        self._header = layout.header
        self._body = body = [row.cells for row in sample[first:] if count_filled(row.cells)]
        # `_width` counts the unnamed columns at the right, which the schema leaves out.
        self._width = len(layout.header) if layout.header else median_high(map(len, body))
        self._named, self._is_spilling = _real_columns(layout.header, body, self._width)
        second = (layout.header or body[0])[1:2]
        self._is_padded = dialect.separator != "\t" and "".join(second).startswith(" ")
        origins = layout.origins(self._named)
        self.schema = pa.schema(o._replace(is_delimited=True).field(pa.string()) for o in origins)

    def tables(self) -> Iterator[pa.Table]:
        skip, line = len(self._above), count_lines(self._above) + 1
        pending, wanted, repairs = b"", 0, _Repairs()
        for block in blocks(self._source):
            pending += block.data[skip:]
            skip = max(0, skip - len(block.data))
            if len(pending) > wanted:
                table, used = self._in_bulk(pending) or self._by_row(pending, line, repairs, False)
                yield table
                line += count_lines(pending[:used])
                pending = pending[used:]
                most = limits.MAX_DOCUMENT_BYTES + BATCH_BYTES
                if len(pending) > most:
                    raise self._source.error(too_long("a quote is never closed, or this row"), line)
                wanted = min(2 * len(pending), most)  # or a huge cell is scanned at every block
        if pending:
            yield self._by_row(pending, line, repairs, True)[0]
        for how, (count, first) in repairs.items():
            self._source.note(f"{how.format(f'{count:,}')}, from line {first}.")

    def _table(self, columns: list[pa.Array]) -> pa.Table:
        columns = [pc.utf8_ltrim(cells, " ") if self._is_padded else cells for cells in columns]
        return pa.Table.from_arrays(columns, schema=self.schema)

    def _in_bulk(self, data: bytes) -> tuple[pa.Table, int] | None:
        """The whole rows at the start of `data` and their size, or None if any is irregular."""
        dialect, numbers = self._dialect, list(map(str, range(self._width)))
        separator = "\x1f" if dialect.separator == NO_SEPARATOR else dialect.separator
        if self._width * min(len(data), BATCH_BYTES) > _MOST_RESERVED_BYTES:
            return None
        has_quotes = dialect.quote is not None and dialect.quote.encode() in data
        if not (end := self._end_of_rows(data) if has_quotes else len(data)):
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)[:end]),
                pyarrow.csv.ReadOptions(
                    column_names=numbers, block_size=end + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, quote_char=dialect.quote or False, newlines_in_values=True
                ),
                pyarrow.csv.ConvertOptions(column_types=string_schema(numbers), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        named, unnamed = table.columns[: self._named], table.columns[self._named :]
        if any(pc.any(is_filled(column)).as_py() for column in unnamed):
            return None
        if pc.all(is_filled(named[0])).as_py() is False and not (
            pc.all(reduce(pc.or_, map(is_filled, named))).as_py()
        ):
            return None
        if self._header and pc.any(pc.equal(named[-1], self._header[self._named - 1])).as_py():
            return None
        if has_quotes and not self._dialect.is_quoted:
            rows = pc.binary_join_element_wise(*table.columns, separator)
            on_lines = rows.filter(pc.match_substring_regex(rows, r"[\r\n]"))
            if any(map(self._are_rows, on_lines.to_pylist())):
                return None
        return self._table(named), end

    def _end_of_rows(self, data: bytes) -> int:
        """Where the last whole row ends, or 0 unless every quote plainly opens or closes a cell."""
        quote, codes = str(self._dialect.quote), np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(codes == ord(quote))
        is_edge = np.zeros(256, bool)
        is_edge[list(f"{self._dialect.separator}{quote}\r\n".encode("ascii", "ignore"))] = True
        neighbours = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
        if not is_edge[neighbours].all():
            return 0
        end, line_break = len(data), b"\n" if b"\n" in data else b"\r"
        while (before := int(quotes.searchsorted(end))) % 2:
            end = data.rfind(line_break, 0, quotes[before - 1]) + 1
        return end

    def _by_row(
        self, data: bytes, line: int, repairs: _Repairs, is_last: bool
    ) -> tuple[pa.Table, int]:
        text, rows, at, stray_at = data.decode(), list[Row](), 0, None

        def repaired(how: str) -> None:
            count, first = repairs.get(how) or (0, line + count_lines(text[:at].encode()))
            repairs[how] = count + 1, first

        while at < len(text):
            if not is_last and self._dialect.runs_on(text, at) and not self._are_rows(text[at:]):
                break
            for reading in self._dialect.readings(text, at):
                if (row := self._fitted(reading, text, at)) is not None:
                    break
            else:
                reading = next(self._dialect.readings(text, at))
                missing = self._named - len(reading.cells)
                if reading.quoting != STANDARD or stray_at is not None or missing <= 0:
                    raise self._misfit(text, at, stray_at, line)
                row = reading.cells + [""] * missing
                repaired("padded {} row(s) that have too few cells")
            stray_at = None if reading.quoting == STANDARD else at
            if reading.quoting == BACKSLASHES:
                repaired("read a backslash as an escape in {} row(s)")
            elif reading.quoting != STANDARD:
                repaired("kept the stray quotes in {} row(s) as part of the text")
            if reading.cells == self._header and self._width > 1:
                repaired("skipped {} repeat(s) of the header")
            elif row:
                rows.append(row)
                if self._is_spilling and _used_width(reading.cells) > self._named:
                    repaired("joined the unnamed columns to the text before them in {} row(s)")
            elif len(reading.cells) > 1:
                repaired("skipped {} empty row(s)")
            at = reading.end
        columns = zip(*rows, strict=True) if rows else [()] * self._named
        return self._table(list(map(strings, columns))), len(data) - len(text[at:].encode())

    def _fitted(self, reading: Reading, text: str, start: int) -> Row | None:
        """One cell for each name, none for an empty row, or None if the reading does not fit."""
        cells, named = reading.cells, self._named
        if not cells[0].strip() and not count_filled(cells):
            return cells if self._width == len(cells) == 1 and text[start] not in "\r\n" else []
        if len(cells) < named:
            return None
        if reading.is_on_lines and self._are_rows(text[start : reading.end]):
            return None
        if reading.quoting != STANDARD and self._is_cut_off(reading, text):
            return None
        if len(cells) == named or (used := _used_width(cells)) <= named:
            return cells[:named]
        if self._is_spilling and used <= self._width:  # a text that was split at its commas
            return [*cells[: named - 1], self._dialect.separator.join(cells[named - 1 : used])]
        return None

    def _are_rows(self, text: str) -> bool:
        """Whether these lines, which two stray quotes would join, are each a row of the table."""
        if self._dialect.is_quoted or self._width == 1:
            return False
        lines = []
        for line in filter(None, (line[1] for line in LINE.finditer(text))):
            lines.append(line.split(self._dialect.separator))
            if len(lines[-1]) != self._width:
                return False
        if len(lines) < 2 or self._dialect.separator == "\t":
            return len(lines) > 1
        # Commas are common in text, so another column must confirm it.
        for position, cells in enumerate(zip(*lines[:20], strict=True)):
            others = column_cells(self._body, position)
            kind = usual_kind(others[:20])
            fits = [cell.strip() in others or cell_kind(cell) == kind != "text" for cell in cells]
            if 2 * sum(fits) >= max(len(fits), 4):
                return True
        return len(lines) > 20

    def _is_cut_off(self, reading: Reading, text: str) -> bool:
        quote, last = self._dialect.quote or "", reading.cells[-1]
        is_open = last.startswith(quote) and last.count(quote) % 2 == 1
        is_unfinished = reading.end == len(text) and text[-1] not in "\r\n"
        return is_open and is_unfinished and self._dialect.separator != "\t"

    def _misfit(self, text: str, at: int, stray_at: int | None, first_line: int) -> ValueError:
        reading = next(self._dialect.readings(text, at))
        if reading.quoting == STANDARD and stray_at is None:
            problem = (
                f"this row has {len(reading.cells)} cell(s) where the table has {self._named} "
                f"column(s). Put quotes around any text that holds {self._dialect.separator!r} or "
                "a line break, and give every column a name. If the header is another row, pass "
                f"{self._source.request.option('header')}."
            )
        else:
            at = at if stray_at is None else stray_at
            problem = (
                "a quote opens in this row and is not closed where its cell ends. If the file was "
                'cut off, export it again. A quote inside a quoted cell is written twice ("").'
            )
        return self._source.error(problem, first_line + count_lines(text[:at].encode()))


def _real_columns(header: Row | None, body: list[Row], width: int) -> tuple[int, bool]:
    """How many columns hold data, and whether those after them hold the rest of a text."""
    if header is None:
        return min(width, max(map(_used_width, body))), False
    named = _used_width(header)
    longer = [row for row in body if _used_width(row) > named]
    # A cell that starts with a space was cut from a text, at one of its commas.
    is_cut = len(longer) < len(body) and any(cell[:1] == " " for row in longer for cell in row[1:])
    if named < width and (is_cut or 2 * len(longer) < len(body)):
        sizes = [sum(map(len, column_cells(body, position))) for position in range(named)]
        if sizes[-1] == max(sizes) or is_cut:
            return named, sizes[-1] == max(sizes)
    return min(width, max([named, *map(_used_width, longer)])), False


def _used_width(row: Row) -> int:
    return next((size for size in range(len(row), 0, -1) if row[size - 1].strip()), 0)
