"""Bring Dask collections to the one `train`, and run a model on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.cluster.partitions import is_distributed, later, map_rows, partitions, shared
from docterm.cluster.shards import OnCluster, Shard
from docterm.model.blocks.inputs import Inputs
from docterm.model.features import build_features
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.rows import Rows
from docterm.model.targets.target import Target
from docterm.model.training import train
from docterm.runtime.arrays import Array
from docterm.schema.columns import Column
from docterm.schema.settling import settle_target

_SCATTERED_ROWS = 5000
_DRIVERS = 4  # threads of this process, so that workers have a task while one waits on the network


def fit(inputs: Any, labels: Any, sample_weight: Any, recipe: Recipe) -> Model:
    columns = [inputs, labels] if sample_weight is None else [inputs, labels, sample_weight]
    read = partial(Rows.of, recipe.reader)
    if recipe.kind == "number" and is_distributed(labels) and not _holds_numbers(labels):
        # A partition alone may not show the decimal mark.
        read = partial(_with_numbers, read, settle_target(as_list(labels.compute())))
    return _train(_read_together(columns, read), recipe)


def train_scattered(inputs: Any, labels: Any, recipe: Recipe) -> Model:
    """Train on the current cluster, from rows that this process holds."""
    rows = Rows.of(recipe.reader, inputs, labels)
    numbers = np.arange(len(rows))
    parts = np.split(numbers, numbers[_SCATTERED_ROWS::_SCATTERED_ROWS])
    return _train([shared(rows.take(part)) for part in parts], recipe)


def apply(function: Callable[[Model, Any], Any], model: Model, inputs: Any) -> Any:
    """`function(model, partition)`, lazily for each partition.

    A value for each row of a frame is a Series, since only that keeps its rows in step.
    """
    sent = model.with_threads(model.n_jobs or 1)
    empty = function(model, {name: [] for name in model.columns} or [])
    if not _is_frame(inputs) or np.ndim(empty) > 1:
        return map_rows(function, sent, inputs, empty)
    kind = getattr(empty, "dtype", object)
    return inputs.map_partitions(_as_series, function, shared(sent), kind, meta=(None, kind))


def _as_series(inputs: Any, function: Callable[[Model, Any], Any], model: Model, kind: Any) -> Any:
    import pandas as pd

    return pd.Series(function(model, inputs), inputs.index, kind)


def _train(parts: list[Any], recipe: Recipe) -> Model:
    """The inputs stay on the workers, and the labels and weights come here."""
    from dask.base import compute, persist

    count = _shard_count(len(parts))
    dealt = [later(_deal, part, count) for part in parts]
    hands = ([each[shard] for each in dealt] for shard in range(count))
    held = persist(*(later(_gather, recipe.reader, *own) for own in hands))
    answers, weights = zip(*compute(*(later(_labels, each) for each in held)), strict=True)
    inputs = OnCluster([later(_inputs, each) for each in held], offsets_of([*map(len, weights)]))
    rows = Rows(inputs, recipe.reader.concatenate(answers), np.concatenate(weights))
    recipe.reader.check(rows.answers)
    data = build_features(rows, replace(recipe, n_jobs=_DRIVERS))
    return train(data, np.arange(len(rows))).with_threads(recipe.n_jobs)


def _read_together(columns: list[Any], read: Callable[..., Rows]) -> list[Any]:
    """Delayed `Rows` for each partition."""
    counts = {each.npartitions if is_distributed(each) else None for each in columns}
    if len(counts) > 1:
        raise ValueError(
            "The labels and sample weights must be Dask collections with the texts' partitions, "
            "such as other columns of the same frame."
        )
    if not all(map(_is_frame, columns)):
        return [later(read, *part) for part in zip(*map(partitions, columns), strict=True)]
    # Dask plans each collection on its own. After a shuffle, two columns of one frame would come
    # in different orders, so they must be in one plan.
    options = {"meta": ("rows", object), "enforce_metadata": False}
    return partitions(columns[0].map_partitions(read, *columns[1:], **options))


def _holds_numbers(collection: Any) -> bool:
    return getattr(getattr(collection, "dtype", None), "kind", "O") in "biuf"


def _with_numbers(read: Callable[..., Rows], column: Column, X: Any, y: Any, *weights: Any) -> Rows:
    return read(X, column.convert(as_list(y)), *weights)


def _is_frame(collection: Any) -> bool:
    return hasattr(collection, "divisions")


def _shard_count(partition_count: int) -> int:
    """One for each worker: every further shard makes the solver need more rounds."""
    from distributed import get_client

    try:
        return max(min(len(get_client().nthreads()), partition_count), 1)
    except ValueError:  # no cluster, so one of Dask's local schedulers
        return 1


def _deal(rows: Rows, count: int) -> list[Rows]:
    """At random, since a shard of one class would converge slowly."""
    hands = np.random.default_rng(len(rows)).permutation(len(rows)) % count
    return [rows.take(np.flatnonzero(hands == hand)) for hand in range(count)]


def _gather(reader: type[Target[Any]], *hands: Rows) -> Shard:
    inputs = Inputs.concatenate([hand.inputs for hand in hands])
    answers = reader.concatenate([hand.answers for hand in hands])
    return Shard(Rows(inputs, answers, np.concatenate([hand.weights for hand in hands])))


def _labels(shard: Shard) -> tuple[Any, Array]:
    return shard.rows.answers, shard.rows.weights


def _inputs(shard: Shard) -> Shard:
    return Shard(shard.rows.inputs)
