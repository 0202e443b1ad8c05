"""From ranked terms to a few phrases that a person can read.

How the terms were written is known from a source: the texts, or a saved model's n-grams.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from docterm.batches.containers import as_indexable, as_list, take_rows
from docterm.batches.strings import Strings
from docterm.counts.columns import Vocabulary
from docterm.inspection.phrase_edges import (
    JOINT,
    is_alphabetic,
    is_unspaced,
    kind_of,
    may_end,
    may_start,
    recomposed,
    unbroken,
    written_whole,
)
from docterm.runtime.arrays import Array
from docterm.terms.analyzer import Analyzer
from docterm.terms.characters import MARK, SPACE, UNSPACED, CharacterTables
from docterm.terms.locate import locate
from docterm.terms.spans import Spans
from docterm.terms.table import TermTable
from docterm.vectorize.vectorizer import Vectorizer

Weight = TypeVar("Weight")

# A fragment grows while one character is beside this share of its occurrences. Less is asked
# inside a word of an alphabet, where a few letters compete, and a space hardly ever comes.
_LIKELY_INSIDE_A_WORD, _LIKELY_PAST_A_WORD = 0.25, 0.55
_EDGE_SHARE = 0.05
_FEWEST_WITNESSES = 2
_LONGEST_REPEAT = 4  # a drawn-out letter is followed by itself for ever
_MOST_LETTERS, _MOST_CHARACTERS = 36, 10
_SHARED_LETTERS, _SHARED_CHARACTERS = 4, 2  # two phrases with this many in common overlap

_MOST_TEXTS, _SAMPLED_CHARACTERS = 2_000, 150_000
_SPELLINGS_READ, _NEIGHBOURS_READ = 40, 300
_LOWER_CASE_SHARE = 0.2  # if this many are in lower case, a capital only starts a sentence
_MOST_NGRAMS = 300_000
_FIRST_UNSPACED_BYTE = 0xE0
_LAST_CHARACTER = chr(0x10FFFF)


def heaviest(weights: Array, count: int) -> Array:
    """The places of up to `count` positive weights, heaviest first, and then earliest first."""
    least = np.partition(weights, -count)[-count] if count < len(weights) else 0
    candidates = np.flatnonzero((weights >= least) & (weights > 0))
    return candidates[np.argsort(-weights[candidates], kind="stable")[:count]]


def readable_phrases(
    ranked: Iterable[tuple[str, Weight]],
    k: int,
    analyzer: Analyzer,
    source: Passages | Ngrams | None = None,
) -> list[tuple[str, Weight]]:
    """Up to `k` phrases that share no word, each with the weight of the term that it came from.

    `ranked` holds the analyzer's terms, best first. Those with punctuation are passed over. A
    `source` restores their spelling, and completes fragments of the scripts without spaces.
    """
    chosen: list[tuple[str, Weight]] = []
    taken: set[str] = set()
    completed: list[str] = []
    tables = analyzer.tables
    for term, weight in ranked:
        words = term.split(" ")
        if taken.intersection(words) or not all(_is_word(word, tables) for word in words):
            continue
        is_fragment = is_unspaced(term, tables)
        if is_fragment and len(words) > 1:  # a character beside a pair that holds it
            continue
        phrase = source.spelling(term) if source else term
        if phrase is None:
            continue
        if JOINT.search(phrase):  # it may have grown by words of its own
            words += JOINT.sub(" ", phrase.lower()).split()
            if taken.intersection(words):
                continue
        if is_fragment:
            if any(recomposed(phrase) in other for other in completed):
                continue
            phrase = recomposed(_completed(phrase, source, tables) if source else phrase)
            if not _is_new(phrase, completed):
                continue
            completed.append(phrase)
        taken.update(words)
        chosen.append((phrase, weight))
        if len(chosen) == k:
            break
    return chosen


def _is_word(token: str, tables: CharacterTables) -> bool:
    return any(kind_of(character, tables) > SPACE for character in token)


def _completed(phrase: str, source: Passages | Ngrams, tables: CharacterTables) -> str:
    """Add the likeliest character on either side, until neither side has a likely one."""
    while len(phrase) < (_MOST_LETTERS if is_alphabetic(phrase) else _MOST_CHARACTERS):
        _, longer = max(_likeliest(phrase, after, source, tables) for after in (False, True))
        is_drawn_out = any(edge * _LONGEST_REPEAT in longer for edge in (longer[0], longer[-1]))
        if longer == phrase or is_drawn_out:
            break
        phrase = longer
    # A stock sentence reaches the limit, perhaps inside a syllable.
    while len(phrase) > 1 and not may_start(phrase[0], tables):
        phrase = phrase[1:]
    return phrase if may_end(phrase[-1]) else phrase[:-1] or phrase


def _likeliest(
    phrase: str, after: bool, source: Passages | Ngrams, tables: CharacterTables
) -> tuple[float, str]:
    """The share of a likely character on one side, and the phrase with it; or else the phrase."""
    counts, total = source.neighbours(phrase, after)
    inner = [(n, each) for each, n in counts.items() if kind_of(each, tables) in (UNSPACED, MARK)]
    count, character = max(inner, default=(0, ""))
    if count <= 0:
        return 0.0, phrase
    share, longer = count / total, phrase + character if after else character + phrase
    if not (may_end(phrase[-1]) if after else may_start(phrase[0], tables)):
        return 1.0, longer
    at_edge = sum(counts.values()) - sum(n for n, _ in inner)
    is_inside = len(phrase) == 1 or (is_alphabetic(phrase) and at_edge < _EDGE_SHARE * total)
    is_likely = share >= (_LIKELY_INSIDE_A_WORD if is_inside else _LIKELY_PAST_A_WORD)
    is_attested = count >= _FEWEST_WITNESSES or (after and not may_start(character, tables))
    return (share, longer) if is_likely and is_attested else (0.0, phrase)


def _is_new(phrase: str, others: list[str]) -> bool:
    is_spelled = is_alphabetic(phrase)
    if is_spelled and len(phrase) == 1:
        return False
    size = _SHARED_LETTERS if is_spelled else _SHARED_CHARACTERS
    pieces = [phrase[at : at + size] for at in range(max(len(phrase) - size, 0) + 1)]
    return not any(other in phrase or any(piece in other for piece in pieces) for other in others)


class Passages:
    """An even sample of some texts, of a bounded size."""

    def __init__(self, analyzer: Analyzer, texts: Any) -> None:
        column = as_indexable(texts)
        sample = as_list(
            take_rows(column, np.arange(0, len(column), len(column) // _MOST_TEXTS + 1))
        )
        distinct = list(dict.fromkeys(text for text in sample if isinstance(text, str)))
        step = sum(map(len, distinct)) // _SAMPLED_CHARACTERS + 1
        self._text = "\n".join(distinct[::step])[: 2 * _SAMPLED_CHARACTERS]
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

    def neighbours(self, phrase: str, after: bool) -> tuple[Counter[str], int]:
        """The characters met on one side of a phrase, and in how many meetings."""
        found: list[str] = []
        at = self._text.find(phrase)
        while at >= 0 and len(found) < _NEIGHBOURS_READ:
            beside = at + len(phrase) if after else at - 1
            found.append(self._text[beside] if 0 <= beside < len(self._text) else "\n")
            at = self._text.find(phrase, at + len(phrase))
        return Counter(found), len(found)


class Ngrams:
    """A vocabulary of character n-grams, whose counts tell which character follows which."""

    def __init__(self, vectorizer: Vectorizer) -> None:
        self._vectorizer = vectorizer
        self._context = vectorizer.settings.terms.ngram_range[1] - 1

    def spelling(self, term: str) -> str:
        return term

    def neighbours(self, phrase: str, after: bool) -> tuple[Counter[str], int]:
        """Only the phrase's last few characters on that side can be looked up."""
        ngrams, counts = self._forwards if after else self._backwards
        text, size = phrase if after else phrase[::-1], max(self._context, 1)
        context = text[-size:]
        first, stop = np.searchsorted(ngrams, [context, context + _LAST_CHARACTER])
        if first == stop or ngrams[first] != context:
            return Counter(), 0
        # The phrase is no commoner than any piece of it. The context's other occurrences belong
        # to other words, so some of them are taken off the evidence for each character.
        pieces = [text[at : at + size + 1] for at in range(len(text) - size)] or [context]
        rarest = counts.take(np.searchsorted(ngrams, pieces), mode="clip").min()
        foreign = max(int(counts[first] - rarest), 0) // 4
        longer = zip(ngrams[first:stop].tolist(), counts[first:stop].tolist(), strict=True)
        found = {each[-1]: n - foreign for each, n in longer if len(each) == len(context) + 1}
        return Counter(found), int(counts[first]) - foreign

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
