"""A corner of a matrix as a labelled table. The whole is never made dense."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.inspection.notebook import html_table
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.text import printable


@dataclass(frozen=True, repr=False)
class Preview:
    """A corner of a matrix, which prints and displays as a table.

    Attributes
    ----------
    terms
        The names of the columns shown.
    values
        The corner, as a dense array.
    shape, entries
        The whole matrix's shape, and how many values it stores.
    sparse_bytes, dense_bytes
        The memory that it takes, and that it would take if it were dense.
    """

    terms: list[str]
    values: Array
    shape: tuple[int, int]
    entries: int
    sparse_bytes: int
    dense_bytes: int

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
        return "\n".join([*lines, self._summary()])

    def _repr_html_(self) -> str:
        header, *rows = self._cells()
        return html_table(header, rows, self._summary())

    def _cells(self) -> list[list[str]]:
        rows = [["", *map(printable, self.terms)]]
        for number, row in enumerate(self.values.tolist()):
            rows.append([str(number), *(f"{value:.3g}" if value else "." for value in row)])
        return rows

    def _summary(self) -> str:
        return (
            f"{self.shape[0]:,} × {self.shape[1]:,}, {self.entries:,} entries: "
            f"{_in_units(self.sparse_bytes)} sparse, {_in_units(self.dense_bytes)} if dense"
        )


def preview(X: Any, vectorizer: Any = None, rows: int = 5, columns: int = 10) -> Preview:
    """The first rows of a matrix, in the columns where they are heaviest, with its sizes.

    Parameters
    ----------
    X
        A matrix, sparse or dense.
    vectorizer
        The fitted vectoriser that made it. Without one, columns are numbered.
    rows, columns
        The most of each to show.
    """
    from scipy import sparse

    check_count("rows", rows)
    check_count("columns", columns)
    matrix = sparse.csr_array(X)
    head = matrix[:rows].tocoo()
    used, place = np.unique(head.col, return_inverse=True)
    shown = np.sort(np.argsort(-np.bincount(place, abs(head.data)), kind="stable")[:columns])
    corner = sparse.csr_array((head.data, (head.row, place)), shape=(head.shape[0], len(used)))
    terms = [f"#{column}" for column in used[shown]]
    if vectorizer is not None and getattr(vectorizer, "n_features", None) is None:
        names = vectorizer.get_feature_names_out()
        if len(names) != matrix.shape[1]:
            raise ValueError(
                f"X has {matrix.shape[1]:,} columns and the vectoriser {len(names):,}. "
                "Pass the vectoriser that made X."
            )
        terms = list(map(str, names[used[shown]]))
    sparse_bytes = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    dense_bytes = int(matrix.shape[0]) * int(matrix.shape[1]) * matrix.dtype.itemsize
    values = corner[:, shown].toarray()
    return Preview(terms, values, matrix.shape, matrix.nnz, sparse_bytes, dense_bytes)


def _in_units(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{size / 1000**power:,.{int(power > 0)}f} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"
