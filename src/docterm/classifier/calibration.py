"""From scores to probabilities, fitted on scores for texts that the model had not seen.

The scores are multiplied by a sharpness that depends on the text's share of known words. It never
changes which class is first, and it falls towards zero for gibberish and for other languages.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from docterm.runtime.arrays import Array

COVERAGE_KNOTS = np.array([0, 0.5, 0.8, 1])
# Until held-out texts show otherwise, sharpness falls with coverage like this. The strengths are
# those of a Gaussian prior; 1 is worth about twenty texts.
_PRIOR_SHAPE = np.array([0, 0.2, 0.75, 1])
_PRIOR_STRENGTH = np.array([4, 1, 0.5, 0])
_PRIOR_SHARPNESS, _PRIOR_SHARPNESS_STRENGTH = 4.0, 0.05
_LEAST_SHARPNESS = 0.01
_MOST_SCORES = 2**19


@dataclass(frozen=True)
class Calibration:
    sharpness: Array  # at each knot
    # Multi-label only: the log-odds of a label that has the score of a typical negative, -1.
    base_odds: float | None = None

    @staticmethod
    def fit(
        scores: Array, truth: Array, coverage: Array, weights: Array, is_multi: bool
    ) -> Calibration:
        """`scores` and `truth` are texts × classes."""
        from scipy.optimize import minimize

        step = scores.size // _MOST_SCORES + 1
        scores, truth, weights = scores[::step], truth[::step], weights[::step, None]
        basis = np.stack([np.interp(coverage[::step], COVERAGE_KNOTS, unit) for unit in np.eye(4)])
        slopes = scores + 1 if is_multi else scores - scores.max(1, keepdims=True)

        def loss(parameters: Array) -> tuple[float, Array]:
            sharpness, odds = parameters[:-1], parameters[-1]
            logits = (sharpness[:, None] * basis).sum(0)[:, None] * slopes + odds * is_multi
            normaliser = _log_normaliser(logits, is_multi)
            errors = weights * (np.exp(logits - normaliser) - truth)
            value = (weights * normaliser).sum() - (weights * logits)[truth].sum()
            penalty, pull = _prior(sharpness)
            gradient = (basis * (errors * slopes).sum(1)).sum(1) + pull
            odds_gradient = errors.sum() * is_multi + 0.05 * (odds + _PRIOR_SHARPNESS)
            value += penalty + 0.025 * (odds + _PRIOR_SHARPNESS) ** 2
            return value, np.append(gradient, odds_gradient)

        start = np.append(_PRIOR_SHAPE * _PRIOR_SHARPNESS, -_PRIOR_SHARPNESS)
        bounds = [(_LEAST_SHARPNESS, None)] * len(COVERAGE_KNOTS) + [(None, None)]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
        return Calibration(best[:-1], float(best[-1]) if is_multi else None)

    def probabilities(self, scores: Array, coverage: Array) -> Array:
        sharpness = np.interp(coverage, COVERAGE_KNOTS, self.sharpness)[:, None]
        if self.base_odds is None:
            logits = sharpness * (scores - scores.max(1, keepdims=True))
        else:
            logits = sharpness * (scores + 1) + self.base_odds
        return np.asarray(np.exp(logits - _log_normaliser(logits, self.base_odds is not None)))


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


def _log_normaliser(logits: Array, is_multi: bool) -> Array:
    if is_multi:
        return np.asarray(np.maximum(logits, 0) + np.log1p(np.exp(-abs(logits))))
    return np.asarray(np.log(np.exp(logits).sum(1, keepdims=True)))


def _prior(sharpness: Array) -> tuple[float, Array]:
    """The penalty and its gradient."""
    departure, excess = sharpness - _PRIOR_SHAPE * sharpness[-1], sharpness[-1] - _PRIOR_SHARPNESS
    gradient = _PRIOR_STRENGTH * departure
    penalty = (gradient * departure).sum() / 2 + _PRIOR_SHARPNESS_STRENGTH * excess**2 / 2
    gradient[-1] = _PRIOR_SHARPNESS_STRENGTH * excess - (gradient * _PRIOR_SHAPE).sum()
    return float(penalty), gradient
