"""The phrases that more of a group's texts hold than of the others'."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list, take_rows
from docterm.inspection.phrase_edges import JOINT, is_unspaced
from docterm.inspection.phrases import Passages, heaviest, readable_phrases
from docterm.runtime.arrays import Array, Csr
from docterm.similarity.joining import members_of
from docterm.terms.stop_words import ENGLISH_STOP_WORDS
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_CANDIDATES_PER_PHRASE, _SPARE_CANDIDATES = 10, 60
_WHOLE_PHRASE_SHARE = 0.7  # a word gives way to a pair that makes up this much of its count

Test = Callable[[Array, Array, Array], Array]  # of groups, and terms' counts in and outside them
_Candidates = dict[str, list[int]]  # best first: a term's column, and its counts in and outside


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

    def phrases(self, k: int, test: Test | None = None) -> Iterator[list[Phrase]]:
        """Each group's, most evidence first. "You" or "why" is listed only if it passes a test."""
        best = self._best(k * _CANDIDATES_PER_PHRASE + _SPARE_CANDIDATES)
        groups, *terms = best[:, test(best[0], *best[2:])] if test else best
        distinct, numbers = np.unique(terms[0], return_inverse=True)
        names = self._vectorizer.vocabulary.names_of(distinct)
        is_content = [
            (test and " " not in name) or ENGLISH_STOP_WORDS.isdisjoint(name.split(" "))
            for name in names
        ]
        starts = np.searchsorted(groups, np.arange(1, len(self.sizes)))
        for group, part in enumerate(np.split(np.column_stack([numbers, *terms]), starts)):
            candidates = {names[at]: term for at, *term in part.tolist() if is_content[at]}
            yield list(self._chosen(group, candidates, k)) if candidates else []

    def _best(self, most: int) -> Array:
        """Rows of groups, columns, and counts in and outside the group: by group, best first."""
        # Transposing puts each group's columns in order, which settles ties.
        counts = (self._members.astype(float) @ self._holds).tocsc().tocsr().astype(np.int64)
        df, total = counts.sum(axis=0), len(self._groups)
        x_log_x = np.arange(total + 1) * np.log(np.arange(total + 1).clip(1))  # for every count
        best = []
        for group, (start, stop) in enumerate(pairwise(counts.indptr.tolist())):
            own, columns = counts.data[start:stop], counts.indices[start:stop]
            evidence = _evidence(own, df[columns], self.sizes[group], total, x_log_x)
            best.append(start + heaviest(evidence, most))
        places, groups = np.concatenate(best), np.arange(len(best)).repeat(list(map(len, best)))
        own, columns = counts.data[places], counts.indices[places]
        return np.stack([groups, columns, own, df[columns] - own])

    def _chosen(self, group: int, candidates: _Candidates, k: int) -> Iterator[Phrase]:
        analyzer = self._vectorizer.analyzer
        passages = Passages(analyzer, take_rows(self._texts, _row(self._members, group)))
        ranked = ((term, term) for term in _whole_first(candidates))
        for text, term in readable_phrases(ranked, k, analyzer, passages):
            column, own, others = candidates[term]
            is_joined = len(JOINT.findall(text)) > len(JOINT.findall(term))
            if is_joined or (text != term and is_unspaced(term, analyzer.tables)):
                yield self._recounted(text, column, group)
            else:
                yield Phrase(text, own, others)

    @cached_property
    def _holders(self) -> Csr:
        return self._holds.T.tocsr()

    def _recounted(self, phrase: str, column: int, group: int) -> Phrase:
        """A completed fragment is in only some of the texts that hold the fragment."""
        rows, lower = _row(self._holders, column), phrase.lower()
        holds = [lower in text.lower() for text in as_list(take_rows(self._texts, rows))]
        count = int((self._groups[rows[holds]] == group).sum())
        return Phrase(phrase, count, sum(holds) - count)


def _row(matrix: Csr, row: int) -> Array:
    """Its columns. SciPy's indexing would build a matrix."""
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])


def _evidence(counts: Array, df: Array, size: int, total: int, x_log_x: Array) -> Array:
    """The G statistic of each term's two-by-two table, negative if the term is rarer here.

    A group that is all the texts has nothing to differ from, so its commonest terms lead.
    """
    if size == total:
        return counts
    cells = counts, df - counts, size - counts, total - size - df + counts
    margins = x_log_x[df] + x_log_x[total - df] + x_log_x[size] + x_log_x[total - size]
    statistic = sum(x_log_x[cell] for cell in cells) - margins + x_log_x[total]
    return np.asarray(2 * statistic * np.sign(counts * total - df * size))


def _whole_first(ranked: _Candidates) -> Iterator[str]:
    """Put "new york" in the place of "york"."""
    pairs_with = defaultdict(list)
    for term in ranked:
        for word in term.split(" ") if " " in term else ():
            pairs_with[word].append(term)
    for term, (_, count, _) in ranked.items():
        least = max(_WHOLE_PHRASE_SHARE * count, 2)
        yield from (pair for pair in pairs_with[term] if ranked[pair][1] >= least)
        yield term
