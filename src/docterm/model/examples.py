"""One shard's rows, from their cells to the features that every fit on them shares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from docterm.model.blocks.block import ColumnName, Survey
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.packed import Packed
from docterm.model.blocks.planning import Plan
from docterm.model.blocks.text import Lexicon
from docterm.model.layout import Layout
from docterm.model.problem import Problem
from docterm.model.rows import Kinship, Rows
from docterm.model.targets.target import FOLDS, Target
from docterm.model.weights import Weights, packed_scores
from docterm.runtime.arrays import Array
from docterm.runtime.threads import run_all, thread_count

EVERY_ROW = FOLDS  # the fold that holds no row out
NO_FOLD = FOLDS + 1  # nor does this one, but it is solved as roughly as a fold


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Inputs  # of all the rows that were read
    numbers: Array  # which of those these are
    answers: Any
    weights: Array
    kinship: Kinship
    surveys: Sequence[Sequence[Survey]] = ()  # by layout and block, until they are packed
    features: Sequence[Packed] = ()  # by layout

    @staticmethod
    def of(rows: Rows, plan: Plan, is_whole: bool, seed: int, n_jobs: int | None) -> Examples:
        """They are surveyed at once if the plan serves any rows."""
        texts = {draft.column for draft in plan.parts[0] if draft.is_text}
        relate = partial(Kinship.of, rows.inputs, texts, seed)
        now = plan if plan.serves_any_rows else plan._replace(parts=[])
        surveys, (kinship,) = _surveys(rows.inputs, now, is_whole, n_jobs, relate)
        numbers = np.arange(len(rows.inputs))
        return Examples(rows.inputs, numbers, rows.answers, rows.weights, kinship, surveys)

    def take(self, rows: Array) -> Examples:
        taken = self.numbers[rows], self.answers.take(rows), self.weights[rows]
        features = [packed.take(rows) for packed in self.features]
        return Examples(self.inputs, *taken, self.kinship.take(rows), (), features)

    def worth(self) -> Array:
        """What each row counts for, now that its copies are known."""
        return np.asarray(self.weights * self.kinship.novelty)

    def fingerprints(self) -> Array:
        return self.kinship.related.fingerprints

    def as_one_fold(self, rows: Array) -> Examples:
        taken = self.take(rows)
        return replace(taken, kinship=replace(taken.kinship, folds=np.zeros(len(rows), np.int64)))

    def surveyed(self, plan: Plan, is_whole: bool, n_jobs: int | None) -> Examples:
        is_all = len(self.numbers) == len(self.inputs)
        inputs = self.inputs if is_all else self.inputs.take(self.numbers)
        return replace(self, surveys=_surveys(inputs, plan, is_whole, n_jobs)[0])

    def summaries(self) -> list[list[Any]]:
        return [[survey.summary for survey in part] for part in self.surveys]

    def packed(self, layouts: Sequence[Layout], n_jobs: int | None) -> Examples:
        features = []
        for layout, surveys in zip(layouts, self.surveys, strict=True):
            pairs = zip(layout.drafts, surveys, strict=True)
            pieces = [draft.pieces(survey.kept, n_jobs) for draft, survey in pairs]
            features.append(Packed.of(pieces, layout.edges, len(self.numbers), n_jobs))
        return replace(self, surveys=(), features=features)

    def frequencies(
        self, part: int, fold: int, columns: list[ColumnName], width: int
    ) -> Frequencies:
        rows, kinship = np.flatnonzero(self.kinship.folds != fold), self.kinship
        owners = np.stack([kinship.owners[column][rows] for column in columns], 1)
        return Frequencies.of(self.features[part].take(rows), width, kinship.presence[rows], owners)

    def problem(
        self, part: int, fold: int, target: Target, cost: float, gains: Array, is_normalised: Array
    ) -> Problem:
        rows = np.flatnonzero(self.kinship.folds != fold)
        answers = target.own(self.answers).take(rows)
        costs = cost * target.costs(answers) * self.worth()[rows]
        features = self.features[part].take(rows).normalised(gains, is_normalised)
        presence = self.kinship.presence[rows]
        return Problem(features, len(gains), target, answers, costs.astype(np.float32), presence)

    def held_out_rows(self, fold: int, most: int) -> tuple[Array, Array]:
        """At most about so many of the fold's rows, with their weights. Copies count for less."""
        rows = np.flatnonzero(self.kinship.folds == fold)
        presence = self.kinship.presence[rows]
        chances = np.minimum(presence * most / max(presence.sum(), 1), 1)
        is_drawn = np.random.default_rng(0).random(len(rows)) < chances
        return rows[is_drawn], (self.weights[rows] * presence / chances)[is_drawn]

    def scores(
        self,
        rows: Array,
        part: int,
        gains: Array,
        is_normalised: Array,
        weights: Weights,
        intercepts: Array,
    ) -> Array:
        """As new texts would be scored: an unknown term takes no part in a row's length."""
        features = self.features[part].take(rows).normalised(gains, is_normalised)
        return packed_scores(features, weights, intercepts)

    def word_tallies(self, rows: Array, lexicons: Sequence[tuple[ColumnName, Lexicon]]) -> Array:
        inputs = self.inputs.take(self.numbers[rows])
        tallies = np.zeros((3, len(rows)))
        for name, lexicon in lexicons:
            batches = lexicon.analyzer.batches(inputs.columns[name])
            tallies += np.concatenate([tallies[:, :0], *map(lexicon.tally, batches)], 1)
        return tallies

    def __sizeof__(self) -> int:
        """Tells a scheduler to bring work to these rows, rather than move them."""
        return 2**20 + 1000 * len(self.numbers)


def _surveys(
    inputs: Inputs, plan: Plan, is_whole: bool, n_jobs: int | None, *others: Callable[[int], Any]
) -> tuple[list[list[Survey]], list[Any]]:
    """Also the results of `others`, which take a number of threads.

    Two are read at a time, which hides their serial steps and leaves fewer tables to merge.
    """
    drafts = [draft for part in plan.parts for draft in part]
    steps: list[Callable[[int], Any]] = [
        partial(d.survey, inputs.columns[d.column], is_whole) for d in drafts
    ]
    steps += others
    threads = thread_count(n_jobs)
    side_by_side = 1 if plan.runs_users_code else min(threads, len(steps), 2)
    within = max(threads // side_by_side, 1)
    results = iter(run_all([partial(step, within) for step in steps], side_by_side))
    return [[next(results) for _ in part] for part in plan.parts], list(results)
