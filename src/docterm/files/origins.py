"""How a column stood in its file, so that a writer can put it back that way.

It is kept in the field's metadata, which follows a column through selections and renamings.
"""

from typing import NamedTuple

import msgspec
import pyarrow as pa

from docterm.files.cells import JSON, as_text, json_values, plain

_KEY = b"docterm"
# The type of a JSON column whose values are all of these kinds.
_TYPES = (
    ({"str"}, pa.string()),
    ({"bool"}, pa.bool_()),
    ({"int", "long"}, pa.int64()),
    ({"int", "float"}, pa.float64()),
)


class Origin(NamedTuple):
    name: str = ""  # what the reader called the column
    heading: str | None = None  # its cell in the header, which may be blank or repeated
    keys: tuple[str, ...] = ()  # its path in a JSON record, where a null cell is an absent key
    is_delimited: bool = False
    kinds: frozenset[str] = frozenset()  # the types of its JSON values

    def field(self, kind: pa.DataType) -> pa.Field:
        return pa.field(self.name, kind, metadata={_KEY: msgspec.json.encode(self)})


def origin(field: pa.Field) -> Origin:
    stored = (field.metadata or {}).get(_KEY)
    return msgspec.json.decode(stored, type=Origin) if stored else Origin(field.name)


def heading(field: pa.Field) -> str:
    """The name to write above a column: the one that it came with, unless it was renamed."""
    known = origin(field)
    return str(field.name if known.heading is None or known.name != field.name else known.heading)


def typed(field: pa.Field, column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of JSON values in the one type that holds them all, or else as text."""
    if column.type != JSON or not origin(field).kinds:
        return column
    kinds = origin(field).kinds - {"null"}
    for allowed, kind in _TYPES:
        if kinds <= allowed:
            return as_text(column).cast(kind)
        if kinds <= {"list", *(f"[{item}" for item in allowed)}:
            return pa.array(json_values(plain(column).storage), pa.list_(kind))
    return as_text(column)
