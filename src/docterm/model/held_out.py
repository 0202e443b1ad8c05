"""Score some of the training rows as a model that had not seen them would."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.model import constants
from docterm.model.blocks.packed import Packed
from docterm.model.blocks.terms import TextFeaturizer
from docterm.model.features import TrainingSet
from docterm.model.folds import (
    FOLDS,
    apart,
    assign_folds,
    drawn,
    ranks_within,
    renumbered,
    strata_of,
)
from docterm.model.model import evidence_of
from docterm.model.rows import shares_of_text
from docterm.model.shards import fetch
from docterm.model.solving import Solution, solve
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import HeldOut, Target
from docterm.model.weights import SparseWeights, packed_scores
from docterm.runtime.arrays import Array
from docterm.runtime.threads import run_all

_SAMPLE_STRIDE, _MOST_HALVINGS = 37, 9


class HeldOutScores(NamedTuple):
    rows: Array
    scores: Array  # parts × rows × outputs
    word_tallies: Array
    counts: Array  # how many rows each stands for
    least_weight: float  # the smallest that these rows needed

    def mixed(self, data: TrainingSet, mix: Array) -> HeldOut:
        """`mix` has a weight for each part."""
        scores = self.scores[0] if len(mix) == 1 else np.einsum("p,pro->ro", mix, self.scores)
        is_all_text = data.parts[0].is_all_text and not mix[1:].any()
        weights = self.counts * data.rows.weights[self.rows]
        weights *= len(weights) / (weights.sum() or 1)
        evidence = evidence_of(self.word_tallies, is_all_text)
        presence = shares_of_text(data.text_ids[self.rows])
        return HeldOut(scores, data.rows.answers.take(self.rows), evidence, weights, presence)


def hold_out(data: TrainingSet, rows: Array, target: Target[Any]) -> HeldOutScores:
    """Fit without a fifth of `rows` and score it; without several in turn, if they are few.

    A model meets both new texts and repeats. So some of the texts that recur are held out whole,
    and the others row by row. The commonest text of a class goes row by row, since the class may
    have no other.
    """
    texts, strata = renumbered(data.text_ids[rows]), target.strata(data.rows.answers.take(rows))
    by_size = ranks_within(strata_of(strata, texts), -np.bincount(texts))
    is_by_row = by_size[texts] % constants.REPEAT_EVERY == 0
    units, presence = apart(texts, is_by_row), shares_of_text(texts)
    folds = assign_folds(strata, units, data.recipe.seed, np.ones(units.max() + 1, np.int64))
    counts = np.where(is_by_row, 1, np.minimum(presence * constants.NEW_TEXT_ROWS, 1))
    wanted = max(round(target.held_out_texts * FOLDS / presence.sum()), 1)

    def score(fold: int) -> HeldOutScores:
        held = np.flatnonzero(folds == fold)
        # Half of the draw goes by text and half by row, so that both are well measured.
        places, chances = drawn(presence[held] + presence[held].mean(), target.most_held_out)
        own = counts[held[places]] / chances
        return _score(data, rows[folds != fold], rows[held[places]], own, target)

    count = min(wanted, folds.max() + 1) if folds.any() else 0
    found = run_all([partial(score, fold) for fold in range(count)], data.recipe.n_jobs)
    if len(found) == 1:
        return found[0]
    if not found:
        none = np.empty((len(data.parts), 0, target.outputs))
        return HeldOutScores(rows[:0], none, np.empty((3, 0)), np.empty(0), 0)
    scored, scores, tallies, amounts, least = zip(*found, strict=True)
    joined = np.concatenate(scores, 1), np.concatenate(tallies, 1), np.concatenate(amounts)
    return HeldOutScores(np.concatenate(scored), *joined, min(least))


def _score(
    data: TrainingSet, seen: Array, held: Array, counts: Array, target: Target[Any]
) -> HeldOutScores:
    solutions = [solve(data, part, seen, target, is_final=False) for part in data.parts]
    # As for a new text, a term that the fit left out takes no part in a row's length.
    features = [
        fetch(part.rows, held).normalised(solution.gains, part.is_normalised)
        for part, solution in zip(data.parts, solutions, strict=True)
    ]
    if len(solutions) == 1 and isinstance(solutions[0].weights, SparseWeights):
        scores, least = _thinned(features[0], solutions[0], data.rows.answers.take(held))
    else:
        pairs = zip(features, solutions, strict=True)
        scores, least = np.stack([packed_scores(f, s.weights, s.intercepts) for f, s in pairs]), 0
    return HeldOutScores(held, scores, _word_tallies(data, held, solutions), counts, least)


def _thinned(features: Packed, solution: Solution, truth: Labels) -> tuple[Array, float]:
    """The scores from as few sparse weights as they need, and the smallest of those.

    With single labels, the weights are halved for as long as that costs next to no held-out row its
    right answer. The last halving is then taken back, since those rows are only a sample.
    """
    features, columns = features.renumbered(np.zeros(len(solution.gains), np.int32))

    def scores_from(least: float) -> Array:
        weights = solution.weights.take(columns, np.ones(len(columns)), least)
        return packed_scores(features, weights, solution.intercepts)

    scores = scores_from(0)
    if truth.is_multi:
        return scores[None], 0
    was_right, harmless = scores.argmax(1) == truth.codes, [0.0, 0.0]
    sizes = np.sort(abs(solution.weights.values[::_SAMPLE_STRIDE]))
    for halvings in range(1, _MOST_HALVINGS * (was_right.sum() >= constants.ROWS_TO_THIN_BY)):
        least = float(sizes[len(sizes) - 1 - (len(sizes) >> halvings)])
        is_wrong = scores_from(least).argmax(1) != truth.codes
        if (was_right & is_wrong).mean() > constants.MOST_ROWS_LOST:
            break
        harmless.append(least)
    least = harmless[-2]
    return (scores_from(least) if least else scores)[None], least


def _word_tallies(data: TrainingSet, held: Array, solutions: Sequence[Solution]) -> Array:
    inputs, words, solution = fetch(data.rows.inputs, held), data.parts[0], solutions[0]
    tallies = np.zeros((3, len(held)))
    for block, own, counted in zip(words.blocks, words.columns, solution.frequencies, strict=True):
        if isinstance(block, TextFeaturizer) and block.counts_words:
            lexicon = block.lexicon(counted, solution.gains[own])
            batches = lexicon.analyzer.batches(inputs.columns[block.column])
            tallies += np.concatenate([tallies[:, :0], *map(lexicon.tally, batches)], 1)
    return tallies
