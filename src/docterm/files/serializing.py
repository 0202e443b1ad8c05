"""Turn tables into the lines of CSV or JSON Lines, a column at a time."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import JSON, as_lines, as_text, is_list, json_texts, plain, strings
from docterm.files.origins import heading, origin

_FORMULA = r"^(\s*[=+\-@＝＋－＠]\s*\S|[\t\r])"
_NUMBER = r"^\s*[-+]?(\d+([.,]\d+)*\.?|\.\d+)([eE][-+]?\d+)?%?\s*$"
# A cell that was in a CSV before is changed only if it could call a function or another program.
_RUNNABLE = r"(?s)^(=|[+\-@\t\r].*[(|\[\\])"
# Some readers end a line at U+0085, U+2028 and U+2029.
_BREAKS = {end: f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"} | {"\n": " ", "\r": " "}

_Member = tuple[tuple[str, ...], pa.Array]  # a path of keys, and its values as JSON


def header_row(schema: pa.Schema) -> pa.Table:
    fields = [field.with_type(pa.string()) for field in schema]
    return pa.Table.from_arrays([strings([heading(f)]) for f in fields], schema=pa.schema(fields))


def delimited_lines(table: pa.Table, separator: str) -> tuple[bytes, int]:
    """The lines, and how many cells were escaped so that a spreadsheet does not run them."""
    # An empty line would be skipped by readers, so a lone empty cell is quoted.
    special = r'[",;\t\r\n]' + (r"|^\s*$" if table.num_columns == 1 else "")
    cells, escaped = [], 0
    for field, column in zip(table.schema, table.columns, strict=True):
        text = (as_json(column) if is_list(column.type) else as_text(column)).fill_null("")
        if origin(field).is_delimited:
            is_risky = pc.match_substring_regex(text, _RUNNABLE)
        elif (is_risky := pc.match_substring_regex(text, _FORMULA)).true_count:
            is_risky = pc.and_not(is_risky, pc.match_substring_regex(text, _NUMBER))
        if is_risky.true_count:
            text = pc.if_else(is_risky, _joined("'", text), text)
            escaped += is_risky.true_count
        if (needs_quotes := pc.match_substring_regex(text, special)).true_count:
            quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
            text = pc.if_else(needs_quotes, quoted, text)
        cells.append(text)
    return as_lines(pc.binary_join_element_wise(*cells, separator)), escaped


def json_lines(table: pa.Table) -> bytes:
    members = []
    plain_names = {field.name for field in table.schema if not origin(field).keys}
    for field, column in zip(table.schema, table.columns, strict=True):
        known, values = origin(field), as_json(column)
        is_as_read = known.name == field.name and not plain_names & set(known.keys[:1])
        keys = known.keys if known.keys and is_as_read else (field.name,)
        members.append((keys, values if known.keys and is_as_read else values.fill_null("null")))
    return as_lines(_objects(members).fill_null("{}"))


def as_json(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Each cell's JSON text, and null for a missing one."""
    column = plain(column)
    kind = column.type
    if kind == JSON:
        return _on_one_line(column.storage)
    if pa.types.is_floating(kind):
        values = pc.if_else(pc.is_finite(column), as_text(column), None)
        return pc.replace_substring_regex(values, r"^(-?\d+)$", r"\1.0")
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return as_text(column)
    if is_list(kind):
        lists = column.cast(pa.list_(kind.value_type))
        items = pa.ListArray.from_arrays(lists.offsets, as_json(lists.values).fill_null("null"))
        return pc.if_else(column.is_valid(), _joined("[", pc.binary_join(items, ", "), "]"), None)
    values = column if pa.types.is_nested(kind) else as_text(column)
    return _on_one_line(pc.if_else(values.is_valid(), json_texts(values.to_pylist()), None))


def _objects(members: Sequence[_Member]) -> pa.Array:
    """Nest the members again. A null one is left out, and so is an object with no members."""
    by_key: dict[str, list[_Member]] = {}
    for (key, *inner), values in members:
        by_key.setdefault(key, []).append((tuple(inner), values))
    pieces: list[pa.Array | str] = []
    for key, own in by_key.items():
        nested = [member for member in own if member[0]]
        choices = [values for path, values in own if not path]
        values = pc.coalesce(*choices, *([_objects(nested)] if nested else []))
        start = f", {json.dumps(key, ensure_ascii=False)}: "
        pieces += [_joined(start, values).fill_null("")] if values.null_count else [start, values]
    if isinstance(pieces[0], str):  # every row has the first member
        return _joined("{" + pieces[0][2:], *pieces[1:], "}")
    body = pc.binary_replace_slice(_joined(*pieces), 0, 2, "")
    return pc.if_else(pc.equal(body, ""), None, _joined("{", body, "}"))


def _on_one_line(text: pa.Array) -> pa.Array:
    if pc.match_substring_regex(text, f"[{''.join(_BREAKS)}]").true_count:
        for end, escape in _BREAKS.items():
            text = pc.replace_substring(text, end, escape)
    return text


def _joined(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
