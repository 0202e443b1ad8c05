"""Weights, as columns × outputs: all of them, or with many outputs only those that matter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.blocks.packed import Packed
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel, summing_kernel
from docterm.storage.model_file import State, checked_array, require

_MOST_SPREAD_OUT = 2**23  # so few weights are quicker to score with their zeros filled in
_UNPACKED_AT_ONCE = 256
_FEWEST_OUTPUTS_TO_STAY_SPARSE = 128


@dataclass(frozen=True, eq=False)
class DenseWeights:
    values: Array

    def add_product(self, features: Matrix, scores: Array) -> None:
        """`scores += features @ weights`, summed in double precision."""
        _add_dense(features.indptr, features.indices, features.data, self.values, scores)

    def take(self, columns: Array, multipliers: Array) -> DenseWeights:
        values = self.values.take(columns, 0)
        values *= multipliers[:, None]
        return DenseWeights(values)

    def of_output(self, output: int, columns: Array) -> Array:
        return self.values[columns, output].astype(float)

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        """The columns that have a weight for the output, and those weights."""
        columns = np.flatnonzero(self.values[:, output])
        return columns, self.values[columns, output]

    def to_scipy(self) -> Any:
        from scipy import sparse

        return sparse.csr_array(self.values)

    def to_state(self) -> State:
        return {"values": self.values}


@dataclass(frozen=True, eq=False)
class SparseWeights:
    """Column `j` has the `values` from `starts[j]` up to `starts[j + 1]`, for those `outputs`."""

    starts: Array
    outputs: Array
    values: Array
    output_count: int

    @staticmethod
    def of(parts: Sequence[tuple[Array, Array, Array]], shape: tuple[int, int]) -> SparseWeights:
        """From lists of columns, outputs and values."""
        lengths = np.zeros(shape[0], np.int64)
        for columns, _, _ in parts:
            np.add.at(lengths, columns, 1)
        starts = offsets_of(lengths)
        outputs, values = np.empty(starts[-1], np.uint16), np.empty(starts[-1], np.float32)
        places = starts.copy()
        for part in parts:
            _distribute(*part, places, outputs, values)
        return SparseWeights(starts, outputs, values, shape[1])

    def add_product(self, features: Matrix, scores: Array) -> None:
        _add_sparse(*features[:3], self.starts, self.outputs, self.values, scores)

    def take(self, columns: Array, multipliers: Array) -> SparseWeights:
        """Values are rounded to half precision, as a model file holds them."""
        lengths = self.starts[columns + 1] - self.starts[columns]
        starts = offsets_of(lengths)
        places = np.repeat(self.starts[columns] - starts[:-1], lengths) + np.arange(starts[-1])
        values = self.values[places] * np.repeat(multipliers, lengths)
        values = values.astype(np.float16).astype(np.float32)
        return SparseWeights(starts, self.outputs[places], values, self.output_count)

    def above(self, least: Array) -> SparseWeights:
        """Without the weights that are smaller than their column's `least`."""
        kept = abs(self.values) >= np.repeat(least, np.diff(self.starts))
        starts = offsets_of(kept)[self.starts]
        return SparseWeights(starts, self.outputs[kept], self.values[kept], self.output_count)

    def of_output(self, output: int, columns: Array) -> Array:
        return np.asarray(self.to_scipy()[columns][:, [output]].toarray()[:, 0], float)

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        own = slice(*self._by_output.indptr[output : output + 2])
        return self._by_output.indices[own], self._by_output.data[own]

    def to_scipy(self) -> Any:
        return self._by_column

    def to_state(self) -> State:
        lengths, values = np.diff(self.starts).astype(np.uint16), self.values.astype(np.float16)
        return {"lengths": lengths, "outputs": self.outputs, "values": values}

    @cached_property
    def quickest(self) -> Weights:
        size = (len(self.starts) - 1) * self.output_count
        is_small = size <= _MOST_SPREAD_OUT and self.output_count < _FEWEST_OUTPUTS_TO_STAY_SPARSE
        return DenseWeights(self.to_scipy().toarray()) if is_small else self

    @cached_property
    def _by_column(self) -> Any:
        outputs = self.outputs.astype(np.int64)
        return Matrix(self.starts, outputs, self.values, self.output_count).to_scipy()

    @cached_property
    def _by_output(self) -> Any:
        return self.to_scipy().tocsc()


Weights: TypeAlias = DenseWeights | SparseWeights


def packed_scores(rows: Packed, weights: Weights, intercepts: Array) -> Array:
    """Rows × outputs. Only a few rows are unpacked at a time."""
    scores = np.tile(intercepts.astype(float), (rows.height, 1))
    for at in range(0, rows.height, _UNPACKED_AT_ONCE):
        some = slice(at, at + _UNPACKED_AT_ONCE)
        weights.add_product(rows.take(some).to_matrix(0), scores[some])
    return scores


def weights_from_state(state: State, columns: int, outputs: int) -> Weights:
    if "lengths" not in state:
        return DenseWeights(checked_array(state, "values", np.float32, columns, outputs))
    starts = offsets_of(checked_array(state, "lengths", np.uint16, columns))
    places = checked_array(state, "outputs", np.uint16, starts[-1])
    require(places.max(initial=0) < outputs, "outputs of the weights")
    values = checked_array(state, "values", np.float16, starts[-1]).astype(np.float32)
    return SparseWeights(starts, places, values, outputs)


@kernel
def _distribute(
    columns: Array,
    outputs: Array,
    values: Array,
    places: Array,
    all_outputs: Array,
    all_values: Array,
) -> None:
    for at in range(len(columns)):
        place = unsigned(places[unsigned(columns[at])])
        all_outputs[place], all_values[place] = outputs[at], values[at]
        places[unsigned(columns[at])] += 1


@kernel
def _add_sparse(
    indptr: Array,
    indices: Array,
    data: Array,
    starts: Array,
    outputs: Array,
    values: Array,
    scores: Array,
) -> None:
    for row in range(len(indptr) - 1):
        own = scores[row]
        for at in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            column, feature = signed(indices[at]), np.float64(data[at])
            for place in range(unsigned(starts[column]), unsigned(starts[column + 1])):
                own[outputs[place]] += feature * values[place]


@summing_kernel
def _add_dense(indptr: Array, indices: Array, data: Array, weights: Array, scores: Array) -> None:
    outputs, last = weights.shape[1], len(indices) - 1
    for row in range(len(indptr) - 1):
        start, end = signed(indptr[row]), signed(indptr[row + 1])
        if outputs == 1:
            total = 0.0
            for at in range(unsigned(start), unsigned(end)):
                total += np.float64(data[at]) * weights[unsigned(indices[at]), 0]
            scores[row, 0] += total
            continue
        # Four entries at a time, so that the scores are read and written less often.
        for at in range(start, end, 4):
            for ahead in range(at + 8, at + 12):
                prefetch(weights, indices[unsigned(min(ahead, last))] * outputs)
            a, of_a = _entry(indices, data, at, end)
            b, of_b = _entry(indices, data, at + 1, end)
            c, of_c = _entry(indices, data, at + 2, end)
            d, of_d = _entry(indices, data, at + 3, end)
            for output in range(outputs):
                first = of_a * weights[a, output] + of_b * weights[b, output]
                scores[row, output] += first + of_c * weights[c, output] + of_d * weights[d, output]


@inline
def _entry(indices: Array, data: Array, at: int, end: int) -> tuple[int, float]:
    """A term and its value. Past the row's end, the value is zero."""
    inside = unsigned(min(at, end - 1))
    return unsigned(indices[inside]), np.float64(data[inside]) * (at < end)
