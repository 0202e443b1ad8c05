"""Write tables as an xlsx workbook, in which a text is never a formula or a link."""

import datetime
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from docterm.files.cells import JSON, as_text, is_list, json_values, plain
from docterm.files.origins import heading, origin
from docterm.files.serializing import as_json

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 2**20, 2**14, 2**15 - 1
_PLAIN_NUMBER = re.compile(r"(?!-[0.]+$)-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,14})?")
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}


class _Exact(float):
    """XlsxWriter writes 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


@contextmanager
def excel_writer(stream: IO[bytes]) -> Iterator[Callable[[pa.Table], None]]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory(prefix="docterm-") as scratch:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = _SheetWriter(book)
        try:
            yield sheet.append
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.close()


class _SheetWriter:
    def __init__(self, book: Any) -> None:
        self._sheet, self._row = book.add_worksheet(), 0
        self._format = cache(lambda pattern: book.add_format({"num_format": pattern}))
        self._sheet.freeze_panes(1, 0)

    def append(self, table: pa.Table) -> None:
        if max(1, self._row) + len(table) > MOST_ROWS or table.num_columns > MOST_COLUMNS:
            raise _refusal(f"{MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, and there are more")
        names = table.column_names
        header = [list(map(heading, table.schema))] * (self._row == 0)
        for cells in chain(header, zip(*map(_cells, table.schema, table.columns), strict=True)):
            for position, cell in enumerate(cells):
                self._write(position, cell, names)
            self._row += 1

    def close(self) -> None:
        """Let go of the temporary file of rows, which a failure leaves open."""
        self._sheet.row_data_fh.close()

    def _write(self, position: int, cell: Any, names: list[str]) -> None:
        if isinstance(cell, str):
            if 2 * len(cell) > LONGEST_CELL and len(cell.encode("utf-16-le")) > 2 * LONGEST_CELL:
                where = f"row {self._row:,} of {names[position]!r}"
                raise _refusal(f"{LONGEST_CELL:,} characters in a cell, and {where} has more")
            if cell:
                self._sheet.write_string(self._row, position, cell)
        elif isinstance(cell, bool):
            self._sheet.write_boolean(self._row, position, cell)
        elif type(cell) in _DATE_FORMATS:
            pattern = _DATE_FORMATS[type(cell)]
            self._sheet.write_datetime(self._row, position, cell, self._format(pattern))
        elif isinstance(cell, Decimal):  # shown with the decimals that it came with
            pattern = f"{0:.{max(0, -int(cell.as_tuple().exponent))}f}"
            self._sheet.write_number(self._row, position, _Exact(cell), self._format(pattern))
        elif cell is not None:
            self._sheet.write_number(self._row, position, _Exact(cell))


def _cells(field: pa.Field, column: pa.ChunkedArray) -> list[Any]:
    """The values that Excel holds exactly, and the text of any other."""
    array = plain(column)
    texts: list[Any] = (as_json(array) if is_list(array.type) else as_text(array)).to_pylist()
    if origin(field).is_delimited and array.type == pa.string():
        return _with_numbers(texts)
    if array.type == JSON:
        values = json_values(array.storage)
    elif pa.types.is_primitive(array.type) or pa.types.is_decimal(array.type):
        try:
            values = array.to_pylist()
        except (ValueError, OverflowError):  # nanoseconds, or a year that Python does not have
            return texts
    else:
        return texts
    return [v if _fits(v, text) else text for v, text in zip(values, texts, strict=True)]


def _with_numbers(texts: list[Any]) -> list[Any]:
    """CSV has no types. A column of numbers gets them back, unless it has codes such as 007."""
    filled = set(filter(None, texts))
    candidates = filter(_PLAIN_NUMBER.fullmatch, filled)
    numbers = {text: Decimal(text) for text in candidates if sum(map(str.isdigit, text)) <= 15}
    others = filled - numbers.keys()
    if len(others) > len(numbers) or any(map(str.isdigit, others)):
        return texts
    return [numbers.get(text, text) for text in texts]


def _fits(value: Any, text: str | None) -> bool:
    if isinstance(value, datetime.date | datetime.time):
        is_plain = (
            not getattr(value, "tzinfo", None) and not getattr(value, "microsecond", 0) % 1000
        )
        return type(value) in _DATE_FORMATS and is_plain and getattr(value, "year", 2000) > 1900
    if type(value) in (int, float, Decimal) and text is not None:
        return abs(value) < 10**15 and Decimal(repr(float(value))) == Decimal(text)
    return isinstance(value, bool)


def _refusal(limit: str) -> ValueError:
    return ValueError(f"An Excel sheet holds at most {limit}. Write .csv or .parquet instead.")
