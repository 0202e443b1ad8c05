"""Weights, as columns × outputs: all of them, or with many outputs only those that matter."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.model import constants
from docterm.model.blocks.packed import Packed
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel, summing_kernel
from docterm.storage.model_file import State, checked_array, require

_SAMPLED_WEIGHTS = 10_000
_UNPACKED_AT_ONCE = 256
_HALF = np.finfo(np.float16)
_DROPPED_BITS = np.finfo(np.float32).nmant - _HALF.nmant


@dataclass(frozen=True, eq=False)
class DenseWeights:
    values: Array
    is_pruned: bool = False  # then it is saved as sparse weights are

    def add_product(self, features: Matrix, scores: Array) -> None:
        """`scores += features @ weights`, summed in double precision."""
        _add_dense(features.indptr, features.indices, features.data, self.values, scores)

    def take(self, columns: Array, multipliers: Array, least: float = 0) -> DenseWeights:
        """Dense weights take no less room without the small ones, so `least` is not used."""
        values = self.values.take(columns, 0)
        values *= multipliers[:, None]
        return DenseWeights(
            _in_half_precision(values) if self.is_pruned else values, self.is_pruned
        )

    def of_output(self, output: int, columns: Array) -> Array:
        return np.asarray(self.values[columns, output], float)

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        """The columns that have a weight for the output, and those weights."""
        columns = np.flatnonzero(self.values[:, output])
        return columns, self.values[columns, output]

    def to_scipy(self) -> Any:
        from scipy import sparse

        return sparse.csr_matrix(self.values)

    def to_state(self) -> State:
        if not self.is_pruned:
            return {"values": self.values}
        rows = self.to_scipy()
        return SparseWeights(rows.indptr, rows.indices.astype(np.uint16), rows.data, 0).to_state()


@dataclass(frozen=True, eq=False)
class SparseWeights:
    """Column `j` has the `values` from `starts[j]` up to `starts[j + 1]`, for those `outputs`."""

    starts: Array
    outputs: Array
    values: Array
    output_count: int

    @staticmethod
    def of(parts: list[tuple[Array, Array, Array]], shape: tuple[int, int]) -> SparseWeights:
        """From lists of columns, outputs and values. Empties `parts`."""
        lengths = np.zeros(shape[0], np.int64)
        for columns, _, _ in parts:
            np.add.at(lengths, columns, 1)
        starts = offsets_of(lengths)
        outputs, values = np.empty(starts[-1], np.uint16), np.empty(starts[-1], np.float32)
        places = starts.copy()
        parts.reverse()
        while parts:
            _distribute(*parts.pop(), places, outputs, values)
        return SparseWeights(starts, outputs, values, shape[1])

    def add_product(self, features: Matrix, scores: Array) -> None:
        _add_sparse(*features[:3], self.starts, self.outputs, self.values, scores)

    def take(self, columns: Array, multipliers: Array, least: float = 0) -> SparseWeights:
        """Without the weights that are smaller than `least`."""
        most, starts = (
            (self.starts[columns + 1] - self.starts[columns]).sum(),
            np.empty(len(columns) + 1, np.int64),
        )
        outputs, values = np.empty(most + 1, np.uint16), np.empty(most + 1, np.float32)
        own = self.starts, self.outputs, self.values
        _take(*own, columns, multipliers.astype(np.float32), float(least), starts, outputs, values)
        values = _in_half_precision(values[: starts[-1]])
        return SparseWeights(starts, outputs[: starts[-1]], values, self.output_count)

    def of_output(self, output: int, columns: Array) -> Array:
        rows = self.take(columns, np.ones(len(columns))).to_scipy()
        return np.asarray(rows[:, [output]].toarray()[:, 0], float)

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        own = slice(*self._by_output.indptr[output : output + 2])
        return self._by_output.indices[own], self._by_output.data[own]

    def to_scipy(self) -> Any:
        from scipy import sparse

        shape = len(self.starts) - 1, self.output_count
        return sparse.csr_matrix((self.values, self.outputs, self.starts), shape)

    def to_state(self) -> State:
        lengths, values = np.diff(self.starts).astype(np.uint16), self.values.astype(np.float16)
        return {"lengths": lengths, "outputs": self.outputs, "values": values}

    @cached_property
    def _by_output(self) -> Any:
        return self.to_scipy().tocsc()


Weights: TypeAlias = DenseWeights | SparseWeights


def are_dense(columns: int, outputs: int) -> bool:
    """Whether so many weights are held whole, and trained on all the rows."""
    is_large = outputs > constants.FEW_OUTPUTS and columns * outputs > constants.MOST_DENSE_WEIGHTS
    return outputs <= constants.MANY_OUTPUTS and not is_large


def that_matter(squares: Array) -> Array:
    """All but the smallest weights, whose squares together are a negligible share of all."""
    # An odd stride meets every output.
    sample = np.sort(squares.ravel()[:: (squares.size // _SAMPLED_WEIGHTS) | 1])
    if not len(sample):
        return squares > 0
    mass = sample.cumsum() * (squares.size / len(sample))
    place = np.searchsorted(mass, constants.NEGLIGIBLE_WEIGHT * squares.sum())
    return np.asarray(squares > sample[max(place - 1, 0)] * (place > 0))


def packed_scores(rows: Packed, weights: Weights, intercepts: Array) -> Array:
    """Rows × outputs. Only a few rows are unpacked at a time."""
    scores = np.tile(intercepts.astype(float), (rows.height, 1))
    for at in range(0, rows.height, _UNPACKED_AT_ONCE):
        some = np.arange(at, min(at + _UNPACKED_AT_ONCE, rows.height))
        weights.add_product(rows.take(some).to_matrix(0), scores[at:])
    return scores


def weights_from_state(state: State, columns: int, outputs: int) -> Weights:
    if "lengths" not in state:
        return DenseWeights(checked_array(state, "values", np.float32, columns, outputs))
    starts = offsets_of(checked_array(state, "lengths", np.uint16, columns))
    places = checked_array(state, "outputs", np.uint16, starts[-1])
    require(places.max(initial=0) < outputs, "outputs of the weights")
    values = checked_array(state, "values", np.float16, starts[-1]).astype(np.float32)
    weights = SparseWeights(starts, places, values, outputs)
    if are_dense(columns, outputs):  # they are quicker to score with their zeros filled in
        return DenseWeights(weights.to_scipy().toarray(), is_pruned=True)
    return weights


def _in_half_precision(values: Array) -> Array:
    """Round in place, as a model file holds them. NumPy's own conversion takes far longer."""
    bits = values.view(np.uint32)
    bits += np.uint32(1 << (_DROPPED_BITS - 1))
    bits &= ~np.uint32((1 << _DROPPED_BITS) - 1)
    np.clip(values, -_HALF.max, _HALF.max, out=values)
    values *= abs(values) >= _HALF.smallest_normal
    return values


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
def _take(
    starts: Array,
    outputs: Array,
    values: Array,
    columns: Array,
    multipliers: Array,
    least: float,
    kept_starts: Array,
    kept_outputs: Array,
    kept_values: Array,
) -> None:
    count = kept_starts[0] = 0
    for place, column in enumerate(columns):
        for at in range(starts[column], starts[column + 1]):
            kept_outputs[count], kept_values[count] = outputs[at], values[at] * multipliers[place]
            count += abs(values[at]) >= least
        kept_starts[place + 1] = count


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
