"""From a batch's term ids to rows of counts, with their columns in order.

Each id becomes a key of its row and its column. NumPy's SIMD sort orders the keys, and then a
count is the length of a run of equal ones. Nothing here grows with the number of columns.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import kernel
from docterm.terms.table import MISSING

_UNCHANGED = np.empty(0, np.uint32)
_FEWEST_ROW_BITS = 5  # with fewer, there would be too many small sorts


class SortedRows(NamedTuple):
    keys: Array
    rows: Array
    column_bits: int
    sign_bits: int
    entries: int

    def write(self, first_entry: int, indptr: Array, indices: Array, counts: Array) -> None:
        """Write the rows into a matrix's arrays. `indptr` takes these rows' own."""
        mask = (1 << self.column_bits + self.sign_bits) - 1
        _write(self.keys, self.rows, mask, self.sign_bits, first_entry, indptr, indices, counts)


def sort_rows(
    ids: Array, rows: Array, width: int, with_sign: bool = False, columns: Array | None = None
) -> SortedRows:
    """Uses up `ids`. `columns` maps each id to its column, or to `MISSING`."""
    column_bits, sign_bits = int(width).bit_length(), int(with_sign)
    bits = column_bits + sign_bits
    keys = ids if bits <= 32 - _FEWEST_ROW_BITS else np.empty(len(ids), np.uint64)
    key_rows = np.empty(len(rows), np.int64)
    count = _make_keys(ids, rows, _UNCHANGED if columns is None else columns, bits, keys, key_rows)
    keys = keys[:count] if 2 * count >= len(keys) else keys[:count].copy()
    rows_in_a_sort = 1 << 8 * keys.itemsize - bits
    if len(rows) <= rows_in_a_sort:
        keys.sort()
    else:
        for start, end in pairwise([*key_rows[::rows_in_a_sort].tolist(), count]):
            keys[start:end].sort()
    entries = _count_entries(keys, key_rows, sign_bits)
    return SortedRows(keys, key_rows, column_bits, sign_bits, entries)


@kernel
def _make_keys(
    ids: Array, rows: Array, columns: Array, bits: int, keys: Array, key_rows: Array
) -> int:
    count = key_rows[0] = 0
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        for at in range(rows[row], rows[row + 1]):
            column = ids[unsigned(at)]
            if len(columns):
                prefetch(columns, ids[unsigned(min(at + 48, last))])
                column = columns[column]
            keys[unsigned(count)] = row << bits | column
            count += column != MISSING
        key_rows[row + 1] = count
    return count


@kernel
def _count_entries(keys: Array, rows: Array, sign_bits: int) -> int:
    entries = 0
    for row in range(len(rows) - 1):
        entries += rows[row + 1] > rows[row]
        for at in range(unsigned(rows[row] + 1), unsigned(rows[row + 1])):
            entries += keys[at] ^ keys[at - unsigned(1)] > unsigned(sign_bits)
    return entries


@kernel
def _write(
    keys: Array,
    rows: Array,
    mask: int,
    sign_bits: int,
    first_entry: int,
    indptr: Array,
    indices: Array,
    counts: Array,
) -> None:
    indptr[0] = first_entry
    entry = first_entry - 1
    for row in range(len(rows) - 1):
        previous, count = -1, 0
        for at in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            key = signed(keys[at]) & mask
            column = key >> sign_bits
            is_new = signed(column != previous)
            entry += is_new
            count = (count & is_new - 1) + 1 - 2 * (key & sign_bits)
            indices[unsigned(entry)], counts[unsigned(entry)] = column, count
            previous = column
        indptr[row + 1] = entry + 1
