"""Weights, as columns × outputs: all of them, or with many outputs only those that matter."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.model import constants
from docterm.model.blocks.packed import Packed
from docterm.model.product import Layout, product
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import unsigned
from docterm.runtime.jit import kernel, summing_kernel
from docterm.storage.model_file import State, checked_array, require

_SAMPLED_WEIGHTS = 4000
_UNPACKED_AT_ONCE = 256
_MOST_LEVELS, _SMALLEST_STEP = 127, np.float32(2.0**-100)
_FRACTION_BITS = 2**23 - 1
_WORTH_LISTING = 1 / 8  # of the weights, if all the others round to zero
_DENSE_BYTES_PER_WEIGHT = 24  # are summed in the time that one listed weight takes


@dataclass(frozen=True, eq=False)
class DenseWeights:
    """With `steps`, the values are bytes that count each column's steps."""

    values: Array
    steps: Array = field(default_factory=lambda: np.empty(0, np.float32))

    @property
    def output_count(self) -> int:
        return int(self.values.shape[1])

    @property
    def layout(self) -> Layout:
        flat = self.values.reshape(-1)
        unlisted = np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.uint16), flat[:0]
        return Layout(flat, *unlisted, self.steps)

    def take(self, columns: Array, multipliers: Array, least: float = 0) -> DenseWeights:
        """Dense weights take no less room without the small ones, so `least` is not used."""
        values = self.values.take(columns, 0)
        values *= multipliers[:, None]
        return DenseWeights(values)

    def rounded(self, df: Array) -> Weights:
        columns, outputs = self.values.shape
        if outputs == 1 or self.values.size <= constants.MOST_EXACT_WEIGHTS:
            return self
        starts = np.arange(columns + 1) * outputs
        levels, steps = _rounded(self.values.reshape(-1), starts, df)
        if np.count_nonzero(levels) > _WORTH_LISTING * len(levels):
            return DenseWeights(levels.reshape(columns, outputs), steps)
        kept = np.flatnonzero(levels != 0)
        places = (kept % outputs).astype(np.uint16)
        return SparseWeights(kept.searchsorted(starts), places, levels[kept], outputs, steps)

    def of_output(self, output: int, columns: Array) -> Array:
        steps = self.steps[columns] if len(self.steps) else 1
        return np.asarray(self.values[columns, output] * steps, float)

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        """The columns that have a weight for the output, and those weights."""
        columns = np.flatnonzero(self.values[:, output])
        return columns, self.of_output(output, columns)

    def to_numpy(self) -> Array:
        return self.values * self.steps[:, None] if len(self.steps) else self.values

    def to_scipy(self) -> Any:
        from scipy import sparse

        return sparse.csr_matrix(self.to_numpy())

    def to_state(self) -> State:
        return {"values": self.values, "steps": self.steps}


@dataclass(frozen=True, eq=False)
class SparseWeights:
    """Column `j` has the `values` from `starts[j]` up to `starts[j + 1]`, for those `outputs`."""

    starts: Array
    outputs: Array
    values: Array
    output_count: int
    steps: Array = field(default_factory=lambda: np.empty(0, np.float32))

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

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.starts, self.outputs, self.values, self.output_count, self.steps
        return SparseWeights, own  # with none of its other forms

    @cached_property
    def layout(self) -> Layout:
        """Common terms have weights for most outputs, which are quicker to sum with their zeros."""
        lengths, values = np.diff(self.starts), self.values
        is_dense = lengths * _DENSE_BYTES_PER_WEIGHT >= self.output_count * values.itemsize
        places = np.where(is_dense, is_dense.cumsum(dtype=np.int32) - 1, -1)
        dense = np.zeros((np.count_nonzero(is_dense), self.output_count), values.dtype)
        rows, own = np.repeat(places[is_dense], lengths[is_dense]), np.repeat(is_dense, lengths)
        dense[rows, self.outputs[own]] = values[own]
        return Layout(dense.reshape(-1), places, self.starts, self.outputs, values, self.steps)

    def take(self, columns: Array, multipliers: Array, least: float = 0) -> SparseWeights:
        """Without the weights that are smaller than `least`."""
        most = (self.starts[columns + 1] - self.starts[columns]).sum()
        starts = np.empty(len(columns) + 1, np.int64)
        outputs, values = np.empty(most + 1, np.uint16), np.empty(most + 1, np.float32)
        own = self.starts, self.outputs, self.values
        _take(*own, columns, multipliers.astype(np.float32), float(least), starts, outputs, values)
        return SparseWeights(starts, outputs[: starts[-1]], values[: starts[-1]], self.output_count)

    def rounded(self, df: Array) -> SparseWeights:
        levels, steps = _rounded(self.values, self.starts, df)
        kept = np.flatnonzero(levels)
        starts = kept.searchsorted(self.starts)
        return SparseWeights(starts, self.outputs[kept], levels[kept], self.output_count, steps)

    def of_output(self, output: int, columns: Array) -> Array:
        weights, (listed, values) = np.zeros(len(self.starts) - 1), self.nonzero_of(output)
        weights[listed] = values
        return np.asarray(weights[columns])

    def nonzero_of(self, output: int) -> tuple[Array, Array]:
        own = slice(*self._by_output.indptr[output : output + 2])
        return self._by_output.indices[own], self._by_output.data[own]

    def to_scipy(self) -> Any:
        from scipy import sparse

        steps = np.repeat(self.steps, np.diff(self.starts)) if len(self.steps) else 1
        shape = len(self.starts) - 1, self.output_count
        return sparse.csr_matrix((self.values * steps, self.outputs, self.starts), shape)

    def to_state(self) -> State:
        listed = {"lengths": np.diff(self.starts).astype(np.uint16), "outputs": self.outputs}
        return listed | {"values": self.values, "steps": self.steps}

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


def add_product(features: Matrix, weights: Weights, scores: Array) -> None:
    """`scores += features @ weights`."""
    product(*features[:3], weights.layout, scores[: features.height])()


def packed_scores(rows: Packed, weights: Weights, intercepts: Array) -> Array:
    """Rows × outputs. Only a few rows are unpacked at a time."""
    scores = np.tile(intercepts.astype(float), (rows.height, 1))
    for at in range(0, rows.height, _UNPACKED_AT_ONCE):
        some = np.arange(at, min(at + _UNPACKED_AT_ONCE, rows.height))
        add_product(rows.take(some).to_matrix(0), weights, scores[at:])
    return scores


def weights_from_state(state: State, columns: int, outputs: int) -> Weights:
    is_rounded = state["values"].dtype == np.int8
    steps = checked_array(state, "steps", np.float32, columns * is_rounded)
    dtype = np.int8 if is_rounded else np.float32
    if "lengths" not in state:
        return DenseWeights(checked_array(state, "values", dtype, columns, outputs), steps)
    starts = offsets_of(checked_array(state, "lengths", np.uint16, columns))
    places = checked_array(state, "outputs", np.uint16, starts[-1])
    require(places.max(initial=0) < outputs, "outputs of the weights")
    values = checked_array(state, "values", dtype, starts[-1])
    return SparseWeights(starts, places, values, outputs, steps)


def _rounded(values: Array, starts: Array, df: Array) -> tuple[Array, Array]:
    """Each column's weights as whole numbers of a step, and the steps."""
    levels, steps = np.empty(len(values), np.int8), np.empty(len(df), np.float32)
    most_levels = np.clip(constants.LEVELS_OF_ONE_TEXT * np.sqrt(df), 1, _MOST_LEVELS)
    _round(values, starts, most_levels.astype(np.float32), levels, steps, steps.view(np.uint32))
    return levels, steps


@summing_kernel
def _round(
    values: Array, starts: Array, most_levels: Array, levels: Array, steps: Array, bits: Array
) -> None:
    """`bits` is a view of `steps`."""
    for column in range(len(steps)):
        own, largest = range(unsigned(starts[column]), unsigned(starts[column + 1])), np.float32(0)
        for at in own:
            largest = max(largest, abs(values[at]))
        # The next power of two, which takes a few bits in a file and leaves the weights exact.
        steps[column] = max(largest / most_levels[column], _SMALLEST_STEP)
        bits[column] = (bits[column] | _FRACTION_BITS) + 1
        scale = np.float32(1) / steps[column]
        for at in own:
            levels[at] = np.rint(values[at] * scale)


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
