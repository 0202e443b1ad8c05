"""Read Parquet a batch at a time, however large its row groups are."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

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
        types = [_WITHOUT_VIEWS.get(kind, kind) for kind in stored.types]
        schema = pa.schema(zip(unique_names(stored.names), types, strict=True))

    def joined(steps: list[pa.RecordBatch]) -> pa.Table:
        table = pa.Table.from_batches(steps)
        table.validate(full=True)  # nothing else checks that the strings are UTF-8
        return pa.Table.from_arrays(table.columns, schema=schema)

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
