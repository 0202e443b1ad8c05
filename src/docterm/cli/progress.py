"""Notes and progress on standard error. Bars appear only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from docterm.runtime.listener import Listener
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_COMPILING = "Compiling kernels for this machine. They are cached, so later runs do not wait."


class NotePrinter(Listener):
    def note(self, message: str) -> None:
        print(printable(message), file=sys.stderr)


class Bars(Listener):
    def __init__(self, progress: "Progress") -> None:
        self._progress = progress
        self._task = progress.add_task("Starting", total=None, rows="")
        self._rows = 0

    def note(self, message: str) -> None:
        self._progress.console.out(printable(message), style="dim", highlight=False)

    def stage(self, description: str, rows: int | None = None) -> None:
        self._progress.remove_task(self._task)
        self._task = self._progress.add_task(printable(description), total=rows, rows="")
        self._rows = 0

    def advance(self, rows: int) -> None:
        self._rows += rows
        self._progress.update(self._task, advance=rows, rows=f"{self._rows:,} rows")


@contextmanager
def listening(output: str | None = None) -> Iterator[Listener]:
    """Rows on standard output may reach the same screen, so there is no bar while they flow."""
    from docterm.runtime.jit import on_compile

    has_bars = sys.stderr.isatty() and output != "-"
    with _listener(has_bars) as listener, on_compile(cache(lambda: listener.note(_COMPILING))):
        yield listener


@contextmanager
def _listener(has_bars: bool) -> Iterator[Listener]:
    if not has_bars:
        yield NotePrinter()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(24),
        TextColumn("{task.fields[rows]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as progress:
        yield Bars(progress)
