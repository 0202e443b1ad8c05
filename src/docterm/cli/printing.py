"""Results on standard output, where users' text stays text."""

import json
from typing import TYPE_CHECKING, Any

from docterm.cli.options import Destination
from docterm.runtime.listener import counted
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from docterm.jobs.tables import TableSummary

_PIPED_WIDTH = 120
_LONGEST_CELL = 400


def print_json(result: Any) -> None:
    """Strict JSON in ASCII, which every parser and every terminal takes."""
    finite = json.loads(json.dumps(result), parse_constant=lambda _: None)
    print(json.dumps(finite, indent=2))


def console() -> "Console":
    from rich.console import Console

    screen = Console(markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:  # for grep and files, a line stays whole
        screen.width, screen.soft_wrap = _PIPED_WIDTH, True
    return screen


def show_rows(summary: "TableSummary", destination: Destination) -> None:
    """What is left to print once a job has written its table."""
    if destination.as_json:
        print_json({"output": destination.path, "rows": summary.rows, **summary.counts})
    if destination.path is not None or not len(summary.preview):
        return
    from rich.table import Table
    from rich.text import Text

    table, screen = Table(box=None, pad_edge=False, header_style="dim", expand=True), console()
    for field in summary.preview.schema:
        is_wide = field.name in ("text", "keywords", "left", "right")
        is_number = str(field.type).startswith(("int", "double"))
        justify: Any = "right" if is_number else "left"
        table.add_column(field.name, justify=justify, no_wrap=True, ratio=1 if is_wide else None)
    for row in summary.preview.to_pylist():
        table.add_row(*(Text(_cell(value)) for value in row.values()))
    screen.print(table)
    if summary.unseen:
        more = counted(summary.unseen, "more row")
        screen.print(f"... and {more}. Write them all with -o FILE.", style="dim")


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else printable(str(value)[:_LONGEST_CELL])
