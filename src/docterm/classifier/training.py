"""Train the classifier: the same weights on all rows and on all but a fold, which calibrates."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from docterm.batches.columns import as_indexable, take_rows
from docterm.classifier.calibration import Calibration, best_threshold
from docterm.classifier.examples import EVERY_ROW, FOLDS, Examples, HeldOut, Task
from docterm.classifier.features import Features
from docterm.classifier.labels import Labels, check_learnable
from docterm.classifier.model import TextModel, per_class
from docterm.classifier.naive_bayes import Ratios
from docterm.classifier.solver import LANES, lanes_for
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count, check_number
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map
from docterm.vectorize.settings import Settings

_FEWEST_HELD_OUT, _MOST_HELD_OUT = 600, 5000
_SAMPLE_ROWS = 1500


@dataclass(frozen=True)
class Recipe:
    vectorizers: Sequence[Settings] = ()
    C: float = 1.0
    class_weight: str | Mapping[Any, float] | None = None
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_number("C", self.C, 1e-6, 1e6)
        check_count("seed", self.seed, 0)
        if not isinstance(self.class_weight, Mapping | None) and self.class_weight != "balanced":
            raise ValueError("class_weight must be None, 'balanced', or a dict of class to weight.")

    def class_costs(self, classes: Array, counts: Array) -> Array:
        if self.class_weight == "balanced":
            return np.asarray(self.C * counts.sum() / len(counts) / np.maximum(counts, 1))
        weights = self.class_weight if isinstance(self.class_weight, Mapping) else {}
        unknown = set(weights) - set(classes.tolist())
        if unknown and len(unknown) + len(classes) > len(weights):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label.")
        for label, weight in weights.items():
            check_number(f"class_weight[{label!r}]", weight, 0)
        return self.C * np.array([weights.get(label, 1) for label in classes.tolist()], float)


class TrainingSet(Protocol):
    """Rows in this process, or rows on a cluster."""

    def df(self, fold: int) -> Array: ...
    def class_counts(self, task: Task) -> Array: ...
    def sample(self, most: int) -> Matrix: ...
    def held_out(self, fold: int, most: int) -> HeldOut: ...
    def solve(self, task: Task, scales: Array, seed: int) -> Array: ...


def train(texts: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> TextModel:
    texts = as_indexable(texts)
    known = Labels.of(labels, len(texts))
    check_learnable(known.classes, len(known.codes))
    weights = checked_weights(sample_weight, len(texts))
    if not weights.all():  # such rows must leave no trace, even in the vocabulary
        kept = np.flatnonzero(weights)
        texts, known, weights = take_rows(texts, kept), known.take(kept), weights[kept]
    outputs = output_classes(len(known.classes), known.is_multi)
    plan = Features.plan(recipe.vectorizers, len(texts), len(outputs), recipe.n_jobs)
    features, matrix = plan.fit_transform(texts)
    costs = recipe.class_costs(
        known.classes, np.bincount(known.codes, minlength=len(known.classes))
    )
    examples = Examples.of(texts, features, matrix, known, weights, costs, recipe.seed)
    return learn(examples, features, len(texts), recipe, bool(np.diff(known.rows).all()))


def output_classes(classes: int, is_multi: bool) -> range:
    """Two classes need only one function, for the second."""
    return range(1 if classes == 2 and not is_multi else 0, classes)


def checked_weights(sample_weight: Any, documents: int) -> Array:
    weights = np.ones(documents) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (documents,):
        raise ValueError(f"sample_weight has shape {weights.shape}. Give one for each text.")
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must be finite and not negative, and not all zero.")
    return weights


def learn(
    rows: TrainingSet, features: Features, documents: int, recipe: Recipe, always_one: bool
) -> TextModel:
    folds = range(min(math.ceil(_FEWEST_HELD_OUT * FOLDS / documents), FOLDS))
    held_out = [rows.held_out(fold, _MOST_HELD_OUT) for fold in folds]
    classes, is_multi = held_out[0].labels.classes, held_out[0].labels.is_multi
    outputs, shares = output_classes(len(classes), is_multi), features.column_shares()
    size = 4 * (len(shares) + 1) * len(outputs) * (len(folds) + 1)
    require_memory(size, "The weights", "Pass a vectorizer with max_features.")
    fits = [EVERY_ROW, *folds]
    df = dict(zip(fits, ordered_map(rows.df, fits, recipe.n_jobs), strict=True))
    weights = {fold: np.empty((len(shares) + 1, len(outputs)), np.float32) for fold in fits}
    sample = rows.sample(_SAMPLE_ROWS)

    # The blocks of classes do not depend on the number of threads, so neither does the model.
    def solve(task: Task) -> None:
        ratios = Ratios.of(rows.class_counts(task), df[task.fold], shares)
        solved = rows.solve(task, ratios.scales(lanes_for(len(task.classes))), recipe.seed)
        first = task.classes.start - outputs.start
        solved = solved[:, : len(task.classes)]
        if not is_multi:  # naive Bayes takes classes to exclude each other
            solved = ratios.blended_into(solved, sample)
        weights[task.fold][:, first : first + LANES] = solved

    tasks = [
        Task(f, outputs[at : at + LANES]) for at in range(0, len(outputs), LANES) for f in fits
    ]
    list(ordered_map(solve, tasks, recipe.n_jobs))

    scored = [
        _scored(features.restricted_to(df[fold]), weights.pop(fold), held.texts, recipe.n_jobs)
        for fold, held in zip(folds, held_out, strict=True)
    ]
    scores, coverage = (np.concatenate(parts) for parts in zip(*scored, strict=True))
    truth = np.concatenate([held.labels.indicators(range(len(classes))) for held in held_out])
    importance = np.concatenate([held.weights for held in held_out])
    importance *= len(importance) / (importance.sum() or 1)
    calibration = Calibration.fit(scores, truth, coverage, importance, is_multi)
    threshold = best_threshold(scores, truth, always_one) if is_multi else None
    fitted = weights[EVERY_ROW], classes, calibration, threshold, always_one
    return TextModel(features, *fitted, recipe.n_jobs)


def _scored(
    features: Features, weights: Array, texts: Any, n_jobs: int | None
) -> tuple[Array, Array]:
    parts = list(
        ordered_map(
            lambda batches: (features.scores(batches, weights), features.coverage(batches)),
            features.batches(texts),
            n_jobs,
        )
    )
    scores = np.concatenate([weights[:0], *(part[0] for part in parts)], dtype=float)
    return per_class(scores), np.concatenate([np.empty(0), *(part[1] for part in parts)])
