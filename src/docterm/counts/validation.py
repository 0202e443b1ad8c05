"""Check a user's matrix before a kernel, which checks no bounds, reads it."""

from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix, index_type


def checked_matrix(given: Any, name: str, copy: bool = False) -> Matrix:
    """`given` as rows of finite floats, with sorted, distinct columns and no stored zeros."""
    from scipy import sparse

    matrix = given if sparse.issparse(given) else np.asarray(given)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a matrix of real numbers, such as a vectoriser gives.")
    if matrix.ndim != 2:
        raise ValueError(f"{name} has shape {matrix.shape}. Pass a matrix with a row per document.")
    _check_structure(matrix, name)
    dtype = matrix.dtype if matrix.dtype == np.float32 else np.dtype(np.float64)
    # A new object, so that SciPy does not trust the flags that it cached on the user's.
    rows = sparse.csr_array(matrix if sparse.issparse(matrix) else matrix.astype(dtype))
    rows.data = np.array(rows.data, dtype, copy=copy or None)
    if not np.isfinite(rows.data).all():
        raise ValueError(f"{name} holds NaN or infinity. Replace those values.")
    if not rows.has_canonical_format or not rows.data.all():
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    index = index_type(max(rows.nnz, *rows.shape))
    indptr, indices = (
        np.require(array.copy() if copy else array, index, ("C", "W"))
        for array in (rows.indptr, rows.indices)
    )
    return Matrix(indptr, indices, np.require(rows.data, dtype, ("C", "W")), rows.shape[1])


def _check_structure(matrix: Any, name: str) -> None:
    """SciPy's own conversions write out of bounds when an index is out of range."""
    try:
        if hasattr(matrix, "indptr"):
            parts = matrix.data, matrix.indices, matrix.indptr
            type(matrix)(parts, shape=matrix.shape).check_format(full_check=True)
            if (np.diff(matrix.indptr) < 0).any():
                raise ValueError("its index pointers decrease")
        elif hasattr(matrix, "coords"):
            type(matrix)((matrix.data, matrix.coords), shape=matrix.shape)
    except ValueError as error:
        raise ValueError(
            f"{name} has indices out of range for its shape {matrix.shape} ({error}). Rebuild it."
        ) from None
