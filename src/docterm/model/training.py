"""Set training up, in the same way for one machine and for a cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from docterm.model.assembly import Assembly, Fold
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.planning import Wishes, plan
from docterm.model.examples import EVERY_ROW, NO_FOLD, Examples
from docterm.model.fitting import Fit
from docterm.model.held_out import Scored, nothing_scored, score_fold
from docterm.model.layout import Layout
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.rows import Rows
from docterm.model.shards import Here, Shards
from docterm.model.targets.kinds import target_for
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.runtime.threads import run_all
from docterm.similarity.related import RelatedTexts

# Gives held-out scores, from `score_unseen`, for so many fifths of the rows to fit.
Lender: TypeAlias = Callable[[int], list[Scored]]


def train(inputs: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> Model:
    return Trainer.of(inputs, labels, recipe, sample_weight).fit()


class Trainer:
    """Reads the rows once, and fits models on any of them. Nothing is learned until then."""

    def __init__(self, rows: Shards, recipe: Recipe) -> None:
        """Each shard holds `Rows`."""
        self._recipe = recipe
        target, answers = self._target_of(rows)
        recipe.reader.check(answers)
        sample = Inputs.concatenate(rows.map(lambda own: own.inputs.sample()))
        self._columns = [name for name in sample.columns if name is not None]
        wishes = Wishes(target.outputs, target.follows_length, recipe.vectorizers, recipe.encoder)
        self._plan = plan(sample, len(answers), wishes)
        threads = rows.threads(recipe.n_jobs)
        self._examples = rows.then(Examples.of, self._plan, len(rows) == 1, recipe.seed, threads)
        self._layouts: list[Layout] | None = None  # if the folds can share them
        if self._plan.serves_any_rows:
            self._examples, self._layouts = self._packed(self._examples, len(answers))

    @staticmethod
    def of(inputs: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> Trainer:
        return Trainer(Here(Rows.of(inputs, labels, sample_weight, recipe.reader)), recipe)

    @property
    def related(self) -> RelatedTexts:
        related: RelatedTexts = self._examples.map(lambda own: own.kinship.related)[0]
        return related

    def fit(
        self, rows: Array | None = None, calibrated: bool = True, lender: Lender | None = None
    ) -> Model:
        """A model that knows only these rows. Unless `calibrated`, only its answers are right.

        A `lender` saves the calibration's own fits, where nothing but confidence depends on them.
        """
        assembly = self._assembly(rows, calibrated, lender)
        return assembly.model(assembly.best(), self._columns)

    def fit_parts(self, rows: Array | None = None) -> dict[str, Model]:
        """With an encoder: the models of the words alone, the encoder alone, and both."""
        assembly = self._assembly(rows, True, None)
        words, encoder = map(assembly.calibrated, np.eye(2))
        parts = {"words": words, "encoder": encoder, "both": assembly.best()}
        return {name: assembly.model(own, self._columns) for name, own in parts.items()}

    def score_unseen(self, rows: Array, parts: Sequence[Array]) -> list[list[Scored]]:
        """Each of `parts`, as a calibration fit on `rows` scores it."""
        assert self._layouts is not None
        examples = self._examples.then(Examples.take, rows)
        target, threads = self._target_of(examples)[0], examples.drivers(self._recipe.n_jobs)
        fits = self._fits(examples, self._layouts, NO_FOLD, target, threads)
        run_all([task for fit in fits for task in fit.groups().tasks()], threads)
        return [score_fold(self._examples.then(Examples.as_one_fold, p), 0, fits) for p in parts]

    def _assembly(self, rows: Array | None, calibrated: bool, lender: Lender | None) -> Assembly:
        examples = self._examples if rows is None else self._examples.then(Examples.take, rows)
        (target, answers), layouts = self._target_of(examples), self._layouts
        if layouts is None:
            arguments = self._plan, len(examples) == 1, examples.threads(self._recipe.n_jobs)
            surveyed = examples.then(Examples.surveyed, *arguments)
            examples, layouts = self._packed(surveyed, len(answers))
        count = target.folds(len(answers))
        scored = [nothing_scored(answers.take(np.arange(0)), len(layouts), target.outputs)]
        if not target.answers_need_calibration and len(layouts) == 1:
            if not calibrated:
                count = 0
            elif lender and self._layouts is not None:
                scored, count = scored + lender(count), 0
        threads = examples.drivers(self._recipe.n_jobs)
        within = max(threads // (count + 1), 1)
        fits = [
            self._fits(examples, layouts, f, target, within) for f in (*range(count), EVERY_ROW)
        ]
        assembly = Assembly(fits.pop(), list(map(Fold, fits)), scored)
        del fits
        assembly.carry_out(threads)
        return assembly

    def _fits(
        self, examples: Shards, layouts: list[Layout], fold: int, target: Target, n_jobs: int
    ) -> list[Fit]:
        return [
            Fit(examples, part, layout, fold, target, self._recipe, n_jobs)
            for part, layout in enumerate(layouts)
        ]

    def _packed(self, surveyed: Shards, rows: int) -> tuple[Shards, list[Layout]]:
        by_part = zip(*surveyed.map(Examples.summaries), strict=True)
        layouts = [Layout.of(*each) for each in zip(self._plan.parts, by_part, strict=True)]
        layouts[0].check_not_empty(rows)
        threads = surveyed.threads(self._recipe.n_jobs)
        return surveyed.then(Examples.packed, layouts, threads), layouts

    def _target_of(self, shards: Shards) -> tuple[Target, Any]:
        """Also all the shards' answers."""
        parts, weights = zip(*shards.map(lambda own: (own.answers, own.worth())), strict=True)
        if not sum(map(len, weights)):
            raise ValueError("There are no rows to learn from. Pass some, with a weight above 0.")
        recipe = self._recipe
        answers = recipe.reader.concatenate(parts)
        return target_for(
            recipe.kind, answers, np.concatenate(weights), recipe.preferences
        ), answers
