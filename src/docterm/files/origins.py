"""How a column stood in its file, so that a writer can put it back that way.

It is kept in the field's metadata, which follows a column through selections and renamings.
"""

from typing import NamedTuple

import msgspec
import pyarrow as pa

_KEY = b"docterm"


class Origin(NamedTuple):
    name: str = ""  # what the reader called the column
    heading: str | None = None  # its cell in the header, which may be blank or repeated
    keys: tuple[str, ...] = ()  # its path in a JSON record, where a null cell is an absent key
    is_delimited: bool = False
    kinds: frozenset[str] = frozenset()  # the types of its JSON values

    def field(self, kind: pa.DataType) -> pa.Field:
        return pa.field(self.name, kind, metadata={_KEY: msgspec.json.encode(self, order="sorted")})


def origin(field: pa.Field) -> Origin:
    stored = (field.metadata or {}).get(_KEY)
    return msgspec.json.decode(stored, type=Origin) if stored else Origin(field.name)


def heading(field: pa.Field) -> str:
    """The name to write above a column: the one that it came with, unless it was renamed."""
    known = origin(field)
    return str(field.name if known.heading is None or known.name != field.name else known.heading)
