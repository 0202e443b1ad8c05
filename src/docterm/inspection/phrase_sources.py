"""What is known of how terms were written: the texts themselves, or a saved model's n-grams."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_indexable, as_list, take_rows
from docterm.batches.strings import Strings
from docterm.counts.columns import Vocabulary
from docterm.inspection.phrase_edges import is_unspaced, recomposed, unbroken, written_whole
from docterm.runtime.arrays import Array
from docterm.terms.analyzer import Analyzer
from docterm.terms.locate import locate
from docterm.terms.spans import Spans
from docterm.terms.table import TermTable
from docterm.vectorize.vectorizer import Vectorizer

_MOST_TEXTS, _MOST_CHARACTERS = 2_000, 150_000
_SPELLINGS_READ, _NEIGHBOURS_READ = 40, 300
_LOWER_CASE_SHARE = 0.2  # if this many are in lower case, a capital only starts a sentence
_MOST_NGRAMS = 300_000
_FIRST_UNSPACED_BYTE = 0xE0
_LAST_CHARACTER = chr(0x10FFFF)


class Neighbours(NamedTuple):
    """The characters met on one side of a phrase, in `total` meetings."""

    counts: Counter[str]
    total: int


class Passages:
    """An even sample of some texts, of a bounded size."""

    def __init__(self, analyzer: Analyzer, texts: Any) -> None:
        column = as_indexable(texts)
        sample = as_list(
            take_rows(column, np.arange(0, len(column), len(column) // _MOST_TEXTS + 1))
        )
        distinct = list(dict.fromkeys(text for text in sample if isinstance(text, str)))
        step = sum(map(len, distinct)) // _MOST_CHARACTERS + 1
        self._text = "\n".join(distinct[::step])[: 2 * _MOST_CHARACTERS]
        self._tables = analyzer.tables
        spans, self._starts, self._ends = locate(analyzer, self._text)
        self._terms = TermTable()
        self._ids = self._terms.add(spans)

    def spelling(self, term: str) -> str | None:
        """The term as it most often stood: "sci-fi" for "fi", if that is where it mostly is.

        `None` if it mostly ran across punctuation, or is a letter cut from various words.
        """
        found = np.flatnonzero(self._ids == self._terms.find(Spans.of(Strings.encode([term]))))
        if not len(found):
            return recomposed(term)
        found = found[:: len(found) // _SPELLINGS_READ + 1]
        places = list(zip(self._starts[found].tolist(), self._ends[found].tolist(), strict=True))
        written = [self._text[start:end] for start, end in places]
        if " " in term:
            is_whole = unbroken(Spans.of(Strings.encode(written)), self._tables)
            if 2 * is_whole.sum() < len(written):
                return None
            written = [each for each, keeps in zip(written, is_whole, strict=True) if keeps]
        if not is_unspaced(term, self._tables):
            wholes = [written_whole(self._text, *place, self._tables) for place in places]
            longer = [
                whole for whole, (a, b) in zip(wholes, places, strict=True) if len(whole) > b - a
            ]
            if 2 * max(Counter(map(str.lower, longer)).values(), default=0) > len(places):
                written = longer
            elif len(term) == 1 and 2 * len(longer) > len(places):
                return None
        form, count = Counter(map(str.lower, written)).most_common(1)[0]
        cases = Counter(each for each in written if each.lower() == form)
        return form if cases[form] >= _LOWER_CASE_SHARE * count else cases.most_common(1)[0][0]

    def neighbours(self, phrase: str, after: bool) -> Neighbours:
        found: list[str] = []
        at = self._text.find(phrase)
        while at >= 0 and len(found) < _NEIGHBOURS_READ:
            beside = at + len(phrase) if after else at - 1
            found.append(self._text[beside] if 0 <= beside < len(self._text) else "\n")
            at = self._text.find(phrase, at + len(phrase))
        return Neighbours(Counter(found), len(found))


class Ngrams:
    """A vocabulary of character n-grams, whose counts tell which character follows which."""

    def __init__(self, vectorizer: Vectorizer) -> None:
        self._vectorizer = vectorizer
        self._context = vectorizer.settings.terms.ngram_range[1] - 1

    def spelling(self, term: str) -> str:
        return term

    def neighbours(self, phrase: str, after: bool) -> Neighbours:
        """Only the phrase's last few characters on that side can be looked up."""
        ngrams, counts = self._forwards if after else self._backwards
        text, size = phrase if after else phrase[::-1], max(self._context, 1)
        context = text[-size:]
        first, stop = np.searchsorted(ngrams, [context, context + _LAST_CHARACTER])
        if first == stop or ngrams[first] != context:
            return Neighbours(Counter(), 0)
        # The phrase is no commoner than any piece of it. The context's other occurrences belong
        # to other words, so some of them are taken off the evidence for each character.
        pieces = [text[at : at + size + 1] for at in range(len(text) - size)] or [context]
        rarest = counts.take(np.searchsorted(ngrams, pieces), mode="clip").min()
        foreign = max(int(counts[first] - rarest), 0) // 4
        longer = zip(ngrams[first:stop].tolist(), counts[first:stop].tolist(), strict=True)
        found = {each[-1]: n - foreign for each, n in longer if len(each) == len(context) + 1}
        return Neighbours(Counter(found), int(counts[first]) - foreign)

    @cached_property
    def _forwards(self) -> tuple[Array, Array]:
        return _sorted(*self._commonest)

    @cached_property
    def _backwards(self) -> tuple[Array, Array]:
        names, counts = self._commonest
        return _sorted([name[::-1] for name in names], counts)

    @cached_property
    def _commonest(self) -> tuple[list[str], Array]:
        columns, statistics = self._vectorizer.fitted[:2]
        if statistics is None or not isinstance(columns, Vocabulary):
            return [], np.empty(0, np.int64)
        terms = columns.terms
        widest = np.maximum.reduceat(terms.text, terms.offsets[:-1] - terms.offsets[0])
        kept = np.flatnonzero(widest >= _FIRST_UNSPACED_BYTE)
        kept = kept[np.argsort(statistics.df[kept], kind="stable")[-_MOST_NGRAMS:]]
        return columns.names_of(kept), statistics.df[kept]


def _sorted(names: list[str], counts: Array) -> tuple[Array, Array]:
    ngrams = np.array(names, str)
    order = np.argsort(ngrams)
    return ngrams[order], counts[order]
