"""Render the report: one HTML file with no script, which makes no request."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from docterm import __version__
from docterm.model.scores.result import Evaluation
from docterm.report import formatting
from docterm.report.classes import TermsByClass
from docterm.report.sections import Contents, sections
from docterm.storage.atomic import PathLike, atomic_write

if TYPE_CHECKING:
    import pyarrow as pa

    from docterm.evaluation.encoder_trial import EncoderTrial
    from docterm.model.scores.comparison import Comparison


def write_report(
    path: PathLike,
    evaluation: Evaluation,
    top_terms: TermsByClass | None = None,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    comparison: Comparison | None = None,
    curve: pa.Table | None = None,
    encoder: EncoderTrial | None = None,
) -> None:
    """Write the page that `render_report` gives to `path`. A failure leaves the old file whole."""
    more: dict[str, Any] = {"comparison": comparison, "curve": curve, "encoder": encoder}
    page = render_report(evaluation, top_terms, title=title, notes=notes, **more)
    with atomic_write(path) as file:
        file.write(page.encode())


def render_report(
    evaluation: Evaluation,
    top_terms: TermsByClass | None = None,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    comparison: Comparison | None = None,
    curve: pa.Table | None = None,
    encoder: EncoderTrial | None = None,
) -> str:
    """The report's HTML. It quotes the data: labels, terms and the texts of some mistakes.

    Parameters
    ----------
    evaluation : the result of `evaluate`
    top_terms : a fitted model's `top_terms()`, optional
    title : str
    notes : remarks on the data, shown as plain text
    comparison : the result of `evaluation.compare()`, optional
    curve : the result of `learning_curve`, optional
    encoder : what `docterm train --encoder` found, optional
    """
    if not isinstance(evaluation, Evaluation):
        raise TypeError(
            f"A report needs the result of docterm.evaluate, not a {type(evaluation).__name__}."
        )
    return (
        environment()
        .get_template("page.html")
        .render(
            title=str(title),
            notes=[notes] if isinstance(notes, str) else list(notes),
            evaluation=evaluation,
            score=evaluation.score,
            comparison=comparison,
            sections=list(sections(Contents(evaluation, top_terms or {}, curve, encoder))),
            version=__version__,
        )
    )


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("docterm.report"),
        autoescape=True,
        finalize=formatting.shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(formatting.FILTERS)
    return templates
