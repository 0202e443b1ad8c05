"""Whatever holds the documents, read as consecutive chunks of Python objects or of Arrow."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from docterm.batches.arrow_text import take_from_chunks

_CHUNK_BYTES = 2**20
_MOST_CHUNK_ROWS = 2**15
_SAMPLED_ROWS = 32
_MOST_PIECES = 4
_ONLY_IN_POLARS = ("Object", "Int128", "UInt128", "Binary", "Time")  # as Arrow cannot take them
_FEWEST_CHUNKS = 4  # so that threads share a small corpus too


class NotACorpusError(TypeError, ValueError):
    """One text was passed for many. scikit-learn raises `ValueError` for this wrong type."""


def as_column(documents: Any) -> Any:
    """A list, a NumPy vector, an Arrow chunked array or an iterable, with one item a document."""
    if type(documents) is list:
        return documents
    if isinstance(documents, str | bytes | os.PathLike):
        raise NotACorpusError(
            "Iterable over raw text documents expected, string object received. "
            "Pass a list such as [text], or docterm.read(path)['text'] for a file."
        )
    if hasattr(documents, "__dask_graph__"):
        raise TypeError("This call takes no Dask collection. Use map_partitions, or compute it.")
    documents = _only_column(documents)
    if isinstance(documents, np.ndarray):
        if documents.ndim == 0 or documents.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"The documents have shape {documents.shape}. Pass one column, such as X[:, 0]."
            )
        if (kind := documents.dtype.kind) in "mM":  # finer times would become integers
            return documents.astype(f"{kind}8[us]").ravel().tolist()
        return np.asarray(documents).ravel()
    if hasattr(documents, "iloc"):
        in_arrow = getattr(documents.dtype, "storage", None) == "pyarrow"
        documents = documents.array.__arrow_array__() if in_arrow else documents.tolist()
    if hasattr(documents, "__arrow_c_array__") or hasattr(documents, "__arrow_c_stream__"):
        import pyarrow as pa

        if str(getattr(documents, "dtype", "")) in _ONLY_IN_POLARS:
            return list(documents)
        is_stream = hasattr(documents, "__arrow_c_stream__")
        column = pa.chunked_array(documents if is_stream else [pa.array(documents)])
        if pa.types.is_run_end_encoded(column.type):
            from pyarrow.compute import run_end_decode

            return run_end_decode(column)
        return column
    if not isinstance(documents, Iterable) and not hasattr(documents, "__getitem__"):
        raise TypeError(
            f"The documents are one {type(documents).__name__}. Pass a list or column of texts."
        )
    return documents


def column_names(given: Any) -> list[Any] | None:
    """`None` unless it is a pandas, Polars or Arrow table, or a dict of columns."""
    if type(given) is list:
        return None
    if isinstance(given, Mapping):
        are_columns = all(hasattr(c, "__len__") and not isinstance(c, str) for c in given.values())
        return list(given) if are_columns else None
    if hasattr(type(given), "collect"):
        raise TypeError(f"This {type(given).__name__} has no rows yet. Call .collect() first.")
    # Asked of the class, because a Series answers to any name in its index.
    listing = next((n for n in ("column_names", "columns") if hasattr(type(given), n)), None)
    return None if listing is None else list(getattr(given, listing))


def as_list(documents: Any) -> list[Any]:
    """The documents as Python objects."""
    if type(documents) is list:
        return documents
    return [document for chunk in chunks(documents) for document in python_objects(chunk)]


def as_indexable(documents: Any) -> Any:
    """A list, a NumPy vector or an Arrow column: something that `take_rows` can index."""
    column = as_column(documents)
    return column if hasattr(column, "take") or type(column) is list else as_list(column)


def take_rows(column: Any, rows: Any) -> Any:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    if _is_arrow(column, "Array"):
        column = as_column(column)
    return take_from_chunks(column, rows) if _is_arrow(column) else column.take(rows)


def python_objects(chunk: Any) -> list[Any]:
    return chunk if isinstance(chunk, list) else list(chunk.to_pylist())


def chunks(documents: Any) -> Iterator[Any]:
    """Lists or Arrow arrays of about a megabyte each."""
    column = as_column(documents)
    if isinstance(column, list | tuple | np.ndarray):
        step = _chunk_rows(column, _size)
        for start in range(0, len(column), step):
            chunk = column[start : start + step]
            yield chunk.tolist() if isinstance(chunk, np.ndarray) else list(chunk)
    elif _is_arrow(column):
        step = _chunk_rows(column, _arrow_size)
        for start in range(0, len(column), step):
            yield from _scraps_joined(column.slice(start, step))
    else:
        yield from _iterated_chunks(column)


def _is_arrow(column: Any, kind: str = "ChunkedArray") -> bool:
    return "pyarrow" in sys.modules and isinstance(column, getattr(sys.modules["pyarrow"], kind))


def _scraps_joined(rows: Any) -> list[Any]:
    """Large pieces are read where they lie; only scraps are worth copying together."""
    import pyarrow as pa

    if rows.num_chunks > _MOST_PIECES:
        with suppress(pa.ArrowInvalid, pa.ArrowCapacityError):  # over 2 GiB
            return [pa.concat_arrays(rows.chunks)]
    return list(rows.chunks)


def _only_column(documents: Any) -> Any:
    """Iterating over a frame or a dict gives its names, which are never the documents."""
    if isinstance(documents, Mapping):
        raise TypeError("The documents are a mapping. Pass its values, or its text column.")
    if (listed := column_names(documents)) is None:
        return documents
    if len(listed) != 1:
        raise ValueError(
            f"The documents are a table with the columns {listed}. "
            "Pass only the column of texts, such as table['text']."
        )
    return documents[listed[0]]


def _iterated_chunks(documents: Iterable[Any]) -> Iterator[list[Any]]:
    chunk: list[Any] = []
    size, any_read = 0, False
    for document in documents:
        chunk.append(document)
        size += len(document) if type(document) is str else _size(document)
        if size >= _CHUNK_BYTES or len(chunk) >= _MOST_CHUNK_ROWS:
            yield chunk
            chunk, size, any_read = [], 0, True
    if chunk:
        yield chunk
    elif not any_read and isinstance(documents, Iterator):
        raise ValueError(
            "The iterator of documents is empty or was already read: an iterator can be read "
            "only once. Pass a list, or make the iterator again."
        )


def _size(document: Any) -> int:
    """Roughly the bytes of text in a document."""
    if isinstance(document, str | bytes):
        return len(document)
    return 8 * len(document) if isinstance(document, list | tuple) else 1024


def _arrow_size(document: Any) -> int:
    if document.is_valid and hasattr(document, "as_buffer"):
        return len(document.as_buffer())
    if document.is_valid and hasattr(document.type, "index_type"):  # a category
        return _arrow_size(document.value)
    is_list = document.is_valid and hasattr(document.type, "value_field")
    return 8 * len(document) if is_list else 1024


def _chunk_rows(column: Any, size_of: Callable[[Any], int]) -> int:
    if (rows := len(column)) < 2:
        return 1
    sampled = range(0, rows, rows // _SAMPLED_ROWS + 1)
    row_bytes = 1 + sum(size_of(column[row]) for row in sampled) / len(sampled)
    size = min(max(row_bytes * rows / _FEWEST_CHUNKS, _CHUNK_BYTES / 8), _CHUNK_BYTES)
    return min(int(size / row_bytes) + 1, _MOST_CHUNK_ROWS)
