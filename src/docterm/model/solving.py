"""Fit the weights to some rows: set up the problem, and solve its outputs in groups.

The groups of outputs do not depend on the number of threads, so neither does the model.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from docterm.model import constants
from docterm.model.blocks.block import Block
from docterm.model.blocks.frequencies import Frequencies, count_columns
from docterm.model.features import Features, TrainingSet
from docterm.model.folds import drawn, renumbered
from docterm.model.guided import Problem, fit_outputs
from docterm.model.rows import shares_of_text
from docterm.model.shards import apply_to_shards, fetch, sum_shards
from docterm.model.shortlist import rows_near, shortlists
from docterm.model.solver import LANES
from docterm.model.targets.target import Target
from docterm.model.weights import DenseWeights, SparseWeights, Weights, are_dense, that_matter
from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import run_all


@dataclass(frozen=True, eq=False)
class Solution:
    """The weights are for packed entries, so they have the gains in them."""

    frequencies: list[Frequencies]  # for each block
    gains: Array
    weights: Weights
    intercepts: Array
    blocks: list[tuple[Block, Array]]  # if it is final: each fitted block, with its columns


def solve(
    data: TrainingSet, features: Features, rows: Array, target: Target[Any], is_final: bool
) -> Solution:
    """Everything is learned from `rows` alone. Unless `is_final`, the scores only calibrate."""
    frequencies, problem = _problem(data, features, rows, target)
    tolerance = constants.TOLERANCE if is_final else constants.HELD_OUT_TOLERANCE
    fit, n_jobs = partial(fit_outputs, target, tolerance, int(data.recipe.seed)), data.recipe.n_jobs
    steps: list[Callable[[], Any]]
    if problem.is_guided and not are_dense(features.width, target.outputs):
        steps = [partial(_on_near_rows, problem, fit, n_jobs)]
    else:
        steps = [partial(_on_all_rows, problem, target, fit, n_jobs)]
    if is_final:
        steps += [partial(b.pruned, f) for b, f in zip(features.blocks, frequencies, strict=True)]
    (weights, intercepts), *blocks = run_all(steps, n_jobs)
    return Solution(frequencies, problem.gains, weights, intercepts, blocks)


def _problem(
    data: TrainingSet, features: Features, rows: Array, target: Target[Any]
) -> tuple[list[Frequencies], Problem]:
    rows, answers, costs, counts = _merged(data, rows, target)
    presence = np.ones((len(rows), len(features.blocks)), np.float32)
    for place, block in enumerate(features.blocks):
        if block.is_text:
            presence[:, place] = shares_of_text(data.text_ids_by_column[block.column][rows], counts)
    packed = features.rows.take(rows)
    totals = sum_shards(packed, partial(count_columns, width=features.width), presence, counts)
    df, rows_holding = totals.T.copy()
    frequencies = [
        Frequencies(df[own], rows_holding[own], float(presence[:, place].sum(dtype=float)))
        for place, own in enumerate(features.columns)
    ]
    gains = np.concatenate([b.gains(f) for b, f in zip(features.blocks, frequencies, strict=True)])
    df = df * (gains > 0)
    return frequencies, Problem(
        apply_to_shards(packed, methodcaller("normalised", gains, features.is_normalised)),
        answers,
        (data.recipe.C * target.cost * costs).astype(np.float32),
        counts,
        presence,
        df,
        gains,
        np.repeat(np.array(features.shares, np.float32), [b.width for b in features.blocks]),
        float(df.sum(dtype=float)),
        all(block.is_sparse for block in features.blocks),
    )


def _merged(data: TrainingSet, rows: Array, target: Target[Any]) -> tuple[Array, Any, Array, Array]:
    """One row for each set of equal ones, with their mean answer, their cost and their number."""
    answers, counts = data.rows.answers.take(rows), np.bincount(data.originals[rows])
    costs = data.rows.weights[rows] * target.costs(answers)
    if counts.max() == 1:
        return rows, answers, costs, np.ones(len(rows), np.int64)
    distinct, places = np.flatnonzero(counts), renumbered(data.originals[rows])
    means = target.means(answers, places, costs + 1e-30)  # a class may be given no weight
    return distinct, means, np.bincount(places, costs), counts[distinct]


def _on_all_rows(
    problem: Problem,
    target: Target[Any],
    fit: Callable[..., Array],
    n_jobs: int | None,
) -> tuple[Weights, Array]:
    outputs, width = np.arange(target.outputs), len(problem.df)
    require_memory(4 * width * len(outputs), "The weights", "Use fewer features.")
    solved, sample = np.empty((width + 1, len(outputs)), np.float32), None
    if problem.is_guided and target.blend:
        sample = fetch(problem.features, drawn(problem.presence[:, 0], constants.BLEND_SAMPLE)[0])

    def solve_group(group: slice) -> None:
        solved[:, group] = fit(problem, outputs[group], sample)

    run_all([partial(solve_group, slice(at, at + LANES)) for at in outputs[::LANES]], n_jobs)
    return DenseWeights(solved[:-1]), solved[-1]


def _on_near_rows(
    problem: Problem, fit: Callable[..., Array], n_jobs: int | None
) -> tuple[Weights, Array]:
    """Nothing is blended in, since the rows that are left out would not hold it in check."""
    shape, scratch = (len(problem.df), len(problem.answers.classes)), threading.local()
    scales = problem.gains * np.sqrt(problem.shares)
    near, groups = shortlists(problem.features, problem.answers, scales, n_jobs)

    def solve_group(outputs: Array) -> tuple[Array, Array, Array]:
        if not hasattr(scratch, "numbers"):
            scratch.numbers = np.zeros(shape[0], np.int32)
        small, columns = problem.narrowed(rows_near(near, outputs), scratch.numbers)
        weights = fit(small, outputs, intercept=constants.FAR_SCORE)
        kept = np.flatnonzero(that_matter(np.square(weights[:-1])))
        places, lanes = np.divmod(kept, len(outputs))
        columns, outputs = columns.astype(np.uint32), outputs.astype(np.uint16)
        return columns[places], outputs[lanes], weights.ravel()[kept]

    parts = run_all([partial(solve_group, outputs) for outputs in groups], n_jobs)
    return SparseWeights.of(parts, shape), np.full(shape[1], constants.FAR_SCORE, np.float32)
