"""The features of docterm's own two blocks, words and characters, in one pass over a few texts.

One kernel runs the analyzer's own stages on buffers that are used again and again, so they stay in
the processor's cache. Nothing is sorted: each term is counted in an array with a place for every
column. The character n-grams of a word are looked up once, and kept for its next occurrence.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from docterm.counts.columns import Vocabulary
from docterm.counts.matrix import Matrix
from docterm.model.blocks.digests import fill_in_digests
from docterm.model.blocks.text import TextBlock, tally_words
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, pasted, summing_kernel
from docterm.terms.letters import lay_out_letters, repeat_ids
from docterm.terms.ngrams import count_ngrams, fill_ngrams
from docterm.terms.options import TermOptions
from docterm.terms.punctuation import fill_gaps
from docterm.terms.spans import PADDING, Spans, copy_spans
from docterm.terms.table import MISSING, SEEDS, empty_slots, probe, probe_scratch
from docterm.terms.words import UNSPACED, add_unspaced_pairs, find_edges, flag_bytes

_LOG_TF = np.log(np.arange(1024, dtype=np.float32).clip(1)) + 1
_KEPT_IDS_PER_BYTE = 16  # enough for the n-grams of as many words as the table holds
_LONGEST_NGRAM = 8
_CACHED_COLUMNS, _AHEAD = 2**15, np.uint64(32)  # with more columns, fetch so many ids ahead


class Terms(NamedTuple):
    """What the kernel needs of a block."""

    slots: Array
    idf: Array
    shortest: int
    longest: int
    digest_mask: int
    digests: Array
    digest_runs: Array

    @staticmethod
    def of(block: TextBlock) -> Terms:
        columns, digests, idf = block.vectorizer.fitted.columns, block.digests, block.idf
        assert isinstance(columns, Vocabulary)
        assert idf is not None
        lengths, mask = block.vectorizer.settings.terms.ngram_range, (1 << digests.bits) - 1
        return Terms(columns.table.slots, idf, *lengths, mask, digests.values, digests.run_starts)


class Rules(NamedTuple):
    """What it needs of a model's column."""

    entries: Array
    folded_letters: Array
    plain_runs: Array
    seeds: Array
    information: Array
    words: Terms
    letters: Terms

    @staticmethod
    def of(words: TextBlock, letters: TextBlock) -> Rules:
        tables = words.vectorizer.analyzer.tables
        tabled = tables.entries, tables.folded_letters, tables.plain_runs
        return Rules(*tabled, SEEDS, words.lexicon.information, Terms.of(words), Terms.of(letters))


class Entries(NamedTuple):
    """As a CSR matrix has them, with a row's columns in the order of their first occurrence."""

    indptr: Array
    indices: Array
    data: Array

    def first_row(self, width: int) -> Matrix:
        """A copy, with its columns in order."""
        order = self.indices[: self.indptr[1]].argsort()
        return Matrix(self.indptr[:2].copy(), self.indices[order], self.data[order], width)


class _Rows(NamedTuple):
    """Spans of a buffer, and where each text's start."""

    starts: Array
    ends: Array
    rows: Array


class Buffers(NamedTuple):
    """For any folded texts of up to some size in all. Most of it is never touched."""

    flags: Array
    words: _Rows
    tokens: _Rows
    joined: Array  # the tokens with a space between, and later the letters
    offsets: Array
    runs: Array
    ngrams: _Rows
    ids: Array
    numbers: Array  # of each word between spaces, among the kept ones
    new: Array
    probing: Array
    counts: Array  # all zero between texts
    kept: Array  # how many words are
    kept_slots: Array
    kept_rows: Array
    kept_ids: Array
    entries: tuple[Entries, Entries]  # of the words, and of the letters

    @staticmethod
    def of(rules: Rules, size: int) -> Buffers:
        """A byte gives at most two tokens, or one and a half letters with the blanks."""
        units, blocks = 2 * size + PADDING, (rules.words, rules.letters)
        of_words, of_letters = (terms.longest - terms.shortest + 1 for terms in blocks)
        ngrams = size * max(4 * of_words, 3 * of_letters) // 2 + PADDING

        def rows(count: int) -> _Rows:
            return _Rows(np.empty(count, "u4"), np.empty(count, "u4"), np.empty(size + 1, "i8"))

        def entries() -> Entries:
            return Entries(np.zeros(size + 1, "i4"), np.empty(ngrams, "i4"), np.empty(ngrams, "f4"))

        return Buffers(
            np.empty(size + PADDING, np.uint8),
            rows(units),
            rows(units),
            np.empty(3 * units, np.uint8),
            np.empty(units, np.int64),
            np.empty(units, np.int64),
            rows(ngrams),
            np.empty(ngrams, np.uint32),
            np.empty(units, np.uint32),
            np.empty(units, np.uint32),
            probe_scratch(),
            np.zeros(max(len(terms.idf) for terms in blocks) + 1, np.uint32),
            np.zeros(1, np.int64),
            empty_slots(size // 2),
            np.zeros(size + 1, np.int64),
            np.empty(ngrams + size * _KEPT_IDS_PER_BYTE, np.uint32),
            (entries(), entries()),
        )


def suit_one_pass(words: TextBlock, letters: TextBlock) -> bool:
    """Whether they have just the options that the kernel knows, as docterm's own blocks do."""
    known = TermOptions(punctuation=True), TermOptions(analyzer="char_wb")
    for block, options in zip((words, letters), known, strict=True):
        settings, analyzer = block.vectorizer.settings, block.vectorizer.analyzer
        weights, lengths = settings.weights, settings.terms.ngram_range
        if not (
            settings.terms == replace(options, ngram_range=lengths)
            and lengths[1] <= _LONGEST_NGRAM
            and (weights.tf_scheme, weights.norm, weights.log_base) == ("log", "l2", math.e)
            and weights.use_idf
            and not (settings.fixes_columns or analyzer.stop_words)
            and analyzer.tables.same_as(words.vectorizer.analyzer.tables)
        ):
            return False
    return words.column == letters.column and words.counts_words and not letters.counts_words


@summing_kernel
def find_features(texts: Spans, rules: Rules, work: Buffers, tallies: Array) -> None:
    """Fills the entries of both blocks and, unless they are empty, the tallies of the words."""
    text, height = texts.buffer, len(texts.starts)
    words, tokens = _split(texts, rules, work)
    id_rows = work.ngrams.rows[: height + 1]
    if tallies.size:
        count = words.rows[height]
        _look_up(text, words.starts[:count], words.ends[:count], rules.words, rules, work)
        tally_words(work.ids, words.rows[: height + 1], rules.information, tallies)

    _between_spaces(tokens, height, words)
    _keep_words(text, words.starts[: words.rows[height]], words.ends, rules, work)
    _repeat_kept(words.rows[: height + 1], work)
    _weigh(work.ids, id_rows, rules.letters.idf, work.counts, work.entries[1])

    count = tokens.rows[height]
    copy_spans(text, tokens.starts[:count], tokens.ends[:count], 1, work.joined, work.offsets)
    for token in range(count):
        tokens.starts[token], tokens.ends[token] = work.offsets[token], work.offsets[token + 1] - 1
    _ngram_ids(tokens, height, False, rules.words, rules, work)
    _weigh(work.ids, id_rows, rules.words.idf, work.counts, work.entries[0])


@pasted
def _split(texts: Spans, rules: Rules, work: Buffers) -> tuple[_Rows, _Rows]:
    """The words, and the tokens, which include punctuation."""
    (text, starts, ends), words, tokens = texts, work.words, work.tokens
    size, tabled = signed(ends[-1]) + 1, (rules.entries, rules.folded_letters, rules.plain_runs)
    flags = work.flags[: size + PADDING]
    seen = flag_bytes(text, size, *tabled, 1, flags)
    find_edges(flags, starts, ends, *_of_texts(words, len(ends)))
    if seen & UNSPACED:
        add_unspaced_pairs(flags, *_of_texts(words, len(ends)), *_of_texts(tokens, len(ends)))
        words, tokens = tokens, words
    found = _of_texts(words, len(ends))
    fill_gaps(text, starts, ends, *found, rules.entries, *_of_texts(tokens, len(ends)))
    return words, tokens


@inline
def _of_texts(spans: _Rows, height: int) -> tuple[Array, Array, Array]:
    return spans.starts, spans.ends, spans.rows[: height + 1]


@inline
def _between_spaces(tokens: _Rows, height: int, joined: _Rows) -> None:
    """Join the tokens that touch. Every visible character is in one, and so are a text's ends."""
    count = joined.rows[0] = 0
    for row in range(height):
        first, last, end = tokens.rows[row], tokens.rows[row + 1] - 1, 0
        for token in range(unsigned(first + 1), unsigned(max(last, 0))):
            joined.starts[unsigned(count)] = tokens.starts[token]  # it stays only if it is new
            count += tokens.starts[token] > end
            end = joined.ends[unsigned(count - 1)] = tokens.ends[token]
        joined.rows[row + 1] = count


@pasted
def _keep_words(text: Array, starts: Array, ends: Array, rules: Rules, work: Buffers) -> None:
    """Fills `work.numbers`, and keeps the ids of the character n-grams of each new word."""
    count, terms, kept_rows = len(starts), rules.letters, work.kept_rows
    has_slots = work.kept[0] + count <= len(work.kept_slots) // 3
    if not has_slots or kept_rows[work.kept[0]] + len(work.ids) > len(work.kept_ids):
        work.kept[0] = 0
        for slot in range(len(work.kept_slots)):
            work.kept_slots[slot] = 0
    kept, table = work.kept[0], (work.kept_slots, rules.seeds, work.probing)
    added = probe(text, starts, ends, 0, *table, kept, work.new, work.numbers)[1]
    if added:
        for word in range(added):
            starts[word], ends[word] = starts[work.new[word]], ends[work.new[word]]
        edges, laid_out = work.new, (work.joined, work.new, work.runs, work.offsets)
        lay_out_letters(text, starts[:added], ends[:added], rules.entries, True, False, *laid_out)
        letters = _Rows(edges, edges[1:], work.runs)
        _ngram_ids(letters, work.offsets[added], True, terms, rules, work)
        end, id_rows = kept_rows[kept], work.ngrams.rows
        for word in range(added):
            first, stop = id_rows[work.offsets[word]], id_rows[work.offsets[word + 1]]
            for at in range(unsigned(first), unsigned(stop)):
                work.kept_ids[unsigned(end)] = work.ids[at]
                end += work.ids[at] != MISSING
            kept_rows[kept + word + 1] = end
        work.kept[0] += added


@pasted
def _repeat_kept(word_rows: Array, work: Buffers) -> None:
    """Fills `work.ids` and `work.ngrams.rows` from the words' numbers."""
    offsets, numbers, kept_rows = work.offsets, work.numbers[: word_rows[-1]], work.kept_rows
    end = offsets[0] = 0
    for word in range(len(numbers)):
        start = kept_rows[numbers[word]]
        prefetch(work.kept_ids, start)
        end = offsets[word + 1] = end + kept_rows[1:][numbers[word]] - start
    repeat_ids(work.kept_ids, kept_rows, numbers, offsets, work.ids)
    for row in range(len(word_rows)):
        work.ngrams.rows[row] = offsets[word_rows[row]]


@pasted
def _ngram_ids(
    units: _Rows, height: int, keeps_short: bool, terms: Terms, rules: Rules, work: Buffers
) -> None:
    """Fills `work.ids` and `work.ngrams` from the units in `work.joined`."""
    firsts, stops = units.rows[:height], units.rows[1 : height + 1]
    starts, ends, rows = work.ngrams.starts, work.ngrams.ends, work.ngrams.rows[: height + 1]
    count = count_ngrams(firsts, stops, terms.shortest, terms.longest, keeps_short, rows)
    fill_ngrams(units.starts, units.ends, firsts, stops, terms.shortest, rows, starts, ends)
    _look_up(work.joined, starts[:count], ends[:count], terms, rules, work)


@pasted
def _look_up(
    text: Array, starts: Array, ends: Array, terms: Terms, rules: Rules, work: Buffers
) -> None:
    ids, table = work.ids[: len(starts)], (terms.slots, rules.seeds, work.probing)
    probe(text, starts, ends, 0, *table, -1, work.new, ids)
    if len(terms.digests):
        first = len(terms.idf) - len(terms.digests)
        mask, runs = terms.digest_mask, terms.digest_runs
        fill_in_digests(text, starts, ends, mask, terms.digests, runs, first, ids)


@inline
def _weigh(ids: Array, rows: Array, idf: Array, counts: Array, entries: Entries) -> None:
    """Count each row's ids, and give them log tf times idf, at unit length."""
    indptr, indices, data = entries
    unknown, end = np.uint32(len(idf)), 0
    for row in range(len(rows) - 1):
        start, counts[unknown] = end, 1  # so that it is never listed
        for at in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            if len(idf) > _CACHED_COLUMNS:
                prefetch(counts, ids[at + _AHEAD])
                prefetch(idf, ids[at + _AHEAD])
            column = min(ids[at], unknown)
            indices[unsigned(end)], count = column, counts[column]
            counts[column] = count + 1
            end += count == 0
        own, squares = range(unsigned(start), unsigned(end)), 0.0
        for entry in own:
            column = np.uint32(indices[entry])
            count, counts[column] = counts[column], 0
            tf = _LOG_TF[count] if count < len(_LOG_TF) else np.float32(1 + math.log(count))
            data[entry] = tf * idf[column]
        for entry in own:
            squares += data[entry] * data[entry]
        scale = 1 / math.sqrt(squares or 1)
        for entry in own:
            data[entry] *= scale
        indptr[row + 1] = end
    counts[unknown] = 0
