"""One fit of one layout: on all the rows, or on all but a fold."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from docterm.model.blocks.block import Block, ColumnName
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.terms import TextDraft
from docterm.model.blocks.text import Lexicon
from docterm.model.examples import EVERY_ROW, Examples
from docterm.model.groups import Groups, OnAllRows, OnNearRows, Solution
from docterm.model.guided import ColumnFacts, Solving
from docterm.model.layout import Layout
from docterm.model.recipe import Recipe
from docterm.model.shards import Shards, total
from docterm.model.targets.target import Target
from docterm.model.weights import SparseWeights, Weights, are_dense
from docterm.runtime.arrays import Array
from docterm.runtime.threads import once


@dataclass(frozen=True, eq=False)
class Fit:
    """Each step is done when it is first asked for, so that threads can share them out."""

    examples: Shards
    part: int  # which of the examples' layouts this is
    layout: Layout
    fold: int
    target: Target
    recipe: Recipe
    n_jobs: int  # within a step that can be shared out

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
    def groups(self) -> Groups:
        """All that must be done before the outputs are solved."""
        layout, target, gains = self.layout, self.target, self.gains()
        arguments = self.part, self.fold, target, self.recipe.C * target.cost
        problems = self.examples.then(Examples.problem, *arguments, gains, layout.is_normalised)
        df = self.frequencies().df * (gains > 0)
        facts = ColumnFacts(df, gains, layout.shares, float(df.sum(dtype=float)))
        is_sparse = all(draft.is_sparse for draft in layout.drafts)
        how = Solving(target, is_sparse, self.fold == EVERY_ROW, self.recipe.seed)
        if is_sparse and not are_dense(layout.width, target.outputs):
            return OnNearRows(problems, facts, how, self.n_jobs)
        return OnAllRows(problems, facts, how)

    @once
    def solution(self) -> Solution:
        return self.groups().solution()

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
