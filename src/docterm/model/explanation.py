"""Which words drove a prediction. The model is linear, so the account is exact."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from docterm.batches.containers import as_list, column_names
from docterm.model.blocks.block import ColumnName, Stretches
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.text import TextBlock
from docterm.model.model import Model
from docterm.runtime.arrays import Array
from docterm.runtime.text import printable
from docterm.schema.cells import is_missing
from docterm.terms.analyzer import Analyzer
from docterm.terms.locate import locate
from docterm.terms.options import TermOptions

_SHOWN_WORDS = 12


@dataclass(frozen=True)
class Word:
    """A word's `weight` in a score, and its `start` and `end` in the text or in its `column`."""

    text: str
    start: int
    end: int
    weight: float
    column: str | None = None


@dataclass(frozen=True)
class Cell:
    """The `weight` in a score of a `column`'s whole `value`: a category, number or encoder."""

    column: str | None
    value: Any
    weight: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """`bias` plus the weights of `words` and `cells` is `score`.

    A positive weight speaks for `label`. For a number, the weights are in the target's units, and
    `label` is the prediction. `text` is that of a table's main text column; `texts` has them all.
    `confidence` and `coverage` are as in `classify`; a number has no confidence.
    """

    text: str
    label: Any
    score: float
    bias: float
    confidence: float | None
    coverage: float
    words: list[Word]
    cells: list[Cell] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)

    def pieces(self, column: str | None = None) -> list[tuple[str, float, float]]:
        """All of a text as (piece, weight, weight relative to the largest) for highlighting."""
        column = column or next(iter(self.texts), None)
        text = self.text if column is None else self.texts[column]
        largest = max((abs(word.weight) for word in self.words), default=0) or 1
        pieces, at = [], 0
        for word in self.words:
            if word.column == column:
                pieces += [(text[at : word.start], 0.0, 0.0)] * (word.start > at)
                pieces.append((word.text, word.weight, word.weight / largest))
                at = word.end
        return pieces + [(text[at:], 0.0, 0.0)] * (at < len(text))

    def heaviest(self, count: int = _SHOWN_WORDS) -> list[Word]:
        """The `count` words with the largest weights, for or against."""
        return sorted(self.words, key=lambda word: -abs(word.weight))[:count]

    def headline(self) -> str:
        """The answer and its figures, on one line."""
        known = f"{self.coverage:.0%} of words known"
        if self.confidence is None:
            return f"{self.score:,.6g}: bias {self.bias:,.6g}, {known}"
        return (
            f"{printable(self.label)}: confidence {self.confidence:.0%}, score {self.score:+.3f}, "
            f"bias {self.bias:+.3f}, {known}"
        )

    def __repr__(self) -> str:
        lines = (f"  {word.weight:+.3f}  {printable(word.text)}" for word in self.heaviest())
        return "\n".join([self.headline(), *lines, *(f"  {line}" for line in self._cell_lines())])

    def _repr_html_(self) -> str:
        texts = [highlighted(self.pieces(column)) for column in self.texts or [None]]
        body = "".join(f"<p dir='auto'>{p}</p>" for p in (*texts, *map(escape, self._cell_lines())))
        return f"<p><b>{escape(self.headline())}</b></p>{body}"

    def _cell_lines(self) -> list[str]:
        return [
            printable(f"{cell.weight:+.3f}  {cell.column or 'text'} = {cell.value}")
            for cell in sorted(self.cells, key=lambda cell: -abs(cell.weight))
        ]


def highlighted(pieces: list[tuple[str, float, float]]) -> str:
    """HTML: blue for the label and orange against it, which colour-blind readers tell apart."""

    def span(text: str, weight: float, strength: float) -> str:
        shown = escape(printable(text))
        if abs(strength) < 0.05:
            return shown
        colour = f"rgba({'42,120,214' if weight > 0 else '235,104,52'},{0.6 * abs(strength):.2f})"
        return f'<span style="background:{colour}" title="{weight:+.3f}">{shown}</span>'

    return "".join(span(*piece) for piece in pieces)


def explain(model: Model, row: Any, label: Any = None) -> Explanation:
    """Explain `label`, by default the answer. `row` is a text, a dict or a one-row table."""
    inputs, cells = _one_row(row, model)
    features, scores, predicted = model.trace(inputs)
    place = model.target.side_of(scores, label)
    label, output, unit = model.target.sides()[place]
    score, bias, factor = model.target.explained(
        unit * scores[output], unit * model.intercepts[output]
    )
    worded = {b.column: b for b in model.blocks if isinstance(b, TextBlock) and b.counts_words}
    stretches: dict[ColumnName, list[Stretches]] = {column: [] for column in worded}
    wholes = []
    for block, weights, own in zip(model.blocks, model.weights, features, strict=True):
        cell = cells[block.column]
        part = block.attribute(cell, own, unit * factor * weights.of_output(output, own.indices))
        if isinstance(part, Stretches):
            stretches[block.column].append(part)
        else:
            wholes.append(Cell(block.column, block.shown(cell), part))
    words = [w for name, own in stretches.items() for w in _words(cells[name], own, worded[name])]
    chances = predicted.probabilities
    return Explanation(
        cells[next(iter(worded))] if worded else "",
        score if chances is None else label,
        score,
        bias,
        None if chances is None else float(chances[0, place]),
        float(predicted.column("coverage")[0]),
        words,
        wholes,
        {column: cells[column] for column in worded if column is not None},
    )


def _one_row(row: Any, model: Model) -> tuple[Inputs, dict[ColumnName, Any]]:
    """The row for the model, and its cells to show: those that are no text, as they were given."""
    if isinstance(row, Mapping) or (hasattr(row, "iloc") and row.ndim == 1):  # a frame's row
        row = {name: [cell] for name, cell in row.items()}
    if column_names(row) is None and not model.columns and not isinstance(row, str):
        raise TypeError(f"explain takes one text, not a {type(row).__name__}.")
    inputs = Inputs.of([row] if isinstance(row, str) and not model.columns else row, model.schema)
    if len(inputs) != 1:
        raise ValueError(f"explain takes one row, and this table has {len(inputs):,}. Pass one.")
    cells = {name: as_list(column)[0] for name, column in inputs.columns.items()}
    given = Inputs.of(row).row(0) if model.columns else {}
    texts = {name: "" if is_missing(cells[name]) else cells[name] for name in inputs.text_columns}
    return inputs, cells | given | texts


def _words(text: str, found: list[Stretches], block: TextBlock) -> list[Word]:
    """A stretch is shared evenly among the words that it touches, or goes to the word before it."""
    word_starts, word_ends = _word_places(text, block)
    steps = np.zeros(len(word_starts) + 1)
    for starts, ends, parts in found:
        last = np.maximum(np.searchsorted(word_starts, ends) - 1, 0)
        first = np.minimum(np.searchsorted(word_ends, starts, "right"), last)
        shares = parts / (last - first + 1)
        np.add.at(steps, first, shares)
        np.subtract.at(steps, (last + 1).clip(max=len(word_starts)), shares)
    places = zip(word_starts.tolist(), word_ends.tolist(), np.cumsum(steps).tolist(), strict=False)
    return [
        Word(text[start:end], start, end, weight, block.column) for start, end, weight in places
    ]


def _word_places(text: str, block: TextBlock) -> tuple[Array, Array]:
    """Words that do not overlap. A text with none, such as ":-)", counts as one."""
    analyzer = block.vectorizer.analyzer
    tables = analyzer.tables if analyzer.options.rules == "docterm" else None
    _, starts, ends = locate(Analyzer(TermOptions(), tables), text)
    is_new = starts >= np.append(0, ends[:-1])
    if not len(starts) and text:
        return np.array([0]), np.array([len(text)])
    return starts[is_new], ends[is_new]
