"""Dual coordinate descent for the L2-regularised squared hinge loss, a few classes at a time.

For each class it minimises  ½ Σⱼ wⱼ² / sⱼ + Σᵢ cᵢ max(0, 1 - yᵢ w·xᵢ)².  With every scale sⱼ at 1
that is liblinear's problem, whose last feature is a constant 1 for the intercept.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.lanes import load_lanes, multiply_add, store_lanes, zero_lanes

LANES = 8
MOST_EPOCHS = 1000
_SAFE_MARGIN = 1.1  # a row this far on the right side of every class is left out for a while
_GAIN_OF_AN_EPOCH = 3  # the gap falls by about this factor, so all rows return one epoch early


def lanes_for(classes: int) -> int:
    return 1 if classes == 1 else 4 if classes <= 4 else LANES


def warn_not_converged() -> None:
    warnings.warn("The solver did not converge. Lower C, or use norm='l2'.", stacklevel=2)


@dataclass
class Descent:
    """The state of one block of classes. It can be put aside, and taken up again."""

    signs: Array  # rows × lanes: +1, -1, or 0 in a spare lane
    costs: Array  # for each row; a row of cost 0 takes no part
    duals: Array  # rows × lanes
    terms: Array  # (features + 1) × 2 × lanes: weights beside their scales, in one cache line

    @staticmethod
    def start(signs: Array, costs: Array, scales: Array) -> "Descent":
        size = 2 * scales.size
        memory = np.zeros(size + 16, np.float32)
        first = -memory.ctypes.data // 4 % 16
        terms = memory[first : first + size].reshape(len(scales), 2, -1)
        terms[:, 1] = scales
        return Descent(signs, costs, np.zeros(signs.shape, np.float32), terms)

    @property
    def weights(self) -> Array:
        return self.terms[:, 0]

    def gap_and_objective(self, scores: Array) -> Array:
        """These rows' parts of the duality gap and the dual objective, given their scores."""
        margins, costs, duals = self.signs * scores, self.costs[:, None], self.duals
        losses = costs * np.square(np.maximum(1 - margins, 0)) * abs(self.signs)
        gains = duals - np.square(duals) / np.maximum(4 * costs, 1e-30)
        return np.asarray(
            np.sum([losses - gains + duals * margins, gains - duals * margins / 2], 1)
        )

    def run(self, features: Matrix, tolerance: float, seed: int, epochs: int = MOST_EPOCHS) -> bool:
        """Stop once each class's duality gap is below `tolerance` times its objective."""
        lanes = self.signs.shape[1]
        every_row = rows = np.flatnonzero(self.costs)
        random = np.random.default_rng(seed)
        curvatures, scratch = np.zeros_like(self.duals), np.empty(2 * lanes, np.float32)
        objective = np.zeros(lanes)
        for _ in range(epochs):
            order, gap = random.permutation(rows), np.zeros(lanes)
            state = self.signs, self.costs, self.duals, self.terms.reshape(-1), curvatures
            awake = _epoch(*features[:3], order, *state, (0,) * lanes, scratch, gap, objective)
            if (gap <= tolerance * objective).all() and len(rows) == len(every_row):
                return True
            is_close = (gap <= _GAIN_OF_AN_EPOCH * tolerance * objective).all()
            rows = every_row if is_close else order[:awake]
        return False


@kernel
def _epoch(
    indptr: Array,
    indices: Array,
    data: Array,
    order: Array,
    signs: Array,
    costs: Array,
    duals: Array,
    terms: Array,
    curvatures: Array,
    width: tuple[int, ...],
    scratch: Array,
    gap: Array,
    objective: Array,
) -> int:
    """Visit the rows in `order`, and move those worth another visit to its front."""
    lanes, zero = len(width), zero_lanes(width)
    stride = 2 * lanes
    bias = len(terms) - stride
    awake = 0
    for visit in range(len(order)):
        row, upcoming = order[visit], indptr[order[min(visit + 1, len(order) - 1)]]
        for ahead in range(0, 64, 16):
            prefetch(indices, upcoming + ahead)
            prefetch(data, upcoming + ahead)
        start, end = signed(indptr[row]), signed(indptr[row + 1])
        store_lanes(scratch, 0, _dot(indices, data, start, end, terms, stride, bias, zero))
        softness = 0.5 / costs[row]
        moves = is_near = False
        for lane in range(lanes):
            sign, dual = signs[row, lane], duals[row, lane]
            margin = sign * scratch[lane]
            scratch[lane] = 0
            if not sign or (not dual and margin >= _SAFE_MARGIN):
                continue
            is_near = True
            gradient, loss = margin - 1 + dual * softness, max(1 - margin, 0)
            if not dual and gradient >= 0:
                continue
            if not curvatures[row, lane]:
                squares = load_lanes(terms, bias + lanes, zero)
                for at in range(unsigned(start), unsigned(end)):
                    scales = load_lanes(terms, signed(indices[at]) * stride + lanes, zero)
                    squares = multiply_add(data[at] * data[at], scales, squares)
                store_lanes(curvatures, row * lanes, squares)
            curvature = curvatures[row, lane] + softness
            duals[row, lane] = max(dual - gradient / curvature, 0)
            step = duals[row, lane] - dual
            gap[lane] += costs[row] * loss * loss + dual * (0.5 * dual * softness + margin - 1)
            objective[lane] -= step * (gradient + 0.5 * step * curvature)
            scratch[lane] = sign * step
            moves = True
        if moves:
            steps = load_lanes(scratch, 0, zero)
            for at in range(unsigned(start), unsigned(end)):
                place = signed(indices[at]) * stride
                _add_scaled(terms, place, lanes, multiply_add(data[at], steps, zero))
            _add_scaled(terms, bias, lanes, steps)
        if is_near:
            order[awake] = row
            awake += 1
    return awake


@inline
def _dot(
    indices: Array,
    data: Array,
    start: int,
    end: int,
    terms: Array,
    stride: int,
    bias: int,
    zero: Any,
) -> Any:
    """Two sums, because each multiply-add waits for the one before it."""
    even, odd = load_lanes(terms, bias, zero), zero
    for at in range(start, end - 1, 2):
        one, other = unsigned(at), unsigned(at + 1)
        even = multiply_add(data[one], load_lanes(terms, signed(indices[one]) * stride, zero), even)
        odd = multiply_add(
            data[other], load_lanes(terms, signed(indices[other]) * stride, zero), odd
        )
    if (end - start) & 1:
        last = load_lanes(terms, signed(indices[end - 1]) * stride, zero)
        even = multiply_add(data[end - 1], last, even)
    return multiply_add(1, even, odd)


@inline
def _add_scaled(terms: Array, place: int, lanes: int, steps: Any) -> None:
    weights, scales = load_lanes(terms, place, steps), load_lanes(terms, place + lanes, steps)
    store_lanes(terms, place, multiply_add(steps, scales, weights))
