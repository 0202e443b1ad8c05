"""From scores to probabilities, fitted on scores for rows that the model had not seen.

Scores go through one rising curve, and are then multiplied by how far the text's known words can be
trusted. Neither changes which class is first. Trust falls towards zero for gibberish, for other
languages, and for a text that says far less than the training texts did.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model import constants
from docterm.model.targets.target import Evidence
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.storage.model_file import State, checked_array, require

# Saved models depend on these two.
COVERAGE_KNOTS = np.array([0, 0.5, 0.8, 1])
SCORE_KNOTS = np.array([-1, -0.5, 0.5])

_STRETCH_ENDS = np.array([[-np.inf, *SCORE_KNOTS], [*SCORE_KNOTS, np.inf]])[:, :, None, None]
_MOST_STEPS, _CLOSE_ENOUGH = 40, 0.01
_EXACT_RANKS, _RANK_GROWTH = 6, 1.6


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
    sharpness: Array  # the trust at each coverage knot
    slopes: Array  # of the rising curve, in each of its stretches
    base_odds: float | None = None  # the log-odds of a score of -1, unless classes compete
    enough_information: float = 0  # a text with less is trusted less

    @staticmethod
    def fit(ranked: Ranked, evidence: Evidence, weights: Array, competes: bool) -> Calibration:
        """First the curve, and then how far to trust a text of which half is unknown."""
        trust = np.array([0, constants.HALF_KNOWN_TRUST, 1, 1])
        usual = Calibration(
            trust, np.empty(0), None if competes else 0, enough_information(evidence)
        )
        fitted = usual._with_curve(ranked, evidence, weights)
        return fitted._with_trust(ranked, evidence, weights) if evidence.is_all else fitted

    @staticmethod
    def from_state(state: State) -> Calibration:
        sharpness = checked_array(state, "sharpness", np.float64, len(COVERAGE_KNOTS))
        slopes = checked_array(state, "slopes", np.float64, len(SCORE_KNOTS) + 1)
        odds, enough = state["base_odds"], state["enough_information"]
        require(math.isfinite(enough if odds is None else odds + enough), "calibration")
        return Calibration(sharpness, slopes, odds, enough)

    def to_state(self) -> State:
        return dict(vars(self))

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        trust = trust_in(evidence, self.sharpness, self.enough_information)
        scores, chances = np.ascontiguousarray(scores, float), np.empty(scores.shape)
        odds, competes = float(self.base_odds or 0), self.base_odds is None
        _fill_chances(scores, trust, self.slopes, odds, competes, chances)
        return chances

    def curve(self, scores: Array) -> Array:
        """The rising curve, which is zero at -1."""
        stretches = _stretches(scores.reshape(1, -1))
        return np.asarray(np.einsum("s,srt->rt", self.slopes, stretches).reshape(scores.shape))

    def _with_curve(self, ranked: Ranked, evidence: Evidence, weights: Array) -> Calibration:
        """Logistic regression on how far each score goes into each stretch of the curve."""
        trust = trust_in(evidence, self.sharpness, self.enough_information)
        features = _with_constant(_stretches(ranked.scores) * trust)
        true = _with_constant(_stretches(ranked.true_scores[None])[:, 0] * trust[ranked.true_rows])
        # What is believed beforehand: no bends, even odds at a score of zero, and the usual slope.
        beliefs = np.zeros((6, 5))
        beliefs[:4, :4] = np.eye(4) - 1 / 4
        beliefs[4] = *_stretches(np.zeros((1, 1))).ravel(), 1
        beliefs[5, :4] = 1 / 4
        firmness = [*[constants.BEND_PRIOR] * 4, constants.ODDS_PRIOR, constants.SLOPE_PRIOR]
        usual = constants.USUAL_SLOPE * np.array([1, 1, 1, 1, -1.0])
        prior, competes = (usual, beliefs.T @ np.diag(firmness) @ beliefs), self.base_odds is None
        best = _logistic(ranked, features, true, weights, competes, *prior)
        return replace(self, slopes=best[:4], base_odds=None if competes else float(best[4]))

    def _with_trust(self, ranked: Ranked, evidence: Evidence, weights: Array) -> Calibration:
        """Where words inflect a lot, an unknown one is no cause for doubt."""
        knots = np.array([[0, 1, 0, 0], [0, 0, 1, 1.0]])
        parts = np.stack([trust_in(evidence, each, self.enough_information) for each in knots])
        features = _with_constant(self.curve(ranked.scores) * parts[:, None])
        true = _with_constant(self.curve(ranked.true_scores) * parts[:, ranked.true_rows])
        usual = np.array([*self.sharpness[1:3], self.base_odds or 0])
        prior = usual, np.diag([constants.TRUST_PRIOR, constants.TRUST_PRIOR, constants.ODDS_PRIOR])
        best = _logistic(ranked, features, true, weights, self.base_odds is None, *prior)
        odds = None if self.base_odds is None else float(best[-1])
        return replace(self, sharpness=best[:-1] @ knots, base_odds=odds)


def fit_odds(
    features: Array, is_true: Array, weights: Array, usual: Array, firmness: float
) -> Array:
    """Plain logistic regression: a positive slope for each row of `features`, and a constant."""
    true_rows, features = np.flatnonzero(is_true), _with_constant(features)
    ranked = Ranked.of(np.zeros((len(weights), 1)), true_rows, np.zeros_like(true_rows))
    prior = usual, firmness * np.eye(len(usual))
    return _logistic(ranked, features[:, None], features[:, true_rows], weights, False, *prior)


def enough_information(evidence: Evidence) -> float:
    known = evidence.information[evidence.information > 0]
    if not evidence.is_all or not len(known):
        return 0.0
    return min(float(np.quantile(known, constants.SHORT_TEXTS)), constants.MOST_INFORMATION_NEEDED)


def trust_in(evidence: Evidence, at_knots: Array, enough_information: float) -> Array:
    if not evidence.is_all:
        return np.full(len(evidence.coverage), at_knots[-1])
    trust = np.interp(evidence.coverage, COVERAGE_KNOTS, at_knots)
    return np.asarray(trust * says_enough(evidence, enough_information))


def says_enough(evidence: Evidence, enough_information: float) -> Array | float:
    return np.minimum(evidence.information / enough_information, 1) if enough_information else 1


def _stretches(scores: Array) -> Array:
    """How far each score goes into each stretch between the knots, counting from -1."""
    lows, highs = _STRETCH_ENDS.astype(scores.dtype)
    return np.asarray(np.minimum(np.maximum(scores, lows), highs) - np.maximum(lows, -1))


def _with_constant(features: Array) -> Array:
    return np.concatenate([features, np.ones_like(features[:1])], dtype=np.float32)


@kernel
def _fill_chances(
    scores: Array, trust: Array, slopes: Array, odds: float, competes: bool, chances: Array
) -> None:
    for row in range(len(scores)):
        own, top, total = chances[row], -np.inf, 0.0
        for output in range(len(own)):
            score = scores[row, output]
            curved = slopes[0] * (score + 1)
            for knot in range(len(SCORE_KNOTS)):
                curved += (slopes[knot + 1] - slopes[knot]) * max(score - SCORE_KNOTS[knot], 0.0)
            own[output] = trust[row] * curved + odds
            top = max(top, own[output])
        for output in range(len(own)):
            own[output] = math.exp(own[output] - top if competes else -own[output])
            total += own[output]
        for output in range(len(own)):
            own[output] = own[output] / total if competes else 1 / (1 + own[output])


def _normalised(logits: Array, sizes: Array, competes: bool) -> tuple[Array, Array]:
    """For ranks × rows: the log of each row's normaliser, and the chances of its ranks."""
    if not competes:
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-abs(logits)))
        return (softplus * sizes).sum(0), np.exp(logits - softplus) * sizes
    top = logits.max(0)
    chances = np.exp(logits - top) * sizes
    total = chances.sum(0)
    chances /= total
    return top + np.log(total), chances


def _logistic(
    ranked: Ranked,
    features: Array,
    true_features: Array,
    weights: Array,
    competes: bool,
    usual: Array,
    firmness: Array,
) -> Array:
    """The likeliest coefficients under a Gaussian prior. All but the last are slopes, and positive.

    `features` is coefficients × ranks × rows. This is Newton's method: SciPy's L-BFGS needs more
    passes, and leaves BLAS threads spinning on the solver's cores.
    """
    observed = np.einsum("ct,t->c", true_features, weights[ranked.true_rows])
    least = np.array([constants.LEAST_SLOPE] * (len(usual) - 1) + [-np.inf])

    def objective(coefficients: Array) -> tuple[float, Array, Array]:
        logits = np.einsum("c,crt->rt", coefficients.astype(np.float32), features)
        normalisers, chances = _normalised(logits, ranked.sizes, competes)
        expected = np.einsum("crt,rt->ct", features, chances)
        spread = features - expected[:, None] if competes else features
        variances = chances if competes else chances * (1 - chances / ranked.sizes)
        weighted = spread * (variances * weights.astype(np.float32))
        pull = firmness @ (coefficients - usual)
        value = (normalisers * weights).sum() - coefficients @ observed
        gradient = np.einsum("ct,t->c", expected, weights) - observed + pull
        curvature = np.einsum("crt,drt->cd", weighted, spread) + firmness
        return value + pull @ (coefficients - usual) / 2, gradient, curvature

    best = usual
    value, gradient, curvature = objective(best)
    for _ in range(_MOST_STEPS):
        is_free, step = (best > least) | (gradient < 0), np.zeros(len(best))
        step[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], -gradient[is_free])
        while -(gradient @ step) > _CLOSE_ENOUGH:
            found = objective(tried := np.maximum(best + step, least))
            if found[0] < value:
                best, (value, gradient, curvature) = tried, found
                break
            step /= 3
        else:
            break
    return best
