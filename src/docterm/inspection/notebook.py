"""Tables for a notebook, in which users' text stays text.

A `pyarrow.Table` cannot be subclassed or given a method, so ours carry a mark in their metadata,
and IPython is told how to show a table that has it. Other tables display as they did.
"""

import sys
from collections.abc import Iterable, Sequence
from html import escape

import pyarrow as pa

from docterm.runtime.text import printable

_LONGEST_CELL = 200
_MARK = b"docterm.result"
_MOST_ROWS = 60


def html_table(headings: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "") -> str:
    """With no `headings`, it has no header row."""
    title = f"<caption>{_text(caption)}</caption>" if caption else ""
    cells = "".join(f"<th>{_text(name)}</th>" for name in headings)
    header = f"<tr>{cells}</tr>" if cells else ""
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    # A notebook would typeset whatever stands between two dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore">{title}{header}{body}</table>'


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"<td>{value:{',' if isinstance(value, int) else '.4g'}}</td>"
    text = str(value)
    shown = _text(text[:_LONGEST_CELL]) + "…" * (len(text) > _LONGEST_CELL)
    return f'<td style="text-align:left">{shown}</td>'


def _text(text: str) -> str:
    return escape(printable(text))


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
