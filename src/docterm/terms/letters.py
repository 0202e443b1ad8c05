"""Lay out text as single characters, for character n-grams."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed, store_word, unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.lanes import load_lanes, store_lanes, zero_lanes
from docterm.terms.characters import KIND, SPACE, CharacterTables
from docterm.terms.ngrams import ngrams, require_room_for_ngrams
from docterm.terms.spans import PADDING, Spans, TermRows
from docterm.terms.table import TermTable
from docterm.terms.utf8 import decode

_BLANK = 0x20
_BLOCK = 32
_LANES = (0,) * _BLOCK


class Letters(NamedTuple):
    """Runs of characters that an n-gram may not leave, and the first run of each document."""

    runs: TermRows
    first_runs: Array


def split_letters(
    texts: Spans, tables: CharacterTables, by_word: bool, keeps_lone_space: bool
) -> Letters:
    """Each text with its white space squeezed or, `by_word`, each word between two spaces."""
    size = int(texts.ends[-1]) + 1 if len(texts.ends) else 1
    most = size * 3 // 2 + 2 if by_word else size
    buffer, edges = np.empty(most + PADDING, np.uint8), np.empty(most + 2, np.uint32)
    runs = np.empty((size // 2 if by_word else len(texts.ends)) + 2, np.int64)
    first_runs = np.empty(len(texts.ends) + 1, np.int64)
    count = lay_out_letters(
        *texts, tables.entries, by_word, keeps_lone_space, buffer, edges, runs, first_runs
    )
    spans = Spans(buffer, edges[:count], edges[1 : count + 1])
    return Letters(TermRows(spans, runs[: first_runs[-1] + 1]), first_runs)


@kernel
def lay_out_letters(
    text: Array,
    starts: Array,
    ends: Array,
    entries: Array,
    by_word: bool,
    keeps_lone_space: bool,
    buffer: Array,
    edges: Array,
    runs: Array,
    first_runs: Array,
) -> int:
    to = count = run = edges[0] = runs[0] = first_runs[0] = 0
    for document in range(len(starts)):
        at, end = signed(starts[document]), signed(ends[document])
        in_word, spaces = False, 0
        # By word, the line end after the text closes its last word.
        while at < end + by_word:
            point, after = decode(text, at, end)
            is_space = at == end or (entries[unsigned(point)] & KIND) == SPACE
            spaces = spaces + 1 if is_space else 0
            if by_word:
                blank, copied = in_word == is_space, not is_space
            else:
                copied = not is_space or (keeps_lone_space and spaces == 1)
                blank = not copied and spaces <= 1 + keeps_lone_space
                if blank and keeps_lone_space:  # a second space turns the first into a blank
                    count -= 1
                    to = signed(edges[count])
            if blank:
                buffer[unsigned(to)] = _BLANK
                to += 1
                count += 1
                edges[unsigned(count)] = to
                if in_word and by_word:
                    run += 1
                    runs[unsigned(run)] = count
            if copied:
                store_word(buffer, to, load_word(text, at))
                to += after - at
                count += 1
                edges[unsigned(count)] = to
            in_word, at = not is_space, after
        if not by_word:
            run += 1
            runs[run] = count
        first_runs[document + 1] = run
    return count


def ids_within_words(
    letters: Letters, ngram_range: tuple[int, int], ids_of: Callable[[Spans], Array]
) -> tuple[Array, Array]:
    """The id of every n-gram, and where each document's start. Each word is looked up once."""
    (buffer, starts, ends), runs = letters.runs
    numbers, firsts = TermTable.distinct(Spans(buffer, starts[runs[:-1]], ends[runs[1:] - 1]))
    spans, word_rows = ngrams(letters.runs, *ngram_range, keeps_short=True, only=firsts)
    word_ids = np.append(ids_of(spans), np.zeros(_BLOCK, np.uint32))
    offsets = offsets_of(np.diff(word_rows).take(numbers))
    require_room_for_ngrams(count := offsets.item(-1))
    ids = np.empty(count + _BLOCK, np.uint32)
    repeat_ids(word_ids, word_rows, numbers, offsets, ids)
    return ids[:count], offsets[letters.first_runs]


@kernel
def repeat_ids(
    word_ids: Array, word_rows: Array, numbers: Array, offsets: Array, ids: Array
) -> None:
    """Copies whole blocks, since a loop of each word's own length would be mispredicted."""
    like = zero_lanes(_LANES, ids)
    for word in range(len(numbers)):
        start, to = word_rows[numbers[word]], offsets[word]
        for block in range(0, offsets[word + 1] - to, _BLOCK):
            store_lanes(ids, to + block, load_lanes(word_ids, start + block, like))
