"""Find when each row of a file was made, so that the latest can be scored unasked."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from docterm.files.cells import as_text
from docterm.runtime.arrays import Array
from docterm.runtime.listener import Listener
from docterm.schema.columns import DATE
from docterm.schema.dates import are_unix_times, unix_days
from docterm.schema.settling import AmbiguousError, guess_kind, settle

_SAMPLED_CELLS = 50


def dates_of(
    table: pa.Table, rows: Array, kinds: Mapping[str, str], listener: Listener
) -> tuple[str, Array] | None:
    """The first column by which most of the `rows` come before some others, and its days.

    A column is passed over if it is mostly from before another's time, as dates of birth are.
    """
    chosen = [name for name in table.column_names if kinds.get(name, "").startswith(DATE)]
    found, doubts = {}, []
    for name in chosen or table.column_names:
        try:
            days = _days(name, table[name], rows, kinds.get(name))
        except AmbiguousError as error:
            doubts.append(error)
            continue
        if days is not None and np.mean(days < np.fmax.reduce(days)) >= 0.5:
            found[name] = days
    if doubts and not found:
        listener.note(f"The latest rows were not scored on their own. {doubts[0]}")
    start = max(map(np.nanmin, found.values()), default=0)
    return next(((name, days) for name, days in found.items() if np.nanmedian(days) >= start), None)


def _days(name: str, column: pa.ChunkedArray, rows: Array, kind: str | None) -> Array | None:
    """`None` unless it holds dates. A stray cell only has no date."""
    sample = as_text(column.take(rows[:: len(rows) // _SAMPLED_CELLS + 1])).to_pylist()
    is_unix = are_unix_times(name, sample)
    if not (is_unix or (kind or guess_kind(name, sample)).startswith(DATE)):
        return None
    cells = as_text(column).take(rows).to_pylist()
    if is_unix:
        return np.array(list(map(unix_days, cells)), float)
    settled = settle(name, cells, kind or DATE)
    days = {cell: settled.days(cell) for cell in set(cells)}
    return np.array(list(map(days.get, cells)), float)
