"""The phrases that more of a group's texts hold than of the others'."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list, take_rows
from docterm.inspection.phrase_edges import JOINT, is_unspaced
from docterm.inspection.phrases import Passages, is_word, readable_phrases
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.joining import members_of
from docterm.terms.stop_words import ENGLISH_STOP_WORDS
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_CANDIDATES_PER_PHRASE, _SPARE_CANDIDATES = 10, 60
_WHOLE_PHRASE_SHARE = 0.7  # a word gives way to a pair that makes up this much of its count

Test = Callable[[Array, Array], Array]  # of terms' counts in a group, and outside it


class Phrase(NamedTuple):
    text: str
    own: int  # how many of the group's texts hold it
    others: int


class GroupedTerms:
    """Which texts hold each word and pair of words. `groups` numbers each text's, from zero."""

    def __init__(
        self, texts: Any, groups: Array, n_jobs: int | None, *, exact: bool, prunes: bool
    ) -> None:
        """If `exact`, no pair runs across punctuation.

        `prunes` leaves out the terms of one text, to save time.
        """
        self._texts, self._groups, self.sizes = texts, groups, np.bincount(groups)
        presence = {"tf": "binary", "use_idf": False, "norm": None, "dtype": np.float32}
        terms = {"ngram_range": (1, 2), "punctuation": exact}
        fewest = 2 if prunes else 1
        settings = Settings.of(**presence, **terms, min_df=fewest, n_jobs=n_jobs)
        self._vectorizer, matrix = Vectorizer.create(settings).fit_transform(texts)
        self._holds, self.width = matrix.to_scipy(), matrix.width
        self._members = members_of(groups)
        self._counts = self._members.astype(float) @ self._holds
        self._df = self._counts.sum(axis=0)

    def phrases(self, group: int, k: int, test: Test | None = None) -> list[Phrase]:
        """Those with the most evidence first. "You" or "why" is listed only if it passes a test."""
        analyzer = self._vectorizer.analyzer
        if not (candidates := dict(self._candidates(group, k, test))):
            return []
        passages = Passages(analyzer, take_rows(self._texts, self._members[[group]].indices))
        terms = ((term, (term, *counts)) for term, counts in _whole_first(candidates))
        found = []
        for text, (term, column, count) in readable_phrases(terms, k, analyzer, passages):
            is_joined = len(JOINT.findall(text)) > len(JOINT.findall(term))
            if is_joined or (is_unspaced(term, analyzer.tables) and text != term):
                found.append(self._recounted(text, column, group))
            else:
                found.append(Phrase(text, count, int(self._df[column]) - count))
        return found

    def _candidates(
        self, group: int, k: int, test: Test | None
    ) -> Iterator[tuple[str, tuple[int, int]]]:
        """Terms, best first, each with its column and its count in the group."""
        row, size, total = self._counts[[group]], self.sizes[group], self.sizes.sum()
        evidence = _evidence(row.data, self._df[row.indices], size, total)
        best = np.lexsort((row.indices, -evidence))[
            : k * _CANDIDATES_PER_PHRASE + _SPARE_CANDIDATES
        ]
        best = best[evidence[best] > 0]
        if test:
            best = best[test(row.data[best], self._df[row.indices[best]] - row.data[best])]
        columns, counts = row.indices[best], row.data[best].astype(int)
        names, tables = (
            self._vectorizer.vocabulary.names_of(columns),
            self._vectorizer.analyzer.tables,
        )
        for term, column, count in zip(names, columns.tolist(), counts.tolist(), strict=True):
            words = term.split(" ")
            is_allowed = test is not None and len(words) == 1
            is_content = is_allowed or ENGLISH_STOP_WORDS.isdisjoint(words)
            if is_content and all(is_word(word, tables) for word in words):
                yield term, (column, count)

    @cached_property
    def _holders(self) -> Csr:
        return self._holds.T.tocsr()

    def _recounted(self, phrase: str, column: int, group: int) -> Phrase:
        """A completed fragment is in only some of the texts that hold the fragment."""
        rows = self._holders[[column]].indices
        holds = [phrase.lower() in text.lower() for text in as_list(take_rows(self._texts, rows))]
        count = int((self._groups[rows[holds]] == group).sum())
        return Phrase(phrase, count, sum(holds) - count)


def _evidence(counts: Array, df: Array, size: int, total: int) -> Array:
    """The G statistic of each term's two-by-two table, negative if the term is rarer here.

    A group that is all the texts has nothing to differ from, so its commonest terms lead.
    """
    if size == total:
        return counts
    cells = counts, df - counts, size - counts, total - size - df + counts
    margins = df, total - df, np.array(size), np.array(total - size)
    statistic = sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)) + _x_log_x(np.array(total))
    return np.asarray(2 * statistic * np.sign(counts * total - df * size))


def _x_log_x(values: Array) -> Array:
    return np.asarray(values * np.log(np.maximum(values, 1)))


def _whole_first(ranked: dict[str, tuple[int, int]]) -> Iterator[tuple[str, tuple[int, int]]]:
    """Put "new york" in the place of "york"."""
    pairs_with = defaultdict(list)
    for term in ranked:
        for word in term.split(" ") if " " in term else ():
            pairs_with[word].append(term)
    for term, (column, count) in ranked.items():
        least = max(_WHOLE_PHRASE_SHARE * count, 2)
        yield from ((pair, ranked[pair]) for pair in pairs_with[term] if ranked[pair][1] >= least)
        yield term, (column, count)
