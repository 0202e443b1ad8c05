"""Training rows in four bytes an entry: a column and a count. Weights are applied on the way.

An entry's value is its level times its row's factor times its column's gain. Factors and gains are
kept apart, so the same entries serve every fold. Features that are not counts, or too many columns,
take eight bytes: a column and a float.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import MULTIPLIER, float_from_bits, mix, prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel, summing_kernel
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map

CODE_BITS = 8
CODE_MASK = (1 << CODE_BITS) - 1
NARROW_COLUMNS = 1 << (32 - CODE_BITS)
_FLOAT_BITS, _LINE_BYTES = 32, 64
# A count's code is the count itself up to here. Each further code stands for 6% more.
_EXACT_COUNTS, _LOG_STEP = 128, 1 / 16
_CODES = np.arange(CODE_MASK + 1)
_LEVELS = (
    1 + np.log(_CODES.clip(1, _EXACT_COUNTS)) + _LOG_STEP * (_CODES - _EXACT_COUNTS).clip(0)
).astype(np.float32)
_LEVEL_BITS = _LEVELS.view(np.uint32)


class Piece(ABC):
    """One block's features for some consecutive rows."""

    def __init__(self, offsets: Array) -> None:
        self.offsets, self.height, self.size = offsets, len(offsets) - 1, int(offsets[-1])

    @abstractmethod
    def write(self, first_column: int, entries: Array, offsets: Array) -> None:
        """Fill at most `size` entries, and `offsets` with where each row lies in them."""


class MatrixPiece(Piece):
    """Features of any value."""

    def __init__(self, matrix: Matrix) -> None:
        super().__init__(matrix.indptr)
        self.matrix = matrix

    def write(self, first_column: int, entries: Array, offsets: Array) -> None:
        entries[:] = self.matrix.indices + first_column
        entries <<= np.uint64(_FLOAT_BITS)
        entries |= self.matrix.data.astype(np.float32, copy=False).view(np.uint32)
        offsets[:] = self.offsets


class Packed(NamedTuple):
    """Row `i` has, for block `b`, the entries from `bounds[i, b, 0]` up to `bounds[i, b, 1]`."""

    entries: Array
    bounds: Array
    factors: Array  # rows × blocks

    @staticmethod
    def of(
        blocks: Sequence[list[Piece]], edges: Sequence[int], height: int, n_jobs: int | None
    ) -> Packed:
        """Empties the lists of pieces as it goes, so that both forms are never whole at once."""
        assert all(sum(piece.height for piece in pieces) == height for pieces in blocks)
        size = sum(piece.size for pieces in blocks for piece in pieces)
        are_counts = not any(isinstance(p, MatrixPiece) for pieces in blocks for p in pieces)
        kind = np.dtype(np.uint32 if are_counts and edges[-1] < NARROW_COLUMNS else np.uint64)
        require_memory(size * (kind.itemsize - 4), "The features", "Train on fewer rows.")
        entries, bounds = np.empty(size, kind), np.empty((height, len(blocks), 2), np.int64)

        def placed() -> Iterator[tuple[Piece, int, int, int]]:
            start = 0
            for block, pieces in enumerate(blocks):
                row = 0
                pieces.reverse()
                while pieces:
                    piece = pieces.pop()
                    yield piece, block, row, start
                    row, start = row + piece.height, start + piece.size

        def write(place: tuple[Piece, int, int, int]) -> None:
            piece, block, row, start = place
            offsets, own = np.empty(piece.height + 1, np.int64), bounds[row : row + piece.height]
            piece.write(edges[block], entries[start : start + piece.size], offsets)
            own[:, block, 0], own[:, block, 1] = offsets[:-1] + start, offsets[1:] + start

        list(ordered_map(write, placed(), n_jobs))
        return Packed(entries, bounds, np.ones(bounds.shape[:2], np.float32))

    @staticmethod
    def concatenate(parts: Sequence[Packed]) -> Packed:
        if len(parts) == 1:
            return parts[0]
        starts = offsets_of([len(part.entries) for part in parts])
        bounds = [part.bounds + start for part, start in zip(parts, starts, strict=False)]
        entries, _, factors = zip(*parts, strict=True)
        return Packed(np.concatenate(entries), np.concatenate(bounds), np.concatenate(factors))

    @property
    def height(self) -> int:
        return len(self.bounds)

    def take(self, rows: Array) -> Packed:
        """The entries are shared."""
        return Packed(self.entries, self.bounds.take(rows, 0), self.factors.take(rows, 0))

    def compact(self) -> Packed:
        """With only its own entries."""
        lengths = self._lengths().ravel()
        offsets = offsets_of(lengths)
        places = np.repeat(self.bounds[:, :, 0].ravel() - offsets[:-1], lengths)
        return self._in_order(self.entries[places + np.arange(offsets[-1])], offsets)

    def hashes(self) -> Array:
        """Equal for rows with the same entries."""
        hashes = np.empty(self.height, np.uint64)
        _hash_rows(self.entries, self.bounds, hashes)
        return hashes

    def normalised(self, gains: Array, is_normalised: Array) -> Packed:
        """With the factors that give these blocks unit length, under these gains."""
        squares = np.empty_like(self.factors)
        _squared_lengths(self.entries, self.bounds, gains, squares)
        squares[~is_normalised | (squares == 0)] = 1
        return Packed(self.entries, self.bounds, 1 / np.sqrt(squares))

    def to_matrix(self, width: int) -> Matrix:
        """Levels times factors, with a row's columns in no order."""
        indptr = offsets_of(self._lengths().sum(1)).astype(np.int32)
        indices, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
        _unpack(*self, indices, data)
        return Matrix(indptr, indices, data, width)

    def renumbered(self, numbers: Array) -> tuple[Packed, Array]:
        """A copy that has only the columns in use, and which those are.

        `numbers` is scratch space with a zero for each column, and is left so.
        """
        offsets = offsets_of(self._lengths().ravel())
        entries = np.empty(offsets[-1], self.entries.dtype)
        columns = np.empty(min(len(entries), len(numbers)) + 1, np.int64)
        columns = columns[: _renumber(self.entries, self.bounds, numbers, entries, columns)]
        numbers[columns] = 0
        return self._in_order(entries, offsets), columns

    def _in_order(self, entries: Array, offsets: Array) -> Packed:
        bounds = np.stack([offsets[:-1], offsets[1:]], 1).reshape(self.bounds.shape)
        return Packed(entries, bounds, self.factors)

    def _lengths(self) -> Array:
        return np.asarray(self.bounds[:, :, 1] - self.bounds[:, :, 0])


@inline
def column_of(entry: int) -> int:
    shift = CODE_BITS if isinstance(entry, np.uint32) else _FLOAT_BITS
    column: int = unsigned(entry) >> unsigned(shift)
    return column


@inline
def level_of(entry: int) -> float:
    if isinstance(entry, np.uint32):
        return _LEVELS[unsigned(entry) & unsigned(CODE_MASK)]
    return float_from_bits(entry)  # type: ignore[no-any-return]


@inline
def code_of(count: int) -> int:
    if count <= _EXACT_COUNTS:
        return signed(count)  # type: ignore[no-any-return]
    return min(_EXACT_COUNTS + int(math.log(count / _EXACT_COUNTS) / _LOG_STEP + 0.5), CODE_MASK)


@inline
def count_entry(like: int, column: int, code: int) -> int:
    """The entry for a count, in the form that the entry `like` has."""
    if isinstance(like, np.uint32):
        return unsigned((column << CODE_BITS) | code)
    return unsigned((column << _FLOAT_BITS) | _LEVEL_BITS[code])  # type: ignore[no-any-return]


@inline
def span(bounds: Array, row: int, block: int) -> tuple[int, int]:
    return unsigned(bounds[row, block, 0]), unsigned(bounds[row, block, 1])


@inline
def prefetch_row(entries: Array, bounds: Array, row: int) -> None:
    """Start fetching the row's first entries."""
    for block in range(bounds.shape[1]):
        for ahead in range(0, 128, _LINE_BYTES // entries.itemsize):
            prefetch(entries, bounds[row, block, 0] + ahead)


@kernel
def _hash_rows(entries: Array, bounds: Array, hashes: Array) -> None:
    for row in range(len(bounds)):
        total = unsigned(0)
        for block in range(bounds.shape[1]):
            start, end = span(bounds, row, block)
            for at in range(start, end):
                total += mix(mix(unsigned(entries[at]) + unsigned(1), MULTIPLIER), MULTIPLIER)
        hashes[row] = total


@summing_kernel
def _squared_lengths(entries: Array, bounds: Array, gains: Array, squares: Array) -> None:
    for row in range(len(bounds)):
        for block in range(bounds.shape[1]):
            start, end = span(bounds, row, block)
            total = np.float32(0)
            for at in range(start, end):
                value = level_of(entries[at]) * gains[column_of(entries[at])]
                total += value * value
            squares[row, block] = total


@kernel
def _unpack(entries: Array, bounds: Array, factors: Array, indices: Array, data: Array) -> None:
    to = unsigned(0)
    for row in range(len(bounds)):
        for block in range(bounds.shape[1]):
            (start, end), factor = span(bounds, row, block), factors[row, block]
            for at in range(start, end):
                indices[to], data[to] = column_of(entries[at]), level_of(entries[at]) * factor
                to += unsigned(1)


@kernel
def _renumber(entries: Array, bounds: Array, numbers: Array, copy: Array, columns: Array) -> int:
    """`numbers` takes one more than each column's new number."""
    to, count = unsigned(0), 0
    shift = unsigned(CODE_BITS if entries.itemsize == 4 else _FLOAT_BITS)
    value_mask = (unsigned(1) << shift) - unsigned(1)
    for row in range(len(bounds)):
        prefetch_row(entries, bounds, min(row + 1, len(bounds) - 1))
        for block in range(bounds.shape[1]):
            start, end = span(bounds, row, block)
            for at in range(start, end):
                entry, column = entries[at], column_of(entries[at])
                earlier = signed(numbers[column])
                is_new = signed(earlier == 0)
                count += is_new
                numbers[column] = number = earlier + (count & -is_new)
                columns[unsigned(number - 1)] = column
                copy[to] = (unsigned(number - 1) << shift) | (entry & value_mask)
                to += unsigned(1)
    return count
