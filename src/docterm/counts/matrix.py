"""Write batches of sorted rows into one CSR matrix, each entry once."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from docterm.counts.rows import SortedRows
from docterm.runtime.arrays import Array, Csr
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map

LARGEST_SHORT_INDEX = 2**31 - 1
_WORTH_THREADS = 200_000


class Matrix(NamedTuple):
    """A CSR matrix as bare arrays, for the stages that have no need of SciPy."""

    indptr: Array
    indices: Array
    data: Array
    width: int

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    def to_scipy(self, as_array: bool = True) -> Csr:
        # SciPy's constructor checks its arguments for longer than one document takes in all.
        empty = _empty_scipy(as_array)
        matrix = object.__new__(type(empty))
        matrix.__dict__.update(empty.__dict__)
        matrix.indptr, matrix.indices, matrix.data = self.indptr, self.indices, self.data
        matrix._shape = (len(self.indptr) - 1, self.width)
        return matrix


def index_type(largest: int) -> type[np.signedinteger[Any]]:
    return np.int32 if largest <= LARGEST_SHORT_INDEX else np.int64


def assemble(
    blocks: list[SortedRows],
    width: int,
    dtype: np.dtype[Any],
    finish_rows: Callable[[Array, Array, Array], None] | None,
    n_jobs: int | None,
) -> Matrix:
    """Empties `blocks`. `finish_rows(indptr, indices, data)` weights rows still in the cache."""
    entries = height = 0
    for block in blocks:
        entries += block.entries
        height += len(block.rows) - 1
    index = np.dtype(index_type(max(entries, width, height)))
    require_memory(entries * (index.itemsize + dtype.itemsize), "The matrix")
    indptr, indices = np.zeros(height + 1, index), np.empty(entries, index)
    data = np.empty(entries, dtype)

    def write(placed: tuple[SortedRows, int, int]) -> None:
        block, first_row, first_entry = placed
        own_indptr = np.empty(len(block.rows), index)
        own_indptr[0] = first_entry
        block.write(first_entry, own_indptr[1:], indices, data)
        if finish_rows:
            finish_rows(own_indptr, indices, data)
        indptr[first_row : first_row + len(own_indptr)] = own_indptr

    def placed_blocks() -> Iterator[tuple[SortedRows, int, int]]:
        row = entry = 0
        blocks.reverse()
        while blocks:
            block = blocks.pop()
            yield block, row, entry
            row, entry = row + len(block.rows) - 1, entry + block.entries

    if len(blocks) == 1:
        write((blocks.pop(), 0, 0))
    else:
        list(ordered_map(write, placed_blocks(), n_jobs if entries > _WORTH_THREADS else 1))
    return Matrix(indptr, indices, data, width)


@cache
def _empty_scipy(as_array: bool) -> Csr:
    from scipy import sparse

    return (sparse.csr_array if as_array else sparse.csr_matrix)((1, 1))
