"""Each document's heaviest words and phrases.

Where a term is a stem, a phrase or a fragment of a word, it is read back from the text.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import chunks
from docterm.batches.documents import Batch
from docterm.batches.strings import Strings, offsets_of
from docterm.counts.columns import Buckets
from docterm.counts.matrix import Matrix
from docterm.inspection.buckets import column_terms
from docterm.inspection.phrase_edges import pairs_among, recomposed, segments_of, unbroken
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.heap import drain, offer
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.threads import ordered_map
from docterm.terms.ngrams import ngrams
from docterm.terms.spans import Spans, TermRows
from docterm.terms.table import MISSING, TermTable
from docterm.vectorize.vectorizer import Vectorizer

Keywords = list[tuple[str, float]]

_UNSEEN = -1


class KeywordRows(NamedTuple):
    """Document `i` has the phrases and weights from `rows[i]` up to `rows[i + 1]`."""

    rows: Array
    phrases: list[str]
    weights: Array


class Occurrences(NamedTuple):
    """A batch's terms. Term `t` has the words from `first_words[t]` up to `word_stops[t]`."""

    places: Spans
    rows: Array
    columns: Array  # `MISSING` where it would not make a readable phrase
    first_words: Array
    word_stops: Array
    word_ids: Array  # equal for two forms of one stem


def keywords(vectorizer: Vectorizer, documents: Any, k: int) -> list[Keywords]:
    """Heaviest first. Of equal weights, the phrase of fewer words is first, then the lower term."""
    found = []
    for rows, phrases, weights in keyword_rows(vectorizer, documents, k):
        pairs = list(zip(phrases, weights.tolist(), strict=True))
        found += [pairs[start:end] for start, end in pairwise(rows.tolist())]
    return found


def keyword_rows(vectorizer: Vectorizer, documents: Any, k: int) -> Iterator[KeywordRows]:
    """Consecutive blocks of documents."""
    check_count("k", k)
    vectorizer.prepare()

    def heaviest(batch: Batch) -> KeywordRows | Matrix:
        matrix = vectorizer.transform_batch(batch)
        if (found := _occurrences(vectorizer, batch)) is None:
            return heaviest_entries(matrix, k)
        return _heaviest_phrases(matrix, found, k)

    # Hashed columns are named from the documents, which are therefore read twice.
    for part in chunks(documents) if isinstance(vectorizer.fixed_columns, Buckets) else [documents]:
        batches = vectorizer.analyzer.batches(part)
        for top in ordered_map(heaviest, batches, vectorizer.settings.n_jobs):
            if isinstance(top, Matrix):
                yield KeywordRows(top.indptr, column_terms(vectorizer, top.indices, part), top.data)
            else:
                yield top


def heaviest_entries(matrix: Matrix, k: int) -> Matrix:
    """Each row's `k` heaviest entries, heaviest first."""
    indptr, indices, data, width = matrix
    room = min(k, int(np.diff(indptr).max(initial=1)))
    top = Matrix(np.empty_like(indptr), np.empty_like(indices), np.empty(len(data)), width)
    heap = np.empty(room), np.empty(room, np.int64)
    count = _heaviest(indptr, indices, data.astype(float, copy=False), *heap, *top[:3])
    return top._replace(indices=top.indices[:count], data=top.data[:count])


def _occurrences(vectorizer: Vectorizer, batch: Batch) -> Occurrences | None:
    """`None` if the terms can be read as they are."""
    analyzer, columns = vectorizer.analyzer, vectorizer.fitted.columns
    shortest, longest = analyzer.options.ngram_range
    if analyzer.options.analyzer != "word":
        return None
    tokens, is_text = analyzer.words(batch), isinstance(batch, Strings)
    places = tokens.spans if is_text else tokens.spans.joined()
    pairs = pairs_among(places)
    if longest == 1 and not analyzer.options.stem and not len(pairs):
        return None
    is_cut = np.zeros(len(places.starts), bool)
    if len(pairs):
        places, is_cut = segments_of(places, pairs, vectorizer.fitted)
    is_fragment = (places.ends - places.starts) > (tokens.spans.ends - tokens.spans.starts)
    is_fragment[pairs] = True
    kept = analyzer.is_content(tokens.spans)
    words, shown = tokens.select(kept), TermRows(places, tokens.rows).select(kept)
    terms, rows = analyzer.word_ngrams(analyzer.stemmed(words))
    numbers = np.arange(len(words.spans.starts) + 1, dtype=np.uint32)
    by_number = TermRows(Spans(places.buffer, numbers[:-1], numbers[1:]), words.rows)
    _, firsts, stops = ngrams(by_number, shortest, longest).spans
    places, ids = ngrams(shown, shortest, longest).spans, columns.ids(terms)
    is_readable, phrases = ids != MISSING, np.flatnonzero(stops - firsts > 1)
    if is_text:
        is_readable[phrases] &= unbroken(places.take(phrases), analyzer.tables)
    if len(pairs) and shortest == 1:  # a fragment speaks for its own segment, and for no more
        fragments = offsets_of(is_fragment[kept])
        is_readable[phrases] &= fragments[stops[phrases]] == fragments[firsts[phrases]]
        is_readable &= ~is_cut[kept][firsts]
    ids = np.where(is_readable, ids >> columns.with_sign, MISSING)
    word_ids = TermTable.distinct(analyzer.stemmed(shown).spans)[0]
    return Occurrences(places, rows, ids, firsts, stops, word_ids)


def _heaviest_phrases(matrix: Matrix, terms: Occurrences, k: int) -> KeywordRows:
    """As in `readable_phrases`, no two share a word. Its Python loop is too slow for every row."""
    longest = int(np.diff(matrix.indptr).max(initial=1))
    k, rows = min(k, longest), np.zeros(matrix.height + 1, np.int64)
    room = min(len(matrix.data), k * matrix.height)
    chosen, weights = np.empty(room, np.int64), np.empty(room)
    indptr, indices = (each.astype(np.int64) for each in matrix[:2])
    heap, ranked = ((np.empty(longest), np.empty(longest, np.int64)) for _ in range(2))
    scratch = np.full(len(terms.word_ids), _UNSEEN), np.empty(longest, np.int64), *heap, *ranked
    _choose(indptr, indices, matrix.data.astype(float), terms, k, *scratch, rows, chosen, weights)
    phrases = terms.places.take(chosen[: rows[-1]]).to_strings().to_list()
    phrases = [recomposed(" ".join(each.split())) for each in phrases]
    return KeywordRows(rows, phrases, weights[: rows[-1]])


@kernel
def _heaviest(
    indptr: Array,
    indices: Array,
    data: Array,
    scores: Array,
    ids: Array,
    top_indptr: Array,
    top_indices: Array,
    top_data: Array,
) -> int:
    count = top_indptr[0] = 0
    for row in range(len(indptr) - 1):
        size = 0
        for at in range(indptr[row], indptr[row + 1]):
            size = offer(scores, ids, size, data[at], indices[at])
        count = top_indptr[row + 1] = drain(scores, ids, size, top_data, top_indices, count)
    return count


@kernel
def _choose(
    indptr: Array,
    indices: Array,
    data: Array,
    terms: Occurrences,
    k: int,
    row_that_took: Array,
    first_occurrence: Array,
    heap_weights: Array,
    heap_ranks: Array,
    ranked_weights: Array,
    ranks: Array,
    rows: Array,
    chosen: Array,
    weights: Array,
) -> None:
    """Take each row's heaviest terms in turn, passing over any that has a word already taken."""
    count = 0
    for row in range(len(indptr) - 1):
        start, entries, size = indptr[row], indptr[row + 1] - indptr[row], 0
        for entry in range(entries):
            first_occurrence[entry] = _UNSEEN
        for term in range(terms.rows[row], terms.rows[row + 1] if entries else 0):
            entry = _entry_of(indices, start, entries, signed(terms.columns[term]))
            if indices[start + entry] == terms.columns[term] and first_occurrence[entry] == _UNSEEN:
                first_occurrence[entry] = term
                length = signed(terms.word_stops[term]) - terms.first_words[term]
                rank = length * entries + entry  # settles ties: fewer words, then the lower column
                size = offer(heap_weights, heap_ranks, size, data[start + entry], rank)
        drain(heap_weights, heap_ranks, size, ranked_weights, ranks, 0)
        for place in range(size):
            term = first_occurrence[ranks[place] % entries]
            if _take_words(terms, term, row, row_that_took):
                chosen[count], weights[count] = term, ranked_weights[place]
                count += 1
                if count - rows[row] == k:
                    break
        rows[row + 1] = count


@inline
def _entry_of(indices: Array, start: int, entries: int, column: int) -> int:
    """The row's last entry whose column is no higher, or else its first."""
    entry = 0
    while entries > 1:
        half = entries >> 1
        entry += half * (indices[unsigned(start + entry + half)] <= column)
        entries -= half
    return entry


@inline
def _take_words(terms: Occurrences, term: int, row: int, row_that_took: Array) -> bool:
    for word in range(terms.first_words[term], terms.word_stops[term]):
        if row_that_took[terms.word_ids[word]] == row:
            return False
    for word in range(terms.first_words[term], terms.word_stops[term]):
        row_that_took[terms.word_ids[word]] = row
    return True
