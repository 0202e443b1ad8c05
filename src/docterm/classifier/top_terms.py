"""The words and phrases that speak most for each class."""

from html import escape
from typing import Any

import numpy as np

from docterm.classifier.model import TextModel, per_class
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.text import printable
from docterm.terms.characters import KIND, SEPARATOR, SPACE, UNSPACED, CharacterTables

_MOST_SCORED_WORDS = 20_000
_ENOUGH_DOCUMENTS = 50  # from here on, a term of one document is an accident


class TopTerms(dict[Any, list[tuple[str, float]]]):
    """For each class, (term, weight) pairs, heaviest first."""

    def __str__(self) -> str:
        return "\n".join(f"{label}: {terms}" for label, terms in self._lines())

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{escape(a)}</th><td>{escape(b)}</td></tr>" for a, b in self._lines())
        return f"<table>{''.join(rows)}</table>"

    def _lines(self) -> list[tuple[str, str]]:
        return [
            (printable(label), printable(", ".join(term for term, _ in terms)))
            for label, terms in self.items()
        ]


def top_terms(model: TextModel, k: int) -> TopTerms:
    """A weight here is a coefficient times the cube root of df, so that rare terms do not lead."""
    check_count("k", k)
    words = model.features.blocks[0]
    statistics, columns = words.fitted.statistics, np.arange(words.width)
    if statistics and statistics.documents >= _ENOUGH_DOCUMENTS:
        columns = columns[statistics.df > 1]
    if model.features.shares[0]:
        weights = per_class(model.weights[columns])
    else:  # the model has no word features, so see what it makes of each word alone
        if statistics:
            columns = columns[
                np.argsort(-statistics.df[columns], kind="stable")[:_MOST_SCORED_WORDS]
            ]
        weights = per_class(model.outputs(words.vocabulary.names_of(columns)) - model.weights[-1])
    if statistics:
        weights = weights * np.cbrt(statistics.df[columns])[:, None]
    top = TopTerms()
    for label, own in zip(model.classes.tolist(), weights.T, strict=True):
        best = _heaviest(own, 10 * k + 20)  # some will turn out to be fragments
        pairs = zip(words.vocabulary.names_of(columns[best]), own[best].tolist(), strict=True)
        top[label] = [pair for pair in pairs if _is_readable(pair[0], words.analyzer.tables)][:k]
    return top


def _heaviest(weights: Array, count: int) -> Array:
    least = np.partition(weights, -count)[-count] if count < len(weights) else 0
    candidates = np.flatnonzero((weights >= least) & (weights > 0))
    return candidates[np.argsort(-weights[candidates], kind="stable")[:count]]


def _is_readable(term: str, tables: CharacterTables) -> bool:
    """Not punctuation, nor two overlapping terms of a script without spaces."""
    kinds = [tables.entries[ord(word[0])] & KIND for word in term.split(" ") if word]
    is_overlap = len(kinds) > 1 and UNSPACED in kinds
    return not is_overlap and SEPARATOR not in kinds and SPACE not in kinds
