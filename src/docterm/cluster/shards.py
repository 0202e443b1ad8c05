"""Training rows that stay on the workers, solved by CoCoA+ (Ma and others, 2015).

In each round every shard runs the one-machine solver from the shared weights. Its steps are made
stiffer, so that the changes of all shards can safely be added.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from docterm.cluster.partitions import later, shared, tree_sum
from docterm.model.problem import Problem
from docterm.model.shards import Here, Result
from docterm.model.solver import new_terms, warn_not_converged
from docterm.model.weights import DenseWeights, packed_scores
from docterm.runtime.arrays import Array

_EPOCHS_PER_ROUND = 2
_MOST_ROUNDS = 300
_DRIVERS = 4  # so that workers have another task while one waits on the network


@dataclass(frozen=True)
class OnCluster:
    """`Shards` as delayed values. Each step is a task that Dask can run again."""

    is_remote: ClassVar[bool] = True

    parts: list[Any]

    def __len__(self) -> int:
        return len(self.parts)

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        from dask.base import compute

        return list(compute(*self._tasks(function, arguments)))

    def then(self, function: Callable[..., Any], *arguments: Any) -> OnCluster:
        from dask.base import persist

        return OnCluster(list(persist(*self._tasks(function, arguments))))

    def threads(self, n_jobs: int | None) -> int | None:
        """A worker already runs one task on each of its threads."""
        return 1

    def drivers(self, n_jobs: int | None) -> int:
        return _DRIVERS

    def solve(self, outputs: Array, terms: Array, df: Array, tolerance: float, seed: int) -> None:
        from dask.base import persist

        if len(self) == 1:
            terms[:, 0] = self.map(_solved_alone, outputs, terms, df, tolerance, seed)[0]
            return
        # Only the shards that hold a term can change its weight at the same time.
        stiffness = np.append(df, np.inf).clip(1, len(self))[:, None].astype(np.float32)
        weights, *constants = persist(
            *map(shared, (terms[:, 0], terms[:, 1] * stiffness, stiffness))
        )
        duals = [None] * len(self)
        for round_ in range(_MOST_ROUNDS):
            steps = [
                later(_improve, part, outputs, own, weights, *constants, seed + round_)
                for part, own in zip(self.parts, duals, strict=True)
            ]
            total = tree_sum([weights, *(step[1] for step in steps)])
            sums = tree_sum([step[2] for step in steps])
            weights, sums, *duals = persist(total, sums, *(step[0] for step in steps))
            gap, objective = sums.compute()
            if (gap <= tolerance * objective).all():
                break
        else:
            warn_not_converged()
        terms[:, 0] = weights.compute()

    def _tasks(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Any]:
        sent = shared((function, arguments))
        return [later(_call, part, sent) for part in self.parts]


def _call(shard: Any, call: tuple[Callable[..., Any], tuple[Any, ...]]) -> Any:
    return call[0](shard, *call[1])


def _solved_alone(problem: Problem, outputs: Array, terms: Array, *settings: Any) -> Array:
    own = np.array(terms)
    Here(problem).solve(outputs, own, *settings)
    return own[:, 0]


def _improve(
    problem: Problem,
    outputs: Array,
    duals: Array | None,
    weights: Array,
    scales: Array,
    stiffness: Array,
    seed: int,
) -> tuple[Array, Array, Array]:
    """The shard's new duals, its change to the weights, and its part of the gap and objective."""
    terms = new_terms(problem.width, weights.shape[1])
    terms[:, 0], terms[:, 1] = weights, scales
    descent = problem.descent(outputs, terms)
    if duals is not None:
        descent.duals[:] = duals
    scores = packed_scores(problem.rows, DenseWeights(np.array(weights[:-1])), weights[-1])
    progress = descent.gap_and_objective(scores)
    descent.run(problem.rows, 0, seed, _EPOCHS_PER_ROUND)
    return descent.duals, (descent.weights - weights) / stiffness, progress
