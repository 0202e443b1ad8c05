"""Read the table in an xlsx workbook."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from docterm.files.headers import SAMPLE_ROWS, Row, count_filled, find_layout, named_header
from docterm.files.sources import BATCH_BYTES, Source
from docterm.files.tables import TableStream, in_memory, unique_names
from docterm.runtime import limits

_FILLED_CELL = re.compile(rb"""c\s[^<>]{0,80}?\br=["']([A-Za-z]+)(\d{1,18})["'][^<>/]{0,80}>""")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError)


def open_workbook(source: Source, expected: Collection[str]) -> TableStream:
    import fastexcel

    source.unpack()
    try:
        _check_size(source)
        sheets = dict(_sheets(source))
    except (*_UNREADABLE, fastexcel.FastExcelError) as error:
        cause = str(error).partition("\n")[0]
        raise source.error(
            f"this is not an xlsx workbook, or it is damaged ({cause}). "
            "Unpack it if it is a zip archive, or save it again as xlsx or CSV."
        ) from None
    if not sheets:
        raise source.error("it is empty: no visible sheet has a value.")

    def merit(name: str) -> tuple[bool, int]:
        rows = sheets[name]
        return len(rows) > 1 and named_header(rows[:SAMPLE_ROWS], expected) is not None, len(rows)

    name = max(sheets, key=merit)
    if others := [repr(other) for other in sheets if other != name]:
        source.note(f"read the sheet {name!r}, and not {', '.join(others)}.")
    return in_memory(source.name, _table(sheets[name], source, expected))


def _sheets(source: Source) -> Iterator[tuple[str, list[Row]]]:
    import fastexcel

    workbook = fastexcel.read_excel(source.path.read_bytes())
    for name in workbook.sheet_names:
        sheet = workbook.load_sheet(name, header_row=None, dtypes="string")
        if sheet.visible == "visible" and sheet.height and sheet.width:
            columns = [
                [cell or "" for cell in column.to_pylist()]
                for column in sheet.to_arrow().columns
                if column.null_count < len(column)
            ]
            if columns:
                yield name, [list(row) for row in zip(*columns, strict=True)]


def _table(rows: list[Row], source: Source, expected: Collection[str]) -> pa.Table:
    layout = find_layout(rows[:SAMPLE_ROWS], source, expected)
    # No text overflows in a sheet, so the unnamed columns are columns too.
    names = unique_names(layout.names + [""] * (layout.width - len(layout.names)))
    body = rows[layout.first_data_row :]
    filled = [row for row in body if count_filled(row)]
    if len(filled) < len(body):
        source.note(f"skipped {len(body) - len(filled):,} empty row(s).")
    return replace(layout, names=names).table(filled)


def _check_size(source: Source) -> None:
    """Measure the workbook first: the parser ends the process when it runs out of memory."""
    limit, size = limits.MAX_UNSTREAMED_BYTES, 0
    refusal = source.error(
        f"it inflates to over the limit of {limit // 2**20} MiB for a workbook. Save it as CSV."
    )
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise refusal
        for member in archive.infolist():
            member.file_size = 2 * limit  # the stated size may be a lie
            rows = columns = 0
            with archive.open(member) as file:
                tail = b""
                for chunk in iter(partial(file.read, BATCH_BYTES), b""):
                    size += len(chunk)
                    if size > limit:
                        raise refusal
                    if cells := _FILLED_CELL.findall(tail + chunk):
                        rows = max(rows, *(int(row) for _, row in cells))
                        columns = max(columns, *map(_column_number, {name for name, _ in cells}))
                    tail = chunk[-200:]
            if rows * columns > limits.MAX_SHEET_CELLS:
                raise source.error(
                    f"a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(letters.upper()[:-9:-1]))
