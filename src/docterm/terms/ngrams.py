"""An n-gram is the span from the start of one word or character to the end of a later one."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.memory import require_memory
from docterm.terms.spans import Spans, TermRows

_BYTES_PER_NGRAM = 16  # its span, its id and its sort key


def ngrams(
    units: TermRows,
    shortest: int,
    longest: int,
    keeps_short: bool = False,
    only: Array | None = None,
) -> TermRows:
    """The n-grams of each row, or of `only` some, shortest first.

    `keeps_short` keeps a row shorter than all of them.
    """
    bounds = units.rows[:-1], units.rows[1:]
    firsts, stops = bounds if only is None else (each.take(only) for each in bounds)
    rows = np.empty(len(firsts) + 1, np.int64)
    count = count_ngrams(firsts, stops, shortest, longest, keeps_short, rows)
    require_room_for_ngrams(count)
    starts, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    fill_ngrams(units.spans.starts, units.spans.ends, firsts, stops, shortest, rows, starts, ends)
    return TermRows(Spans(units.spans.buffer, starts, ends), rows)


def require_room_for_ngrams(count: int) -> None:
    require_memory(count * _BYTES_PER_NGRAM, "The n-grams of one document")


@kernel
def count_ngrams(
    firsts: Array, stops: Array, shortest: int, longest: int, keeps_short: bool, rows: Array
) -> int:
    count = rows[0] = 0
    for row in range(len(rows) - 1):
        length = stops[row] - firsts[row]
        top = min(longest, length)
        if top >= shortest:
            count += ((top - shortest + 1) * (2 * length + 2 - shortest - top)) >> 1
        elif keeps_short and length:
            count += 1
        rows[row + 1] = count
    return count


@kernel
def fill_ngrams(
    unit_starts: Array,
    unit_ends: Array,
    firsts: Array,
    stops: Array,
    shortest: int,
    rows: Array,
    starts: Array,
    ends: Array,
) -> None:
    for row in range(len(rows) - 1):
        first, stop = firsts[row], stops[row]
        at, n = rows[row], min(shortest, stop - first)
        while at < rows[row + 1]:
            count, last = stop - first - n + 1, first + n - 1
            for step in range(count):
                starts[unsigned(at + step)] = unit_starts[unsigned(first + step)]
            for step in range(count):
                ends[unsigned(at + step)] = unit_ends[unsigned(last + step)]
            at += count
            n += 1
