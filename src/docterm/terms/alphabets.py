"""Letters of two bytes, treated with no decoding: Latin, Greek, Cyrillic, Hebrew and Arabic.

A plain letter is one that folds to itself and combines with nothing.
"""

from itertools import groupby

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import bit_count, signed, trailing_zeros, unsigned
from docterm.runtime.jit import inline
from docterm.runtime.masks import range_mask
from docterm.terms.utf8 import FIRST_LEAD, FIRST_LONG_LEAD, TWO_BYTE_POINTS, TWO_BYTES

_RUNS = 2  # Greek's small letters are two runs, either side of the final sigma
_WORTH_MASKS = 3  # letters in a block
_NO_RUN = 0xFF  # a byte that UTF-8 never has


def plain_runs(is_plain: Array) -> Array:
    """For each lead byte: the first and last second byte of its longest runs of plain letters."""
    table = np.full((256, _RUNS, 2), _NO_RUN, np.uint8)
    for lead, first in enumerate(range(0, len(TWO_BYTE_POINTS), 64), 0xC2):
        seconds = zip(is_plain[first : first + 64].tolist(), range(0x80, 0xC0), strict=True)
        runs = [[*run] for plain, run in groupby(seconds, lambda each: each[0]) if plain]
        for number, run in enumerate(sorted(runs, key=len, reverse=True)[:_RUNS]):
            table[lead, number] = run[0][1], run[-1][1]
    return table.ravel()


def by_two_bytes(values: Array) -> Array:
    """A table for `two_bytes_at` to index, from one value for each of `TWO_BYTE_POINTS`."""
    table = np.zeros(2**16, values.dtype)
    table[TWO_BYTES] = values
    return table


@inline
def common_letters(data: Array, block: int, leads: int, runs: Array) -> int:
    """Most of those `leads` that start a plain letter. It reads one byte past the block."""
    letters, untried = 0, leads & range_mask(data, block, FIRST_LEAD, FIRST_LONG_LEAD - 1)
    while bit_count(untried) >= _WORTH_MASKS:
        # An alphabet lies under an even lead byte and the next.
        even_lead = signed(data[unsigned(block + trailing_zeros(untried))]) & ~1
        for half in range(2):
            lead = even_lead + half
            seconds, own = 0, range_mask(data, block, lead, lead)
            for run in range(_RUNS):
                at = 2 * (_RUNS * lead + run)
                seconds |= range_mask(data, block + 1, runs[unsigned(at)], runs[unsigned(at + 1)])
            letters |= untried & own & seconds
            untried &= ~own
    return letters
