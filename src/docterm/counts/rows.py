"""From a batch's term ids to rows of counts, with their columns in order.

Rows of like length are padded into a table, whose rows NumPy sorts with SIMD in one call. A count
is then the length of a run of equal columns. Nothing here grows with the number of columns.
"""

from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import leading_zeros, prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.terms.table import MISSING

_UNCHANGED = np.empty(0, np.uint32)
_TABLES = 128
_SHORTEST = 8
_AHEAD = 48  # how many ids ahead to fetch a column


class SortedRows(NamedTuple):
    keys: Array  # a column, followed by its sign if it has one
    rows: Array
    sign_bits: int
    entries: int

    def write(self, first_entry: int, indptr: Array, indices: Array, counts: Array) -> None:
        """Write the rows into a matrix's arrays. `indptr` takes these rows' own."""
        _write(self.keys, self.rows, self.sign_bits, first_entry, indptr, indices, counts)


def sort_rows(ids: Array, rows: Array, with_sign: bool, columns: Array | None = None) -> SortedRows:
    """Uses up `ids`. `columns` maps each id to its column, or to `MISSING`."""
    if (
        len(rows) == 2 and rows.tolist() == [0, len(ids)] and columns is None
    ):  # one row is its own table
        padded, row_starts = ids, rows[:1]
        padded.sort()
    else:
        padded, row_starts = _sorted_tables(ids, rows, _UNCHANGED if columns is None else columns)
    key_rows = np.empty(len(rows), np.int64)
    count, entries = _unpad(padded, row_starts, rows, int(with_sign), ids, key_rows)
    keys = ids[:count] if 2 * count >= len(ids) else ids[:count].copy()
    return SortedRows(keys, key_rows, int(with_sign), entries)


def _sorted_tables(ids: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
    """The padded rows, each in order, and where each starts."""
    padded = np.empty(len(ids) * 3 // 2 + _SHORTEST * len(rows), np.uint32)
    row_starts, tables = np.empty(len(rows) - 1, np.int64), np.zeros((3, _TABLES), np.int64)
    used = _pad(ids, rows, columns, tables, padded, row_starts)
    for start, height, width in tables[:, :used].T.tolist():
        if width > 1:
            padded[start : start + height * width].reshape(height, width).sort()
    return padded, row_starts


@inline
def _table_of(length: int) -> np.uint64:
    """Two tables for each power of two, so that a row is padded by at most half."""
    length = max(length, _SHORTEST) - 1
    power = 63 - leading_zeros(length)
    is_in_upper_half = (length >> (power - 1)) & 1
    table: np.uint64 = unsigned(2 * (power - 2) + is_in_upper_half)
    return table


@kernel
def _pad(
    ids: Array, rows: Array, columns: Array, tables: Array, padded: Array, row_starts: Array
) -> int:
    """Copies each row into its table. Returns how many tables there are, up to the last in use."""
    starts, heights, widths = tables[0], tables[1], tables[2]
    for row in range(len(row_starts)):
        length = rows[row + 1] - rows[row]
        table = _table_of(length)
        heights[table] += 1
        widths[table] = max(widths[table], length)
    size = used = 0
    for number in range(_TABLES):
        starts[number] = size
        size += heights[number] * widths[number]
        used = number + 1 if heights[number] else used
        heights[number] = 0  # it grows again as the rows go in
    for at in range(size):
        padded[at] = MISSING
    last = len(ids) - 1
    for row in range(len(row_starts)):
        start, length = rows[row], rows[row + 1] - rows[row]
        table = _table_of(length)
        to = row_starts[row] = starts[table] + heights[table] * widths[table]
        heights[table] += 1
        if len(columns):
            for step in range(length):
                prefetch(columns, ids[unsigned(min(start + step + _AHEAD, last))])
                padded[unsigned(to + step)] = columns[ids[unsigned(start + step)]]
        else:
            for step in range(length):
                padded[unsigned(to + step)] = ids[unsigned(start + step)]
    return used


@kernel
def _unpad(
    padded: Array, row_starts: Array, rows: Array, sign_bits: int, keys: Array, key_rows: Array
) -> tuple[int, int]:
    """Copies the rows back with no `MISSING`. Counts the keys, and the entries that they make."""
    count = entries = key_rows[0] = 0
    for row in range(len(row_starts)):
        start, length = row_starts[row], rows[row + 1] - rows[row]
        while length and padded[unsigned(start + length - 1)] == MISSING:
            length -= 1
        for step in range(length):
            keys[unsigned(count + step)] = padded[unsigned(start + step)]
        for at in range(unsigned(start + 1), unsigned(start + length)):
            changed_bits = padded[at] ^ padded[at - unsigned(1)]
            entries += changed_bits > unsigned(sign_bits)  # more than the sign, so a new column
        entries += length > 0
        count += length
        key_rows[row + 1] = count
    return count, entries


@kernel
def _write(
    keys: Array,
    rows: Array,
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
            key = signed(keys[at])
            column = key >> sign_bits
            is_new = signed(column != previous)
            entry += is_new
            count_so_far = count & (is_new - 1)  # zero for a new column, with no branch
            count = count_so_far + (1 - 2 * (key & sign_bits))  # one less for a negative key
            indices[unsigned(entry)], counts[unsigned(entry)] = column, count
            previous = column
        indptr[row + 1] = entry + 1
