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
    padded = np.empty(len(ids) * 3 // 2 + _SHORTEST * len(rows), np.uint32)
    places, tables = np.empty(len(rows), np.int64), np.zeros((_TABLES, 3), np.int64)
    used = _pad(ids, rows, _UNCHANGED if columns is None else columns, padded, places, tables)
    for start, end, width in tables[:used].tolist():
        padded[start:end].reshape(-1, width).sort()
    count, entries = _unpad(padded, rows, int(with_sign), ids, places)
    keys = ids[:count] if 2 * count >= len(ids) else ids[:count].copy()
    return SortedRows(keys, places, int(with_sign), entries)


@inline
def _table_of(length: int) -> int:
    """Two tables for each power of two, so that a row is padded by at most half."""
    length = max(length, _SHORTEST) - 1
    shift: int = 62 - leading_zeros(length)
    return 2 * shift + (length >> shift & 1)


@kernel
def _pad(
    ids: Array, rows: Array, columns: Array, padded: Array, places: Array, tables: Array
) -> int:
    """Gives each row its place. Lists the start, end and width of each table, and counts them."""
    for row in range(len(rows) - 1):
        length = rows[row + 1] - rows[row]
        table = unsigned(_table_of(length))
        tables[table, 1] += 1
        tables[table, 2] = max(tables[table, 2], length)
    size = 0
    for table in range(_TABLES):
        height, tables[table, 0], tables[table, 1] = tables[table, 1], size, size
        size += height * tables[table, 2]
    for at in range(size):
        padded[at] = MISSING
    last = len(ids) - 1
    for row in range(len(rows) - 1):
        start, length = rows[row], rows[row + 1] - rows[row]
        table = unsigned(_table_of(length))
        to = places[row] = tables[table, 1]
        tables[table, 1] += tables[table, 2]
        if len(columns):
            for step in range(length):
                prefetch(columns, ids[unsigned(min(start + step + 48, last))])
                padded[unsigned(to + step)] = columns[ids[unsigned(start + step)]]
        else:
            for step in range(length):
                padded[unsigned(to + step)] = ids[unsigned(start + step)]
    used = 0
    for table in range(_TABLES):
        for field in range(3):
            tables[used, field] = tables[table, field]
        used += tables[table, 2] > 1
    return used


@kernel
def _unpad(
    padded: Array, rows: Array, sign_bits: int, keys: Array, places: Array
) -> tuple[int, int]:
    """Turns `places` into the rows' offsets in `keys`. Counts the keys, and the entries."""
    count = entries = 0
    for row in range(len(rows) - 1):
        start, length = places[row], rows[row + 1] - rows[row]
        places[row] = count
        while length and padded[unsigned(start + length - 1)] == MISSING:
            length -= 1
        for step in range(length):
            keys[unsigned(count + step)] = padded[unsigned(start + step)]
        for at in range(unsigned(start + 1), unsigned(start + length)):
            entries += padded[at] ^ padded[at - unsigned(1)] > unsigned(sign_bits)
        entries += length > 0
        count += length
    places[-1] = count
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
            count = (count & is_new - 1) + 1 - 2 * (key & sign_bits)
            indices[unsigned(entry)], counts[unsigned(entry)] = column, count
            previous = column
        indptr[row + 1] = entry + 1
