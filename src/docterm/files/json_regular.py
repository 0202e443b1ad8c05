"""Parse JSON Lines with PyArrow where each record is like the last, which is twice as fast.

PyArrow is told every key and type, so it stops at anything else, deep nesting included. It cannot
tell a null from an absent key, so a block with either is left to the general parser.
"""

import json
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from docterm.files.cells import json_cells
from docterm.files.origins import origin
from docterm.files.tables import conform

_TYPES = {
    frozenset({"str"}): pa.string(),
    frozenset({"int"}): pa.int64(),
    frozenset({"bool"}): pa.bool_(),
    frozenset({"float"}): pa.float64(),
    frozenset({"float", "int"}): pa.float64(),
}
_MOST_FLOATS = 4  # each takes a pass over the block


def parse_alike(data: bytes, last: pa.Table) -> pa.Table | None:
    """The lines as a table with the schema of `last`, or None if they do not fit it exactly."""
    origins = list(map(origin, last.schema))
    types = [_TYPES.get(known.kinds) for known in origins]
    if not all(types) or types.count(pa.float64()) > _MOST_FLOATS or _has_nulls(last.columns):
        return None
    if not data.startswith(b"{"):  # a leading null crashes older versions of PyArrow
        return None
    tree: dict[str, Any] = {}
    for known, kind in zip(origins, types, strict=True):
        branch = tree
        for key in known.keys[:-1]:
            branch = branch.setdefault(key, {})
        branch[known.keys[-1]] = kind
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(pa.schema(_struct(tree)), unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None
    records = table.to_struct_array()
    columns = [_exact(pc.struct_field(records, o.keys), o.keys[-1], data) for o in origins]
    if any(column is None for column in columns) or _has_nulls(columns):
        return None
    return conform(pa.table(columns, last.column_names), last.schema)


def _struct(tree: dict[str, Any]) -> pa.DataType:
    return pa.struct({k: _struct(v) if isinstance(v, dict) else v for k, v in tree.items()})


def _exact(column: pa.ChunkedArray, key: str, data: bytes) -> pa.ChunkedArray | None:
    if column.type not in (pa.int64(), pa.float64()):
        return column
    if not all(abs(end or 0) < 2**53 for end in pc.min_max(column).as_py().values()):
        return None
    if column.type == pa.int64():
        return column
    # A float's digits come from its line, where a quote that is not escaped ends the key.
    lines = pc.split_pattern(pa.array([data.strip()]), "\n").flatten()
    pattern = rf"{re.escape(json.dumps(key))}\s*:\s*(?P<digits>-?\d[\d.eE+-]*)"
    digits = pc.struct_field(pc.extract_regex(lines, pattern), 0).cast(pa.string())
    is_same = pa.chunked_array([digits.cast(pa.float64())]).equals(column)
    return json_cells(digits) if is_same else None


def _has_nulls(columns: list[Any]) -> bool:
    return any(column.null_count for column in columns)
