"""Training rows that stay on the workers, solved by CoCoA+ (Ma and others, 2015).

In each round every shard runs the one-machine solver from the shared weights. Its steps are made
stiffer, so that the changes of all shards can safely be added.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from docterm.classifier.examples import Examples, HeldOut, Task
from docterm.classifier.features import Features, add_product
from docterm.classifier.solver import warn_not_converged
from docterm.cluster.partitions import later, shared, tree_sum
from docterm.runtime.arrays import Array

_EPOCHS_PER_ROUND = 2
_MOST_ROUNDS = 300


@dataclass
class Shards:
    """A `TrainingSet` of delayed `Examples`."""

    parts: list[Any]
    _df: dict[int, Array] = field(default_factory=dict)

    def df(self, fold: int) -> Array:
        self._df[fold] = tree_sum(self._each(Examples.df, fold)).compute()
        return self._df[fold]

    def class_counts(self, task: Task) -> Array:
        return np.asarray(tree_sum(self._each(Examples.class_counts, task)).compute())

    def sample_scores(self, weights: Array, most: int) -> Array:
        tasks = self._each(Examples.sample_scores, shared(weights), most // len(self.parts) + 1)
        return np.concatenate(_computed(tasks))

    def held_out(self, fold: int, features: Features, weights: Array, most: int) -> list[HeldOut]:
        sent = shared(features), shared(weights)
        parts = _computed(self._each(Examples.held_out, fold, *sent, most // len(self.parts) + 1))
        return [held for part in parts for held in part]

    def solve(self, task: Task, scales: Array, seed: int) -> Array:
        from dask.base import persist

        # Only the shards that hold a term can change its weight at the same time.
        stiffness = np.append(self._df[task.fold], np.inf).clip(1, len(self.parts))[:, None]
        constants = persist(shared(scales), shared(stiffness.astype(np.float32)))
        weights, duals = later(np.zeros_like, constants[0]), [None] * len(self.parts)
        for round_ in range(_MOST_ROUNDS):
            steps = [
                later(_improve, part, task, own, weights, *constants, seed + round_)
                for part, own in zip(self.parts, duals, strict=True)
            ]
            total = tree_sum([weights, *(step[1] for step in steps)])
            sums = tree_sum([step[2] for step in steps])
            weights, sums, *duals = persist(total, sums, *(step[0] for step in steps))
            gap, objective = sums.compute()
            if (gap <= task.tolerance * objective).all():
                break
        else:
            warn_not_converged()
        return np.asarray(weights.compute())

    def _each(self, method: Any, *arguments: Any) -> list[Any]:
        return [later(method, part, *arguments) for part in self.parts]


def _computed(tasks: list[Any]) -> Any:
    from dask.base import compute

    return compute(*tasks)


def _improve(
    examples: Examples,
    task: Task,
    duals: Array | None,
    weights: Array,
    scales: Array,
    stiffness: Array,
    seed: int,
) -> tuple[Array, Array, Array]:
    """The shard's new duals, its change to the weights, and its part of the gap and objective."""
    descent = examples.descent(task, scales * stiffness)
    descent.weights[:] = weights
    if duals is not None:
        descent.duals[:] = duals
    scores = np.tile(weights[-1].astype(float), (examples.matrix.height, 1))
    add_product(examples.matrix, np.array(weights), scores)
    progress = descent.gap_and_objective(scores)
    descent.run(examples.matrix, 0, seed, _EPOCHS_PER_ROUND)
    return descent.duals, (descent.weights - weights) / stiffness, progress
