"""Training rows that stay on the workers, solved by CoCoA+ (Ma and others, 2015).

In each round every shard runs the one-machine solver from the shared weights. Its steps are made
stiffer, so that the changes of all shards can safely be added.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import methodcaller
from typing import Any

import numpy as np

from docterm.cluster.partitions import later, shared, tree_sum
from docterm.model.blocks.frequencies import count_columns
from docterm.model.blocks.packed import Packed
from docterm.model.shards import Remote, Result
from docterm.model.solver import Descent, new_terms
from docterm.runtime.arrays import Array
from docterm.runtime.threads import single_threaded

_EPOCHS_PER_ROUND = 2
_MOST_ROUNDS = 300


@dataclass(frozen=True)
class OnCluster(Remote):
    """Each step is a task that Dask can run again."""

    shards: list[Any]  # delayed values
    edges: Array  # shard `i` has the rows from `edges[i]` up to `edges[i + 1]`

    @property
    def shard_count(self) -> int:
        return len(self.shards)

    def take(self, rows: Array) -> OnCluster:
        if len(rows) == self.edges[-1]:
            return self
        edges = np.searchsorted(rows, self.edges)
        own = (
            rows[a:b] - first for (a, b), first in zip(pairwise(edges), self.edges, strict=False)
        )
        takes = (shared(methodcaller("take", each)) for each in own)
        return OnCluster(
            [later(_apply, *pair) for pair in zip(self.shards, takes, strict=True)], edges
        )

    def map(self, function: Callable[..., Result], *by_row: Array) -> list[Result]:
        from dask.base import compute

        arrays = self._split(by_row) if by_row else [()] * self.shard_count
        sent, parts = shared(function), zip(self.shards, arrays, strict=True)
        return list(compute(*(later(_call, shard, sent, own) for shard, own in parts)))

    def apply(self, function: Callable[[Any], Any]) -> OnCluster:
        from dask.base import persist

        sent = shared(function)
        return OnCluster(list(persist(*(later(_apply, s, sent) for s in self.shards))), self.edges)

    def descend(self, descent: Descent, tolerance: float, seed: int) -> bool:
        from dask.base import compute, persist

        if self.shard_count == 1:
            task = later(_descend_alone, self.shards[0], shared(descent), tolerance, seed)
            descent.terms[:, 0], has_converged = task.compute()
            return bool(has_converged)
        # Only the shards that hold a term can change its weight at the same time.
        holders = np.sum(self.map(partial(_holds, len(descent.terms) - 1)), 0)
        stiffness = np.append(holders.clip(1), self.shard_count)[:, None].astype(np.float32)
        constants = descent.terms[:, 1] * stiffness, stiffness, descent.is_one_sided
        weights, constants, *by_row = persist(
            shared(descent.weights),
            shared(constants),
            *self._split((descent.goals, descent.costs, descent.counts)),
        )
        duals = [None] * self.shard_count
        for round_ in range(_MOST_ROUNDS):
            steps = [
                later(_improve, *own, weights, constants, round_, seed)
                for own in zip(self.shards, by_row, duals, strict=True)
            ]
            total = tree_sum([weights, *(step[1] for step in steps)])
            sums = tree_sum([step[2] for step in steps])
            weights, sums, *duals = persist(total, sums, *(step[0] for step in steps))
            gap, objective = compute(sums)[0]
            if has_converged := (gap <= tolerance * objective).all():
                break
        descent.terms[:, 0] = compute(weights)[0]
        return bool(has_converged)

    def _split(self, by_row: tuple[Array, ...]) -> list[Any]:
        """For each shard, its own part of every array."""
        return [shared([each[a:b] for each in by_row]) for a, b in pairwise(self.edges)]


@dataclass(frozen=True)
class Shard:
    """A worker's rows."""

    rows: Any

    def __sizeof__(self) -> int:
        """Tells the scheduler to bring work to these rows, rather than move them."""
        return 2**24


def _call(shard: Shard, function: Callable[..., Any], by_row: list[Array]) -> Any:
    with single_threaded():  # a worker already runs one task on each of its threads
        return function(shard.rows, *by_row)


def _apply(shard: Shard, function: Callable[[Any], Any]) -> Shard:
    return Shard(_call(shard, function, []))


def _holds(width: int, rows: Packed) -> Array:
    ones = np.ones_like(rows.factors)
    return np.asarray(count_columns(rows, ones, ones[:, 0], width)[:, 1] > 0)


def _descend_alone(shard: Shard, sent: Descent, tolerance: float, seed: int) -> tuple[Array, bool]:
    descent = replace(sent, duals=sent.duals.copy(), terms=sent.terms.copy())
    has_converged = descent.run(shard.rows, tolerance, seed)
    return descent.weights, has_converged


def _improve(
    shard: Shard,
    by_row: tuple[Array, Array, Array],
    duals: Array | None,
    weights: Array,
    constants: tuple[Array, Array, bool],
    round_: int,
    seed: int,
) -> tuple[Array, Array, Array]:
    """The shard's new duals, its change to the weights, and its part of the gap and objective."""
    scales, stiffness, is_one_sided = constants
    terms = new_terms(len(weights) - 1, weights.shape[1])
    terms[:, 0], terms[:, 1] = weights, scales
    descent = Descent.start(*by_row, is_one_sided, terms)
    if duals is not None:
        descent.duals[:] = duals
    progress = descent.gap_and_objective(shard.rows)
    epochs = range(round_ * _EPOCHS_PER_ROUND, (round_ + 1) * _EPOCHS_PER_ROUND)
    descent.run(shard.rows, 0, seed + round_, epochs)
    return descent.duals, (descent.weights - weights) / stiffness, progress
