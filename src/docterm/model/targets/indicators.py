"""Labels that come as a 0/1 column for each class: a matrix, a frame or lists of one length."""

from numbers import Real
from typing import Any

import numpy as np

from docterm.batches.containers import as_list, column_names
from docterm.runtime.arrays import Csr


def as_indicators(labels: Any) -> tuple[list[Any], Csr] | None:
    """The classes' names, and which rows have each. `None` if the labels have another form."""
    names = column_names(labels)
    if names is not None:
        if len(names) < 2:
            return None
        if len(set(map(str, names))) < len(names):
            raise ValueError(f"The labels have the columns {names}. Give each a name of its own.")
        columns = np.array([as_list(labels[name]) for name in names], object)
        are_numbered = all(isinstance(name, int) for name in names)
        return _checked(names if are_numbered else list(map(str, names)), columns.T)
    if hasattr(labels, "tocsr") or (isinstance(labels, np.ndarray) and labels.ndim == 2):
        is_one_column = isinstance(labels, np.ndarray) and labels.shape[1] == 1
        return None if is_one_column else _checked(list(range(labels.shape[1])), labels)
    rows = as_list(labels)
    is_listed = (isinstance(row, list | tuple | np.ndarray) for row in rows)
    if not rows or not all(is_listed) or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return None
    if not all(isinstance(cell, Real | np.bool_) for cell in rows[0]):
        return None
    cells = np.array(rows)
    return _checked(list(range(cells.shape[1])), cells) if np.isin(cells, (0, 1)).all() else None


def _checked(names: list[Any], cells: Any) -> tuple[list[Any], Csr]:
    from scipy import sparse

    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "biuf":
        is_flag = np.frompyfunc(lambda c: isinstance(c, Real | np.bool_) and c in (0, 1), 1, 1)
        given, cells = cells, np.where(is_flag(cells).astype(bool), cells.astype(object), 2)
        cells = cells.astype(np.int8)
    else:
        given = cells if isinstance(cells, np.ndarray) else sparse.csr_array(cells)
    has = sparse.csr_array(cells, copy=True)
    has.sum_duplicates()
    has.eliminate_zeros()
    if len(wrong := np.flatnonzero(has.data != 1)):
        row, column = np.searchsorted(has.indptr, wrong[0], "right") - 1, has.indices[wrong[0]]
        raise ValueError(
            f"The labels are a matrix or a table, so each cell must be 0 or 1, and column "
            f"{names[column]!r} has {np.asarray(given[row, column]).item()!r} in row {row}. "
            "Correct it, or pass only the one column of labels."
        )
    return names, has
