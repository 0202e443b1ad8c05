"""Render the report: one HTML file with no script, which makes no request."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from docterm import __version__
from docterm.report import formatting
from docterm.report.classes import TermsByClass, class_figures, term_charts
from docterm.report.confidence import trade_off
from docterm.report.confusion import confusion
from docterm.report.excerpts import excerpt
from docterm.storage.atomic import PathLike, atomic_write

if TYPE_CHECKING:
    from docterm.evaluation.comparison import Comparison
    from docterm.evaluation.result import Evaluation


def write_report(
    path: PathLike,
    evaluation: Evaluation,
    top_terms: TermsByClass | None = None,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    comparison: Comparison | None = None,
) -> None:
    """Write the page that `render_report` gives. A failure leaves the old file whole."""
    page = render_report(evaluation, top_terms, title=title, notes=notes, comparison=comparison)
    with atomic_write(path) as file:
        file.write(page.encode())


def render_report(
    evaluation: Evaluation,
    top_terms: TermsByClass | None = None,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    comparison: Comparison | None = None,
) -> str:
    """The report's HTML. It quotes the data: labels, terms and the texts of some mistakes.

    `top_terms` comes from a fitted model's `top_terms()`, and `comparison` from
    `evaluation.compare()`. `notes` are remarks on the data, shown as plain text.
    """
    if not hasattr(evaluation, "mistakes"):
        raise TypeError(
            f"A report needs the result of docterm.evaluate, not a {type(evaluation).__name__}."
        )
    classes = class_figures(evaluation)
    template = _environment().get_template("page.html")
    return template.render(
        title=str(title),
        notes=[notes] if isinstance(notes, str) else list(notes),
        evaluation=evaluation,
        comparison=comparison,
        classes=classes,
        confusion=None if evaluation.is_multi_label else confusion(evaluation),
        term_charts=term_charts(top_terms or {}, classes),
        trade_off=trade_off(evaluation.confidence, evaluation.is_right),
        mistakes=[(mistake, excerpt(mistake)) for mistake in evaluation.mistakes],
        version=__version__,
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("docterm.report"),
        autoescape=True,
        finalize=formatting.shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(formatting.FILTERS)
    return environment
