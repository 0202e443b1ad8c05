"""Read the table in an xlsx, xls or ods workbook."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import pyarrow as pa

from docterm.files.cells import strings, value_as_text
from docterm.files.headers import SAMPLE_ROWS, Layout, find_layout, has_known_names
from docterm.files.json_records import ABSENT, value_column
from docterm.files.names import name_key
from docterm.files.origins import Origin
from docterm.files.packing import DAMAGE
from docterm.files.request import Notes
from docterm.files.sources import EmptyFileError, Source, too_long
from docterm.files.tables import TableStream, concatenate, in_memory
from docterm.runtime import limits

_Range = tuple[tuple[int, int], tuple[int, int]]  # two corners, as row and column
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d{1,18})["'][^<>/]{0,80}>""")
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>")
_SHARED_STRING_USE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})""")


class _Sheet(NamedTuple):
    name: str
    stream: TableStream
    merit: tuple[bool, int]  # whether its header has known names, and its rows
    notes: Notes

    @property
    def columns(self) -> set[str]:
        return set(map(name_key, self.stream.schema.names))


def open_workbook(source: Source) -> TableStream:
    from python_calamine import CalamineError

    source.unpack()
    try:
        if zipfile.is_zipfile(source.path):
            _check_size(source)
        sheets = list(_sheets(source))
    except (*DAMAGE, UnicodeError, CalamineError, expat.ExpatError) as error:
        raise source.damaged(error) from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # the parser's, which cannot be imported
            raise
        problem = f"a cell cannot be read ({error}). Look for a date that is out of range."
        raise source.error(problem) from None
    if not sheets:
        raise EmptyFileError(f"{source.name}: it is empty: no visible sheet has a value.")
    best = max(sheets, key=lambda sheet: sheet.merit)
    chosen = [sheet for sheet in sheets if sheet.columns == best.columns]
    if len(sheets) > 1:
        names = [repr(sheet.name) for sheet in chosen]
        others = ", ".join(repr(sheet.name) for sheet in sheets if repr(sheet.name) not in names)
        how = f", and not {others}" if others else " as one table"
        option = source.request.option("sheet")
        source.note(f"read the sheet(s) {', '.join(names)}{how}. Pass {option} to choose one.")
    for sheet in chosen:
        for note in sheet.notes:
            source.request.notes.add(note, note in sheet.notes.warnings)
    return replace(concatenate(source.apart(), [sheet.stream for sheet in chosen]), source=source)


def _sheets(source: Source) -> Iterator[_Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with source.opened() as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if (wanted := source.request.sheet) is not None:
        choices = {str(position): name for position, name in enumerate(names, 1)}
        choices |= {name_key(sheet.name): sheet.name for sheet in sheets}
        key = name_key(str(wanted))
        if isinstance(wanted, int) and 1 <= wanted <= len(names):
            choices[key] = names[wanted - 1]
        if key not in choices:
            raise source.error(f"it has no sheet {wanted!r}, only {', '.join(map(repr, names))}.")
        names = [choices[key]]
    in_ods = _merged_ranges_in_ods(source.path)
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=in_ods is None)
        _check_span(sheet.total_height, sheet.total_width, source)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if any(cell != "" for row in rows for cell in row):
            merged = (sheet.merged_cell_ranges or []) if in_ods is None else in_ods.get(name, [])
            yield _sheet(name, rows, merged, source.apart())


def _sheet(name: str, rows: list[list[Any]], merged: list[_Range], source: Source) -> _Sheet:
    used = [at for at in range(len(rows[0])) if any(row[at] != "" for row in rows)]
    top = rows[: SAMPLE_ROWS + (source.request.header or 0)]
    layout: Layout = find_layout([[_text(row[at]) for at in used] for row in top], source)
    # A merged cell's value holds for each of its rows.
    for (first, left), (last, _) in merged:
        if layout.first_data_row <= first < len(rows) and left < len(rows[0]):
            for row in rows[first + 1 : last + 1]:
                if row.count("") < len(row):
                    row[left] = rows[first][left]
    body = [row for row in rows[layout.first_data_row :] if row.count("") < len(row)]
    if empty := len(rows) - layout.first_data_row - len(body):
        source.note(f"skipped {empty:,} empty row(s).")
    origins = layout.origins(len(used))
    built = [_column([row[at] for row in body], o) for at, o in zip(used, origins, strict=True)]
    fields, columns = zip(*built, strict=True)
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    is_named = bool(body) and has_known_names(layout.header or [], source.request.names)
    merit = is_named, len(body)
    return _Sheet(name, in_memory(source, table), merit, source.request.notes)


def _column(cells: list[Any], origin: Origin) -> tuple[pa.Field, pa.Array]:
    """Text, numbers and truth values keep their types, and so does a column of dates or times."""
    types = set(map(type, cells))
    if types <= {str}:
        return origin.field(pa.string()), strings(cells)
    types = {type(cell) for cell in cells if cell != ""}
    if types <= {datetime.date, datetime.datetime} or types == {datetime.time}:
        if len(types) > 1:  # midnight comes as a date
            cells = [cell and datetime.datetime.fromisoformat(str(cell)) for cell in cells]
        column = pa.array([cell or None for cell in cells])
        if not any(getattr(cell, "microsecond", 0) for cell in cells):
            in_seconds = {pa.timestamp("us"): pa.timestamp("s"), pa.time64("us"): pa.time32("s")}
            column = column.cast(in_seconds.get(column.type, column.type))
        return origin.field(column.type), column
    return value_column(list(map(_value, cells)), origin)


def _value(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell if type(cell) in (int, bool) else _text(cell) or ABSENT


def _text(cell: Any) -> str:
    return value_as_text(getattr(cell, "value", cell)) or ""  # an error's value is its name


def _check_size(source: Source) -> None:
    """Measure the workbook first: the parser ends the process when it runs out of memory."""
    limit = limits.MAX_UNSTREAMED_BYTES
    refusal = source.error(
        f"it inflates to over the limit of {limit // 2**20} MiB for a workbook. Save it as CSV."
    )
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise refusal
        shared = [0]  # the sizes of the strings that cells refer to, each of which gets a copy
        for member in sorted(
            archive.infolist(), key=lambda m: "sharedstrings" not in m.filename.lower()
        ):
            member.file_size = 2 * limits.MAX_UNSTREAMED_BYTES  # the stated size may be a lie
            with archive.open(member) as file:
                data = file.read(limit + 1)
            limit -= len(data)
            if "sharedstrings" in member.filename.lower():
                shared = list(map(len, _SHARED_STRING_END.split(data)))
                if max(shared) > limits.MAX_DOCUMENT_BYTES:
                    raise source.error(too_long("a cell"))
            elif cells := _FILLED_CELL.findall(data):
                letters = max({name.upper() for name, _ in cells}, key=lambda n: (len(n), n))
                columns = sum((code - 64) * 26**at for at, code in enumerate(letters[:-9:-1]))
                _check_span(max(int(row) for _, row in cells), columns, source)
                if len(cells) * max(shared) > limit:
                    uses = map(int, _SHARED_STRING_USE.findall(data))
                    limit -= sum(shared[use] for use in uses if use < len(shared))
            if limit < 0:
                raise refusal


def _check_span(rows: int, columns: int, source: Source) -> None:
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise source.error(
            f"a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
            f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def _merged_ranges_in_ods(path: Path) -> dict[str, list[_Range]] | None:
    """Each sheet's cells that span rows, which the parser does not report. None unless ods."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return None
        content = archive.read("content.xml")
    sheets: dict[str, list[_Range]] = {}
    ranges: list[_Range] = []
    row = next_row = column = 0

    def start(tag: str, given: dict[str, str]) -> None:
        nonlocal ranges, row, next_row, column
        if tag == "table:table":
            ranges, next_row = sheets.setdefault(given.get("table:name", ""), []), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(given.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (height := int(given.get("table:number-rows-spanned", 1))) > 1:
                ranges.append(((row, column), (row + height - 1, column)))
            column += int(given.get("table:number-columns-repeated", 1))

    if b"number-rows-spanned" in content:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(content, True)
    return sheets
