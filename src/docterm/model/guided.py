"""Fit a few outputs, guided twice by what the labels say of each term alone.

A term with a large effect is regularised less, and a little of the effects is added to the weights.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from docterm.model.blocks.packed import Packed, column_of, span
from docterm.model.shards import descend, fetch, sum_shards
from docterm.model.solver import Descent, lanes_for, new_terms, products
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel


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

    def narrowed(self, rows: Array, scratch: Array) -> tuple[Problem, Array]:
        """These rows in this process, with only the columns that they use; and those columns."""
        features, columns = fetch(self.features, rows).renumbered(scratch)
        by_row = self.answers.take(rows), self.costs[rows], self.counts[rows], self.presence[rows]
        by_column = self.df.take(columns), self.gains.take(columns), self.shares.take(columns)
        return Problem(features, *by_row, *by_column, self.all_df, self.is_guided), columns


def fit_outputs(
    target: Target[Any],
    tolerance: float,
    seed: int,
    problem: Problem,
    outputs: Array,
    sample: Packed | None = None,
    intercept: float | None = None,
) -> Array:
    """(Columns + 1) × outputs. Blending takes a `sample` of rows. A given intercept is fixed."""
    count, width = len(outputs), len(problem.df)
    goals, terms = target.goals(problem.answers, outputs), new_terms(width, lanes_for(count))
    if problem.is_guided:
        amounts = target.amounts(goals)
        sums = sum_shards(problem.features, partial(_sums, width), amounts, problem.presence)
        sums *= np.sign(problem.df)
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
    terms[-1, 1] = intercept is None  # with a scale of zero, it cannot move
    terms[-1, 0] += intercept or 0
    descent = Descent.start(goals, problem.costs, problem.counts, target.is_one_sided, terms)
    if not descend(problem.features, descent, tolerance, seed):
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


def _spreads(sample: Packed, effects: Array, by_column: Array, terms: Array) -> tuple[Array, Array]:
    """Put the effects beside the weights, centred, and find the spread of the scores of each."""
    _put_beside_weights(effects, by_column, terms)
    of_weights, of_effects = products(sample, terms).swapaxes(0, 1)
    terms[-1, 1] -= of_effects.mean(0)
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
