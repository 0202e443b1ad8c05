"""Join two files on names that are spelled alike."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from docterm.files.tables import unique_names
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.jobs.tables import Part, TableSummary, beside, check_table_output, write_parts
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.similarity.matching import match
from docterm.storage.atomic import PathLike


@documented
def match_files(
    left: DataFile,
    right: DataFile,
    output: PathLike | None,
    *,
    k: int = 1,
    min_score: float = 0,
    format: str | None = None,
    listener: Listener = SILENT,
) -> TableSummary:
    """Each left row beside its `k` best right rows, or beside empty cells if it has no match."""
    readers = Reader(left, listener, role="left"), Reader(right, listener, role="right")
    check_table_output(output, format, [*readers[0].paths, *readers[1].paths])
    lefts, rights = (reader.load() for reader in readers)
    listener.stage("Matching")
    pairs = match(lefts.text, rights.text, k, min_score)
    unmatched = np.setdiff1d(np.arange(len(lefts.text)), pairs["left"].to_numpy())
    pairs = pa.concat_tables([pairs, pa.table({"left": unmatched})], promote_options="default")
    pairs = pairs.sort_by("left")  # stable, so each row's best match stays first
    table = pairs.rename_columns(["left_row", "right_row", "score"])
    for side, rows in (("left", lefts), ("right", rights)):
        own = rows.table.take(pairs[side])
        table = beside(table, own.rename_columns([f"{side}_{name}" for name in own.column_names]))
    brief = {
        "score": pairs["score"],
        "left": lefts.text.take(pairs["left"]),
        "right": rights.text.take(pairs["right"]),
    }
    if len(unmatched):
        listener.note(f"No match for {len(unmatched):,} of {counted(len(lefts.text), 'left row')}.")
    part = Part(table.rename_columns(unique_names(table.column_names)), pa.table(brief))
    summary = write_parts([part], output, format, listener)
    return replace(summary, counts={"unmatched": len(unmatched)})
