"""One fit of one layout: on all the rows, or on all but a fold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from docterm.blocks.block import Block, ColumnName
from docterm.blocks.frequencies import Frequencies
from docterm.blocks.terms import TextDraft
from docterm.blocks.text import Lexicon
from docterm.linear.examples import EVERY_ROW, Examples
from docterm.linear.guided import ColumnFacts, Solving, solve
from docterm.linear.layout import Layout
from docterm.linear.recipe import Recipe
from docterm.linear.shards import Here, Shards, total
from docterm.linear.shortlist import Neighbourhoods
from docterm.linear.solver import LANES
from docterm.linear.weights import FEW_OUTPUTS, DenseWeights, SparseWeights, Weights, are_dense
from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import once, ordered_map
from docterm.targets.target import Target

# Accuracy stays put below a duality gap of 2%, and calibration below 10%.
_TOLERANCE, _FOLD_TOLERANCE = 0.02, 0.1
_FAR_SCORE = -1.05  # of a text with nothing of a class in it
_NEGLIGIBLE_MASS = 0.004
_SAMPLED_WEIGHTS = 10_000


class Solution(NamedTuple):
    """The weights are for entries' levels and factors, so they have the gains in them."""

    weights: Weights
    intercepts: Array


@dataclass(frozen=True, eq=False)
class Fit:
    """Each step is done when it is first asked for, so that threads can share them out."""

    examples: Shards
    part: int  # which of the examples' layouts this is
    layout: Layout
    fold: int
    target: Target
    recipe: Recipe
    n_jobs: int  # within one step

    @once
    def frequencies(self) -> Frequencies:
        columns = [draft.column for draft in self.layout.drafts]
        arguments = self.part, self.fold, columns, self.layout.width
        found: Frequencies = total(self.examples, Examples.frequencies, *arguments)
        return found

    @once
    def gains(self) -> Array:
        return self.layout.gains(self.frequencies())

    @once
    def solver(self) -> Callable[[], Solution]:
        """All that must be done before the outputs are solved."""
        layout, target, gains = self.layout, self.target, self.gains()
        arguments = self.part, self.fold, target, self.recipe.C * target.cost
        problems = self.examples.then(Examples.problem, *arguments, gains, layout.is_normalised)
        df = self.frequencies().df * (gains > 0)
        facts = ColumnFacts(df, gains, layout.shares, float(df.sum(dtype=float)))
        is_sparse = all(draft.is_sparse for draft in layout.drafts)
        tolerance = _TOLERANCE if self.fold == EVERY_ROW else _FOLD_TOLERANCE
        how = Solving(target, is_sparse, tolerance, self.recipe.seed)
        if is_sparse and not are_dense(layout.width, target.outputs):
            return partial(
                _near_rows, Neighbourhoods(problems, facts, self.n_jobs), facts, how, self.n_jobs
            )
        return partial(_all_rows, problems, facts, how, self.n_jobs)

    @once
    def solution(self) -> Solution:
        return self.solver()()

    @once
    def blocks(self) -> list[tuple[Block, Array]]:
        return self.layout.blocks(self.frequencies())

    def weighted_blocks(self, scale: float, least: float) -> list[tuple[Block, Weights]]:
        """Each fitted block, with weights for its own features. Sparse ones start at `least`."""
        multipliers = np.float32(scale) / np.where(self.gains(), self.gains(), np.float32(1))
        weights = self.solution().weights
        take = (
            partial(weights.take, least=least)
            if isinstance(weights, SparseWeights)
            else weights.take
        )
        return [(block, take(own, multipliers[own])) for block, own in self.blocks()]

    def lexicons(self) -> list[tuple[ColumnName, Lexicon]]:
        return [
            (draft.column, draft.lexicon(self.frequencies()[own], self.gains()[own]))
            for draft, own in self.layout.placed()
            if isinstance(draft, TextDraft) and draft.counts_words
        ]


def _all_rows(problems: Shards, facts: ColumnFacts, how: Solving, n_jobs: int | None) -> Solution:
    """The groups of outputs do not depend on the number of threads, so neither does the model."""
    outputs = np.arange(how.target.outputs)
    groups = [outputs[at : at + LANES] for at in range(0, len(outputs), LANES)]
    if len(groups) == 1:
        solved = solve(problems, outputs, facts, how)
        return Solution(DenseWeights(solved[:-1]), solved[-1])
    require_memory(4 * len(facts.df) * len(outputs), "The weights", "Use fewer features.")
    solved = np.empty((len(facts.df) + 1, len(outputs)), np.float32)
    is_pruned = how.is_guided and len(outputs) > FEW_OUTPUTS

    def solve_group(group: Array) -> None:
        own = solve(problems, group, facts, how)
        if is_pruned:
            own[:-1] *= _matter(own[:-1])
        solved[:, group[0] : group[-1] + 1] = own

    list(ordered_map(solve_group, groups, n_jobs))
    return Solution(DenseWeights(solved[:-1], is_pruned), solved[-1])


def _near_rows(
    neighbourhoods: Neighbourhoods, facts: ColumnFacts, how: Solving, n_jobs: int | None
) -> Solution:
    intercepts = np.empty(how.target.outputs, np.float32)

    def solve_group(outputs: Array) -> tuple[Array, Array, Array]:
        problem, columns = neighbourhoods.problem(outputs)
        own = facts.take(columns)
        solved = solve(Here(problem), outputs, own, how, _FAR_SCORE)
        intercepts[outputs] = solved[-1]
        kept = np.flatnonzero(_matter(solved[:-1]))
        places, lanes = np.divmod(kept, len(outputs))
        return (
            columns[places].astype(np.uint32),
            outputs[lanes].astype(np.uint16),
            solved.ravel()[kept],
        )

    parts = list(ordered_map(solve_group, neighbourhoods.groups, n_jobs))
    return Solution(SparseWeights.of(parts, (len(facts.df), how.target.outputs)), intercepts)


def _matter(weights: Array) -> Array:
    """All but the smallest weights, which together hold a negligible share of their squares."""
    squares = np.square(weights)
    # An odd stride meets every output.
    sample = np.sort(squares.ravel()[:: (squares.size // _SAMPLED_WEIGHTS) | 1])
    if not len(sample):
        return squares > 0
    mass = sample.cumsum() * (squares.size / len(sample))
    place = np.searchsorted(mass, _NEGLIGIBLE_MASS * squares.sum())
    return np.asarray(squares > sample[max(place - 1, 0)] * (place > 0))
