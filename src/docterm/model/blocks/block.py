"""What every kind of block provides, in training and once it is fitted."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.packed import MatrixPiece, Piece
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State

ColumnName: TypeAlias = str | None  # None where the input is plain texts


class Stretches(NamedTuple):
    """The parts of a score that come from stretches of a text."""

    starts: Array
    ends: Array
    parts: Array


class Featurizer(ABC):
    """Makes one input column's features for training.

    Each shard of the rows is scanned, and the scans together settle the columns. All the folds
    share those, so whatever must not leak from held-out rows belongs in `gains` and `pruned`.
    """

    is_text: ClassVar[bool] = False
    is_sparse: ClassVar[bool] = True  # whether a row has few of its columns
    # If not, an evaluation fits it again for each fold.
    serves_any_rows: ClassVar[bool] = True

    column: ColumnName

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def is_normalised(self) -> bool:
        return False

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[Any, Any]:
        """A summary for `fitted`, and what the shard keeps for `pieces`.

        `is_whole` says that there is no other shard.
        """
        return None, cells

    def fitted(self, summaries: Sequence[Any]) -> Self:
        return self

    @abstractmethod
    def pieces(self, kept: Any, n_jobs: int | None) -> list[Piece]: ...

    def gains(self, frequencies: Frequencies) -> Array:
        """What each column's values are multiplied by, such as an idf. Zero leaves it out."""
        return np.ones(self.width, np.float32)

    @abstractmethod
    def pruned(self, frequencies: Frequencies) -> tuple[Block, Array]:
        """The block that a model keeps, and which of these columns it has."""


class Block(Featurizer):
    """Turns one input column into features, saves itself, and says where each came from."""

    kind: ClassVar[str]

    def pieces(self, kept: Any, n_jobs: int | None) -> list[Piece]:
        return [MatrixPiece(self.features(self.batch(kept, 0)))]

    def pruned(self, frequencies: Frequencies) -> tuple[Block, Array]:
        return self, np.arange(self.width)

    @property
    def reading(self) -> Hashable:
        """Blocks that have the same value here can share a batch."""
        return id(self)

    def prepare(self) -> None:
        """Build what `features` needs, before any thread starts."""

    @abstractmethod
    def batch(self, cells: Any, first_row: int) -> Any:
        """Read some cells on the caller's thread, into something that slices by rows."""

    @abstractmethod
    def features(self, batch: Any) -> Matrix:
        """Safe on many threads."""

    def attribute(self, cell: Any, row: Matrix, weights: Array) -> Stretches | float:
        """Its part in a score: by stretches of the text, or for the cell as a whole.

        `row` is the cell's features, and `weights` has one for each of its entries.
        """
        return float((row.data * weights).sum())

    def shown(self, cell: Any) -> Any:
        """What an explanation calls the part of a whole cell."""
        return cell

    @abstractmethod
    def feature_names(self) -> list[str]: ...

    @abstractmethod
    def to_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        """`download` allows fetching what the file only names."""
