"""A text's vector from a frozen encoder, as one more block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from docterm.batches import documents
from docterm.batches.containers import python_objects
from docterm.counts.matrix import Matrix
from docterm.model.blocks.block import Block, ColumnName, Stretches
from docterm.model.blocks.packed import MatrixPiece, Piece
from docterm.model.blocks.pretrained import Encoder
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

_ROWS_PER_PIECE = 4096


@dataclass(frozen=True, eq=False)
class EncoderBlock(Block):
    """Vectors are centred, since some encoders put all texts close to one another."""

    kind = "encoder"
    is_text = True
    is_sparse = False
    serves_any_rows = False

    column: ColumnName
    encoder: Encoder
    centre: Array
    scale: float = 1

    @classmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        encoder = Encoder.from_state(state["encoder"], download)
        centre = checked_array(state, "centre", np.float32, encoder.width)
        require(0 < state["scale"] < np.inf, "scale of the encoder")
        return cls(column, encoder, centre, float(state["scale"]))

    def to_state(self) -> State:
        return {"encoder": self.encoder.to_state(), "centre": self.centre, "scale": self.scale}

    @property
    def width(self) -> int:
        return len(self.centre)

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[Any, Array]:
        vectors = self.encoder.encode(cells)
        return (vectors.sum(0, dtype=float), len(vectors)), vectors

    def fitted(self, summaries: Sequence[tuple[Array, int]]) -> Self:
        sums, counts = zip(*summaries, strict=True)
        centre = np.sum(sums, 0) / sum(counts)
        spread = max(1 - float(np.square(centre).sum()), 1e-3) ** 0.5  # of unit vectors
        return replace(self, centre=centre.astype(np.float32), scale=1 / spread)

    def pieces(self, kept: Array, n_jobs: int | None) -> list[Piece]:
        parts = (kept[at : at + _ROWS_PER_PIECE] for at in range(0, len(kept), _ROWS_PER_PIECE))
        return [MatrixPiece(self.features(part)) for part in parts]

    def batch(self, cells: Any, first_row: int) -> Array:
        texts = documents.texts(python_objects(cells), first_row)
        return self.encoder.encode(texts, remembers=False)

    def features(self, batch: Array) -> Matrix:
        indptr = np.arange(len(batch) + 1, dtype=np.int32) * np.int32(self.width)
        indices = np.tile(np.arange(self.width, dtype=np.int32), len(batch))
        data = (batch - self.centre) * np.float32(self.scale)
        return Matrix(indptr, indices, data.ravel(), self.width)

    def attribute(self, cell: Any, row: Matrix, weights: Array) -> Stretches | float:
        """A mean of tokens is shared among them. The marks at the ends belong to all words."""
        whole, vector = float((row.data * weights).sum()), row.data / self.scale + self.centre
        found = self.encoder.token_parts(cell, vector) if cell else None
        if found is None:
            return whole
        (starts, ends), tokens = found[0].T, found[1]
        parts = (tokens * weights).sum(1) * self.scale
        parts += (whole - parts.sum()) / len(parts)  # the centre's part
        is_mark = starts == ends
        return Stretches(np.where(is_mark, 0, starts), np.where(is_mark, len(cell), ends), parts)

    def shown(self, cell: Any) -> str:
        return f"encoder {self.encoder.name}"

    def feature_names(self) -> list[str]:
        return [f"encoder {number}" for number in range(self.width)]
