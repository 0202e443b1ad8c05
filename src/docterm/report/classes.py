"""Each class's figures and top terms, in the order in which the report lists them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from docterm.model.targets.classes import LabelledEvaluation

TermsByClass: TypeAlias = Mapping[Any, Sequence[tuple[str, float]]]

_MOST_TERMS = 15


class ClassFigures(NamedTuple):
    label: Any
    support: int
    hits: int
    misses: int
    false_alarms: int
    precision: float | None  # None for a class that was never predicted
    recall: float | None  # None for a class with no scored row
    f1: float | None


class TermBar(NamedTuple):
    term: str
    weight: float
    length: float  # as a share of the class's longest bar


def class_figures(evaluation: LabelledEvaluation) -> list[ClassFigures]:
    """Those with the most mistakes first, so that a long list can be cut at any point."""
    counts = evaluation.counts
    columns = evaluation.classes, counts.support, counts.predicted, counts.hits, counts.f1
    figures = map(_figures, *(column.tolist() for column in columns))
    return sorted(figures, key=lambda each: (-each.misses - each.false_alarms, -each.support))


def term_charts(top_terms: TermsByClass, order: list[Any]) -> list[tuple[Any, list[TermBar]]]:
    """The classes in `order`, then those that the model knows and the scored rows lack."""
    labels = dict.fromkeys([*order, *top_terms])
    return [(label, _bars(top_terms[label])) for label in labels if label in top_terms]


def _figures(label: Any, support: int, predicted: int, hits: int, f1: float) -> ClassFigures:
    return ClassFigures(
        label=label,
        support=support,
        hits=hits,
        misses=support - hits,
        false_alarms=predicted - hits,
        precision=hits / predicted if predicted else None,
        recall=hits / support if support else None,
        f1=f1 if support or predicted else None,
    )


def _bars(terms: Sequence[tuple[str, float]]) -> list[TermBar]:
    terms = terms[:_MOST_TERMS]
    largest = max((abs(weight) for _, weight in terms), default=0) or 1
    return [TermBar(term, weight, abs(weight) / largest) for term, weight in terms]
