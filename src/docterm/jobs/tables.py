"""The table that a job produces: written as it comes, with its first rows kept for a look."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import pyarrow as pa

from docterm.files.paths import check_outputs
from docterm.files.writers import choose_format, table_writer
from docterm.runtime.listener import Listener, counted
from docterm.storage.atomic import PathLike

_PREVIEW_ROWS = 30


class Part(NamedTuple):
    """Consecutive rows of the output, and the little of them that is worth a look."""

    table: pa.Table
    brief: pa.Table


@dataclass(frozen=True)
class TableSummary:
    rows: int
    preview: pa.Table
    unseen: int  # rows that would follow in the preview
    counts: dict[str, int] = field(default_factory=dict)


def check_table_output(
    output: PathLike | None,
    format: str | None,
    inputs: Iterable[PathLike | None],
    other_outputs: Sequence[PathLike | None] = (),
) -> None:
    if output is not None:
        choose_format(output, format)
    check_outputs([output if _is_file(output) else None, *other_outputs], inputs)


def write_parts(
    parts: Iterable[Part], output: PathLike | None, format: str | None, listener: Listener
) -> TableSummary:
    """`output` is a file, `-` for standard output, or `None` for only the preview."""
    rows = brief_rows = 0
    first = []
    writer = nullcontext(None) if output is None else table_writer(output, format, listener.note)
    with writer as write:
        for table, brief in parts:
            if write:
                write(table)
            if brief_rows < _PREVIEW_ROWS:
                first.append(brief[: _PREVIEW_ROWS - brief_rows])
            rows, brief_rows = rows + len(table), brief_rows + len(brief)
    if _is_file(output):
        listener.note(f"Wrote {counted(rows, 'row')} to {output}.")
    preview = pa.concat_tables(first, promote_options="permissive")
    return TableSummary(rows, preview, brief_rows - len(preview))


def kept_names(names: Sequence[str], added: Sequence[str], listener: Listener) -> list[str]:
    """The input's column names, with those that the job adds moved out of the way."""
    kept, taken = [], set(names)
    for name in names:
        kept.append(name)
        if name.lower() in added:
            numbered = (f"input_{name}_{n}" if n > 1 else f"input_{name}" for n in count(1))
            kept[-1] = next(new for new in numbered if new not in taken)
            listener.note(f"The input already has a column {name!r}. It is kept as {kept[-1]!r}.")
    return kept


def beside(left: pa.Table, right: pa.Table) -> pa.Table:
    schema = pa.schema([*left.schema, *right.schema])
    return pa.Table.from_arrays([*left.columns, *right.columns], schema=schema)


def _is_file(output: PathLike | None) -> bool:
    return output is not None and os.fspath(output) != "-"
