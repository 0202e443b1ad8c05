"""Which classes are taken for which. Counts stay sparse: 10,000 classes make 800 MB when dense."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from docterm.model.targets.one_class import ClassEvaluation

_MOST_IN_TABLE = 14
_MOST_IN_MAP = 100
_MOST_LISTED = 10


class ConfusionCell(NamedTuple):
    """The rows of one class that were given one prediction. Both are places in `labels`."""

    actual: int
    predicted: int
    rows: int
    share: float  # of the actual class's rows


@dataclass(frozen=True)
class Confusion:
    labels: list[Any]
    table: dict[int, list[ConfusionCell]]  # all the classes, or else the most confused
    elsewhere: dict[
        int, ConfusionCell
    ]  # predictions outside the table; empty if it has all the classes
    map: list[ConfusionCell]  # the whole matrix, if it is too large for the table but can be drawn
    commonest: list[ConfusionCell]


def confusion(evaluation: ClassEvaluation) -> Confusion:
    labels, truth = evaluation.classes.tolist(), evaluation.truth.codes.tolist()
    counts = Counter(zip(truth, evaluation.predicted.codes.tolist(), strict=True))
    support = Counter(truth)

    def cell(actual: int, predicted: int, rows: int) -> ConfusionCell:
        return ConfusionCell(actual, predicted, rows, rows / max(support[actual], 1))

    filled = [cell(*pair, rows) for pair, rows in sorted(counts.items())]
    wrong = sorted((c for c in filled if c.actual != c.predicted), key=lambda c: -c.rows)
    is_whole = len(labels) <= _MOST_IN_TABLE
    shown = list(range(len(labels))) if is_whole else _most_confused(wrong)
    table = {a: [cell(a, p, counts[a, p]) for p in shown] for a in shown}
    elsewhere = {a: cell(a, -1, support[a] - sum(c.rows for c in table[a])) for a in shown}
    return Confusion(
        labels=labels,
        table=table,
        elsewhere={} if is_whole else elsewhere,
        map=filled if _MOST_IN_TABLE < len(labels) <= _MOST_IN_MAP else [],
        commonest=wrong[:_MOST_LISTED],
    )


def _most_confused(wrong: list[ConfusionCell]) -> list[int]:
    """Whole pairs, each class next to the one that it is mixed up with."""
    shown: list[int] = []
    for cell in wrong:
        new = [code for code in (cell.actual, cell.predicted) if code not in shown]
        if len(shown) + len(new) > _MOST_IN_TABLE:
            break
        old = [code for code in (cell.actual, cell.predicted) if code in shown]
        place = shown.index(old[0]) + 1 if old else len(shown)
        shown[place:place] = new
    return shown
