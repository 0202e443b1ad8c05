"""Snowball stems, computed once for each distinct word."""

import threading

import numpy as np

from docterm.batches.strings import Strings
from docterm.terms.spans import Spans
from docterm.terms.table import TermTable

_MOST_REMEMBERED = 2**20  # so that a stream of ever new words needs bounded memory


def check_language(language: object) -> None:
    import Stemmer

    try:
        Stemmer.Stemmer(language)
    except (AttributeError, KeyError, TypeError, UnicodeError):
        raise ValueError(
            f"stem={language!r} is not a Snowball language. "
            f"Choose from: {', '.join(Stemmer.algorithms())}."
        ) from None


class Stems(threading.local):
    """Each thread has its own stemmer and its own memory of the words that it has stemmed."""

    def __init__(self, language: str) -> None:
        import Stemmer

        self._stemmer = Stemmer.Stemmer(language, 0)
        self._words: TermTable | None = None

    def of(self, words: Spans) -> Spans:
        # Taken out while it changes, so that an interrupt cannot leave it half updated.
        table, self._words = self._words, None
        if table is None or table.size > _MOST_REMEMBERED:
            table, self._stems = TermTable(), Spans.of(Strings.from_list([]))
        known = table.size
        ids = table.add(words)
        if table.size > known:
            self._remember(self._stem(table.terms(known)), known)
        self._words = table
        return self._stems.take(ids)

    def _stem(self, words: Strings) -> Spans:
        # As bytes, because the stemmer cannot encode a lone surrogate.
        encoded = [word.encode("utf-8", "surrogatepass") for word in words.to_list()]
        return Spans.of(Strings.from_bytes(self._stemmer.stemWords(encoded)))

    def _remember(self, new: Spans, known: int) -> None:
        used = self._stems.ends[known - 1] if known else np.uint32(0)
        additions = new.buffer, new.starts + used, new.ends + used
        grown = []
        for array, at, addition in zip(self._stems, (used, known, known), additions, strict=True):
            end = int(at) + len(addition)
            array = array if end <= len(array) else np.resize(array, 2 * end)
            array[at:end] = addition
            grown.append(array)
        self._stems = Spans(*grown)
