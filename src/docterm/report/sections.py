"""The sections that a report can have. Each has a template of its name, and the figures for it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from docterm.evaluation.curve import summary_of
from docterm.report import charts
from docterm.report.classes import TermsByClass, class_figures, term_charts
from docterm.report.confidence import trade_off
from docterm.report.confusion import confusion
from docterm.report.excerpts import excerpts

if TYPE_CHECKING:
    import pyarrow as pa

    from docterm.evaluation.encoder_trial import EncoderTrial

Figures: TypeAlias = dict[str, Any] | None  # `None` leaves the section out


class Contents(NamedTuple):
    evaluation: Any  # of the kind that asks for the section
    top_terms: TermsByClass
    curve: pa.Table | None
    encoder: EncoderTrial | None


class Section(NamedTuple):
    name: str
    title: str
    figures: dict[str, Any]


def sections(contents: Contents) -> Iterator[Section]:
    own = contents.evaluation.sections
    for name in ("encoder", own[0], "curve", "columns", *own[1:], "data"):
        title, choose = _SECTIONS[name]
        if (figures := choose(contents)) is not None:
            yield Section(name, title.format(contents.evaluation).capitalize(), figures)


def _confusion(contents: Contents) -> Figures:
    found = confusion(contents.evaluation)
    return {"confusion": found} if found.table or found.map else None


def _terms(contents: Contents) -> Figures:
    order = [each.label for each in class_figures(contents.evaluation)]
    return {"charts": term_charts(contents.top_terms, order)} if contents.top_terms else None


def _directions(contents: Contents) -> Figures:
    return {"charts": term_charts(contents.top_terms, [])} if contents.top_terms else None


def _mistakes(contents: Contents) -> Figures:
    return {"mistakes": [(each, excerpts(each)) for each in contents.evaluation.mistakes]}


def _confidence(contents: Contents) -> Figures:
    return {"trade_off": trade_off(contents.evaluation.confidence, contents.evaluation.is_right)}


def _precision_recall(contents: Contents) -> Figures:
    chart, table = charts.precision_recall(contents.evaluation)
    return {"chart": chart, "table": table}


def _curve(contents: Contents) -> Figures:
    score = contents.evaluation.score
    if contents.curve is None or math.isnan(score.value):
        return None
    points = contents.curve.to_pylist()
    chart = charts.learning_chart(points, score.scale.is_percentage)
    return {"curve": points, "chart": chart, "sentence": summary_of(contents.curve)}


_SECTIONS: dict[str, tuple[str, Callable[[Contents], Figures]]] = {
    "encoder": ("encoder", lambda c: {"trial": c.encoder} if c.encoder else None),
    "curve": ("more labels", _curve),
    "columns": ("columns", lambda c: {} if c.evaluation.columns else None),
    "confusion": ("confusions", _confusion),
    "classes": ("{.nouns}", lambda c: {"classes": class_figures(c.evaluation)}),
    "terms": ("top terms", _terms),
    "mistakes": ("mistakes", _mistakes),
    "confidence": ("confidence", _confidence),
    "precision_recall": ("precision and recall", _precision_recall),
    "scatter": ("predictions", lambda c: {"chart": charts.predicted_against_actual(c.evaluation)}),
    "directions": ("top terms", _directions),
    "misses": ("worst misses", _mistakes),
    "data": ("data", lambda _: {}),
}
