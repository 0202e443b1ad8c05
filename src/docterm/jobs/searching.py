"""Search a data file or a saved index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.files.cells import as_text, strings
from docterm.files.paths import check_model_name
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.jobs.tables import Part, check_table_output, write_parts
from docterm.jobs.vectorizing import refuse_options
from docterm.runtime.checks import check_count, check_number
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.similarity.hits import Hits
from docterm.similarity.index import KIND, Index
from docterm.similarity.snippets import Snippet
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import is_model_file, read_model


@dataclass(frozen=True)
class Hit:
    query: str
    rank: int  # from 1
    row: int  # from 0
    score: float
    snippet: Snippet | None  # None if the index was saved without its texts
    file: str | None = None  # if the documents are a folder's files


@documented
def search_file(
    data: DataFile,
    queries: Sequence[str] | DataFile,
    output: PathLike | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    k: int = 10,
    min_score: float = 0,
    save_to: PathLike | None = None,
    format: str | None = None,
    listener: Listener = SILENT,
) -> list[Hit]:
    """`data` may be a saved index. Otherwise one is built, with `Index`'s `options`."""
    check_count("-k", k)
    check_number("--min-score", min_score, 0)
    check_model_name(save_to)
    inputs: list[PathLike] = [data.path]
    if isinstance(queries, DataFile):
        reader = Reader(queries, listener, role="queries")
        inputs += reader.paths
        queries = [query or "" for query in reader.load().text.to_pylist()]
    if is_model_file(data.path):
        refuse_options(options or {}, "index")
        check_table_output(output, format, inputs, [save_to])
        index = read_model(data.path, {KIND: Index.from_state})
        texts: Any = index.texts
        names = index.names
    else:
        index, reader = Index(**options or {}), Reader(data, listener)
        check_table_output(output, format, [*inputs, *reader.paths], [save_to])
        rows, name_column = reader.load(), reader.dataset.name_column
        texts, names = (
            rows.text,
            as_text(rows.table[name_column]).to_pylist() if name_column else None,
        )
        listener.stage("Indexing")
        index.fit(texts)
    if save_to is not None:
        index.save(save_to, texts, names)
        listener.note(
            f"Saved the index of {counted(index.size, 'row')} and their texts to {save_to}."
        )
    listener.stage("Searching")
    found = index.search(list(queries), k, min_score)
    if missed := len(queries) - len(set(found.query.tolist())):
        listener.note(f"No hits for {counted(missed, 'query', 'queries')}.")
    hits = _described(index, found, queries, texts, names)
    if output is not None:
        table = _as_table(hits, has_files=names is not None)
        write_parts([Part(table, table)], output, format, listener)
    return hits


def _described(
    index: Index, found: Hits, queries: Sequence[str], texts: Any, names: list[str] | None
) -> list[Hit]:
    ranks = 1 + np.arange(len(found)) - np.searchsorted(found.query, found.query)
    hits = []
    columns = (found.query, ranks, found.document, found.score)
    for query, rank, row, score in zip(*(column.tolist() for column in columns), strict=True):
        snippet = None if texts is None else index.snippet(queries[query], _text(texts, row))
        hits.append(Hit(queries[query], rank, row, score, snippet, names[row] if names else None))
    return hits


def _text(texts: Any, row: int) -> str:
    return (texts[row] if isinstance(texts, list) else texts[row].as_py()) or ""


def _as_table(hits: list[Hit], has_files: bool) -> pa.Table:
    files = {"file": strings([hit.file for hit in hits])} if has_files else {}
    return pa.table(
        {
            "query": strings([hit.query for hit in hits]),
            "rank": pa.array([hit.rank for hit in hits], pa.int64()),
            "row": pa.array([hit.row for hit in hits], pa.int64()),
            **files,
            "score": pa.array([hit.score for hit in hits], pa.float64()),
            "snippet": strings([hit.snippet.text if hit.snippet else None for hit in hits]),
        }
    )
