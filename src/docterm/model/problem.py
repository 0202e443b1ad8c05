"""One shard's rows of one fit, as the solver takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.model.blocks.packed import Packed, column_of, span
from docterm.model.solver import Descent
from docterm.model.targets.target import Target
from docterm.model.weights import DenseWeights
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel

_SAMPLE_ROWS = 1500


@dataclass(frozen=True, eq=False)
class Problem:
    rows: Packed
    width: int
    target: Target
    answers: Any
    costs: Array
    presence: Array

    @staticmethod
    def concatenate(parts: Sequence[Problem]) -> Problem:
        if len(parts) == 1:
            return parts[0]
        return replace(
            parts[0],
            rows=Packed.concatenate([part.rows for part in parts]),
            answers=parts[0].target.concatenate([part.answers for part in parts]),
            costs=np.concatenate([part.costs for part in parts]),
            presence=np.concatenate([part.presence for part in parts]),
        )

    def take(self, rows: Array) -> Problem:
        taken = self.answers.take(rows), self.costs[rows], self.presence[rows]
        return Problem(self.rows.take(rows), self.width, self.target, *taken)

    def sums(self, outputs: Array) -> Array:
        """Outputs × columns: the target's amounts, added up over the rows that hold the column."""
        amounts = self.target.amounts(self.target.goals(self.answers, outputs))
        sums = np.zeros((len(outputs), self.width), np.float32)
        _add_amounts(self.rows.entries, self.rows.bounds, amounts * self.presence[:, None], sums)
        return sums

    def descent(self, outputs: Array, terms: Array) -> Descent:
        goals = self.target.goals(self.answers, outputs)
        return Descent.start(goals, self.costs, self.target.is_one_sided, terms)

    def sample_scores(self, weights: Array) -> Array:
        """Some rows' scores, without the intercepts."""
        scores = np.zeros((self._sample.height, weights.shape[1]))
        DenseWeights(weights).add_product(self._sample, scores)
        return scores

    def __sizeof__(self) -> int:
        """Tells a scheduler to bring work to these rows, rather than move them."""
        return 2**20 + 1000 * self.rows.height

    @cached_property
    def _sample(self) -> Matrix:
        chance = self.presence * min(_SAMPLE_ROWS / max(self.presence.sum(), 1), 1)
        rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
        return self.rows.take(rows).to_matrix(self.width)


@kernel
def _add_amounts(entries: Array, bounds: Array, amounts: Array, sums: Array) -> None:
    for row in range(len(bounds)):
        for output in range(amounts.shape[1]):
            amount, own = amounts[row, output], sums[output]
            for block in range(bounds.shape[1] if amount else 0):
                start, end = span(bounds, row, block)
                for at in range(start, end):
                    own[column_of(entries[at])] += amount
