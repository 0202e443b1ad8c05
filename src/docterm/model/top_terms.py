"""The words and phrases that speak most for each class, or for a higher or lower number."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from docterm.counts.sorting import taken
from docterm.inspection.notebook import html_table
from docterm.inspection.phrases import Ngrams, Passages, heaviest, readable_phrases
from docterm.model import constants
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.text import TextBlock
from docterm.model.model import Model
from docterm.model.weights import DenseWeights, Weights, add_product
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.text import printable

_MOST_SCORED_WORDS, _MOST_SCORES = 20_000, 2**24
_ENOUGH_DOCUMENTS = 50  # from here on, a term of one document is an accident

Ranking = list[tuple[str, float]]


class TopTerms(dict[Any, Ranking]):
    """For each class, or for "higher" and "lower": (term, weight) pairs, heaviest first."""

    def __str__(self) -> str:
        return "\n".join(
            printable(f"{label}: {', '.join(terms)}") for label, *terms in self._rows()
        )

    def _repr_html_(self) -> str:
        return html_table([], self._rows())

    def _rows(self) -> list[list[str]]:
        return [[str(label), *(term for term, _ in terms)] for label, terms in self.items()]


def top_terms(model: Model, k: int, texts: Any = None) -> TopTerms:
    """With the training `texts`, phrases are spelled as they stood in them."""
    check_count("k", k)
    merged: list[Ranking] = [[] for _ in model.target.sides()]
    for block, weights in zip(model.blocks, model.weights, strict=True):
        if isinstance(block, TextBlock) and block.counts_words:
            source = _source(model, block, texts)
            for own, ranked in zip(merged, _rankings(model, block, weights, k), strict=True):
                own += readable_phrases(ranked, k, block.vectorizer.analyzer, source)
    top = TopTerms()
    for (name, *_), own in zip(model.target.sides(), merged, strict=True):
        best = dict(sorted(own, key=itemgetter(1)))  # a phrase may be in two columns
        top[name] = sorted(best.items(), key=itemgetter(1), reverse=True)[:k]
    return top


def _rankings(model: Model, block: TextBlock, weights: Weights, k: int) -> Iterator[Ranking]:
    """A weight here is a coefficient times the cube root of df, so that rare terms do not lead."""
    statistics, emphasis = block.vectorizer.fitted.statistics, np.zeros(block.width)
    emphasis[: len(block.known_terms)] = 1
    if statistics is not None:
        emphasis[: len(statistics)] = np.cbrt(statistics.df)
        if statistics.documents >= _ENOUGH_DOCUMENTS:
            emphasis[emphasis <= 1] = 0
        if block.private_rows is not None:  # but a standard message is no accident
            emphasis[len(statistics) :][block.private_rows >= constants.STANDARD_MESSAGE_ROWS] = 1
    columns = np.arange(block.width)
    if not weights.values.any():
        weights, columns = _words_alone(model, block, emphasis)
    for _, output, unit in model.target.sides():
        places, values = weights.nonzero_of(output)
        values = unit * values.astype(float) * emphasis[columns[places]]
        best = heaviest(values, 10 * k + 20)  # some will turn out to be fragments
        names = taken(block.known_terms, columns[places[best]]).to_list()
        yield list(zip(names, values[best].tolist(), strict=True))


def _words_alone(model: Model, block: TextBlock, emphasis: Array) -> tuple[Weights, Array]:
    """For a model with no word features: what it makes of each common word alone."""
    most = min(
        _MOST_SCORED_WORDS, _MOST_SCORES // len(model.intercepts), np.count_nonzero(emphasis)
    )
    columns = np.argsort(-emphasis, kind="stable")[:most]
    names = taken(block.known_terms, columns).to_list()
    scores = np.zeros((len(names), len(model.intercepts)))
    for other, weights in zip(model.blocks, model.weights, strict=True):
        if other.column == block.column:
            add_product(other.features(other.batch(names, 0)), weights, scores)
    return DenseWeights(scores), columns


def _source(model: Model, block: TextBlock, texts: Any) -> Passages | Ngrams | None:
    if texts is not None:
        given = Inputs.of(texts, model.schema)
        return Passages(block.vectorizer.analyzer, given.columns[block.column])
    for other in model.blocks:
        if isinstance(other, TextBlock) and other.column == block.column and other.is_by_letter:
            return Ngrams(other.vectorizer) if other.width else None
    return None
