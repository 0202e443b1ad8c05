"""Write tables as CSV, TSV, Parquet, JSON or JSON Lines, a batch at a time and atomically."""

import codecs
import gzip
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

import pyarrow as pa

from docterm.files.serializing import delimited_header, delimited_lines, json_lines
from docterm.files.tables import in_memory
from docterm.storage.atomic import PathLike, atomic_write

Write: TypeAlias = Callable[[pa.Table], None]
_FORMATS = {name: name for name in ("csv", "tsv", "parquet", "json", "jsonl")} | {"ndjson": "jsonl"}
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_TERMINAL_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@contextmanager
def table_writer(path: PathLike | None, format: str | None = None) -> Iterator[Write]:
    """Yield a function that appends a table. `None` or "-" is standard output."""
    name = "-" if path is None else os.fspath(path)
    is_packed = name.lower().endswith(".gz")
    format = choose_format(name, format)
    with ExitStack() as stack:
        stream: BinaryIO | io.BufferedIOBase
        if name == "-":
            sys.stdout.flush()
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(atomic_write(name))
        is_terminal = (sys.stdout if name == "-" else stream).isatty()
        if is_terminal and (is_packed or format == "parquet"):
            raise ValueError("A terminal cannot show this format. Name an output file.")
        if is_packed:
            stream = stack.enter_context(gzip.GzipFile("", "wb", 3, stream, mtime=0))
        if format == "parquet":
            yield stack.enter_context(_parquet_writer(stream))
        else:
            is_for_excel = format in _SEPARATORS and not is_packed and Path(name).suffix != ""
            stream.write(b"[" * (format == "json"))
            yield _text_writer(stream, format, is_terminal, is_for_excel)
            stream.write(b"\n]\n" * (format == "json"))
        stream.flush()


def refuse_overwriting_input(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Raise ValueError if `output` is one of `inputs`, under any name."""
    if output is None or os.fspath(output) == "-" or not Path(output).is_file():
        return
    for path in map(Path, inputs):
        if path.is_file() and path.samefile(output):
            raise ValueError(
                f"The output {os.fspath(output)} would overwrite the input {path}. "
                "Choose another name for it."
            )


def choose_format(path: PathLike, format: str | None = None) -> str:
    """`format`, or else the one that the suffix names. Raises ValueError for an unknown one."""
    name = os.fspath(path)
    is_packed = name.lower().endswith(".gz")
    suffix = Path(name.lower().removesuffix(".gz")).suffix[1:]
    is_stream = name == "-" or Path(name).is_char_device() or Path(name).is_fifo()
    chosen = _FORMATS.get((format or suffix or ("csv" if is_stream else "")).lower())
    if chosen is None or (is_packed and chosen == "parquet"):
        raise ValueError(
            f"Cannot write {format or name}: the format must be .csv, .tsv, .jsonl, .json or "
            ".parquet. All but Parquet may be followed by .gz."
        )
    return chosen


def _text_writer(
    stream: BinaryIO | io.BufferedIOBase, format: str, is_terminal: bool, is_for_excel: bool
) -> Write:
    separator = _SEPARATORS.get(format)
    is_first = True

    def emit(data: bytes) -> None:
        stream.write(
            _TERMINAL_CONTROLS.sub("\ufffd", data.decode()).encode() if is_terminal else data
        )

    def write(table: pa.Table) -> None:
        nonlocal is_first
        for part in in_memory("", table).tables() if len(table) else [table]:
            data = delimited_lines(part, separator) if separator else json_lines(part)
            if separator and is_first:
                data = delimited_header(table.column_names, separator) + data
                # Excel needs the mark to see UTF-8, and some programs take it for part of the
                # first name, so it is written only where it helps.
                if is_for_excel and not data.isascii():
                    data = codecs.BOM_UTF8 + data
            if format == "json":
                if not data:
                    continue
                data = (b"\n" if is_first else b",\n") + data[:-1].replace(b"\n", b",\n")
            is_first = False
            emit(data)

    return write


@contextmanager
def _parquet_writer(stream: BinaryIO | io.BufferedIOBase) -> Iterator[Write]:
    import pyarrow.parquet as pq

    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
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
