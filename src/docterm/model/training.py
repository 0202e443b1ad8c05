"""`fit`, from top to bottom: check the rows, build the features, solve, calibrate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.model import constants
from docterm.model.features import TrainingSet, build_features
from docterm.model.held_out import HeldOutScores, hold_out
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.rows import checked_rows
from docterm.model.sketch import Sketch
from docterm.model.solving import Solution, solve
from docterm.model.targets.target import Target, evenly_ranked
from docterm.model.weights import Weights
from docterm.runtime.arrays import Array
from docterm.runtime.threads import run_all

_MOST_FITS = 500


class Calibrated(NamedTuple):
    """All that the held-out rows decide."""

    target: Target[Any]
    shift: Array | float  # of the intercepts
    mix: Array  # a weight for each part
    least_weight: float
    fits: Array  # how well they fitted, rising, for familiarity


def fit(X: Any, y: Any, sample_weight: Any, recipe: Recipe) -> Model:
    rows = checked_rows(X, y, sample_weight, recipe.reader)
    data = build_features(rows, recipe)
    return train(data, np.arange(len(rows)))


def train(data: TrainingSet, rows: Array) -> Model:
    """A model that knows only these rows. Solving and calibrating need nothing of each other."""
    target = data.target(rows)
    steps: list[Callable[[], Any]] = [
        lambda: [solve(data, part, rows, target, is_final=True) for part in data.parts],
        lambda: calibrate(data, hold_out(data, rows, target), target),
    ]
    solutions, calibrated = run_all(steps, data.recipe.n_jobs)
    return assemble(data, rows, solutions, calibrated)


def calibrate(
    data: TrainingSet, scores: HeldOutScores, target: Target[Any], mix: Array | None = None
) -> Calibrated:
    """`mix` has a weight for each part. By default the held-out rows choose it."""
    mix = _best_mix(data, scores, target) if mix is None else mix
    held_out = scores.mixed(data, mix)
    target, shift = target.calibrated(held_out)
    fits = target.fit_of(held_out.scores + shift, held_out.evidence)
    # Each text counts once, or beside a flood of one message all the others would be unfamiliar.
    fits = evenly_ranked(fits, held_out.presence, _MOST_FITS)
    return Calibrated(target, shift, mix, scores.least_weight, fits)


def assemble(
    data: TrainingSet, rows: Array, solutions: Sequence[Solution], calibrated: Calibrated
) -> Model:
    target, shift, mix, least_weight, fits = calibrated
    intercepts, blocks = np.zeros(target.outputs) + shift, []
    takes: list[Callable[[], Weights]] = []
    for part, solution, share in zip(data.parts, solutions, mix.tolist(), strict=True):
        if not share and part is not data.parts[0]:  # the words stay, since they measure coverage
            continue
        intercepts += share * solution.intercepts.astype(float)
        # A fitted block applies its own gains, so they come out of the weights.
        multipliers = np.float32(share) / np.where(solution.gains, solution.gains, np.float32(1))
        for (block, columns), own, counted in zip(
            solution.blocks, part.columns, solution.frequencies, strict=True
        ):
            df, columns = counted.df[columns], columns + own.start
            blocks.append(block)
            arguments = columns, multipliers[columns], least_weight, df
            takes.append(partial(_final_weights, solution.weights, *arguments))
    weights = run_all(takes, data.recipe.n_jobs)
    sketch = Sketch.of(data.wordings[rows])
    return Model(data.schema, blocks, weights, intercepts, target, fits, sketch, data.recipe.n_jobs)


def _final_weights(
    solved: Weights, columns: Array, multipliers: Array, least: float, df: Array
) -> Weights:
    return solved.take(columns, multipliers, least).rounded(df)


def _best_mix(data: TrainingSet, scores: HeldOutScores, target: Target[Any]) -> Array:
    if len(data.parts) == 1:
        return np.ones(1)
    shares = np.array(constants.ENCODER_MIXES, float)
    mixes = np.stack([1 - shares, shares], 1)
    losses = constants.ENCODER_MIX_PRIOR * np.square(shares - constants.LIKELY_ENCODER_MIX)
    if len(scores.rows):
        held_out = scores.mixed(data, mixes[-1])  # so that every mix has the same evidence
        for place, mix in enumerate(mixes):
            losses[place] += target.loss(held_out._replace(scores=scores.mixed(data, mix).scores))
    return np.asarray(mixes[losses.argmin()])
