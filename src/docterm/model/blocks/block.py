"""What every kind of block provides: a `Draft` while training, and a `Block` once fitted."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from docterm.batches.containers import as_list
from docterm.counts.matrix import Matrix
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.packed import Piece
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State

ColumnName: TypeAlias = str | None  # None where the input is plain texts
WeightsOf: TypeAlias = Callable[[Array], Array]  # from a block's columns to one output's weights


class Stretches(NamedTuple):
    """The parts of a score that come from stretches of a text."""

    starts: Array
    ends: Array
    parts: Array


class Block(ABC):
    """Turns one input column into features, saves itself, and says where each came from."""

    kind: ClassVar[str]
    is_text: ClassVar[bool] = False
    column: ColumnName

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def reading(self) -> Hashable:
        """Blocks that have the same value here can share a batch."""
        return id(self)

    def prepare(self) -> None:  # noqa: B027 (most blocks have nothing to build)
        """Build what `features` needs, before any thread starts."""

    @abstractmethod
    def batch(self, cells: Any, first_row: int) -> Any:
        """Read some cells on the caller's thread, into something that slices by rows."""

    @abstractmethod
    def features(self, batch: Any) -> Matrix:
        """Safe on many threads."""

    def attribute(self, cell: Any, weights_of: WeightsOf) -> Stretches | float:
        """The block's part in one score: by stretches of the text, or for the cell as a whole."""
        row = self.features(self.batch([cell], 0))
        return float((row.data * weights_of(row.indices)).sum())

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


class Survey(NamedTuple):
    summary: Any  # goes to `laid_out`, with those of the other shards
    kept: Any  # stays with the shard, for `pieces`


@dataclass(frozen=True, eq=False)
class Draft(ABC):
    """A block in training. Each shard is surveyed, and the surveys settle the columns.

    Only `gains` and `block` learn, each from one fit's rows.
    """

    column: ColumnName
    share: float  # of a row's squared length

    # Whether its columns are the same whichever rows are fitted, so that folds can share them.
    serves_any_rows: ClassVar[bool] = True
    is_text: ClassVar[bool] = False
    is_sparse: ClassVar[bool] = True  # whether a row has few of its columns

    @property
    def is_normalised(self) -> bool:
        return False

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def survey(self, cells: Any, is_whole: bool, n_jobs: int | None) -> Survey:
        """`is_whole` says that there is no other shard."""

    @abstractmethod
    def laid_out(self, summaries: Sequence[Any]) -> Self: ...

    @abstractmethod
    def pieces(self, kept: Any, n_jobs: int | None) -> list[Piece]: ...

    def gains(self, frequencies: Frequencies) -> Array:
        """What each column's values are multiplied by. Zero leaves the column out."""
        return np.ones(self.width, np.float32)

    @abstractmethod
    def block(self, frequencies: Frequencies) -> tuple[Block, Array]:
        """The fitted block, and which of the draft's columns it has."""


def distinct_cells(cells: Any) -> tuple[list[Any], Array]:
    """The different values, and which each cell has, so that each is read only once."""
    numbers: dict[Any, int] = {}
    codes = [numbers.setdefault(cell, len(numbers)) for cell in as_list(cells)]
    return list(numbers), np.array(codes, np.int64)
