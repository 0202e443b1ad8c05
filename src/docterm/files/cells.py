"""Build and convert Arrow columns.

`pa.array`, `pa.scalar` and Python values given to compute functions all import pandas where it
is installed, which takes longer than reading most files. So columns are built from buffers.
"""

import base64
import json
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

STRING_LIST = pa.list_(pa.string())
_SURROGATE = re.compile("[\ud800-\udfff]")


def strings(values: Sequence[str | None]) -> pa.Array:
    """A string column, with U+FFFD for a lone surrogate, which Arrow cannot hold."""
    try:
        encoded = [value.encode() if value else b"" for value in values]
    except UnicodeEncodeError:
        return strings([value and _SURROGATE.sub("\ufffd", value) for value in values])
    buffers = [*_validity_and_offsets(values, encoded), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def string_lists(values: Sequence[Sequence[str | None] | None]) -> pa.Array:
    lists = [value or () for value in values]
    items = strings([item for value in lists for item in value])
    buffers = _validity_and_offsets(values, lists)
    return pa.Array.from_buffers(STRING_LIST, len(values), buffers, children=[items])


def _validity_and_offsets(
    values: Sequence[object], contents: Sequence[Sequence[object]]
) -> list[pa.Buffer]:
    present = np.array([value is not None for value in values], dtype=bool)
    offsets = np.array([0, *map(len, contents)]).cumsum().astype(np.int32)
    return [pa.py_buffer(np.packbits(present, bitorder="little")), pa.py_buffer(offsets)]


def string(value: str | None) -> pa.Scalar:
    return strings([value])[0]


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_nested(kind.value_type)
    )


def is_filled(column: pa.Array) -> pa.Array:
    """True where a string column holds more than spaces, and never null."""
    text = pc.coalesce(column, string(""))
    return pc.and_not(pc.binary_length(text).cast(pa.bool_()), pc.utf8_is_space(text))


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with no dictionary encoding."""
    if isinstance(column, pa.ChunkedArray):
        if column.num_chunks == 0:
            return plain(pa.nulls(0, column.type))
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any column as strings: 1.0 is "1", NaN is null, and nested values are JSON."""
    column = plain(column)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), string(None), column.cast(pa.string()))
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings([value_as_text(value) for value in column.to_pylist()])


def as_text_lists(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as lists of strings; a single value becomes a list of one."""
    column = plain(column)
    if is_list(column.type):
        return column.cast(pa.list_(column.type.value_type)).cast(STRING_LIST)
    values = as_text(column).to_pylist()
    return string_lists([None if value is None else [value] for value in values])


def value_as_text(value: object) -> str | None:
    """What `as_text` does to a column, for one Python value."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=value_as_text)
    return str(value)
