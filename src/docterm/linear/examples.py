"""One shard's rows, from their cells to the features that every fit on them shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docterm.blocks.block import ColumnName, Draft, Survey
from docterm.blocks.frequencies import Frequencies
from docterm.blocks.inputs import Inputs
from docterm.blocks.packed import Packed
from docterm.blocks.text import Lexicon
from docterm.linear.layout import Layout
from docterm.linear.problem import Problem
from docterm.linear.rows import Kinship, Rows
from docterm.linear.weights import Weights, packed_scores
from docterm.runtime.arrays import Array
from docterm.targets.target import FOLDS, Target

EVERY_ROW = FOLDS  # the fold that holds no row out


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
    def of(rows: Rows, drafts: Sequence[Draft], seed: int, n_jobs: int | None) -> Examples:
        texts = {draft.column for draft in drafts if draft.is_text}
        kinship = Kinship.of(rows.inputs, texts, seed, n_jobs)
        return Examples(
            rows.inputs, np.arange(len(rows.inputs)), rows.answers, rows.weights, kinship
        )

    def take(self, rows: Array) -> Examples:
        taken = self.numbers[rows], self.answers.take(rows), self.weights[rows]
        features = [packed.take(rows) for packed in self.features]
        return Examples(self.inputs, *taken, self.kinship.take(rows), (), features)

    def labels(self) -> tuple[Any, Array]:
        return self.answers, self.weights

    def fingerprints(self) -> Array:
        return self.kinship.related.fingerprints

    def surveyed(
        self, parts: Sequence[Sequence[Draft]], is_whole: bool, n_jobs: int | None
    ) -> Examples:
        inputs = (
            self.inputs if len(self.numbers) == len(self.inputs) else self.inputs.take(self.numbers)
        )
        surveys = [[d.survey(inputs.columns[d.column], is_whole, n_jobs) for d in p] for p in parts]
        return replace(self, surveys=surveys)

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
        costs = cost * target.costs(answers) * self.weights[rows] * self.kinship.novelty[rows]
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
