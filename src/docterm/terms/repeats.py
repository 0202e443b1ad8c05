"""The n-grams inside a word depend only on the word, so a batch looks each word's up once."""

from collections.abc import Callable

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, store_word
from docterm.runtime.jit import kernel
from docterm.terms.letters import Letters
from docterm.terms.ngrams import ngrams, require_room_for_ngrams
from docterm.terms.spans import Spans
from docterm.terms.table import TermTable

_BLOCK = 16


def ids_within_words(
    letters: Letters, ngram_range: tuple[int, int], ids_of: Callable[[Spans], Array]
) -> tuple[Array, Array]:
    """The id of every n-gram, and where each document's start."""
    (buffer, starts, ends), runs = letters.runs
    numbers, firsts = TermTable.distinct(Spans(buffer, starts[runs[:-1]], ends[runs[1:] - 1]))
    spans, word_rows = ngrams(letters.runs, *ngram_range, keeps_short=True, only=firsts)
    word_ids = np.append(ids_of(spans), np.zeros(_BLOCK, np.uint32))
    offsets = offsets_of(np.diff(word_rows).take(numbers))
    require_room_for_ngrams(count := offsets.item(-1))
    ids = np.empty(count + _BLOCK, np.uint32)
    _repeat(word_ids.view(np.uint8), word_rows, numbers, offsets, ids.view(np.uint8))
    return ids[:count], offsets[letters.first_runs]


@kernel
def _repeat(word_ids: Array, word_rows: Array, numbers: Array, offsets: Array, ids: Array) -> None:
    """Copies whole blocks, since a loop of each word's own length would be mispredicted."""
    for word in range(len(numbers)):
        start, to = 4 * word_rows[numbers[word]], 4 * offsets[word]
        for block in range(0, 4 * offsets[word + 1] - to, 4 * _BLOCK):
            for step in range(0, 4 * _BLOCK, 8):
                store_word(ids, to + block + step, load_word(word_ids, start + block + step))
