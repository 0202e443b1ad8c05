"""Tables for a notebook, in which users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from docterm.runtime.text import printable

_LONGEST_CELL = 200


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
