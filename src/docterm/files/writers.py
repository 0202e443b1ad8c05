"""Write tables in the format that a name asks for, a batch at a time and atomically."""

import codecs
import gzip
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import pyarrow as pa

from docterm.files.excel_writer import excel_writer
from docterm.files.origins import typed
from docterm.files.serializing import delimited_lines, header_row, json_lines
from docterm.files.sources import BATCH_BYTES
from docterm.files.tables import in_batches
from docterm.storage.atomic import PathLike, atomic_write, is_stream

Write: TypeAlias = Callable[[pa.Table], None]
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_BINARY = ("parquet", "xlsx")
_FORMATS = {name: name for name in (*_SEPARATORS, *_BINARY, "json", "jsonl")} | {"ndjson": "jsonl"}
_TERMINAL_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@contextmanager
def table_writer(
    path: PathLike | None, format: str | None = None, note: Callable[[str], None] | None = None
) -> Iterator[Write]:
    """Yield a function that appends a table. `None` or "-" is standard output.

    `note` is told how many cells were escaped, if any were.
    """
    name = "-" if path is None else os.fspath(path)
    is_packed = name.lower().endswith(".gz")
    format = choose_format(name, format)
    with ExitStack() as stack:
        if name == "-":
            sys.stdout.flush()
        stream: Any = sys.stdout.buffer if name == "-" else stack.enter_context(atomic_write(name))
        is_terminal = (sys.stdout if name == "-" else stream).isatty()
        if is_terminal and (is_packed or format in _BINARY):
            raise ValueError("A terminal cannot show this format. Name an output file.")
        if is_packed:
            stream = stack.enter_context(gzip.GzipFile("", "wb", 3, stream, mtime=0))
        if format in _BINARY:
            with (_parquet_writer if format == "parquet" else excel_writer)(stream) as write:
                yield write
        else:
            is_file = not (name == "-" or is_packed or is_stream(name))
            writer = _TextWriter(stream, format, is_terminal, is_file and format in _SEPARATORS)
            stream.write(b"[" * (format == "json"))
            yield writer.write
            stream.write(b"\n]\n" * (format == "json"))
            if note and writer.escaped:
                note(
                    f"Put ' before {writer.escaped:,} cell(s) that a spreadsheet could run as a "
                    "formula. Write .xlsx, .jsonl or .parquet to keep them as they are."
                )
        stream.flush()


def choose_format(path: PathLike, format: str | None = None) -> str:
    """`format`, or else the one that the suffix names. Raises ValueError for an unknown one."""
    name = os.fspath(path)
    suffix = Path(name.lower().removesuffix(".gz")).suffix[1:]
    default = "csv" if name == "-" or is_stream(name) else ""
    chosen = _FORMATS.get((format or suffix or default).lower())
    if chosen is None or (name.lower().endswith(".gz") and chosen in _BINARY):
        raise ValueError(
            f"Cannot write {format or name}: the format must be .csv, .tsv, .jsonl or .json, "
            "each with or without .gz, or .parquet or .xlsx."
        )
    return chosen


class _TextWriter:
    def __init__(self, stream: IO[bytes], format: str, is_terminal: bool, may_mark: bool) -> None:
        self._stream, self._format = stream, format
        self._is_terminal, self._may_mark = is_terminal, may_mark
        self._is_first = True
        self.escaped = 0

    def write(self, table: pa.Table) -> None:
        parts = list(in_batches(table))
        if self._is_first and self._format in _SEPARATORS:
            parts.insert(0, header_row(table.schema))
        for part in parts:
            data = self._lines(part)
            # Excel needs the mark to see UTF-8, and some programs take it for part of the first
            # name, so only a file that is not all ASCII gets it.
            if self._may_mark and not data.isascii():
                _prepend(self._stream, codecs.BOM_UTF8)
                self._may_mark = False
            if self._is_terminal:
                data = _TERMINAL_CONTROLS.sub("\ufffd", data.decode()).encode()
            self._stream.write(data)
            self._is_first = False

    def _lines(self, table: pa.Table) -> bytes:
        if self._format in _SEPARATORS:
            data, escaped = delimited_lines(table, _SEPARATORS[self._format])
            self.escaped += escaped
            return data
        data = json_lines(table)
        if self._format == "jsonl":
            return data
        return (b"\n" if self._is_first else b",\n") + data[:-1].replace(b"\n", b",\n")


def _prepend(file: IO[bytes], start: bytes) -> None:
    """Move what is written along, from the end backwards, and go on writing after it."""
    size = file.tell()
    for at in reversed(range(0, size, BATCH_BYTES)):
        file.seek(at)
        chunk = file.read(min(BATCH_BYTES, size - at))
        file.seek(at + len(start))
        file.write(chunk)
    file.seek(0)
    file.write(start)
    file.seek(0, os.SEEK_END)


@contextmanager
def _parquet_writer(stream: IO[bytes]) -> Iterator[Write]:
    import pyarrow.parquet as pq

    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
        columns = list(map(typed, table.schema, table.columns))
        table = pa.Table.from_arrays(columns, table.column_names)
        writer = writer or pq.ParquetWriter(stream, table.schema)
        writer.write_table(table if table.schema == writer.schema else table.cast(writer.schema))

    try:
        yield write
    except BaseException:
        if writer is not None:
            with suppress(OSError):  # a full disk fails again here, and would hide the cause
                writer.close()
        raise
    (writer or pq.ParquetWriter(stream, pa.schema([]))).close()
