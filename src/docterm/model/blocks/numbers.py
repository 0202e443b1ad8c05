"""A column of numbers or dates, as a broken line through its quantiles. It is flat at both ends."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.model import constants
from docterm.model.blocks.block import Block, ColumnName
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class NumberBlock(Block):
    """A number is shared between the knots on each side. A last feature marks a missing one."""

    kind = "number"
    serves_any_rows = False

    column: ColumnName
    knots: Array = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def from_state(cls, column: ColumnName, state: State, download: bool) -> Self:
        knots = checked_array(state, "knots", np.float64, None)
        require(len(knots) and (np.diff(knots) > 0).all(), "knots")
        return cls(column, knots)

    def to_state(self) -> State:
        return {"knots": self.knots}

    @property
    def width(self) -> int:
        return len(self.knots) + 1

    def scan(self, cells: Any, is_whole: bool, n_jobs: int | None) -> tuple[Any, Array]:
        numbers = self.batch(cells, 0)
        present = np.sort(numbers[~np.isnan(numbers)])
        sample = present[:: len(present) // _SAMPLED + 1]
        return np.append(sample, present[-1:]), numbers

    def fitted(self, summaries: Sequence[Array]) -> Self:
        numbers = np.concatenate(summaries)
        knots = np.unique(numbers) if len(numbers) else self.knots
        if len(knots) > 2 * constants.NUMBER_KNOTS:
            # Distinct values take part too, in case most cells hold the same one.
            tail = constants.NUMBER_TAIL
            levels = np.linspace(tail, 1 - tail, constants.NUMBER_KNOTS)
            knots = np.quantile(np.append(numbers, knots), levels)
        return replace(self, knots=_rounded(knots))

    def batch(self, cells: Any, first_row: int) -> Array:
        return np.asarray(cells, float)

    def features(self, batch: Array) -> Matrix:
        places = np.interp(batch, self.knots, np.arange(len(self.knots)))
        return between_knots(np.where(np.isnan(batch), len(self.knots), places), self.width)

    def feature_names(self) -> list[str]:
        return [*(f"near {knot:g}" for knot in self.knots.tolist()), "missing"]


def between_knots(places: Array, width: int, amounts: Array | int = 1) -> Matrix:
    """Each row's amount, shared between the columns on either side of its place."""
    below = places.astype(np.int32)
    indices = np.stack([below, below + 1], 1).ravel()
    data = (np.stack([1 - (places - below), places - below]) * amounts).T.astype(np.float32).ravel()
    is_used = data > 0
    indptr = np.append(0, is_used.cumsum()[1::2]).astype(np.int32)
    return Matrix(indptr, indices[is_used], data[is_used], width)


def _rounded(knots: Array) -> Array:
    """To a small part of the gap to the nearest other knot, so that none is a row's own number."""
    knots = np.unique(knots)
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:]) if len(knots) > 1 else abs(knots) + 1
    steps = 10 ** np.floor(np.log10(nearest) - 1)
    return np.asarray(np.unique(np.round(knots / steps) * steps))
