"""Which words drove a prediction. The model is linear, so the account is exact."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.classifier.model import TextModel, per_class
from docterm.runtime.arrays import Array
from docterm.runtime.text import printable
from docterm.terms.analyzer import Analyzer
from docterm.terms.locate import locate
from docterm.terms.options import TermOptions
from docterm.vectorize.vectorizer import Vectorizer

_SHOWN_WORDS = 12


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    weight: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """`bias` plus the words' weights is `score`. A positive weight speaks for `label`."""

    text: str
    label: Any
    score: float
    bias: float
    confidence: float
    coverage: float
    words: list[Word]

    def pieces(self) -> list[tuple[str, float, float]]:
        """All of the text as (piece, weight, weight relative to the largest) for highlighting."""
        largest = max((abs(word.weight) for word in self.words), default=0) or 1
        pieces, at = [], 0
        for word in self.words:
            pieces += [(self.text[at : word.start], 0.0, 0.0)] * (word.start > at)
            pieces.append((word.text, word.weight, word.weight / largest))
            at = word.end
        return pieces + [(self.text[at:], 0.0, 0.0)] * (at < len(self.text))

    def heaviest(self, count: int = _SHOWN_WORDS) -> list[Word]:
        return sorted(self.words, key=lambda word: -abs(word.weight))[:count]

    def headline(self) -> str:
        return (
            f"{printable(self.label)}: confidence {self.confidence:.0%}, score {self.score:+.3f}, "
            f"bias {self.bias:+.3f}, {self.coverage:.0%} of words known"
        )

    def __repr__(self) -> str:
        lines = (f"  {word.weight:+.3f}  {printable(word.text)}" for word in self.heaviest())
        return "\n".join([self.headline(), *lines])

    def _repr_html_(self) -> str:
        from html import escape

        return (
            f"<p><b>{escape(self.headline())}</b></p><p dir='auto'>{highlighted(self.pieces())}</p>"
        )


def highlighted(pieces: list[tuple[str, float, float]]) -> str:
    """HTML: blue for the label and orange against it, which colour-blind readers tell apart."""
    from html import escape

    def span(text: str, weight: float, strength: float) -> str:
        shown = escape(printable(text))
        if abs(strength) < 0.05:
            return shown
        colour = f"rgba({'42,120,214' if weight > 0 else '235,104,52'},{0.6 * abs(strength):.2f})"
        return f'<span style="background:{colour}" title="{weight:+.3f}">{shown}</span>'

    return "".join(span(*piece) for piece in pieces)


def explain(model: TextModel, text: str, label: Any = None) -> Explanation:
    """Explain `label`, by default the class with the highest score."""
    if not isinstance(text, str):
        raise TypeError(f"explain takes one text, not a {type(text).__name__}.")
    classes, features = model.classes.tolist(), model.features
    if label is not None and label not in classes:
        raise ValueError(f"{label!r} is not a class of this model. See classes_.")
    scores, probabilities, coverage = model.assess(next(features.batches([text])))
    chosen = int(scores[0].argmax()) if label is None else classes.index(label)
    word_starts, word_ends = _words(text, features.blocks[0])
    credit = np.zeros(len(word_starts) + 1)
    for block, first_column in zip(features.blocks, features.edges, strict=False):
        row = block.transform([text])
        weights = per_class(model.weights[row.indices + first_column])[:, chosen].astype(float)
        starts, ends, shares = _occurrences(block, text, row.indices, row.data * weights)
        # An occurrence is shared evenly among the words that it touches, or else goes to the
        # word before it.
        last = np.maximum(np.searchsorted(word_starts, ends) - 1, 0)
        first = np.minimum(np.searchsorted(word_ends, starts, "right"), last)
        np.add.at(credit, first, shares / (last - first + 1))
        np.subtract.at(credit, (last + 1).clip(max=len(word_starts)), shares / (last - first + 1))
    places = zip(word_starts.tolist(), word_ends.tolist(), np.cumsum(credit).tolist(), strict=False)
    words = [Word(text[start:end], start, end, weight) for start, end, weight in places]
    bias = float(per_class(model.weights[-1:])[0, chosen])
    figures = float(scores[0, chosen]), bias, float(probabilities[0, chosen]), float(coverage[0])
    return Explanation(text, classes[chosen], *figures, words)


def _words(text: str, block: Vectorizer) -> tuple[Array, Array]:
    """Words that do not overlap. A text with none, such as ":-)", counts as one."""
    is_usual = block.settings.terms.rules == "docterm"
    analyzer = Analyzer(TermOptions(), block.analyzer.tables if is_usual else None)
    _, starts, ends = locate(analyzer, text)
    is_new = starts >= np.append(0, ends[:-1])
    if not len(starts) and text:
        return np.array([0]), np.array([len(text)])
    return starts[is_new], ends[is_new]


def _occurrences(
    block: Vectorizer, text: str, columns: Array, contributions: Array
) -> tuple[Array, Array, Array]:
    """Where each known term occurs, with an even share of its column's contribution."""
    spans, starts, ends = locate(block.analyzer, text)
    ids = block.fitted.columns.ids(spans) >> np.uint32(block.fitted.columns.with_sign)
    is_known = ids < block.width
    entries = np.searchsorted(columns, ids[is_known])
    shares = contributions[entries] / np.bincount(entries)[entries]
    return starts[is_known], ends[is_known], shares
