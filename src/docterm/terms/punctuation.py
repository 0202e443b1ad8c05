"""Punctuation, and a text's two ends, as tokens. To a classifier "why?" is not "why."."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import kernel
from docterm.terms.characters import KIND, SPACE, CharacterTables
from docterm.terms.spans import Spans, TermRows
from docterm.terms.utf8 import decode


def with_punctuation(words: TermRows, texts: Spans, tables: CharacterTables) -> TermRows:
    """Add each visible character between the words, and the line ends around a non-empty text."""
    most = len(words.spans.starts) + len(texts.buffer) + len(words.rows)
    starts, ends = np.empty(most, np.uint32), np.empty(most, np.uint32)
    rows = np.empty_like(words.rows)
    count = fill_gaps(*texts, *words.spans[1:], words.rows, tables.entries, starts, ends, rows)
    return TermRows(Spans(texts.buffer, starts[:count], ends[:count]), rows)


@kernel
def fill_gaps(
    text: Array,
    text_starts: Array,
    text_ends: Array,
    word_starts: Array,
    word_ends: Array,
    word_rows: Array,
    entries: Array,
    starts: Array,
    ends: Array,
    rows: Array,
) -> int:
    count = rows[0] = 0
    for row in range(len(text_starts)):
        at, text_end = signed(text_starts[row]), signed(text_ends[row])
        rows[row + 1] = count
        if at == text_end:
            continue
        starts[count], ends[count] = at - 1, at
        count += 1
        for word in range(word_rows[row], word_rows[row + 1] + 1):
            start, end = text_end, text_end + 1
            if word < word_rows[row + 1]:
                start, end = signed(word_starts[word]), signed(word_ends[word])
            while at < start:
                point, after = decode(text, at, start)
                starts[unsigned(count)], ends[unsigned(count)] = at, after
                count += (entries[unsigned(point)] & KIND) != SPACE
                at = after
            starts[unsigned(count)], ends[unsigned(count)] = start, end
            count += 1
            at = end
        rows[row + 1] = count
    return count
