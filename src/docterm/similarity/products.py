"""The largest entries in each row of a sparse matrix product, without the rest of it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix, index_type
from docterm.counts.validation import checked_matrix
from docterm.runtime.checks import check_count, check_number
from docterm.similarity.searcher import Searcher

if TYPE_CHECKING:
    from scipy.sparse import csr_array, csr_matrix


def top_k(
    A: Any, B: Any, k: int, min_score: float = 0, n_jobs: int | None = None
) -> "csr_array | csr_matrix":
    """`A @ B.T` with only the `k` highest entries of each row, and none below `min_score`.

    Of equal products, the earlier row of `B` wins. A zero is never stored. A negative product
    needs a negative `min_score`, and ranks below the zeros, as it does in the dense product.

    Parameters
    ----------
    A, B
        Sparse or dense matrices of equal width, each with a row for each document.
    k
        The most entries in each row of the result.
    min_score
        The least product that is kept.
    n_jobs
        The number of threads. `None` uses every core.

    Returns
    -------
    A `csr_matrix` if `A` is a SciPy matrix, and otherwise a `csr_array`.
    """
    from scipy import sparse

    check_count("k", k)
    if not (isinstance(min_score, float | np.floating) and min_score == -math.inf):
        check_number("min_score", min_score, -math.inf)
    queries = checked_matrix(A, "A")
    rows = queries if B is A else checked_matrix(B, "B")
    if queries.width != rows.width:
        raise ValueError(
            f"A has {queries.width:,} columns and B has {rows.width:,}. Make both with the same "
            "fitted vectoriser, and pass B with a row per document, not transposed."
        )
    dtype = np.result_type(queries.data, rows.data)
    _check_no_overflow(queries, rows, dtype)
    hits = Searcher.of(rows, n_jobs).best(queries, k, min_score, n_jobs)
    index = index_type(max(len(hits), queries.height, rows.height))
    indptr = offsets_of(np.bincount(hits.query, minlength=queries.height)).astype(index)
    best = Matrix(indptr, hits.document.astype(index), hits.score.astype(dtype), rows.height)
    product = best.to_scipy(as_array=not isinstance(A, sparse.spmatrix))
    product.has_sorted_indices = False
    product.sort_indices()
    return product


def _check_no_overflow(queries: Matrix, rows: Matrix, dtype: np.dtype[Any]) -> None:
    left, right = (
        float(max(each.data.max(initial=0), -each.data.min(initial=0))) for each in (queries, rows)
    )
    if left * right * int(np.diff(queries.indptr).max(initial=0)) > float(np.finfo(dtype).max):
        raise ValueError(f"The products of A and B could overflow {dtype}. Scale the rows down.")
