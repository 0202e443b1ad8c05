"""A text's length, which rows of unit length lose. Ratings and prices often follow it."""

from dataclasses import dataclass
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from docterm.batches.containers import as_list
from docterm.counts.matrix import Matrix
from docterm.model.blocks.block import Block, ColumnName, Stretches
from docterm.model.blocks.numbers import between_knots
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State

_KNOTS = 2 ** np.arange(2, 16.5, 0.5)  # in characters; saved models depend on them


@dataclass(frozen=True, eq=False)
class LengthBlock(Block):
    """An empty text has no feature."""

    kind = "length"
    is_text = True

    column: ColumnName

    @classmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        return cls(column)

    def to_state(self) -> State:
        return {}

    @property
    def width(self) -> int:
        return len(_KNOTS)

    def batch(self, cells: Any, first_row: int) -> Array:
        texts = (c.decode(errors="replace") if isinstance(c, bytes) else c for c in as_list(cells))
        return np.array(
            [len(normalize("NFC", t).strip()) if isinstance(t, str) else 0 for t in texts]
        )

    def features(self, batch: Array) -> Matrix:
        places = np.interp(batch, _KNOTS, np.arange(self.width))
        return between_knots(places, self.width, batch > 0)

    def attribute(self, cell: Any, row: Matrix, weights: Array) -> Stretches:
        """All the words share it."""
        return Stretches(np.array([0]), np.array([len(cell)]), np.array([row.data @ weights]))

    def feature_names(self) -> list[str]:
        return [f"length near {knot:.0f}" for knot in _KNOTS.tolist()]
