"""Fit the weights to some rows: a few outputs at a time, guided by what each term says alone.

The groups of outputs do not depend on the number of threads, so neither does the model.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.model import constants
from docterm.model.blocks.block import Block
from docterm.model.blocks.frequencies import Frequencies, count_columns
from docterm.model.blocks.packed import Packed, column_of, span
from docterm.model.features import Features, TrainingSet
from docterm.model.folds import drawn, renumbered
from docterm.model.rows import shares_of_text
from docterm.model.shards import Remote, apply_to_shards, fetch, sum_shards
from docterm.model.shortlist import rows_near, shortlists
from docterm.model.solver import LANES, Descent, lanes_for, new_terms
from docterm.model.targets.target import Target
from docterm.model.weights import DenseWeights, SparseWeights, Weights, are_dense, that_matter
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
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


@dataclass(frozen=True, eq=False)
class Problem:
    """What the solver takes. Equal rows are one row here, with the mean of their answers."""

    features: Any  # `Packed`, or a `Remote` that stands in for them
    answers: Any
    costs: Array
    counts: Array  # how many equal rows each stands for
    presence: Array  # rows × blocks: its share of its text
    df: Array  # this and the next two are by column
    gains: Array
    shares: Array
    all_df: float  # over all the columns, of which these may be only some
    is_guided: bool  # not for an encoder's vectors, whose columns are no terms


def solve(
    data: TrainingSet, features: Features, rows: Array, target: Target[Any], is_final: bool
) -> Solution:
    """Everything is learned from `rows` alone. Unless `is_final`, the scores only calibrate."""
    frequencies, problem = _problem(data, features, rows, target)
    tolerance = constants.TOLERANCE if is_final else constants.HELD_OUT_TOLERANCE
    fit, n_jobs = partial(_fit, target, tolerance, int(data.recipe.seed)), data.recipe.n_jobs
    is_sparse = problem.is_guided and not are_dense(features.width, target.outputs)
    steps: list[Callable[[], Any]] = [
        partial(_on_near_rows, problem, fit, n_jobs)
        if is_sparse
        else partial(_on_all_rows, problem, target, fit, is_final, n_jobs)
    ]
    if is_final:
        steps += [partial(b.pruned, f) for b, f in zip(features.blocks, frequencies, strict=True)]
    (weights, intercepts), *blocks = run_all(steps, n_jobs)
    return Solution(frequencies, problem.gains, weights, intercepts, blocks)


def _problem(
    data: TrainingSet, features: Features, rows: Array, target: Target[Any]
) -> tuple[list[Frequencies], Problem]:
    counts, answers = np.bincount(data.originals[rows]), data.rows.answers.take(rows)
    distinct, costs = np.flatnonzero(counts), data.rows.weights[rows] * target.costs(answers)
    if len(distinct) < len(rows):
        places = renumbered(data.originals[rows])
        answers, costs = target.means(answers, places, costs + 1e-30), np.bincount(places, costs)
    else:
        distinct = rows
    counts = counts[data.originals[distinct]]
    presence = np.ones((len(distinct), len(features.blocks)), np.float32)
    for place, block in enumerate(features.blocks):
        if block.is_text:
            presence[:, place] = shares_of_text(
                data.texts_by_column[block.column][distinct], counts
            )
    packed = features.rows.take(distinct)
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


def _on_all_rows(
    problem: Problem,
    target: Target[Any],
    fit: Callable[..., Array],
    is_final: bool,
    n_jobs: int | None,
) -> tuple[Weights, Array]:
    outputs, width = np.arange(target.outputs), len(problem.df)
    require_memory(4 * width * len(outputs), "The weights", "Use fewer features.")
    is_pruned = is_final and problem.is_guided and len(outputs) > constants.FEW_OUTPUTS
    solved, sample = np.empty((width + 1, len(outputs)), np.float32), None
    if problem.is_guided and target.blend:
        rows = drawn(problem.presence[:, 0], constants.BLEND_SAMPLE)[0]
        sample = fetch(problem.features, rows).to_matrix(width)

    def solve_group(group: slice) -> None:
        weights = fit(problem, outputs[group], sample)
        if is_pruned:
            # With many rows to a class, the small weights of common terms add up.
            squares = np.square(weights[:-1])
            is_kept = that_matter(squares)
            squares *= problem.df[:, None]
            weights[:-1] *= is_kept | that_matter(squares)
        solved[:, group] = weights

    run_all([partial(solve_group, slice(at, at + LANES)) for at in outputs[::LANES]], n_jobs)
    return DenseWeights(solved[:-1], is_pruned), solved[-1]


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
        rows = rows_near(near, outputs)
        features, columns = fetch(problem.features, rows).renumbered(scratch.numbers)
        by_row = {name: getattr(problem, name)[rows] for name in ("costs", "counts", "presence")}
        by_column = {name: getattr(problem, name)[columns] for name in ("df", "gains", "shares")}
        answers = problem.answers.take(rows)
        small = replace(problem, features=features, answers=answers, **by_row, **by_column)
        weights = fit(small, outputs, intercept=constants.FAR_SCORE)
        kept = np.flatnonzero(that_matter(np.square(weights[:-1])))
        places, lanes = np.divmod(kept, len(outputs))
        columns, outputs = columns.astype(np.uint32), outputs.astype(np.uint16)
        return columns[places], outputs[lanes], weights.ravel()[kept]

    parts = run_all([partial(solve_group, outputs) for outputs in groups], n_jobs)
    return SparseWeights.of(parts, shape), np.full(shape[1], constants.FAR_SCORE, np.float32)


def _fit(
    target: Target[Any],
    tolerance: float,
    seed: int,
    problem: Problem,
    outputs: Array,
    sample: Matrix | None = None,
    intercept: float | None = None,
) -> Array:
    """(Columns + 1) × outputs. A term with a large effect is regularised less.

    With a `sample` of the rows, a little of the effects is also added to the weights.
    """
    count, width = len(outputs), len(problem.df)
    goals, terms = target.goals(problem.answers, outputs), new_terms(width, lanes_for(count))
    if problem.is_guided:
        amounts = target.amounts(goals)
        sums = sum_shards(problem.features, partial(_sums, width), amounts, problem.presence)
        sums *= problem.gains > 0
        effects = target.effects(sums, problem.df, problem.all_df)
    else:
        effects = np.zeros((count, width), np.float32)
    by_column, blends = problem.shares * problem.gains, np.zeros(count, np.float32)
    if sample is not None and not target.is_one_sided:
        # A number must be hit, not passed, so the solver starts from the blend and fits the rest.
        terms[:, 0] = target.blend / _spreads(sample, effects, by_column, terms)[1] * terms[:, 1]
    scales = _relative_scales(effects, target.guide_share * problem.is_guided, problem.df)
    _put_beside_weights(scales, by_column * problem.gains, terms)
    del scales
    terms[-1, 1] = intercept is None
    terms[-1, 0] += intercept or 0
    descent = Descent.start(goals, problem.costs, problem.counts, target.is_one_sided, terms)
    if isinstance(problem.features, Remote):
        has_converged = problem.features.descend(descent, problem.df, tolerance, seed)
    else:
        has_converged = descent.run(problem.features, tolerance, seed)
    if not has_converged:
        warnings.warn("The solver did not converge. Lower C, or use norm='l2'.", stacklevel=2)
    if sample is not None and target.is_one_sided:
        blends[:] = target.blend * np.divide(*_spreads(sample, effects, by_column, terms))[:count]
    weights = np.empty((len(terms), count), np.float32)
    _blend(terms, blends, weights)
    return weights


def _sums(width: int, features: Packed, amounts: Array, presence: Array) -> Array:
    """Outputs × columns: the amounts, added up over the texts that hold the column."""
    sums = np.zeros((amounts.shape[1], width), np.float32)
    _add_amounts(features.entries, features.bounds, amounts, presence, sums)
    return sums


def _relative_scales(effects: Array, share: float, df: Array) -> Array:
    """One for the typical term."""
    squares = np.square(effects)
    mean = np.einsum("ot,t->o", squares, df)[:, None] / max(df.sum(), 1)
    squares *= share / np.maximum(mean, 1e-6)
    squares += 1 - share
    return np.asarray(squares)


def _spreads(sample: Matrix, effects: Array, by_column: Array, terms: Array) -> tuple[Array, Array]:
    """Put the effects beside the weights, centred, and find the spread of the scores of each."""
    _put_beside_weights(effects, by_column, terms)
    both = terms[:-1].reshape(len(terms) - 1, 2 * terms.shape[2])
    scores = np.zeros((sample.height, both.shape[1]))
    DenseWeights(both).add_product(sample, scores)
    of_weights, of_effects = np.split(scores, 2, axis=1)
    terms[-1, 1] = -of_effects.mean(0)
    return of_weights.std(0), np.maximum(of_effects.std(0), 1e-3)


@kernel
def _add_amounts(
    entries: Array, bounds: Array, amounts: Array, presence: Array, sums: Array
) -> None:
    for row in range(len(bounds)):
        for output in range(amounts.shape[1]):
            own = sums[output]
            for block in range(bounds.shape[1] if amounts[row, output] else 0):
                start, end = span(bounds, row, block)
                amount = amounts[row, output] * presence[row, block]
                for at in range(start, end):
                    own[column_of(entries[at])] += amount


@kernel
def _put_beside_weights(values: Array, by_column: Array, terms: Array) -> None:
    for column in range(len(by_column)):
        for output in range(len(values)):
            terms[column, 1, output] = values[output, column] * by_column[column]


@kernel
def _blend(terms: Array, amounts: Array, weights: Array) -> None:
    for column in range(len(terms)):
        for output in range(len(amounts)):
            effect = terms[column, 1, output]
            weights[column, output] = terms[column, 0, output] + amounts[output] * effect
