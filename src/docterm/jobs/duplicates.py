"""Mark the rows of a file that are copies or near-copies of each other."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from docterm.files.cells import is_filled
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
from docterm.runtime.checks import check_choice, check_number
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.similarity.near_duplicates import COMPARISONS, copies, similar_groups
from docterm.storage.atomic import PathLike

_ADDED = ("group", "copies", "is_repeat")


@documented
def duplicates_file(
    data: DataFile,
    output: PathLike | None,
    *,
    by: str = "words",
    min_score: float | None = None,
    drop: bool = False,
    format: str | None = None,
    listener: Listener = SILENT,
) -> TableSummary:
    """Add each row's `group`, the group's size, and whether an earlier row is in it.

    With `drop`, write instead the rows that are no exact copy of an earlier one, with no column
    added. A `min_score` then also drops a row that itself reaches it with a row that is kept.
    """
    check_choice("--by", by, COMPARISONS)
    if min_score is not None:
        check_number("--min-score", min_score, 0, 1)
    reader = Reader(data, listener)
    check_table_output(output, format, reader.paths)
    rows = reader.load()
    listener.stage("Comparing")
    is_exact = drop and min_score is None
    groups = copies(rows.text) if is_exact else similar_groups(rows.text, by, min_score, None, drop)
    # Rows with no text say nothing of each other, and dropping them would lose their other cells.
    is_empty = ~is_filled(rows.text).to_numpy(zero_copy_only=False)
    leaders = np.unique(groups, return_index=True)[1][groups]
    leaders[is_empty] = np.flatnonzero(is_empty)
    _, groups, sizes = np.unique(leaders, return_inverse=True, return_counts=True)
    is_repeat, group_size = leaders != np.arange(len(groups)), sizes[groups]
    if drop:
        table = rows.table.filter(~is_repeat)
    else:
        names = kept_names(rows.table.column_names, _ADDED, listener)
        added = pa.Table.from_arrays([groups, group_size, is_repeat], list(_ADDED))
        table = beside(rows.table.rename_columns(names), added)
    shown = np.lexsort((groups, -group_size))[: np.count_nonzero(group_size > 1)]
    brief = pa.table({"group": groups[shown], "row": shown, "text": rows.text.take(shown)})
    repeats, repeated = int(is_repeat.sum()), int((sizes > 1).sum())
    listener.note(
        f"Of {counted(len(groups), 'row')}, {counted(repeats, 'repeats', 'repeat')} an earlier "
        f"one, in {counted(repeated, 'group')}."
        if repeats
        else "No row repeats another."
    )
    if is_exact:
        listener.note("Only exact copies are dropped. Pass --min-score to drop near-copies too.")
    summary = write_parts([Part(table, brief)], output, format, listener)
    counts = {"documents": len(groups), "repeats": repeats, "groups": repeated}
    return replace(summary, counts=counts)
