"""Train and run the classifier on Dask collections."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list, take_rows
from docterm.classifier.examples import Examples
from docterm.classifier.features import Features
from docterm.classifier.model import TextModel
from docterm.classifier.training import Recipe, Targets, checked_weights, learn
from docterm.cluster import vectorizing
from docterm.cluster.partitions import is_distributed, later, map_rows, partitions, shared, tree_sum
from docterm.cluster.shards import Shards
from docterm.runtime.arrays import Array
from docterm.targets.labels import Labels, check_learnable, sorted_classes

_SOLVES_AT_ONCE = 4  # so that workers have another block of classes while one waits on the network
_SCATTERED_ROWS = 5000


class _Rows(NamedTuple):
    texts: list[Any]
    labels: list[Any]
    weights: Array


def train(texts: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> TextModel:
    columns = [texts, labels] if sample_weight is None else [texts, labels, sample_weight]
    parts = [partitions(column) if is_distributed(column) else [] for column in columns]
    if any(len(each) != len(parts[0]) for each in parts):
        raise ValueError(
            "The labels and sample weights must be Dask collections with the texts' partitions, "
            "such as other columns of the same frame."
        )
    return _train([later(_read, *part) for part in zip(*parts, strict=True)], recipe)


def train_scattered(texts: Any, labels: Any, recipe: Recipe) -> TextModel:
    """Train on the current cluster, from rows that this process holds."""
    texts, labels = as_list(texts), as_list(labels)
    parts = (slice(at, at + _SCATTERED_ROWS) for at in range(0, len(texts), _SCATTERED_ROWS))
    return _train([later(_read, shared(texts[p]), shared(labels[p])) for p in parts], recipe)


def apply(function: Any, model: TextModel, texts: Any) -> Any:
    """`function(model, texts)`: at once, or lazily for each partition of a Dask collection."""
    if not is_distributed(texts):
        return function(model, texts)
    sent = replace(model, features=_for_workers(model.features), n_jobs=model.n_jobs or 1)
    return map_rows(function, sent, texts, function(model, []))


def _train(parts: list[Any], recipe: Recipe) -> TextModel:
    from dask.base import compute, persist

    shards = list(persist(*_shuffled(parts, _shard_count(len(parts)), recipe.seed)))
    census = tree_sum([later(_census, shard) for shard in shards]).compute()
    counts = {key[1]: count for key, count in census.items() if isinstance(key, tuple)}
    classes = sorted_classes(list(counts))
    check_learnable(classes, sum(counts.values()))
    targets = Targets(classes, census["multi"] > 0, not census["unlabelled"], census["rows"])
    plan = Features.plan(recipe.vectorizers, targets.documents, len(targets.outputs), recipe.n_jobs)
    texts = [later(getattr, shard, "texts") for shard in shards]
    totals = compute(*(vectorizing.counting(block, texts) for block in plan.blocks))
    features = replace(plan, blocks=[b.plus(t) for b, t in zip(plan.blocks, totals, strict=True)])
    for block in features.blocks:
        block.check_not_empty()
    costs = recipe.class_costs(classes, np.array([counts[label] for label in classes.tolist()]))
    sent = shared(_for_workers(features)), classes, costs, recipe.seed
    examples = persist(*(later(_examples, shard, *sent) for shard in shards))
    rows = Shards(list(examples))
    model = learn(rows, _for_workers(features), targets, replace(recipe, n_jobs=_SOLVES_AT_ONCE))
    return replace(model, features=features.without_pruned_terms(), n_jobs=recipe.n_jobs)


def _shard_count(partition_count: int) -> int:
    """One for each worker: every further shard makes the solver need more rounds."""
    from distributed import get_client

    try:
        return max(min(len(get_client().nthreads()), partition_count), 1)
    except ValueError:  # no cluster, so one of Dask's local schedulers
        return 1


def _shuffled(parts: list[Any], count: int, seed: int) -> list[Any]:
    """Deal the rows out, since a shard of one class could agree with the others only slowly."""
    dealt = [later(_deal, part, count, seed + number) for number, part in enumerate(parts)]
    return [later(_gather, *(hands[shard] for hands in dealt)) for shard in range(count)]


def _read(texts: Any, labels: Any, weights: Any = None) -> _Rows:
    texts, labels = as_list(texts), as_list(labels)
    Labels.of(labels, len(texts))
    return _Rows(texts, labels, checked_weights(weights, len(texts)))


def _deal(rows: _Rows, count: int, seed: int) -> list[_Rows]:
    order = np.random.default_rng(seed).permutation(np.flatnonzero(rows.weights))
    hands = (order[(hand + seed) % count :: count] for hand in range(count))
    return [_Rows(*(take_rows(column, hand) for column in rows)) for hand in hands]


def _gather(*hands: _Rows) -> _Rows:
    texts, labels, weights = zip(*hands, strict=True)
    return _Rows(
        [t for each in texts for t in each],
        [t for each in labels for t in each],
        np.concatenate(weights),
    )


def _census(rows: _Rows) -> Counter[Any]:
    labels = Labels.of(rows.labels)
    counts = zip(labels.classes.tolist(), np.bincount(labels.codes).tolist(), strict=True)
    census = Counter[Any]({("label", label): count for label, count in counts})
    unlabelled = int((np.diff(labels.rows) == 0).sum())
    census.update(rows=len(labels), multi=labels.is_multi, unlabelled=unlabelled)
    return census


def _examples(rows: _Rows, features: Features, classes: Array, costs: Array, seed: int) -> Examples:
    labels = Labels.of(rows.labels, classes=classes)
    matrix = features.transform(rows.texts)
    return Examples.of(rows.texts, features, matrix, labels, rows.weights, costs, seed)


def _for_workers(features: Features) -> Features:
    return replace(features, blocks=[vectorizing.for_workers(block) for block in features.blocks])
