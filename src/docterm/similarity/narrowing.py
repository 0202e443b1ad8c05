"""Drop a matrix's empty columns. Hashing can leave billions, too many to give each any room."""

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require


def narrowed(matrix: Matrix) -> tuple[Matrix, Array]:
    """The matrix with only its used columns and then one empty one, and their former numbers."""
    used, indices = np.unique(matrix.indices, return_inverse=True)
    narrow = matrix._replace(indices=indices.astype(matrix.indices.dtype), width=len(used) + 1)
    return narrow, np.append(used.astype(np.int64), matrix.width)


def narrow_columns(kept: Array | None, columns: Array) -> Array:
    """The columns' new numbers. Any that was dropped becomes the empty one."""
    if kept is None:
        return columns.astype(np.int64)
    places = np.searchsorted(kept, columns)
    return np.where(kept[places] == columns, places, len(kept) - 1)


def kept_from_state(state: State, width: int) -> Array | None:
    if state["kept_columns"] is None:
        return None
    kept = checked_array(state, "kept_columns", np.int64, None)
    require(kept[-1] == width and (kept[1:] > kept[:-1]).all(), "kept columns")
    return kept
