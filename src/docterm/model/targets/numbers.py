"""A numeric target's values, as people write them."""

from typing import Any

import numpy as np

from docterm.model.blocks.cells import read_numbers
from docterm.model.blocks.inputs import column_names
from docterm.runtime.arrays import Array


def as_numbers(values: Any, documents: int | None = None, first_row: int = 0) -> Array:
    """Floats. `$1,200.50` is one, and a missing cell is an error, as is any other text."""
    if isinstance(values, str) or values is None:
        raise ValueError("There is no target. Pass a list or column with a number for each text.")
    is_wide = isinstance(values, np.ndarray) and values.size > len(values)
    if is_wide or len(column_names(values) or ()) > 1:
        raise ValueError("The target has several columns. Pass one, and fit a model for each.")
    is_ready = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    if is_ready and not np.isinf(values).any():
        numbers = values.astype(float).ravel()
    else:
        numbers = read_numbers(values, "The target", first_row)
    if documents is not None and len(numbers) != documents:
        raise ValueError(
            f"There are {documents:,} texts and {len(numbers):,} targets. Give one for each text."
        )
    if len(missing := np.flatnonzero(np.isnan(numbers))):
        raise ValueError(
            f"The target is missing in {len(missing):,} rows, first in row "
            f"{first_row + missing[0]}. Fill those in, or leave them out."
        )
    return np.asarray(numbers)
