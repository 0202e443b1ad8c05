"""An assessment, laid out for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from docterm.cli.printing import console
from docterm.evaluation.curve import summary_of
from docterm.jobs.assessment import Assessment
from docterm.model.targets.two_classes import threshold_sentence
from docterm.runtime.text import printable

_MOST_CLASSES = 100
_LARGEST_SHOWN = 30
_WIDEST_LABEL = 36


def show_assessment(assessment: Assessment) -> None:
    screen, figures = console(), assessment.evaluation.figures()
    names, values = (max(len(each[at]) for each in figures) for at in (0, 1))
    if screen.is_terminal:
        screen.print()
    for name, value, detail, _ in figures:
        screen.print(
            Text.assemble(f"{name:{names}}  ", (f"{value:>{values}}", "bold"), f"  ({detail})")
        )
    screen.print()
    for finding in _findings(assessment):
        screen.print(finding)
    screen.print()
    if trial := assessment.encoder:
        headings = (
            "features",
            assessment.evaluation.score.name,
            "against words alone",
            "texts a second",
        )
        _show_table(screen, headings, trial.lines(), {})
        screen.print(f"{trial.verdict}\n{trial.cuts}\n")
    if lines := [column.line() for column in assessment.evaluation.columns if column.adds]:
        _show_table(screen, ("column", "without it", "it adds"), lines, {})
        screen.print()
    _show_terms(screen, assessment)


def _findings(assessment: Assessment) -> Iterator[str]:
    yield from assessment.evaluation.findings()
    if assessment.model.target.threshold is not None:
        yield threshold_sentence(assessment.model.target)
    if assessment.curve is not None:
        yield summary_of(assessment.curve)
    if assessment.comparison:
        yield f"Against the other model: {assessment.comparison}"


def _show_terms(screen: Console, assessment: Assessment) -> None:
    headings, lines = assessment.evaluation.listing()
    listed, blanks = {line[0] for line in lines}, ["-"] * (len(headings) - 1)
    lines += [(label, *blanks) for label in assessment.top_terms if label not in listed]
    shown = lines if len(lines) <= _MOST_CLASSES else lines[:_LARGEST_SHOWN]
    _show_table(screen, headings, shown, assessment.top_terms)
    if hidden := len(lines) - len(shown):
        screen.print(f"... and {hidden:,} smaller classes. --json has them all.", style="dim")


def _show_table(
    screen: Console,
    headings: Sequence[str],
    lines: Sequence[Sequence[Any]],
    top_terms: Mapping[Any, Any],
) -> None:
    """Each line has a name, some figures, and as many of its top terms as there is room for."""
    first, *widths = (
        max(cell_len(printable(cell)) for cell in column)
        for column in zip(headings, *lines, strict=True)
    )
    first = min(first, _WIDEST_LABEL, screen.width // 3)

    def start(name: Any, *cells: str) -> Text:
        text = Text.assemble((printable(name), "cyan"))
        text.truncate(first, overflow="ellipsis", pad=True)
        return text + "".join(
            f"  {cell:>{width}}" for cell, width in zip(cells, widths, strict=True)
        )

    screen.print(start(*headings).plain + "  top terms" * bool(top_terms), style="dim")
    for cells in lines:
        line, terms = start(*cells), [printable(term) for term, _ in top_terms.get(cells[0], [])]
        while len(terms) > 1 and line.cell_len + 2 + cell_len(", ".join(terms)) > screen.width:
            terms.pop()
        screen.print(line + "  " * bool(terms) + ", ".join(terms))
