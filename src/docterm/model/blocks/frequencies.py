"""How common each feature is among a fit's rows, before their labels are looked at."""

from typing import NamedTuple

import numpy as np

from docterm.model.blocks.packed import Packed, column_of, span
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed
from docterm.runtime.jit import kernel
from docterm.runtime.lanes import load_lanes, multiply_add, store_lanes, zero_lanes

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
    amounts = np.stack(np.broadcast_arrays(presence, counts[:, None]), 2, dtype=np.float32)
    _count(features.entries, features.bounds, amounts, totals.reshape(-1))
    return totals


@kernel
def _count(entries: Array, bounds: Array, amounts: Array, totals: Array) -> None:
    pair = zero_lanes((0, 0), totals)
    for row in range(len(bounds)):
        for block in range(bounds.shape[1]):
            (start, end), own = span(bounds, row, block), load_lanes(amounts[row, block], 0, pair)
            for at in range(start, end):
                place = 2 * signed(column_of(entries[at]))
                store_lanes(totals, place, multiply_add(1, own, load_lanes(totals, place, pair)))
