"""Arithmetic on dense rows in single precision."""

import numpy as np

from docterm.runtime.arrays import Array, Csr
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import summing_kernel
from docterm.runtime.threads import ordered_map

_ENTRIES_PER_TASK = 2**16
_SHORTEST = 1e-6  # anything less is the rounding error of a zero
_AHEAD, _PER_CACHE_LINE = 4, 16


def unit_rows(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.asarray(vectors * ((lengths > _SHORTEST) / np.maximum(lengths, _SHORTEST)))


def product(sparse: Csr, dense: Array, n_jobs: int | None) -> Array:
    """`sparse @ dense`. SciPy's runs on one thread, and waits for each row that it fetches."""
    result = np.zeros((sparse.shape[0], dense.shape[1]), np.float32)
    indptr, indices = sparse.indptr.astype(np.int64), sparse.indices.astype(np.int32, copy=False)
    dense = np.ascontiguousarray(dense, np.float32)
    step = len(result) * _ENTRIES_PER_TASK // (len(indices) + 1) + 1

    def add(first: int) -> None:
        _add_product(indptr[first:], indices, sparse.data, dense, result[first : first + step])

    list(ordered_map(add, range(0, len(result), step), n_jobs))
    return result


@summing_kernel
def _add_product(indptr: Array, indices: Array, data: Array, dense: Array, result: Array) -> None:
    width, last = dense.shape[1], len(indices) - 1
    for row in range(unsigned(len(result))):
        for at in range(indptr[row], indptr[signed(row) + 1]):
            coming = signed(indices[unsigned(min(at + _AHEAD, last))]) * width
            for line in range(0, width, _PER_CACHE_LINE):
                prefetch(dense, coming + line)
            weight, source = data[unsigned(at)], unsigned(indices[unsigned(at)])
            for column in range(unsigned(width)):
                result[row, column] += weight * dense[source, column]
