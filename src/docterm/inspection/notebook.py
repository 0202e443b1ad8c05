"""Show our Arrow tables of results as HTML in a notebook.

A `pyarrow.Table` cannot be subclassed or given a method, so ours carry a mark in their metadata,
and IPython is told how to show a table that has it. Other tables display as they did.
"""

import sys

import pyarrow as pa

from docterm.inspection.display import html_table

_MARK = b"docterm.result"
_MOST_ROWS = 60


def displayable(table: pa.Table) -> pa.Table:
    """The same table, marked. Its slices, selections and sortings keep the mark."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        html = shell.display_formatter.formatters["text/html"]
        if pa.Table not in html:
            html.for_type(pa.Table, _as_html)
    return table.replace_schema_metadata({_MARK: b""})


def _as_html(table: pa.Table) -> str | None:
    if _MARK not in (table.schema.metadata or {}):
        return None
    rows = zip(*(column.to_pylist() for column in table[:_MOST_ROWS].columns), strict=True)
    caption = f"The first {_MOST_ROWS} of {len(table):,} rows" if len(table) > _MOST_ROWS else ""
    return html_table(table.column_names, rows, caption)
