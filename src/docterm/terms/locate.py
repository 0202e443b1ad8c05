"""Where each term of one text lies in the original string."""

from typing import NamedTuple

import numpy as np

from docterm.batches.strings import Strings, offsets_of
from docterm.runtime.arrays import Array
from docterm.terms import characters as c
from docterm.terms.analyzer import Analyzer
from docterm.terms.characters import CharacterTables
from docterm.terms.fold import fold
from docterm.terms.letters import Letters
from docterm.terms.ngrams import ngrams
from docterm.terms.spans import Spans, TermRows


class Located(NamedTuple):
    """Term `i` of `spans` comes from `text[starts[i]:ends[i]]`."""

    spans: Spans
    starts: Array
    ends: Array


def locate(analyzer: Analyzer, text: str) -> Located:
    """The text's terms, in the analyzer's order."""
    folded = fold(Strings.encode([text]), analyzer.tables)
    terms = analyzer.terms(next(analyzer.batches([text]))).spans
    if analyzer.runs_python:
        places = _searched_for(terms, folded)
    elif analyzer.options.analyzer == "word":
        words = analyzer.without_stop_words(analyzer.split(folded))
        places = ngrams(words, *analyzer.options.ngram_range).spans
    else:
        places = analyzer.letter_ngrams(_in_place(analyzer.letters(folded), folded, analyzer)).spans
    characters, folded_bytes = _alignment(text, analyzer.tables)
    first = np.searchsorted(folded_bytes, places.starts.astype(np.int64) - 1, "right") - 1
    last = np.searchsorted(folded_bytes, places.ends.astype(np.int64) - 1, "left")
    starts, ends = characters.take(first, mode="clip"), characters.take(last, mode="clip")
    return Located(terms, np.minimum(starts, ends), ends)


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _alignment(text: str, tables: CharacterTables) -> tuple[Array, Array]:
    """Matching offsets in the text and in its folded bytes, between pieces that fold alone."""
    entries = tables.entries[_code_points(text)]
    kinds, folds = entries & c.KIND, entries >> c.FOLD_SHIFT
    vanishes = (folds > 0) & (tables.folds.starts[folds] == tables.folds.ends[folds])
    attached = ((entries & c.COMBINES) > 0) | (kinds >= c.EMOJI_TAG) | vanishes
    attached[1:] |= (kinds[:-1] == c.EMOJI_JOINER) & (kinds[1:] == c.EMOJI)
    attached[:1] = False
    edges = np.append(np.flatnonzero(~attached), len(text))
    utf8_offsets = offsets_of(_utf8_lengths(_code_points(text)))
    pieces = fold(Strings(Strings.encode([text]).data, utf8_offsets[edges]), tables)
    return edges, offsets_of(pieces.ends - pieces.starts)


def _utf8_lengths(points: Array) -> Array:
    return np.asarray(np.searchsorted([0x80, 0x800, 0x10000], points, "right") + 1)


def _in_place(letters: Letters, folded: Spans, analyzer: Analyzer) -> Letters:
    """The letters at their places in the folded text. A blank takes no room: it lies at the end
    of the letter before it as an n-gram's last, and at the start of the next as its first."""

    def is_letter(points: Array) -> Array:
        return np.asarray((analyzer.tables.entries[points] & c.KIND) != c.SPACE)

    source = _code_points(folded.to_strings().to_list()[0])
    offsets, kept = offsets_of(_utf8_lengths(source)) + 1, is_letter(source)
    laid_out = is_letter(_code_points("".join(letters.runs.spans.to_strings().to_list())))
    letters_so_far = np.cumsum(laid_out)
    starts = np.append(offsets[:-1][kept], offsets[-1])[letters_so_far - laid_out]
    ends = np.append(1, offsets[1:][kept])[letters_so_far]
    spans = Spans(folded.buffer, starts.astype(np.uint32), ends.astype(np.uint32))
    return Letters(TermRows(spans, letters.runs.rows), letters.first_runs)


def _searched_for(terms: Spans, folded: Spans) -> Spans:
    """A user's callable gives no offsets, so look for each term after the one before it.

    A term that is nowhere in the text comes from all of it.
    """
    text = folded.buffer[: folded.ends[0]].tobytes()
    places, start = [], 0
    for term in terms.to_strings().to_list():
        pieces = term.encode("utf-8", "surrogatepass").split() or [b""]
        later = text.find(pieces[0], start + 1)
        start = later if later >= 0 else text.find(pieces[0], 1)
        last = max(text.find(pieces[-1], start), start)
        places.append((start, last + len(pieces[-1])) if start >= 0 else (1, len(text)))
    starts, ends = np.array(places, np.uint32).reshape(-1, 2).T
    return Spans(folded.buffer, starts, ends)
