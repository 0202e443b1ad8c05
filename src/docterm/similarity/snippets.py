"""The short part of a document that best shows why it matches a query."""

from html import escape
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.text import printable
from docterm.terms.locate import locate
from docterm.terms.table import MISSING
from docterm.vectorize.vectorizer import Vectorizer

WIDTH = 160
_LONGEST_WORD = 20  # a window's edge moves this far to find a space, which some scripts lack


class Snippet(NamedTuple):
    """`text` is `document[start:end]`. Each match is a start and an end in `text`."""

    text: str
    start: int
    end: int
    matches: list[tuple[int, int]]

    def _repr_html_(self) -> str:
        edges = [0, *(edge for match in self.matches for edge in match), len(self.text)]
        pieces = (escape(printable(self.text[start:end])) for start, end in pairwise(edges))
        return "".join(f"<mark>{each}</mark>" if at % 2 else each for at, each in enumerate(pieces))


def snippet(vectorizer: Vectorizer, query: str, document: str, width: int = WIDTH) -> Snippet:
    """At most `width` characters around the rarest of the query's terms, or else the opening."""
    check_count("width", width)
    if not isinstance(query, str) or not isinstance(document, str):
        raise TypeError("A snippet needs the query and the document's text, each as one string.")
    analyzer, (columns, _, idf, _) = vectorizer.analyzer, vectorizer.fitted
    wanted = columns.ids(locate(analyzer, query).spans)
    spans, starts, ends = locate(analyzer, document)
    ids = columns.ids(spans)
    found = np.flatnonzero(np.isin(ids, wanted[wanted != MISSING]))
    found = found[np.argsort(starts[found], kind="stable")]
    starts, ends, ids = starts[found], ends[found], ids[found] >> columns.with_sign
    first, last = _best_stretch(starts, ends, ids, idf, width) if len(found) else (0, 0)
    start, end = _window(document, first, last, width)
    is_shown = (ends > start) & (starts < end)
    shown = (edges[is_shown].clip(start, end) - start for edges in (starts, ends))
    return Snippet(document[start:end], start, end, _merged(*shown))


def _best_stretch(
    starts: Array, ends: Array, ids: Array, idf: Array | None, width: int
) -> tuple[int, int]:
    """The first run of matches that fits the width and has the most idf in distinct terms."""
    places = np.arange(len(starts))
    stops = np.searchsorted(np.maximum.accumulate(ends), starts + width, "right").clip(places + 1)
    worth = np.zeros(len(starts))
    for term in np.unique(ids):
        so_far = np.append(0, np.cumsum(ids == term))
        worth += (so_far[stops] > so_far[places]) * (1 if idf is None else idf[term])
    best = worth.argmax()
    return int(starts[best]), min(int(ends[best : stops[best]].max()), int(starts[best]) + width)


def _window(document: str, first: int, last: int, width: int) -> tuple[int, int]:
    """Share the spare width between both sides of the matches, and cut between words."""
    start = max(min(first - (width - last + first) // 2, len(document) - width), 0)
    end = min(start + width, len(document))
    if start:
        before = range(start, min(first, start + _LONGEST_WORD) + 1)
        start = next((at for at in before if document[at - 1].isspace()), start)
    if end < len(document):
        after = range(end, max(last, end - _LONGEST_WORD, start + 1) - 1, -1)
        end = next((at for at in after if document[at].isspace()), end)
    return start, end


def _merged(starts: Array, ends: Array) -> list[tuple[int, int]]:
    """N-grams overlap, and a highlight should not."""
    matches: list[tuple[int, int]] = []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if matches and start <= matches[-1][1]:
            matches[-1] = matches[-1][0], max(end, matches[-1][1])
        else:
            matches.append((start, end))
    return matches
