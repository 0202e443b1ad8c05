"""Add each row's heaviest terms to a file's rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.batches.strings import offsets_of
from docterm.cluster.scheduling import Threads
from docterm.files.dataset import DataRows
from docterm.inspection.keywords import keyword_rows
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.jobs.tables import (
    Part,
    TableSummary,
    beside,
    check_table_output,
    kept_names,
    write_parts,
)
from docterm.jobs.vectorizing import fitted_on, starting_vectorizer
from docterm.runtime.checks import check_count
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike
from docterm.vectorize.vectorizer import Vectorizer

_ADDED = ("keywords", "weights")
_DECIMALS = 6


@documented
def keywords_file(
    data: DataFile,
    output: PathLike | None,
    options: Mapping[str, Any] | None = None,
    *,
    k: int = 10,
    vectorizer: PathLike | None = None,
    format: str | None = None,
    listener: Listener = SILENT,
) -> TableSummary:
    """Weights come from a saved `vectorizer`, or else from a first pass over the file."""
    check_count("-k", k)
    engine = starting_vectorizer(vectorizer, options or {})
    reader = Reader(data, listener)
    check_table_output(output, format, [*reader.paths, vectorizer])
    names = kept_names(reader.dataset.column_names, _ADDED, listener)
    engine = fitted_on(engine, reader, Threads())

    def part(batch: DataRows) -> Part:
        added = _heaviest(engine, batch.text, k)
        brief = pa.table({"keywords": added["keywords"], "text": batch.text})
        return Part(beside(batch.table.rename_columns(names), added), brief)

    return write_parts(map(part, reader.batches("Finding keywords")), output, format, listener)


def _heaviest(vectorizer: Vectorizer, texts: pa.Array, k: int) -> pa.Table:
    blocks = list(keyword_rows(vectorizer, texts, k))
    offsets = offsets_of(np.concatenate([np.diff(block.rows) for block in blocks]))
    terms = pa.array([phrase for block in blocks for phrase in block.phrases], pa.string())
    weights = np.concatenate([block.weights for block in blocks]).round(_DECIMALS)
    lists = [pa.ListArray.from_arrays(offsets, values) for values in (terms, weights)]
    return pa.Table.from_arrays(lists, list(_ADDED))
