"""From fits to a model: the weights of all the rows, calibrated by those of all but a fold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from docterm.model.examples import Examples
from docterm.model.familiarity import Familiarity
from docterm.model.fitting import Fit
from docterm.model.held_out import Scored, best_mix, thinned
from docterm.model.model import Model
from docterm.model.sketch import Sketch
from docterm.model.targets.target import Adjustment, Target
from docterm.runtime.arrays import Array
from docterm.runtime.threads import once, run_all


class Calibrated(NamedTuple):
    mix: Array  # a weight for each layout
    target: Target
    adjustment: Adjustment
    familiarity: Familiarity


@dataclass(eq=False)
class Fold:
    fits: Sequence[Fit]  # for each layout, until the fold is scored
    least_weight: float = 0  # that its rows needed

    @once
    def scored(self) -> list[Scored]:
        fits, self.fits = self.fits, ()
        scored, self.least_weight = thinned(fits)
        return scored


@dataclass(frozen=True, eq=False)
class Assembly:
    fits: Sequence[Fit]  # on every row, for each layout
    folds: Sequence[Fold]
    already_scored: Sequence[Scored]

    def carry_out(self, threads: int) -> None:
        """Do each step, on so many threads.

        The last fit's first groups start at once, since with few outputs they take longest. Then
        come the folds, so that calibrating overlaps the rest of the solving.
        """
        run_all([f.groups for f in chain(self.fits, *(fold.fits for fold in self.folds))], threads)
        last = [task for fit in self.fits for task in fit.groups().tasks()]
        steps: list[Callable[[], object]] = [*last[:threads]]
        steps += [task for fold in self.folds for f in fold.fits for task in f.groups().tasks()]
        steps += [*(fold.scored for fold in self.folds), self.best, *last[threads:]]
        run_all([*steps, *(fit.blocks for fit in self.fits), self.sketch], threads)

    @once
    def best(self) -> Calibrated:
        is_alone = len(self.fits) == 1
        return self.calibrated(np.ones(1) if is_alone else best_mix(self._held_out(), self._target))

    def calibrated(self, mix: Array) -> Calibrated:
        is_all_text = all(fit.layout.is_all_text for fit, _ in self._used(mix))
        held_out = self._held_out().mixed(mix, is_all_text)
        target, adjustment = self._target.calibrated(held_out)
        scores = held_out.scores * adjustment.scale + adjustment.shift
        fits = target.fit_of(scores, held_out.evidence)
        return Calibrated(mix, target, adjustment, Familiarity.of(fits, held_out.weights))

    @once
    def sketch(self) -> Sketch:
        return Sketch.of(np.concatenate(self.fits[0].examples.map(Examples.fingerprints)))

    def model(self, calibrated: Calibrated, columns: Sequence[str]) -> Model:
        mix, target, (scale, shift), familiarity = calibrated
        used, intercepts = self._used(mix), np.zeros(target.outputs) + shift
        for fit, share in used:
            intercepts += fit.solution().intercepts.astype(float) * (share * scale)
        least = min((fold.least_weight for fold in self.folds), default=0)
        parts = [part for fit, share in used for part in fit.weighted_blocks(share * scale, least)]
        blocks, weights = zip(*parts, strict=True)
        rest = target, familiarity, self.sketch(), self.fits[0].recipe.n_jobs
        return Model(columns, blocks, weights, intercepts, *rest)

    @property
    def _target(self) -> Target:
        return self.fits[0].target

    @once
    def _held_out(self) -> Scored:
        parts = [*self.already_scored, *(part for fold in self.folds for part in fold.scored())]
        return Scored.concatenate(parts, self._target)

    def _used(self, mix: Array) -> list[tuple[Fit, float]]:
        """The words' blocks stay even with no weight, since they measure coverage."""
        pairs = zip(self.fits, mix.tolist(), strict=True)
        return [(fit, share) for fit, share in pairs if share or fit is self.fits[0]]
