"""Dual coordinate descent on an L2-regularised squared loss, a few outputs at a time.

For each output it minimises  ½ Σⱼ wⱼ² / sⱼ + Σᵢ cᵢ (gᵢ - w·xᵢ)²,  which is ridge regression on the
goals g. If the loss is one-sided, a score past its goal of ±1 costs nothing, which is the squared
hinge. A goal in between, the mean of equal rows that disagree, is to be hit from both sides.
With every scale sⱼ at 1 that is liblinear's problem, whose last feature is a constant 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.model.blocks.packed import Packed, column_of, level_of, prefetch_row, span
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed
from docterm.runtime.jit import inline, kernel
from docterm.runtime.lanes import load_lanes, multiply_add, store_lanes, zero_lanes

LANES = 8
_EPOCHS = range(1000)
_SAFE_MARGIN = 1.1  # a row this far on the right side of every class is left out for a while
_GAIN_OF_AN_EPOCH = 3  # the gap falls by about this factor, so all rows return one epoch early


def lanes_for(outputs: int) -> int:
    return 1 if outputs == 1 else 4 if outputs <= 4 else LANES


def new_terms(columns: int, lanes: int) -> Array:
    """(Columns + 1) × 2 × lanes: weights beside their scales, in one cache line."""
    size = (columns + 1) * 2 * lanes
    memory = np.zeros(size + 16, np.float32)
    first = (-memory.ctypes.data // 4) % 16
    return memory[first : first + size].reshape(columns + 1, 2, lanes)


def products(rows: Packed, terms: Array) -> Array:
    """Rows × 2 × lanes: each row times the weights, and times what stands beside them."""
    found = np.empty((rows.height, *terms.shape[1:]), np.float32)
    _products(*rows, terms.reshape(-1), (0,) * terms[0].size, found.reshape(-1))
    return found


@dataclass
class Descent:
    """The state of a few outputs. It can be put aside, and taken up again."""

    goals: Array  # rows × lanes; 0 only in a spare lane
    costs: Array  # for each row; a row of cost 0 takes no part
    counts: Array  # how many equal rows each stands for
    is_one_sided: bool
    duals: Array  # rows × lanes
    terms: Array

    @staticmethod
    def start(
        goals: Array, costs: Array, counts: Array, is_one_sided: bool, terms: Array
    ) -> "Descent":
        in_lanes = np.zeros((len(goals), terms.shape[2]), np.float32)
        in_lanes[:, : goals.shape[1]] = np.where(goals, goals, np.float32(1e-9))
        return Descent(in_lanes, costs, counts, is_one_sided, np.zeros_like(in_lanes), terms)

    @property
    def weights(self) -> Array:
        return self.terms[:, 0]

    def gap_and_objective(self, rows: Packed) -> Array:
        """These rows' parts of the duality gap and the dual objective."""
        goals, costs, duals = self.goals, self.costs[:, None], self.duals
        scores = products(rows, self.terms)[:, 0]
        errors = (goals - scores) * ~(self.is_one_sided & (abs(goals) == 1) & (goals * scores >= 1))
        gains = duals * goals - np.square(duals) / np.maximum(4 * costs, 1e-30)
        gaps = costs * np.square(errors) - gains + duals * scores
        return np.asarray(np.sum([gaps, gains - duals * scores / 2], 1))

    def run(self, rows: Packed, tolerance: float, seed: int, epochs: range = _EPOCHS) -> bool:
        """Stop once each output's duality gap is below `tolerance` times its objective."""
        lanes = self.goals.shape[1]
        every_row = awake = np.flatnonzero(self.costs)
        random = np.random.default_rng(seed)
        curvatures, scratch = np.zeros_like(self.duals), np.empty(lanes, np.float32)
        objective = np.zeros(lanes)
        terms = self.terms.reshape(-1)
        problem = (*rows, self.goals, self.costs, self.is_one_sided, self.duals, terms)
        width = (0,) * lanes
        are_merged = self.counts.max(initial=1) > 1
        for epoch in epochs:
            order = random.permutation(self._visits(awake, epoch) if are_merged else awake)
            gap, is_first = np.zeros(lanes), epoch == epochs[0]
            count = _epoch(*problem, order, is_first, curvatures, width, scratch, gap, objective)
            if (gap <= tolerance * objective).all() and len(awake) == len(every_row):
                return True
            is_close = (gap <= _GAIN_OF_AN_EPOCH * tolerance * objective).all()
            awake = every_row if is_close else order[:count]
            awake = np.flatnonzero(np.bincount(awake) > 0) if are_merged else awake
        return False

    def _visits(self, rows: Array, epoch: int) -> Array:
        """A row that stands for many may be as slow to settle as they would be.

        So the longer that takes, the more of their visits it gets.
        """
        return rows.repeat(np.minimum(self.counts[rows], 2 ** min(epoch, 62)))


@kernel
def _epoch(
    entries: Array,
    bounds: Array,
    factors: Array,
    goals: Array,
    costs: Array,
    is_one_sided: bool,
    duals: Array,
    terms: Array,
    order: Array,
    is_first_epoch: bool,
    curvatures: Array,
    width: tuple[int, ...],
    scratch: Array,
    gap: Array,
    objective: Array,
) -> int:
    """Visit the rows in `order`, and move those worth another visit to its front.

    The first epoch also finds each row's curvature, which never changes.
    """
    lanes, zero = len(width), zero_lanes(width, terms)
    bias, blocks = len(terms) - 2 * lanes, bounds.shape[1]
    awake, last = 0, len(order) - 1
    for visit in range(len(order)):
        row, next_row = order[visit], order[min(visit + 1, last)]
        prefetch(bounds, 2 * blocks * order[min(visit + 2, last)])
        prefetch_row(entries, bounds, next_row)
        for by_lane in (goals, duals, curvatures):
            prefetch(by_lane, next_row * lanes)
        prefetch(factors, next_row * blocks)
        prefetch(costs, next_row)
        scores = load_lanes(terms, bias, zero)
        if is_first_epoch:
            squares = load_lanes(terms, bias + lanes, zero)
            for block in range(blocks):
                factor, within = factors[row, block], span(bounds, row, block)
                total, own_squares = _dot_and_scaled_squares(entries, within, terms, lanes, zero)
                scores = multiply_add(factor, total, scores)
                squares = multiply_add(factor * factor, own_squares, squares)
            store_lanes(curvatures, row * lanes, squares)
        else:
            for block in range(blocks):
                total = _dot(entries, span(bounds, row, block), terms, lanes, zero)
                scores = multiply_add(factors[row, block], total, scores)
        store_lanes(scratch, 0, scores)
        softness = 0.5 / costs[row]
        moves = is_near = False
        for lane in range(lanes):
            goal, dual, score = goals[row, lane], duals[row, lane], scratch[lane]
            scratch[lane] = 0
            is_hinge = is_one_sided and abs(goal) == 1
            is_idle = is_hinge and not dual
            if not goal or (is_idle and goal * score >= _SAFE_MARGIN):
                continue
            is_near = True
            is_past_goal = is_hinge and goal * score >= 1
            if is_idle and is_past_goal:
                continue
            curvature, gradient = curvatures[row, lane] + softness, score - goal + dual * softness
            moved = dual - gradient / curvature
            duals[row, lane] = 0 if is_hinge and moved * goal < 0 else moved
            step, error = duals[row, lane] - dual, 0 if is_past_goal else goal - score
            gap[lane] += costs[row] * error * error + dual * (0.5 * dual * softness + score - goal)
            objective[lane] -= step * (gradient + 0.5 * step * curvature)
            scratch[lane] = step
            moves = True
        if moves:
            steps = load_lanes(scratch, 0, zero)
            for block in range(blocks):
                own = multiply_add(factors[row, block], steps, zero)
                start, end = span(bounds, row, block)
                ahead = bounds[next_row, block, 0] - signed(start)
                for at in range(start, end):
                    prefetch(entries, signed(at) + ahead)  # this row's are all in the cache by now
                    place = signed(column_of(entries[at])) * 2 * lanes
                    _add_scaled(terms, place, lanes, multiply_add(level_of(entries[at]), own, zero))
            _add_scaled(terms, bias, lanes, steps)
        if is_near:
            order[awake] = row
            awake += 1
    return awake


@kernel
def _products(
    entries: Array, bounds: Array, factors: Array, terms: Array, width: tuple[int, ...], out: Array
) -> None:
    both, zero = len(width), zero_lanes(width, terms)
    for row in range(len(bounds)):
        prefetch_row(entries, bounds, min(row + 1, len(bounds) - 1))
        scores = load_lanes(terms, len(terms) - both, zero)
        for block in range(bounds.shape[1]):
            total = _dot(entries, span(bounds, row, block), terms, both // 2, zero)
            scores = multiply_add(factors[row, block], total, scores)
        store_lanes(out, row * both, scores)


@inline
def _dot(entries: Array, within: tuple[int, int], terms: Array, lanes: int, zero: Any) -> Any:
    """Two sums take turns, because each multiply-add waits for the one before it."""
    one = other = zero
    for at in range(within[0], within[1]):
        weights = load_lanes(terms, signed(column_of(entries[at])) * 2 * lanes, zero)
        one, other = other, multiply_add(level_of(entries[at]), weights, one)
    return multiply_add(1, one, other)


@inline
def _dot_and_scaled_squares(
    entries: Array, within: tuple[int, int], terms: Array, lanes: int, zero: Any
) -> tuple[Any, Any]:
    one = other = squares = other_squares = zero
    for at in range(within[0], within[1]):
        level, place = level_of(entries[at]), signed(column_of(entries[at])) * 2 * lanes
        weights, scales = load_lanes(terms, place, zero), load_lanes(terms, place + lanes, zero)
        one, other = other, multiply_add(level, weights, one)
        squares, other_squares = other_squares, multiply_add(level * level, scales, squares)
    return multiply_add(1, one, other), multiply_add(1, squares, other_squares)


@inline
def _add_scaled(terms: Array, place: int, lanes: int, steps: Any) -> None:
    weights, scales = load_lanes(terms, place, steps), load_lanes(terms, place + lanes, steps)
    store_lanes(terms, place, multiply_add(steps, scales, weights))
