"""Rows that a fit has not seen, and what is decided on them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.model.blocks.block import ColumnName
from docterm.model.blocks.text import Lexicon
from docterm.model.examples import Examples
from docterm.model.fitting import Fit
from docterm.model.model import evidence_of
from docterm.model.shards import Shards
from docterm.model.targets.target import HeldOut, Target
from docterm.model.weights import SparseWeights
from docterm.runtime.arrays import Array

_ENCODER_SHARES = np.array([0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1])
# Until held-out rows show otherwise the encoder leads, as it does with few rows.
_LIKELY_ENCODER_SHARE, _PRIOR_STRENGTH = 0.85, 30
_SAMPLE_STRIDE, _MOST_HALVINGS = 37, 9
_ENOUGH_RIGHT, _MOST_LOST = 500, 0.001


class Scored(NamedTuple):
    scores: Array  # layouts × rows × outputs
    answers: Any
    word_tallies: Array
    weights: Array

    @staticmethod
    def concatenate(parts: Sequence[Scored], target: Target) -> Scored:
        scores, answers, tallies, weights = zip(*parts, strict=True)
        joined = np.concatenate(scores, 1), target.concatenate(answers), np.concatenate(tallies, 1)
        return Scored(*joined, np.concatenate(weights))

    def mixed(self, mix: Array, is_all_text: bool) -> HeldOut:
        """`mix` has a weight for each layout."""
        scores = self.scores[0] if len(mix) == 1 else np.einsum("l,lro->ro", mix, self.scores)
        weights = self.weights * (len(self.weights) / (self.weights.sum() or 1))
        return HeldOut(scores, self.answers, evidence_of(self.word_tallies, is_all_text), weights)


def score_fold(examples: Shards, fold: int, fits: Sequence[Fit], least: float = 0) -> list[Scored]:
    """`fits` has one for each layout. Sparse weights below `least` are left out."""
    target, scorers = fits[0].target, []
    for fit in fits:
        weights, intercepts = fit.solution()
        if least and isinstance(weights, SparseWeights):
            weights = weights.above(least)
        scorers.append((fit.gains(), fit.layout.is_normalised, weights, intercepts))
    most = target.held_out_rows() // len(examples) + 1
    return examples.map(_score, fold, most, target, scorers, fits[0].lexicons())


def thinned(fits: Sequence[Fit]) -> tuple[list[Scored], float]:
    """The fold's scores from as few weights as it needs, and the smallest of those.

    The weights are halved for as long as that costs next to no held-out row its right answer. The
    last halving is then taken back, since those rows are only a sample.
    """
    score = partial(score_fold, fits[0].examples, fits[0].fold, fits)
    weights, target, tried = fits[0].solution().weights, fits[0].target, [(score(), 0.0)]
    if not isinstance(weights, SparseWeights) or target.kind != "class" or len(fits) > 1:
        return tried[0]

    def is_right(parts: list[Scored]) -> Array:
        return np.concatenate([part.scores[0].argmax(1) == part.answers.codes for part in parts])

    was_right, sizes = is_right(tried[0][0]), np.sort(abs(weights.values[::_SAMPLE_STRIDE]))
    for halvings in range(1, _MOST_HALVINGS * (was_right.sum() >= _ENOUGH_RIGHT)):
        least = float(sizes[len(sizes) - 1 - (len(sizes) >> halvings)])
        scored = score(least)
        if (was_right & ~is_right(scored)).mean() > _MOST_LOST:
            break
        tried = [tried[-1], (scored, least)]
    return tried[0]


def nothing_scored(no_answers: Any, layouts: int, outputs: int) -> Scored:
    return Scored(np.empty((layouts, 0, outputs)), no_answers, np.empty((3, 0)), np.empty(0))


def best_mix(scored: Scored, target: Target) -> Array:
    """The weights of the words and of the encoder."""
    mixes = np.stack([1 - _ENCODER_SHARES, _ENCODER_SHARES], 1)
    losses = _PRIOR_STRENGTH * np.square(_ENCODER_SHARES - _LIKELY_ENCODER_SHARE)
    if len(scored.weights):
        losses += [target.loss(scored.mixed(mix, False)) for mix in mixes]
    return np.asarray(mixes[losses.argmin()])


def _score(
    examples: Examples,
    fold: int,
    most: int,
    target: Target,
    scorers: list[tuple[Any, ...]],
    lexicons: list[tuple[ColumnName, Lexicon]],
) -> Scored:
    rows, weights = examples.held_out_rows(fold, most)
    scores = np.stack([examples.scores(rows, part, *each) for part, each in enumerate(scorers)])
    answers = target.own(examples.answers).take(rows)
    return Scored(scores, answers, examples.word_tallies(rows, lexicons), weights)
