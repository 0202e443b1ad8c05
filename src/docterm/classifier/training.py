"""Train the classifier: the same weights on all rows and on all but a fold, which calibrates."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from docterm.batches.containers import as_indexable, take_rows
from docterm.classifier.calibration import Calibration, best_threshold
from docterm.classifier.examples import EVERY_ROW, FOLDS, Examples, HeldOut, Task
from docterm.classifier.features import Features
from docterm.classifier.model import TextModel, output_classes
from docterm.classifier.naive_bayes import Ratios
from docterm.classifier.solver import LANES, lanes_for
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count, check_number
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import meanwhile, ordered_map
from docterm.targets.labels import Labels, check_learnable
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
        return np.array([self.C * weights.get(label, 1) for label in classes.tolist()], float)


@dataclass(frozen=True)
class Targets:
    classes: Array
    is_multi: bool
    always_one: bool  # whether every row has a label
    documents: int

    @property
    def outputs(self) -> range:
        return output_classes(len(self.classes), self.is_multi)


class TrainingSet(Protocol):
    """Rows in this process, or rows on a cluster."""

    def df(self, fold: int) -> Array: ...
    def class_counts(self, task: Task) -> Array: ...
    def solve(self, task: Task, scales: Array, seed: int) -> Array: ...
    def sample_scores(self, weights: Array, most: int) -> Array: ...
    def held_out(
        self, fold: int, features: Features, weights: Array, most: int
    ) -> list[HeldOut]: ...


def train(texts: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> TextModel:
    texts = as_indexable(texts)
    known = Labels.of(labels, len(texts))
    check_learnable(known.classes, len(known.codes))
    weights = checked_weights(sample_weight, len(texts))
    if not weights.all():  # such rows must leave no trace, even in the vocabulary
        kept = np.flatnonzero(weights)
        texts, known, weights = take_rows(texts, kept), known.take(kept), weights[kept]
    targets = Targets(known.classes, known.is_multi, bool(np.diff(known.rows).all()), len(texts))
    costs = recipe.class_costs(
        known.classes, np.bincount(known.codes, minlength=len(known.classes))
    )
    plan = Features.plan(recipe.vectorizers, len(texts), len(targets.outputs), recipe.n_jobs)
    features, matrix = plan.fit_transform(texts)
    examples = Examples.of(texts, features, matrix, known, weights, costs, recipe.seed)
    return learn(examples, features.without_pruned_terms(), targets, recipe)


def checked_weights(sample_weight: Any, documents: int) -> Array:
    weights = np.ones(documents) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (documents,):
        raise ValueError(f"sample_weight has shape {weights.shape}. Give one for each text.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def learn(rows: TrainingSet, features: Features, targets: Targets, recipe: Recipe) -> TextModel:
    folds = range(min(math.ceil(_FEWEST_HELD_OUT * FOLDS / targets.documents), FOLDS))
    fits, outputs, shares = [EVERY_ROW, *folds], targets.outputs, features.column_shares()
    shape = len(shares) + 1, len(outputs)
    require_memory(4 * math.prod(shape) * len(fits), "The weights", "Set max_features.")
    df = dict(zip(fits, ordered_map(rows.df, fits, recipe.n_jobs), strict=True))
    weights = {fold: np.empty(shape, np.float32) for fold in fits}

    def solve(task: Task) -> None:
        ratios = Ratios.of(rows.class_counts(task), df[task.fold], shares)
        scales = ratios.scales(lanes_for(len(task.classes)))
        solved = rows.solve(task, scales, recipe.seed)[:, : len(task.classes)]
        if not targets.is_multi:  # naive Bayes takes classes to exclude each other
            solved = ratios.blended_into(solved, partial(rows.sample_scores, most=_SAMPLE_ROWS))
        first = task.classes.start - outputs.start
        weights[task.fold][:, first : first + LANES] = solved

    # The blocks of classes do not depend on the number of threads, so neither does the model.
    blocks = [outputs[at : at + LANES] for at in range(0, len(outputs), LANES)]
    first_task, *tasks = (Task(fold, block) for block in blocks for fold in fits)
    # With few classes, a fold is solved and scored in the time that all rows take to solve.
    with meanwhile(partial(solve, first_task), recipe.n_jobs):
        list(ordered_map(solve, tasks, recipe.n_jobs))
        held_out = [
            part
            for fold in folds
            for part in rows.held_out(
                fold, features.restricted_to(df[fold]), weights.pop(fold), _MOST_HELD_OUT
            )
        ]
        calibration, threshold = _calibrated(held_out, targets)
    fitted = weights[EVERY_ROW], targets.classes, calibration, threshold, targets.always_one
    return TextModel(features, *fitted, recipe.n_jobs)


def _calibrated(parts: list[HeldOut], targets: Targets) -> tuple[Calibration, float | None]:
    no_scores = np.empty((0, len(targets.classes)))
    nothing = HeldOut(no_scores, no_scores.astype(bool), np.empty(0), np.empty(0))
    scores, truth, coverage, weights = map(np.concatenate, zip(nothing, *parts, strict=True))
    weights *= len(weights) / (weights.sum() or 1)
    calibration = Calibration.fit(scores, truth, coverage, weights, targets.is_multi)
    return calibration, best_threshold(
        scores, truth, targets.always_one
    ) if targets.is_multi else None
