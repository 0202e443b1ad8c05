"""What a fit's rows say about each column, before their labels are looked at."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from docterm.model.blocks.packed import Packed, column_of, span
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel

_NOBODY, _SEVERAL = 0, -1


@dataclass(frozen=True)
class Frequencies:
    """They add up over shards."""

    df: Array  # the rows that hold the column, each counted by its presence
    owners: Array  # how many different texts hold it: 0, 1, or more
    documents: float

    @staticmethod
    def of(rows: Packed, width: int, presence: Array, owners: Array) -> Frequencies:
        """`owners` is rows × blocks: a number that a text shares with its copies."""
        tallies = np.zeros((width, 2), np.int32)
        df, holder = tallies.view(np.float32)[:, 0], tallies[:, 1]
        _tally(rows.entries, rows.bounds, presence, owners, df, holder)
        counts = (holder != _NOBODY).astype(np.int32) + (holder == _SEVERAL)
        return Frequencies(df.copy(), counts, float(presence.sum(dtype=float)))

    def __add__(self, other: Frequencies) -> Frequencies:
        return Frequencies(
            self.df + other.df, self.owners + other.owners, self.documents + other.documents
        )

    def __getitem__(self, columns: slice | Array) -> Frequencies:
        return Frequencies(self.df[columns], self.owners[columns], self.documents)

    @property
    def is_shared(self) -> Array:
        """Whether the column tells of more than one text, so that it is nobody's secret."""
        return np.asarray(self.owners > 1)


@kernel
def _tally(
    entries: Array, bounds: Array, presence: Array, owners: Array, df: Array, holder: Array
) -> None:
    """`holder` takes one more than the number of a column's only owner."""
    for row in range(len(bounds)):
        for block in range(bounds.shape[1]):
            start, end = span(bounds, row, block)
            owner, amount = np.int32(owners[row, block] + 1), presence[row]
            for at in range(start, end):
                column = unsigned(column_of(entries[at]))
                df[column] += amount
                earlier = holder[column]
                is_only = (earlier == _NOBODY) | (earlier == owner)
                holder[column] = owner if is_only else _SEVERAL
