"""Solve for a few outputs, guided twice by what the labels say of each term alone.

A term with a large effect is regularised less, and a little of the effects is added to the weights.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from docterm.model.problem import Problem
from docterm.model.shards import Shards, total
from docterm.model.solver import lanes_for, new_terms
from docterm.model.targets.target import Guide, Target
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel


class ColumnFacts(NamedTuple):
    df: Array  # zero where the gain is
    gains: Array
    shares: Array
    all_df: float  # over all columns, of which these may be only some

    def take(self, columns: Array) -> ColumnFacts:
        return ColumnFacts(self.df[columns], self.gains[columns], self.shares[columns], self.all_df)


class Solving(NamedTuple):
    target: Target
    is_guided: bool
    is_final: bool  # or else its scores only calibrate
    seed: int

    @property
    def tolerance(self) -> float:
        """The duality gap to stop at. Accuracy stays put below 2%, and calibration below 15%."""
        return 0.02 if self.is_final else 0.15


def solve(
    problems: Shards,
    outputs: Array,
    facts: ColumnFacts,
    how: Solving,
    intercept: float | None = None,
) -> Array:
    """(Columns + 1) × outputs, with the gains in the weights.

    A fixed `intercept` is for a problem that has only the rows near its outputs. Then nothing is
    blended in, since the other rows would not hold the effects in check.
    """
    count, terms = len(outputs), new_terms(len(facts.df), lanes_for(len(outputs)))
    guide = Guide(np.zeros((count, len(facts.df)), np.float32), 0, 0)
    if how.is_guided:
        sums = total(problems, Problem.sums, outputs)
        sums *= facts.gains > 0
        guide = how.target.guide(sums, facts.df, facts.all_df)
    by_column = facts.shares * facts.gains
    _put_beside_weights(_relative_scales(guide, facts.df), by_column * facts.gains, terms)
    terms[-1] = [[0], [1]] if intercept is None else [[intercept], [0]]
    problems.solve(outputs, terms, facts.df, how.tolerance, how.seed)
    amounts = np.zeros(count, np.float32)
    if guide.blend and intercept is None:
        _put_beside_weights(guide.effects, by_column, terms)
        amounts[:] = guide.blend * _centred_for_blending(problems, terms)[:count]
    weights = np.empty((len(terms), count), np.float32)
    _blend(terms, amounts, weights)
    return weights


def _relative_scales(guide: Guide, df: Array) -> Array:
    """One for the typical term."""
    squares = np.square(guide.effects)
    mean = np.einsum("ot,t->o", squares, df)[:, None] / max(df.sum(), 1)
    squares *= guide.share / np.maximum(mean, 1e-6)
    squares += 1 - guide.share
    return np.asarray(squares)


def _centred_for_blending(problems: Shards, terms: Array) -> Array:
    """Centre the effects' scores on a sample, and find what gives them the solver's spread."""
    both = terms[:-1].reshape(len(terms) - 1, 2 * terms.shape[2])
    scores = np.concatenate(problems.map(Problem.sample_scores, both))
    if not len(scores):
        return np.zeros(terms.shape[2])
    ours, theirs = np.split(scores, 2, axis=1)
    terms[-1, 1] = -theirs.mean(0)
    return np.asarray(ours.std(0) / np.maximum(theirs.std(0), 1e-3))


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
