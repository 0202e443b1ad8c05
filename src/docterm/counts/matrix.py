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
_SHORT, _LONG = np.dtype(np.int32), np.dtype(np.int64)
_WORTH_THREADS = 100_000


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


def index_type(largest: int) -> np.dtype[Any]:
    return _SHORT if largest <= LARGEST_SHORT_INDEX else _LONG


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
    index = index_type(max(entries, width, height))
    require_memory(entries * (index.itemsize + dtype.itemsize), "The matrix")
    indices, data = np.empty(entries, index), np.empty(entries, dtype)

    def write(placed: tuple[SortedRows, int]) -> Array:
        block, first_entry = placed
        indptr = np.empty(len(block.rows), index)
        block.write(first_entry, indptr, indices, data)
        if finish_rows:
            finish_rows(indptr, indices, data)
        return indptr

    if len(blocks) == 1:
        return Matrix(write((blocks.pop(), 0)), indices, data, width)
    parts = ordered_map(write, _placed(blocks), n_jobs if entries > _WORTH_THREADS else 1)
    indptr = np.concatenate([np.zeros(1, index), *(part[1:] for part in parts)])
    return Matrix(indptr, indices, data, width)


def _placed(blocks: list[SortedRows]) -> Iterator[tuple[SortedRows, int]]:
    """Let go of each block as the matrix grows, so that both are never whole at once."""
    entry = 0
    blocks.reverse()
    while blocks:
        block = blocks.pop()
        yield block, entry
        entry += block.entries


@cache
def _empty_scipy(as_array: bool) -> Csr:
    from scipy import sparse

    return (sparse.csr_array if as_array else sparse.csr_matrix)((1, 1))
