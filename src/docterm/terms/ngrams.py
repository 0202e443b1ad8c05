"""An n-gram is the span from the start of one word or character to the end of a later one."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel
from docterm.runtime.memory import require_memory
from docterm.terms.spans import Spans, TermRows

_BYTES_PER_NGRAM = 16  # its span, its id and its sort key


def ngrams(units: TermRows, shortest: int, longest: int, keeps_short: bool = False) -> TermRows:
    """Each row's n-grams, shortest first. `keeps_short` keeps a row shorter than all of them."""
    rows = np.empty_like(units.rows)
    count = _count(units.rows, shortest, longest, keeps_short, rows)
    require_memory(count * _BYTES_PER_NGRAM, "The n-grams of one document")
    starts, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    _fill(units.spans.starts, units.spans.ends, units.rows, shortest, rows, starts, ends)
    return TermRows(Spans(units.spans.buffer, starts, ends), rows)


@kernel
def _count(unit_rows: Array, shortest: int, longest: int, keeps_short: bool, rows: Array) -> int:
    count = rows[0] = 0
    for row in range(len(rows) - 1):
        length = unit_rows[row + 1] - unit_rows[row]
        top = min(longest, length)
        if top >= shortest:
            count += (top - shortest + 1) * (2 * length + 2 - shortest - top) >> 1
        elif keeps_short and length:
            count += 1
        rows[row + 1] = count
    return count


@kernel
def _fill(
    unit_starts: Array,
    unit_ends: Array,
    unit_rows: Array,
    shortest: int,
    rows: Array,
    starts: Array,
    ends: Array,
) -> None:
    for row in range(len(rows) - 1):
        first, stop = unit_rows[row], unit_rows[row + 1]
        at, n = rows[row], min(shortest, stop - first)
        while at < rows[row + 1]:
            for unit in range(first, stop - n + 1):
                starts[unsigned(at)] = unit_starts[unsigned(unit)]
                ends[unsigned(at)] = unit_ends[unsigned(unit + n - 1)]
                at += 1
            n += 1
