"""Remember the best rows for the tail of a query: its commonest terms, with their proportions.

Queries that repeat, or fill in one template, end in the same long lists. Their rows tie or nearly
so, and no bound lets a search skip them. But if no term can lower a score, every hit either has a
term of the query's head or is among the `k` best for the tail alone, and those are found once.
"""

from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, mix, signed, unsigned
from docterm.runtime.jit import inline

NO_TAIL = 0
_MOST_SLOTS, _MOST_ROWS = 2**14, 2**20
_LARGEST_PROPORTION = 2.0**20
# Proportions count as equal when they differ by little more than rounding.
_SINGLE_STEPS, _DOUBLE_STEPS = 2.0**18, 2.0**40


class Tails(NamedTuple):
    """A tail's key picks one slot, where it replaces whatever was there."""

    steps: float
    read: Array  # the keys of tails that were read once, and are worth solving if they return
    solved: Array  # the keys of those whose best rows are known
    sizes: Array
    rows: Array


def no_tails(queries: int, k: int, dtype: np.dtype[np.generic]) -> Tails:
    slots = max(min(8 * queries - 7, _MOST_SLOTS, _MOST_ROWS // k), 1)
    steps = _SINGLE_STEPS if dtype == np.float32 else _DOUBLE_STEPS
    read, solved, sizes = (np.zeros(slots, np.int64) for _ in range(3))
    return Tails(steps, read, solved, sizes, np.empty((slots, k), np.uint32))


@inline
def longer_tail(tails: Tails, key: int, column: int, proportion: float) -> int:
    """The key of a tail with one more term, whose weight is `proportion` times the last term's."""
    if key == NO_TAIL or not 1 / _LARGEST_PROPORTION < proportion < _LARGEST_PROPORTION:
        return NO_TAIL
    rounded = int(proportion * tails.steps + 0.5)
    return int(signed(mix(mix(key ^ column, MULTIPLIER) ^ unsigned(rounded), MULTIPLIER)))


@inline
def slot_of(tails: Tails, key: int) -> int:
    """The key's low half, scaled to the number of slots."""
    return ((key & 0xFFFFFFFF) * len(tails.sizes)) >> 32


@inline
def is_solved(tails: Tails, key: int) -> bool:
    return bool(key != NO_TAIL and tails.solved[slot_of(tails, key)] == key)


@inline
def awaits_solving(tails: Tails, key: int) -> bool:
    return bool(key != NO_TAIL and tails.read[slot_of(tails, key)] == key)
