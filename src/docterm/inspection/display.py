"""Tables for a notebook, in which users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from docterm.runtime.text import printable

_LONGEST_CELL = 200


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]], caption: str) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"<td>{value:{',' if isinstance(value, int) else '.4g'}}</td>"
    text = str(value)
    shown = escape(printable(text[:_LONGEST_CELL])) + "…" * (len(text) > _LONGEST_CELL)
    # A notebook would typeset whatever stands between two dollar signs.
    return f'<td style="text-align:left" class="tex2jax_ignore mathjax_ignore">{shown}</td>'
