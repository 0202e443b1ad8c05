"""Train a model: the same weights on all rows and on all but a fold, which calibrates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from docterm.blocks.block import Block, Draft
from docterm.blocks.encoder import EncoderDraft
from docterm.blocks.inputs import Inputs
from docterm.blocks.planning import plan
from docterm.blocks.terms import TextDraft
from docterm.linear.examples import EVERY_ROW, Examples
from docterm.linear.familiarity import Familiarity
from docterm.linear.fitting import Fit, fit
from docterm.linear.held_out import Scored, best_mix, nothing_scored, score_fold
from docterm.linear.layout import Layout
from docterm.linear.model import Model
from docterm.linear.recipe import Recipe
from docterm.linear.rows import Rows
from docterm.linear.shards import Here, Shards
from docterm.linear.sketch import Sketch
from docterm.linear.solver import LANES
from docterm.linear.weights import Weights
from docterm.runtime.arrays import Array
from docterm.runtime.threads import ordered_map
from docterm.similarity.related import RelatedTexts
from docterm.targets.kinds import target_for
from docterm.targets.target import Target
from docterm.vectorize.errors import empty_vocabulary

_NO_FOLD = EVERY_ROW + 1  # holds no row out either, but is solved as roughly as a fold
_AS_IN_THE_RECIPE: Any = object()
# Gives held-out scores, from `score_unseen`, for so many fifths of the rows to fit.
Lender: TypeAlias = Callable[[int], list[Scored]]


def train(inputs: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> Model:
    return Trainer(inputs, labels, recipe, sample_weight).fit()


class Trainer:
    """Reads the rows once, and fits models on any of them. Nothing is learned until then."""

    def __init__(self, inputs: Any, labels: Any, recipe: Recipe, sample_weight: Any = None) -> None:
        """`inputs` may also be `Shards` of `Rows`, which hold their own labels and weights."""
        is_sharded = hasattr(inputs, "then")
        rows = inputs if is_sharded else Here(Rows.of(inputs, labels, sample_weight, recipe.reader))
        self._recipe = recipe
        answers, weights = _labels(rows, recipe)
        recipe.reader.check(answers)
        target = target_for(recipe.kind, answers, weights, recipe.preferences)
        sample = Inputs.concatenate(rows.map(lambda own: own.inputs.sample()))
        drafts = plan(
            sample, len(weights), target.outputs, recipe.vectorizers, target.follows_length
        )
        self._parts = [drafts, *_encoder_part(drafts, recipe)]
        self._examples = rows.then(Examples.of, drafts, recipe.seed, rows.threads(recipe.n_jobs))
        self._layouts: list[Layout] | None = None
        if all(draft.serves_any_rows for part in self._parts for draft in part):
            self._examples, self._layouts = self._laid_out(self._examples, recipe.n_jobs)

    @property
    def related(self) -> RelatedTexts:
        related: RelatedTexts = self._examples.map(lambda own: own.kinship.related)[0]
        return related

    def fit(
        self,
        rows: Array | None = None,
        n_jobs: Any = _AS_IN_THE_RECIPE,
        calibrated: bool = True,
        lender: Lender | None = None,
    ) -> Model:
        """A model that knows only these rows. Unless `calibrated`, only its answers are right.

        A `lender` saves the calibration's own fits, where nothing but confidence depends on them.
        """
        solved = self._solved(rows, n_jobs, calibrated, lender)
        return solved.model(np.ones(1) if len(solved.fits) == 1 else solved.best_mix())

    def fit_parts(
        self, rows: Array | None = None, n_jobs: Any = _AS_IN_THE_RECIPE
    ) -> dict[str, Model]:
        """With an encoder: the models of the words alone, the encoder alone, and both."""
        solved = self._solved(rows, n_jobs, True)
        mixes = {"words": np.array([1, 0]), "encoder": np.array([0, 1]), "both": solved.best_mix()}
        return {name: solved.model(mix) for name, mix in mixes.items()}

    def score_unseen(self, rows: Array, parts: Sequence[Array]) -> list[list[Scored]]:
        """Each of `parts`, as a calibration fit on `rows` scores it."""
        assert self._layouts is not None
        recipe, examples = self._recipe, self._examples.then(Examples.take, rows)
        target = target_for(recipe.kind, *_labels(examples, recipe), recipe.preferences)
        one = partial(fit, examples, fold=_NO_FOLD, target=target, recipe=recipe)
        fits = [one(at, layout, n_jobs=recipe.n_jobs) for at, layout in enumerate(self._layouts)]
        return [score_fold(self._examples.then(_one_fold, own), 0, fits, target) for own in parts]

    def _laid_out(self, examples: Shards, n_jobs: int | None) -> tuple[Shards, list[Layout]]:
        threads = examples.threads(n_jobs)
        surveyed = examples.then(Examples.surveyed, self._parts, len(examples) == 1, threads)
        by_part = zip(*surveyed.map(Examples.summaries), strict=True)
        layouts = [
            Layout(
                [d.laid_out(own) for d, own in zip(drafts, zip(*shards, strict=True), strict=True)]
            )
            for drafts, shards in zip(self._parts, by_part, strict=True)
        ]
        first = layouts[0].drafts[0]
        if isinstance(first, TextDraft) and not any(
            d.width for d in layouts[0].drafts if isinstance(d, TextDraft) or not d.is_text
        ):
            raise empty_vocabulary(
                first.vectorizer.settings, len(_labels(examples, self._recipe)[1]), {}
            )
        return surveyed.then(Examples.packed, layouts, threads), layouts

    def _solved(
        self, rows: Array | None, n_jobs: Any, calibrated: bool, lender: Lender | None = None
    ) -> _Solved:
        recipe, layouts = self._recipe, self._layouts
        n_jobs = recipe.n_jobs if n_jobs is _AS_IN_THE_RECIPE else n_jobs
        examples = self._examples if rows is None else self._examples.then(Examples.take, rows)
        if layouts is None:
            examples, layouts = self._laid_out(examples, n_jobs)
        answers, weights = _labels(examples, recipe)
        target = target_for(recipe.kind, answers, weights, recipe.preferences)
        needs_folds = calibrated or target.answers_need_calibration or len(layouts) > 1
        folds = range(target.folds(len(weights)) if needs_folds else 0)
        lent: list[Scored] = []
        if lender and self._layouts is not None and not target.answers_need_calibration:
            lent, folds = lender(len(folds)), range(0)
        # Few outputs cannot keep the threads busy, so then the folds run side by side.
        threads = examples.drivers(n_jobs)
        side_by_side = min(threads, len(folds) + 1) if target.outputs <= 2 * LANES * threads else 1
        within = -(-threads // side_by_side)

        def run(fold: int) -> Any:
            one = partial(fit, examples, fold=fold, target=target, recipe=recipe, n_jobs=within)
            fits = [one(part, layout) for part, layout in enumerate(layouts)]
            return fits if fold == EVERY_ROW else score_fold(examples, fold, fits, target)

        fits, *scored = ordered_map(run, [EVERY_ROW, *folds], side_by_side)
        parts = (
            lent
            or [part for fold in scored for part in fold]
            or [nothing_scored(examples, len(fits), target)]
        )
        sketch = Sketch.of(np.concatenate(examples.map(Examples.fingerprints)))
        columns = [
            name
            for name in examples.map(lambda own: list(own.inputs.columns))[0]
            if name is not None
        ]
        return _Solved(
            fits, Scored.concatenate(parts, target), target, sketch, columns, recipe.n_jobs
        )


@dataclass(frozen=True)
class _Solved:
    fits: list[Fit]
    held_out: Scored
    target: Target
    sketch: Sketch
    columns: list[str]
    n_jobs: int | None

    def best_mix(self) -> Array:
        return best_mix(self.held_out, self.target)

    def model(self, mix: Array) -> Model:
        """The words' blocks stay even with no weight, since they measure coverage."""
        used = [
            (f, share)
            for f, share in zip(self.fits, mix.tolist(), strict=True)
            if share or f is self.fits[0]
        ]
        is_all_text = all(isinstance(d, TextDraft) for f, _ in used for d in f.layout.drafts)
        held_out = self.held_out.mixed(mix, is_all_text)
        target, (scale, shift) = self.target.calibrated(held_out)
        familiarity = Familiarity.of(
            target.fit_of(held_out.scores * scale + shift, held_out.evidence), held_out.weights
        )
        parts = [part for own, share in used for part in _weighted_blocks(own, share * scale)]
        intercepts = (
            sum(own.intercepts.astype(float) * share for own, share in used) * scale + shift
        )
        blocks, weights = zip(*parts, strict=True)
        return Model(
            self.columns, blocks, weights, intercepts, target, familiarity, self.sketch, self.n_jobs
        )


def _weighted_blocks(fit: Fit, scale: float) -> list[tuple[Block, Weights]]:
    multipliers = np.float32(scale) / np.where(fit.gains, fit.gains, np.float32(1))
    return [
        (block, fit.weights.take(columns, multipliers[columns]))
        for block, columns in fit.layout.blocks(fit.frequencies)
    ]


def _one_fold(examples: Examples, rows: Array) -> Examples:
    taken = examples.take(rows)
    return replace(taken, kinship=replace(taken.kinship, folds=np.zeros(len(rows), np.int8)))


def _labels(shards: Shards, recipe: Recipe) -> tuple[Any, Array]:
    answers, weights = zip(*shards.map(lambda own: (own.answers, own.weights)), strict=True)
    if not sum(map(len, weights)):
        raise ValueError("There are no rows to learn from. Pass some, with a weight above zero.")
    return recipe.reader.concatenate(answers), np.concatenate(weights)


def _encoder_part(drafts: Sequence[Draft], recipe: Recipe) -> list[list[Draft]]:
    if recipe.encoder is None:
        return []
    shares: dict[Any, float] = {}
    for draft in drafts:
        if isinstance(draft, TextDraft):
            shares[draft.column] = shares.get(draft.column, 0) + draft.share
    if not shares:
        raise ValueError(
            "An encoder reads text, and no column of the table holds any. Leave it out."
        )
    return [[EncoderDraft.of(column, share, recipe.encoder) for column, share in shares.items()]]
