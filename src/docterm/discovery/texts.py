"""The user's texts as one column that can be read by row."""

from typing import Any

import pyarrow as pa

from docterm.batches import documents
from docterm.batches.containers import as_indexable, as_list


def text_column(texts: Any) -> Any:
    """A list of strings, or an Arrow column of them. A missing text is an empty one."""
    column = as_indexable(texts)
    if isinstance(column, pa.ChunkedArray) and column.type in (pa.string(), pa.large_string()):
        return column.cast(pa.large_string()).fill_null("")
    return documents.texts(as_list(column), 0)
