"""Build Arrow columns, and read their cells as text."""

import base64
import json
import re
from collections.abc import Sequence
from decimal import Decimal
from statistics import mode
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from docterm.schema.cells import CellKind, cell_kind

STRING_LIST = pa.list_(pa.string())
JSON = pa.json_()  # each cell is a JSON value, so numbers keep their digits and types may mix
_SURROGATE = re.compile("[\ud800-\udfff]")


def strings(values: Sequence[str | None]) -> pa.Array:
    """A string column, with U+FFFD for a lone surrogate, which Arrow cannot hold."""
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError:
        return strings([value and _SURROGATE.sub("\ufffd", value) for value in values])


def json_cells(values: pa.Array) -> pa.Array:
    return pa.ExtensionArray.from_storage(JSON, values)


def json_texts(values: Sequence[Any]) -> pa.Array:
    lines = msgspec.json.Encoder(enc_hook=value_as_text).encode_lines(values)
    return pc.split_pattern(strings([lines.decode()]), "\n").flatten()[:-1]


def json_values(column: pa.Array) -> list[Any]:
    """The Python values of a column of JSON text."""
    values: list[Any] = msgspec.json.Decoder().decode_lines(as_lines(column.fill_null("null")))
    return values


def as_lines(rows: pa.Array) -> bytes:
    lines = pc.binary_join_element_wise(rows, "", "\n")
    size = pc.sum(pc.binary_length(lines)).as_py()
    return bytes(lines.buffers()[2][:size]) if size else b""


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_nested(kind.value_type)
    )


def is_filled(column: pa.Array) -> pa.Array:
    """True where a string column holds more than spaces, and never null."""
    is_text = pc.and_not(pc.binary_length(column).cast(pa.bool_()), pc.utf8_is_space(column))
    return is_text.fill_null(False)


def usual_kind(cells: Sequence[str]) -> CellKind:
    return mode([kind for kind in map(cell_kind, cells) if kind != "blank"] or ["blank"])


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with no dictionary encoding."""
    if isinstance(column, pa.ChunkedArray):
        if column.num_chunks == 0:
            return plain(pa.nulls(0, column.type))
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any column as strings: the float 1.0 is "1", NaN is null, and nested values are JSON."""
    column = plain(column)
    if column.type == JSON:
        text = column.storage
        is_string = pc.starts_with(text, '"').fill_null(False)
        text = pc.replace_with_mask(text, is_string, strings(json_values(text.filter(is_string))))
        return pc.if_else(pc.equal(column.storage, "null"), None, text)
    if pa.types.is_floating(column.type):
        text = pc.if_else(pc.is_nan(column), None, column.cast(pa.string()))
        return _in_digits(text, r"e\+(1?\d|20)$")
    if pa.types.is_decimal(column.type):
        return _in_digits(column.cast(pa.string()), "E")
    if pa.types.is_duration(column.type):  # Arrow gives a bare count, and no unit
        return pc.binary_join_element_wise(column.cast(pa.string()), column.type.unit, " ")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings([value_as_text(value) for value in column.to_pylist()])


def as_cells(column: pa.Array | pa.ChunkedArray) -> Any:
    """For a schema to convert. Numbers that a file stored as such need no decimal mark."""
    column = plain(column)
    if column.type == JSON:
        return json_values(column.storage)
    is_number = pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    return pa.chunked_array([column if is_number or is_list(column.type) else as_text(column)])


def _in_digits(numbers: pa.Array, exponent: str) -> pa.Array:
    has_exponent = pc.match_substring_regex(numbers, exponent).fill_null(False)
    digits = [f"{Decimal(number):f}" for number in numbers.filter(has_exponent).to_pylist()]
    return pc.replace_with_mask(numbers, has_exponent, strings(digits))


def as_text_lists(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as lists of strings; a single value becomes a list of one."""
    column = plain(column)
    if is_list(column.type):
        return column.cast(pa.list_(column.type.value_type)).cast(STRING_LIST)
    values = as_text(column).to_pylist()
    return pa.array([None if value is None else [value] for value in values], STRING_LIST)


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
