"""Solve for a few outputs, guided twice by what the labels say of each term alone.

A term with a large effect is regularised less, and a little of the effects is added to the weights.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from docterm.linear.problem import Problem
from docterm.linear.shards import Shards, total
from docterm.linear.solver import lanes_for, new_terms
from docterm.runtime.arrays import Array
from docterm.targets.target import Guide, Target


class ColumnFacts(NamedTuple):
    df: Array  # zero where the gain is
    gains: Array
    shares: Array
    all_df: float  # over all columns, of which these may be only some

    def take(self, columns: Array) -> ColumnFacts:
        return ColumnFacts(*(each[columns] for each in self[:3]), self.all_df)


class Solving(NamedTuple):
    target: Target
    is_guided: bool
    tolerance: float  # the duality gap to stop at
    seed: int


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
    usual_scales = facts.shares * np.square(facts.gains)
    guide = Guide(np.zeros((count, 1), np.float32), 0, 0)
    if how.is_guided:
        sums = total(problems, Problem.sums, outputs)
        sums *= facts.gains > 0
        guide = how.target.guide(sums, facts.df, facts.all_df)
    terms[:-1, 1, :count] = (_relative_scales(guide, facts.df) * usual_scales).T
    terms[-1] = [[0], [1]] if intercept is None else [[intercept], [0]]
    problems.solve(outputs, terms, facts.df, how.tolerance, how.seed)
    weights = np.ascontiguousarray(terms[:, 0, :count])
    if guide.blend and intercept is None:
        weights += _blend(problems, guide, facts, weights)
    return weights


def _relative_scales(guide: Guide, df: Array) -> Array:
    """One for the typical term."""
    squares = np.square(guide.effects)
    if guide.share:
        mean = np.einsum("ot,t->o", squares, df)[:, None] / max(df.sum(), 1)
        squares *= guide.share / np.maximum(mean, 1e-6)
    squares += 1 - guide.share
    return np.asarray(squares)


def _blend(problems: Shards, guide: Guide, facts: ColumnFacts, solved: Array) -> Array:
    """The effects as weights, scaled by how much each model's scores vary over a sample of rows."""
    effects = np.zeros_like(solved)
    effects[:-1] = (guide.effects * (facts.shares * facts.gains)).T
    ours, theirs = (
        np.concatenate(problems.map(Problem.sample_scores, w)) for w in (solved, effects)
    )
    if len(ours):
        effects[-1] = -theirs.mean(0)
        effects *= (guide.blend * ours.std(0) / np.maximum(theirs.std(0), 1e-3)).astype(np.float32)
    return effects
