"""Turn tables into the lines of CSV or JSON Lines, a column at a time."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import as_text, is_list, plain, string, strings, value_as_text

_FORMULA = r"^(\s*[=+\-@＝＋－＠]\s*\S|[\t\r])"
_NUMBER = r"^\s*[-+]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?%?\s*$"
_JSON_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Some readers end a line at U+0085, U+2028 and U+2029.
_RARE_IN_JSON = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{85}\x{2028}\x{2029}]"


def delimited_header(names: list[str], separator: str) -> bytes:
    row = pa.Table.from_arrays([strings([name]) for name in names], names)
    return delimited_lines(row, separator)


def delimited_lines(table: pa.Table, separator: str) -> bytes:
    # An empty line would be skipped by readers, so a lone empty cell is quoted.
    special = r'[",;\t\r\n]' + ("|^$" if table.num_columns == 1 else "")
    cells = [_delimited_cells(plain(column), special) for column in table.columns]
    return as_lines(pc.binary_join_element_wise(*cells, string(separator)))


def json_lines(table: pa.Table) -> bytes:
    pieces = []
    for position, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        key = json.dumps(name, ensure_ascii=False)
        pieces += [string(f"{', ' if position else '{'}{key}: "), _json_values(plain(column))]
    return as_lines(_joined(*pieces, string("}")))


def _delimited_cells(column: pa.Array, special: str) -> pa.Array:
    if is_list(column.type):
        text = pc.if_else(column.is_valid(), _json_values(column), string(""))
    else:
        text = pc.coalesce(as_text(column), string(""))
    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    if is_formula.true_count:
        text = pc.if_else(is_formula, _joined(string("'"), text), text)
    needs_quotes = pc.match_substring_regex(text, special)
    if not needs_quotes.true_count:
        return text
    quoted = _joined(string('"'), pc.replace_substring(text, '"', '""'), string('"'))
    return pc.if_else(needs_quotes, quoted, text)


def _json_values(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_floating(kind):
        values = pc.if_else(pc.is_finite(column), as_text(column), string(None))
        values = pc.replace_substring_regex(values, r"^(-?\d+)$", r"\1.0")
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        values = as_text(column)
    elif is_list(kind):
        lists = column.cast(pa.list_(kind.value_type))
        items = pa.ListArray.from_arrays(lists.offsets, _json_values(plain(lists.values)))
        values = _joined(string("["), pc.binary_join(items, string(", ")), string("]"))
        values = pc.if_else(column.is_valid(), values, string(None))
    elif pa.types.is_nested(kind):
        values = strings([_dump(value) for value in column.to_pylist()])
    else:
        values = _json_strings(as_text(column))
    return pc.coalesce(values, string("null"))


def _json_strings(text: pa.Array) -> pa.Array:
    if pc.match_substring_regex(text, _RARE_IN_JSON).true_count:
        return strings([_dump(value) for value in text.to_pylist()])
    for character, escape in _JSON_ESCAPES.items():
        text = pc.replace_substring(text, character, escape)
    return _joined(string('"'), text, string('"'))


def _dump(value: object) -> str:
    text = json.dumps(value, default=value_as_text)
    if "NaN" in text or "Infinity" in text:  # which JSON does not have
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text


def _joined(*pieces: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, string(""))


def as_lines(rows: pa.Array) -> bytes:
    lines = _joined(rows, string("\n"))
    size = pc.sum(pc.binary_length(lines)).as_py()
    return bytes(lines.buffers()[2][:size]) if size else b""
