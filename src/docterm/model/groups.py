"""Outputs are solved in groups of a few, each on any thread.

The groups do not depend on the number of threads, so neither does the model.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from docterm.model.guided import ColumnFacts, Solving, solve
from docterm.model.shards import Here, Shards
from docterm.model.shortlist import Neighbourhoods
from docterm.model.solver import LANES
from docterm.model.weights import FEW_OUTPUTS, DenseWeights, SparseWeights, Weights
from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory

_FAR_SCORE = -1.05  # of a text with nothing of a class in it
_NEGLIGIBLE_MASS = 0.004
_SAMPLED_WEIGHTS = 10_000


class Solution(NamedTuple):
    """The weights are for entries' levels and factors, so they have the gains in them."""

    weights: Weights
    intercepts: Array


class Groups(ABC):
    def __init__(self, outputs: list[Array], facts: ColumnFacts, how: Solving) -> None:
        self._outputs, self._facts, self._how = outputs, facts, how
        self._locks, self._done = [Lock() for _ in outputs], set[int]()

    def tasks(self) -> list[Callable[[], None]]:
        """Each solves a group, or waits for the thread that is solving it."""
        return [partial(self._ensure_solved, group) for group in range(len(self._outputs))]

    def solution(self) -> Solution:
        """Solves whatever is left. It can be asked for only once."""
        for task in self.tasks():
            task()
        return self._gathered()

    def _ensure_solved(self, group: int) -> None:
        with self._locks[group]:
            if group not in self._done:
                self._solve(group, self._outputs[group])
                self._done.add(group)

    @abstractmethod
    def _solve(self, group: int, outputs: Array) -> None: ...

    @abstractmethod
    def _gathered(self) -> Solution: ...


class OnAllRows(Groups):
    def __init__(self, problems: Shards, facts: ColumnFacts, how: Solving) -> None:
        count, columns = how.target.outputs, len(facts.df)
        super().__init__(np.split(np.arange(count), range(LANES, count, LANES)), facts, how)
        require_memory(4 * columns * count, "The weights", "Use fewer features.")
        self._problems, self._solved = problems, np.empty((columns + 1, count), np.float32)
        self._is_pruned = how.is_final and how.is_guided and count > FEW_OUTPUTS

    def _solve(self, group: int, outputs: Array) -> None:
        solved = solve(self._problems, outputs, self._facts, self._how)
        if self._is_pruned:
            # With many rows to a class, the small weights of common terms add up.
            in_all_rows = solved[:-1] * np.sqrt(self._facts.df)[:, None]
            solved[:-1] *= _matter(solved[:-1]) | _matter(in_all_rows)
        if len(self._outputs) == 1:
            self._solved = solved
        else:
            self._solved[:, outputs[0] : outputs[-1] + 1] = solved

    def _gathered(self) -> Solution:
        solved = vars(self).pop("_solved")
        return Solution(DenseWeights(solved[:-1], self._is_pruned), solved[-1])


class OnNearRows(Groups):
    def __init__(self, problems: Shards, facts: ColumnFacts, how: Solving, n_jobs: int) -> None:
        self._neighbourhoods = Neighbourhoods(problems, facts, n_jobs)
        super().__init__(self._neighbourhoods.groups, facts, how)
        self._parts: dict[int, tuple[Array, Array, Array]] = {}

    def _solve(self, group: int, outputs: Array) -> None:
        problem, columns = self._neighbourhoods.problem(outputs)
        solved = solve(Here(problem), outputs, self._facts.take(columns), self._how, _FAR_SCORE)
        kept = np.flatnonzero(_matter(solved[:-1]))
        places, lanes = np.divmod(kept, len(outputs))
        columns, outputs = columns.astype(np.uint32), outputs.astype(np.uint16)
        self._parts[group] = columns[places], outputs[lanes], solved.ravel()[kept]

    def _gathered(self) -> Solution:
        del self._neighbourhoods
        parts = [self._parts.pop(group) for group in range(len(self._outputs))]
        shape = len(self._facts.df), self._how.target.outputs
        return Solution(SparseWeights.of(parts, shape), np.full(shape[1], _FAR_SCORE, np.float32))


def _matter(weights: Array) -> Array:
    """All but the smallest weights, which together hold a negligible share of their squares."""
    squares = np.square(weights)
    # An odd stride meets every output.
    sample = np.sort(squares.ravel()[:: (squares.size // _SAMPLED_WEIGHTS) | 1])
    if not len(sample):
        return squares > 0
    mass = sample.cumsum() * (squares.size / len(sample))
    place = np.searchsorted(mass, _NEGLIGIBLE_MASS * squares.sum())
    return np.asarray(squares > sample[max(place - 1, 0)] * (place > 0))
