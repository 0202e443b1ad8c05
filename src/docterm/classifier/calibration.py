"""From scores to probabilities, fitted on scores for texts that the model had not seen.

Scores go through a rising curve, and are multiplied by a sharpness that depends on the text's share
of known words. Neither changes which class is first. Sharpness falls towards zero for gibberish and
for other languages.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from docterm.runtime.arrays import Array

COVERAGE_KNOTS = np.array([0, 0.5, 0.8, 1])
SCORE_KNOTS = np.array([-1, -0.5, 0.5])
_STRETCH_ENDS = np.array([[-np.inf, *SCORE_KNOTS], [*SCORE_KNOTS, np.inf]])[:, :, None, None]

# The fitted parameters, in one vector, and their Gaussian prior. A strength of 1 is worth about
# twenty texts. Until held-out texts show otherwise, sharpness falls with coverage as in the shape.
_SHARPNESS, _FULL, _SLOPES, _ODDS = slice(0, 4), 3, slice(4, 8), 8
_PRIOR_SHAPE = np.array([0, 0.2, 0.75])
_PRIOR_MEAN = np.array([*3 * _PRIOR_SHAPE, 3, 1, 1, 1, 1, -4])
_PRIOR_STRENGTH = np.array([12, 1, 0.5, 0.1, 5, 5, 5, 5, 0.05])
_LEAST = 0.01
_MOST_SCORES = 2**18


@dataclass(frozen=True)
class Calibration:
    sharpness: Array  # at each coverage knot
    slopes: Array  # of the rising curve that scores go through first, in each of its stretches
    base_odds: float | None = None  # multi-label only: the log-odds of a score of -1

    @staticmethod
    def fit(
        scores: Array, truth: Array, coverage: Array, weights: Array, is_multi: bool
    ) -> Calibration:
        """`scores` and `truth` are texts × classes."""
        from scipy.optimize import minimize

        step = scores.size // _MOST_SCORES + 1
        truth, weights = truth[::step].T.copy(), weights[::step]  # long rows are quicker to sum
        basis = np.stack([np.interp(coverage[::step], COVERAGE_KNOTS, unit) for unit in np.eye(4)])
        stretches = _stretches(scores[::step].T.astype(np.float32, order="C"))

        def loss(parameters: Array) -> tuple[float, Array]:
            sharpness = np.einsum("k,kt->t", parameters[_SHARPNESS], basis).astype(np.float32)
            curved = np.einsum("s,sct->ct", parameters[_SLOPES].astype(np.float32), stretches)
            logits = sharpness * curved + np.float32(parameters[_ODDS] * is_multi)
            normaliser = _log_normaliser(logits, is_multi, axis=0)
            errors = (np.exp(logits - normaliser) - truth) * weights.astype(np.float32)
            value = (weights * (normaliser.sum(0) - (logits * truth).sum(0))).sum()
            by_sharpness = np.einsum("kt,t->k", basis, (errors * curved).sum(0))
            by_slope = np.einsum("sct,ct->s", stretches, errors * sharpness)
            penalty, pull = _prior(parameters)
            return value + penalty, np.r_[by_sharpness, by_slope, errors.sum() * is_multi] + pull

        bounds = [(_LEAST, None)] * _ODDS + [(None, None)]
        best = minimize(loss, _PRIOR_MEAN, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-4).x
        return Calibration(
            best[_SHARPNESS], best[_SLOPES], float(best[_ODDS]) if is_multi else None
        )

    def probabilities(self, scores: Array, coverage: Array) -> Array:
        sharpness = np.interp(coverage, COVERAGE_KNOTS, self.sharpness)[:, None]
        curved = np.einsum("s,stc->tc", self.slopes, _stretches(scores))
        logits = sharpness * curved + (self.base_odds or 0)
        return np.asarray(np.exp(logits - _log_normaliser(logits, self.base_odds is not None, 1)))


def best_threshold(scores: Array, truth: Array, always_one: bool) -> float:
    """The score above which predicting a label gives the highest micro-F1."""
    if not truth.any():
        return 0.0
    scores = scores.copy()
    if always_one:
        scores[np.arange(len(scores)), scores.argmax(1)] = np.inf
    is_candidate = scores > -1
    candidates = scores[is_candidate]
    order = np.argsort(-candidates, kind="stable")
    hits = np.cumsum(np.append(0, truth[is_candidate][order]))
    thresholds = np.linspace(-0.9, 0.5, 57)
    predicted = np.searchsorted(-candidates[order], -thresholds)
    f1 = 2 * hits[predicted] / (predicted + truth.sum())
    # Among equally good thresholds take the middle one, which leaves a margin on both sides.
    return float(np.median(thresholds[f1 >= f1.max() - 1e-3]))


def _stretches(scores: Array) -> Array:
    """How far each score goes into each stretch between the knots, counting from -1."""
    lows, highs = _STRETCH_ENDS.astype(scores.dtype)
    return np.asarray(np.minimum(np.maximum(scores, lows), highs) - np.maximum(lows, -1))


def _log_normaliser(logits: Array, is_multi: bool, axis: int) -> Array:
    if is_multi:
        return np.asarray(np.maximum(logits, 0) + np.log1p(np.exp(-abs(logits))))
    top = logits.max(axis, keepdims=True)
    return np.asarray(top + np.log(np.exp(logits - top).sum(axis, keepdims=True)))


def _prior(parameters: Array) -> tuple[float, Array]:
    """The penalty and its gradient. Sharpness is drawn to a share of that at full coverage."""
    departure = parameters - _PRIOR_MEAN
    departure[:_FULL] -= _PRIOR_SHAPE * departure[_FULL]
    gradient = _PRIOR_STRENGTH * departure
    penalty = (gradient * departure).sum() / 2
    gradient[_FULL] -= (gradient[:_FULL] * _PRIOR_SHAPE).sum()
    return float(penalty), gradient
