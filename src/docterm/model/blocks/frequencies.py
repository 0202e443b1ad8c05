"""How common each feature is among a fit's rows, before their labels are looked at."""

from typing import NamedTuple

import numpy as np

from docterm.model.blocks.packed import Packed, column_of, span
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel

_ONE_TEXT = 1.01  # allows for rounding in the sum of a text's shares


class Frequencies(NamedTuple):
    """Of one block's columns."""

    df: Array  # the different texts that hold each; a text's rows share its count of one
    rows: Array
    documents: float  # all the different texts

    @property
    def is_shared(self) -> Array:
        """Whether more than one text holds the column, so that it is nobody's secret."""
        return np.asarray(self.df > _ONE_TEXT)


def count_columns(features: Packed, presence: Array, counts: Array, width: int) -> Array:
    """Columns × (df, rows). `presence` is rows × blocks: each row's share of its text."""
    totals = np.zeros((width, 2), np.float32)
    _count(features.entries, features.bounds, presence, counts.astype(np.float32), totals)
    return totals


@kernel
def _count(entries: Array, bounds: Array, presence: Array, counts: Array, totals: Array) -> None:
    for row in range(len(bounds)):
        for block in range(bounds.shape[1]):
            start, end = span(bounds, row, block)
            share, count = presence[row, block], counts[row]
            for at in range(start, end):
                column = unsigned(column_of(entries[at]))
                totals[column, 0] += share
                totals[column, 1] += count
