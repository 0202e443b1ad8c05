"""List the terms that set each group of a file's rows apart."""

from dataclasses import replace

import pyarrow as pa

from docterm.discovery.contrast import contrast
from docterm.files.cells import is_list
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.jobs.tables import Part, TableSummary, check_table_output, write_parts
from docterm.runtime.checks import check_count
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike


@documented
def contrast_file(
    data: DataFile,
    output: PathLike | None,
    *,
    group: str | None = None,
    k: int = 20,
    format: str | None = None,
    listener: Listener = SILENT,
) -> tuple[pa.Table, TableSummary]:
    """Groups are read as labels are, from the column `group` or else from the label column."""
    check_count("-k", k)
    if group and data.label:
        raise ValueError("--group and --label both name the column of groups. Pass only one.")
    reader = Reader(replace(data, label=group or data.label), listener, labels="required")
    check_table_output(output, format, reader.paths)
    rows = reader.load()
    if rows.label is None or is_list(rows.label.type):
        raise ValueError(
            f"The column {reader.dataset.label_column!r} gives rows several groups each. "
            "Choose one with a single value for each row, with --group."
        )
    listener.stage("Comparing")
    table = contrast(rows.text, rows.label, k)
    if not len(table):
        listener.note("No term differs between the groups by more than chance.")
    return table, write_parts([Part(table, table)], output, format, listener)
