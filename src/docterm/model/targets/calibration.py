"""From scores to probabilities, fitted on scores for texts that the model had not seen.

Scores go through a rising curve, and are multiplied by a sharpness that depends on the text's known
words. Neither changes which class is first. Sharpness falls towards zero for gibberish, for other
languages, and for a text that says far less than the training texts did.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model.targets.target import Evidence
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

COVERAGE_KNOTS = np.array([0, 0.5, 0.8, 1])
SCORE_KNOTS = np.array([-1, -0.5, 0.5])
_STRETCH_ENDS = np.array([[-np.inf, *SCORE_KNOTS], [*SCORE_KNOTS, np.inf]])[:, :, None, None]

# The fitted parameters, in one vector, and their Gaussian prior. A strength of 1 is worth about
# twenty texts. Until held-out texts show otherwise, sharpness falls with coverage as in the shape.
_SHARPNESS, _FULL, _SLOPES, _ODDS = slice(0, 4), 3, slice(4, 8), 8
_PRIOR_SHAPE = np.array([0, 0.2, 0.75])
_PRIOR_MEAN = np.array([*3 * _PRIOR_SHAPE, 3, 1, 1, 1, 1, -4])
_DEPARTURES = np.eye(9)
_DEPARTURES[:_FULL, _FULL] = -_PRIOR_SHAPE
_PRIOR = _DEPARTURES.T @ np.diag([12, 1, 0.5, 0.1, 5, 5, 5, 5, 0.05]) @ _DEPARTURES
_TRUST = np.array([0, 1, 1, 1.0])
_LEAST = np.array([0.01] * _ODDS + [-np.inf])
_MOST_STEPS, _CLOSE_ENOUGH = 40, 0.05
_EXACT_RANKS, _RANK_GROWTH = 6, 1.6
# Calibration has seen no texts that say less than its shortest hundredth.
_SHORT_TEXTS, _MOST_INFORMATION_NEEDED = 0.01, 10.0


class Ranked(NamedTuple):
    """Each row's scores, best first. Beyond the first few, one stands for a run of them."""

    scores: Array  # ranks × rows: long rows are quicker to sum
    sizes: Array  # how many each rank stands for
    true_rows: Array
    true_scores: Array

    @staticmethod
    def of(scores: Array, true_rows: Array, true_classes: Array) -> Ranked:
        edges = [0]
        while edges[-1] < scores.shape[1]:
            edge = edges[-1] + 1 if len(edges) <= _EXACT_RANKS else int(edges[-1] * _RANK_GROWTH)
            edges.append(min(edge, scores.shape[1]))
        sizes, scores = np.diff(edges), scores.astype(np.float32)
        kept = np.sort(scores, 1)[:, -1 - (offsets_of(sizes)[:-1] + (sizes - 1) // 2)]
        true_scores = scores[true_rows, true_classes]
        return Ranked(kept.T.copy(), sizes[:, None].astype(np.float32), true_rows, true_scores)


@dataclass(frozen=True)
class Calibration:
    sharpness: Array  # at each coverage knot
    slopes: Array  # of the rising curve that scores go through first, in each of its stretches
    base_odds: float | None = None  # the log-odds of a score of -1, unless classes compete
    enough_information: float = 0  # a text with less is scored less sharply

    @staticmethod
    def fit(ranked: Ranked, evidence: Evidence, weights: Array, competes: bool) -> Calibration:
        enough = _enough_information(evidence)
        basis = np.stack([_sharpness(unit, evidence, enough) for unit in np.eye(4)])
        stretches, rows = _stretches(ranked.scores), len(weights)
        true_stretches = np.stack(
            [
                np.bincount(ranked.true_rows, own[0], rows)
                for own in _stretches(ranked.true_scores[None])
            ]
        )
        true_counts = np.bincount(ranked.true_rows, minlength=rows)

        def losses(parameters: Array) -> tuple[Array, Array]:
            """Each row's loss, and its gradient."""
            slopes, odds = parameters[_SLOPES], parameters[_ODDS] * (not competes)
            sharpness = np.einsum("k,kt->t", parameters[_SHARPNESS], basis)
            curved = np.einsum("s,sct->ct", slopes.astype(np.float32), stretches)
            true_curved = np.einsum("s,st->t", slopes, true_stretches)
            logits = sharpness.astype(np.float32) * curved + np.float32(odds)
            normalisers, chances = _normalised(logits, ranked.sizes, competes, axis=0)
            by_sharpness = basis * (np.einsum("ct,ct->t", chances, curved) - true_curved)
            by_slope = sharpness * (np.einsum("sct,ct->st", stretches, chances) - true_stretches)
            by_odds = (chances.sum(0) - true_counts) * (not competes)
            loss = normalisers - sharpness * true_curved - odds * true_counts
            return loss, np.vstack([by_sharpness, by_slope, by_odds])

        best = _minimised(losses, weights)
        odds = None if competes else float(best[_ODDS])
        return Calibration(best[_SHARPNESS], best[_SLOPES], odds, enough)

    @staticmethod
    def from_state(state: State) -> Calibration:
        sharpness = checked_array(state, "sharpness", np.float64, len(COVERAGE_KNOTS))
        slopes = checked_array(state, "slopes", np.float64, len(SCORE_KNOTS) + 1)
        odds, enough = state["base_odds"], state["enough_information"]
        require(math.isfinite((odds or 0) + enough), "calibration")
        return Calibration(sharpness, slopes, odds, enough)

    def to_state(self) -> State:
        return dict(vars(self))

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        sharpness = _sharpness(self.sharpness, evidence, self.enough_information)[:, None]
        logits = sharpness * self.curve(scores) + (self.base_odds or 0)
        return _normalised(logits, 1, self.base_odds is None, axis=1)[1]

    def with_doubts(self, evidence: Evidence) -> Calibration:
        """For one that was fitted as if every text were well known: what `trust` needs."""
        return replace(self, enough_information=_enough_information(evidence))

    def trust(self, evidence: Evidence) -> Array:
        """From 0 for a text with no known word, to 1 for one that is mostly known."""
        return _sharpness(_TRUST, evidence, self.enough_information)

    def sufficiency(self, evidence: Evidence) -> Array:
        """1 for a text that says as much as the shortest training texts did; less for less."""
        return _sharpness(np.ones(len(COVERAGE_KNOTS)), evidence, self.enough_information)

    def curve(self, scores: Array) -> Array:
        """The rising curve, which is zero at -1."""
        curved = self.slopes[0] * (scores + 1)
        for knot, bend in zip(SCORE_KNOTS, np.diff(self.slopes), strict=True):
            curved += bend * np.maximum(scores - knot, 0)
        return np.asarray(curved)


def _enough_information(evidence: Evidence) -> float:
    known = evidence.information[evidence.information > 0]
    if not evidence.is_all or not len(known):
        return 0.0
    return min(float(np.quantile(known, _SHORT_TEXTS)), _MOST_INFORMATION_NEEDED)


def _sharpness(at_knots: Array, evidence: Evidence, enough_information: float) -> Array:
    if not evidence.is_all:
        return np.full(len(evidence.coverage), at_knots[_FULL])
    sharpness = np.interp(evidence.coverage, COVERAGE_KNOTS, at_knots)
    if enough_information:
        sharpness *= np.minimum(evidence.information / enough_information, 1)
    return np.asarray(sharpness)


def _stretches(scores: Array) -> Array:
    """How far each score goes into each stretch between the knots, counting from -1."""
    lows, highs = _STRETCH_ENDS.astype(scores.dtype)
    return np.asarray(np.minimum(np.maximum(scores, lows), highs) - np.maximum(lows, -1))


def _normalised(
    logits: Array, sizes: Array | int, competes: bool, axis: int
) -> tuple[Array, Array]:
    """The log of each row's normaliser, and the chances that its scores stand for."""
    if not competes:
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-abs(logits)))
        return (softplus * sizes).sum(axis), np.exp(logits - softplus) * sizes
    top = logits.max(axis, keepdims=True)
    chances = np.exp(logits - top) * sizes
    total = chances.sum(axis, keepdims=True)
    chances /= total
    return (top + np.log(total)).squeeze(axis), chances


def _minimised(losses: Callable[[Array], tuple[Array, Array]], weights: Array) -> Array:
    """Newton's method, with the spread of the rows' gradients for the curvature (BHHH).

    SciPy's L-BFGS needs more passes, and leaves BLAS threads spinning on the solver's cores.
    """

    def objective(parameters: Array) -> tuple[float, Array, Array]:
        loss, gradients = losses(parameters)
        pull, weighted = _PRIOR @ (parameters - _PRIOR_MEAN), gradients * weights
        value = (loss * weights).sum() + pull @ (parameters - _PRIOR_MEAN) / 2
        return value, weighted.sum(1) + pull, np.einsum("it,jt->ij", weighted, gradients) + _PRIOR

    best = _PRIOR_MEAN
    value, gradient, curvature = objective(best)
    for _ in range(_MOST_STEPS):
        is_free, step = (best > _LEAST) | (gradient < 0), np.zeros(len(best))
        step[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], -gradient[is_free])
        while -(gradient @ step) > _CLOSE_ENOUGH:
            found = objective(tried := np.maximum(best + step, _LEAST))
            if found[0] < value:
                best, (value, gradient, curvature) = tried, found
                break
            step /= 3
        else:
            break
    return np.asarray(np.maximum(best, _LEAST))
