"""A column of categories: a feature for each value that more than one row has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.model import constants
from docterm.model.blocks.block import Block, ColumnName
from docterm.model.blocks.frequencies import Frequencies
from docterm.runtime.arrays import Array
from docterm.schema.cells import meaning_of
from docterm.storage.model_file import State, require

_UNSEEN = -1


@dataclass(frozen=True, eq=False)
class CategoryBlock(Block):
    """A missing cell counts as one more value. An unseen one has no feature."""

    kind = "category"

    column: ColumnName
    names: list[str]
    is_exact: bool = False  # in format 2, `1` is not `true`

    @classmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        require(all(isinstance(name, str) for name in state["names"]), "categories")
        return cls(column, list(state["names"]), bool(state["is_exact"]))

    def to_state(self) -> State:
        return {"names": self.names, "is_exact": self.is_exact}

    @property
    def width(self) -> int:
        return len(self.names)

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[set[str], Any]:
        return set(cells), cells

    def fitted(self, summaries: Sequence[set[str]]) -> Self:
        return replace(self, names=sorted(set(chain.from_iterable(summaries))))

    def gains(self, frequencies: Frequencies) -> Array:
        return (frequencies.rows >= constants.FEWEST_ROWS).astype(np.float32)

    def pruned(self, frequencies: Frequencies) -> tuple[Block, Array]:
        kept = np.flatnonzero(self.gains(frequencies))
        return replace(self, names=[self.names[at] for at in kept.tolist()]), kept

    def batch(self, cells: Any, first_row: int) -> Array:
        columns = {name: self._column(name) for name in set(cells)}
        return np.array(list(map(columns.__getitem__, cells)), np.int32)

    def features(self, batch: Array) -> Matrix:
        is_seen = batch != _UNSEEN
        ones = np.ones(np.count_nonzero(is_seen), np.float32)
        return Matrix(offsets_of(is_seen).astype(np.int32), batch[is_seen], ones, self.width)

    def feature_names(self) -> list[str]:
        return [name or "missing" for name in self.names]

    def _column(self, name: str) -> int:
        exact = self._columns.get(name)
        return self._by_meaning.get(meaning_of(name), _UNSEEN) if exact is None else exact

    @cached_property
    def _by_meaning(self) -> dict[str, int]:
        return {} if self.is_exact else {meaning_of(n): at for at, n in enumerate(self.names)}

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}
