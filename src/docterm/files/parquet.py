"""Read Parquet a batch at a time, however large its row groups are."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import is_list, plain, strings
from docterm.files.sources import BATCH_BYTES, Source
from docterm.files.tables import TableStream, unique_names

# A row group's stated size hides how far repeated values expand, so each step is kept small.
_MOST_ROWS_A_STEP = 1024
# Arrow cannot filter or take rows from a column of views.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def open_parquet(source: Source) -> TableStream:
    source.unpack()
    with _opened(source) as file:
        stored = file.schema_arrow
    classes = _class_names(stored)

    def named(table: pa.Table) -> list[pa.ChunkedArray]:
        columns = zip(table.column_names, table.columns, strict=True)
        return [_named(plain(c), classes[name]) if name in classes else c for name, c in columns]

    types = [_WITHOUT_VIEWS.get(column.type, column.type) for column in named(stored.empty_table())]
    schema = pa.schema(zip(unique_names(stored.names), types, strict=True))

    def joined(steps: list[pa.RecordBatch]) -> pa.Table:
        table = pa.Table.from_batches(steps)
        table.validate(full=True)  # nothing else checks that the strings are UTF-8
        return pa.Table.from_arrays(named(table), schema=schema)

    def tables() -> Iterator[pa.Table]:
        steps, size = [], 0
        with _opened(source) as file:
            for step in _steps(file):
                steps.append(step)
                size += step.nbytes
                if size >= BATCH_BYTES:
                    yield joined(steps)
                    steps, size = [], 0
            if steps:
                yield joined(steps)

    return TableStream(source, schema, tables)


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """The names that Hugging Face keeps for each column of class numbers."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"].items()
        inner = {n: f[0] if isinstance(f, list) else f.get("feature", f) for n, f in features}
        return {n: f["names"] for n, f in inner.items() if f.get("_type") == "ClassLabel"}
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}


def _named(numbers: pa.Array, names: list[str]) -> pa.Array:
    if is_list(numbers.type):
        lists = numbers.cast(pa.list_(numbers.type.value_type))
        items = _named(lists.values, names)
        return pc.if_else(lists.is_valid(), pa.ListArray.from_arrays(lists.offsets, items), None)
    if not pa.types.is_integer(numbers.type):  # pandas keeps the metadata of a column it changed
        return numbers
    return strings(names).take(pc.if_else(pc.less(numbers, 0), None, numbers))  # -1 is no label


def _steps(file: Any) -> Iterator[pa.RecordBatch]:
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = group.num_rows * BATCH_BYTES // max(1, group.total_byte_size)
        rows = min(max(1, fitting // 2), _MOST_ROWS_A_STEP)
        yield from file.iter_batches(rows, row_groups=[index], use_threads=False)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with source.opened() as stream:
        try:
            # Without these options, each column of a row group is read whole.
            yield pq.ParquetFile(stream, buffer_size=2**18, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise source.damaged(error) from None
