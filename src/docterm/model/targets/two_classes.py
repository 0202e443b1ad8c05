"""One class out of two. Where one is rare, accuracy says little, and finding it is what counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from docterm.model import constants
from docterm.model.predictions import Predictions
from docterm.model.scores import intervals
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.figures import Figure, Score, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import Ranking, ranks
from docterm.model.targets.calibration import Calibration, Ranked, enough_information, trust_in
from docterm.model.targets.classes import counts_above, f1_by_threshold
from docterm.model.targets.labels import Labels
from docterm.model.targets.one_class import ClassEvaluation, OneClass
from docterm.model.targets.target import ClassWeight, Evidence, HeldOut, Target
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.runtime.text import printable
from docterm.storage.model_file import State, require

_OPPOSITES = np.array([-1.0, 1.0])
_CUTS = np.linspace(-1.2, 1.2, 121)
_FAR_SCORES = np.array([-1e4, -1, -0.5, 0.5, 1, 1e4])  # the log-odds are straight between these
_TRUST = np.array([0, 1, 1, 1.0])  # at the coverage knots; saved models depend on it
_SAVED = ("rare", "base_rate", "tuned", "positive", "given", "cut")


class TwoClassEvaluation(ClassEvaluation):
    """`precision`, `recall`, `f1`, `average_precision` and `roc_auc` are those of `rare_class`."""

    exported: ClassVar[tuple[str, ...]] = (
        *ClassEvaluation.exported,
        "rare_class",
        "precision",
        "recall",
        "f1",
        "average_precision",
        "average_precision_interval",
        "roc_auc",
    )

    @property
    def rare_class(self) -> Any:
        """The model's `pos_label`: by default, the one that is rarer among all the rows."""
        return self.target.pos_label

    @property
    def prevalence(self) -> float:
        """The share of the scored rows that have `rare_class`."""
        return float(self._has.mean())

    @property
    def is_rare(self) -> bool:
        return 0 < self.prevalence < constants.RARE_SHARE

    @property
    def precision(self) -> float:
        return float(self._hits.sum() / max(self._given.sum(), 1))

    @property
    def recall(self) -> float:
        return float(self._hits.sum() / max(self._has.sum(), 1))

    @property
    def f1(self) -> float:
        return float(2 * self._hits.sum() / max(self._has.sum() + self._given.sum(), 1))

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.given.column("leaning"), self._has)

    @cached_property
    def average_precision(self) -> float:
        precisions = self.ranking.precision[self.ranking.steps[self._has]]
        return float(precisions.mean()) if len(precisions) else math.nan

    @cached_property
    def average_precision_interval(self) -> Interval | None:
        if not self._has.any():
            return None
        score = self.average_precision
        variance = intervals.grouped_variance(self._influence, self.groups)
        interval = intervals.share_interval(score, variance, self.groups[self._has])
        return self._for_final_model(interval, score, self.prevalence)

    @property
    def roc_auc(self) -> float:
        rare, others = np.count_nonzero(self._has), np.count_nonzero(~self._has)
        below = ranks(self.given.column("leaning"))[self._has].sum() - rare * (rare + 1) / 2
        return float(below / rare / others) if rare and others else math.nan

    @property
    def _score(self) -> Score:
        if not (self.is_rare and (interval := self.average_precision_interval)):
            return super()._score
        baseline = self.prevalence, "chance", "ranking the rows at random"
        return Score("average precision", self.average_precision, interval, *baseline)

    @property
    def _headline(self) -> str:
        if not self.is_rare:
            return super()._headline
        return (
            f"The model finds {percent(self.recall)} of the {self._name} rows, "
            f"at a precision of {percent(self.precision)}"
        )

    @property
    def sections(self) -> tuple[str, ...]:
        if not self.is_rare:
            return super().sections
        # The most confident rows are all of the common class, so their accuracy says nothing.
        return "precision_recall", "confusion", "classes", "terms", "mistakes"

    def _figures(self) -> list[Figure]:
        if not self.is_rare:
            return super()._figures()
        rows = f"{self._hits.sum():,} of the"
        shares = (
            ("Precision", self.precision, self._given, f"rows given {self._name} are right"),
            ("Recall", self.recall, self._has, f"{self._name} rows are found"),
        )
        figures = []
        for name, share, among, words in shares:
            interval = intervals.accuracy_interval(self._hits[among], self.groups[among])
            detail = (
                f"{rows} {among.sum():,} {words}; 95% interval {self.score.scale.between(interval)}"
            )
            figures.append(Figure(name, percent(share), detail, f"{detail}."))
        auc = "The chance that a rare row ranks above a common one."
        return [
            *figures,
            self.score.figure(),
            Figure("F1", percent(self.f1), f"of {self._name}", "Precision and recall in one."),
            Figure("ROC AUC", percent(self.roc_auc), "chance gives 50.0%", auc),
            self.accuracy_score.figure(
                f"Says little here: never giving {self._name} gets {percent(1 - self.prevalence)}."
            ),
        ]

    def findings(self) -> Iterator[str]:
        if self.is_rare:
            yield (
                f"Only {percent(self.prevalence)} of the rows are {self._name}, so the verdict "
                "rests on finding them, and not on accuracy."
            )
        yield from super().findings()

    @property
    def _name(self) -> str:
        return f"'{printable(self.rare_class)[:60]}'"

    @cached_property
    def _has(self) -> Array:
        return _has_class(self.truth, self.rare_class)

    @cached_property
    def _given(self) -> Array:
        return _has_class(self.predicted, self.rare_class)

    @property
    def _hits(self) -> Array:
        return np.asarray(self._has & self._given)

    @property
    def _influence(self) -> Array:
        """A row moves the average by its own precision, and by that of each rare row below it."""
        ranking, has = self.ranking, self._has
        pull = np.diff(ranking.hits, prepend=0) / ranking.rows
        raised, lowered = (
            each[::-1].cumsum()[::-1][ranking.steps] for each in (pull, pull * ranking.precision)
        )
        own = ranking.precision[ranking.steps] - self.average_precision
        return np.asarray((has * (own + raised) - lowered) / has.sum())

    def _contributions(self) -> Array:
        if not self.is_rare:
            return super()._contributions()
        return np.asarray(self._influence + self._has * self.average_precision / self._has.sum())

    def _against_answers(self, other: Self) -> Comparison:
        """By F1, since a rival that never gave the rare class could win on accuracy."""
        if not self.is_rare:
            return super()._against_answers(other)
        size = self._has.sum() + (self._given.sum() + other._given.sum()) / 2
        hits, given = 1 * self._hits - other._hits, 1 * self._given - other._given
        gains = (2 * hits - (self.f1 + other.f1) / 2 * given) / size
        return self._comparison(other, "F1", self.f1, other.f1, gains)


@dataclass(frozen=True, eq=False)
class TwoClasses(OneClass):
    """The one output scores the second class, and is zero at the threshold."""

    name = "one of two"
    evaluation = TwoClassEvaluation

    rare: int = 1  # the class whose probability is calibrated
    base_rate: float = 0.5  # its share of the training rows
    tuned: float | None = None  # the threshold that training chose for it, if not a half
    positive: int = 1  # the class that the user's threshold is about
    given: float | None = None  # that threshold
    cut: float = 0  # the rare class's score at the threshold, as calibration knew it

    @classmethod
    def suits(cls, answers: Labels) -> bool:
        return not answers.is_multi and len(answers.classes) == 2

    @classmethod
    def of(cls, answers: Labels, weights: Array, class_weight: ClassWeight) -> Self:
        target, rare = super().of(answers, weights, class_weight), int(answers.codes.mean() <= 0.5)
        base_rate = float(target.sizes[rare] / target.sizes.sum())
        return replace(target, rare=rare, positive=rare, base_rate=base_rate)

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes, calibration = cls.shared_state(state)
        target = cls(classes, calibration=calibration, **{name: state[name] for name in _SAVED})
        codes = target.rare, target.positive
        require(len(classes) == 2 and all(type(c) is int and c in (0, 1) for c in codes), "classes")
        require(all(p is None or 0 < p < 1 for p in (target.tuned, target.given)), "threshold")
        require(math.isfinite(target.cut + target.base_rate), "threshold")
        return target

    def to_state(self) -> State:
        return super().to_state() | {name: getattr(self, name) for name in _SAVED}

    def with_threshold(self, threshold: float | None, pos_label: Any) -> tuple[Self, float]:
        if pos_label is not None and pos_label not in self.class_list:
            raise ValueError(
                f"pos_label={pos_label!r} is not one of the classes {self.class_list}."
            )
        positive = self.rare if pos_label is None else self.class_list.index(pos_label)
        if (positive, threshold) == (self.positive, self.given):
            return self, 0
        check_threshold(threshold)
        moved = replace(self, positive=positive, given=threshold and float(threshold))
        return moved._placed() if self.calibration else (moved, 0)

    @property
    def pos_label(self) -> Any:
        return self.class_list[self.positive]

    @property
    def threshold(self) -> float | None:
        return self.given or (self.tuned and self._of_other_side(self.tuned))

    @property
    def outputs(self) -> int:
        return 1

    def goals(self, answers: Labels, outputs: Array) -> Array:
        return super().goals(answers, outputs + 1)

    @property
    def held_out_texts(self) -> float:
        """A rare class needs enough of its own."""
        if not self._is_rare:
            return super().held_out_texts
        return constants.HELD_OUT_POSITIVES / self.base_rate

    @property
    def most_held_out(self) -> int:
        for_positives = constants.MOST_HELD_OUT_POSITIVES / self.base_rate if self._is_rare else 0
        return max(super().most_held_out, int(for_positives))

    def calibrated(self, held_out: HeldOut) -> tuple[Self, Array | float]:
        # A flood of one text leaves the other class as easy to find as it was.
        among_texts = held_out.presence[held_out.answers.codes == self.rare].sum()
        if self._is_rare and among_texts <= 2 * constants.RARE_SHARE * held_out.presence.sum():
            fitted, shift = self._calibrated_for_f1(held_out), 0.0
        else:
            # Here the two compete. A free cut would only follow the luck of the folds.
            of_both = held_out._replace(scores=held_out.scores * _OPPOSITES)
            fitted, shifts = super().calibrated(of_both)
            shift = float(np.diff(np.asarray(shifts))[0]) / 2
        placed, move = fitted._placed()
        return placed, shift + move

    def choose(self, scores: Array) -> Labels:
        codes = (scores[:, 0] > 0).astype(np.int64)
        return Labels(self.classes, codes, np.arange(len(scores) + 1), False)

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        of_rare, fitted = scores * self._sign + self.cut, self.fitted
        if fitted.base_odds is None:
            chances = fitted.probabilities(of_rare * _OPPOSITES, evidence)[:, 1]
        else:
            chances = fitted.probabilities(of_rare, evidence._replace(is_all=False))[:, 0]
            trust = trust_in(evidence, _TRUST, fitted.enough_information)
            chances += (1 - trust) * (self.base_rate - chances)
        # With few known words the chance falls back, but never across the threshold.
        chances, threshold = self._of_other_side(chances), self.threshold or 0.5
        is_positive = scores[:, 0] > 0.0 if self.positive else scores[:, 0] <= 0.0
        both = np.empty((len(chances), 2))
        own = np.minimum(chances, threshold - 1e-15, out=both[:, self.positive])
        np.maximum(chances, threshold + 1e-15, out=own, where=is_positive)
        np.subtract(1.0, own, out=both[:, 1 - self.positive])
        return both

    def decide(self, scores: Array, evidence: Evidence) -> Predictions[Labels]:
        predicted = super().decide(scores, evidence)
        predicted.leaning = predicted.column("probabilities")[:, self.positive]
        return predicted

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        return super().fit_of(abs(scores), evidence)

    def sides(self) -> list[tuple[Any, int, float]]:
        return [
            (label, 0, sign) for label, sign in zip(self.classes.tolist(), (-1, 1), strict=True)
        ]

    def of_estimator(self, fitted: Any, X: Any, probabilities: bool) -> Predictions[Labels]:
        predicted = super().of_estimator(fitted, X, probabilities)
        is_positive = [label == self.pos_label for label in predicted.answers.classes.tolist()]
        return replace(predicted, leaning=predicted.column("probabilities")[:, is_positive].sum(1))

    def of_guesses(self, answers: Labels) -> Predictions[Labels]:
        return Predictions(answers, leaning=1.0 * _has_class(answers, self.pos_label))

    def _calibrated_for_f1(self, held_out: HeldOut) -> Self:
        scores, answers, evidence, weights, _ = held_out
        rare_rows = np.flatnonzero(answers.codes == self.rare)
        ranked = Ranked.of(scores * self._sign, rare_rows, np.zeros_like(rare_rows))
        # Low coverage is allowed for afterwards, so that the threshold is one score for all texts.
        curve = Calibration.fit(ranked, evidence._replace(is_all=False), weights, competes=False)
        curve = replace(curve, enough_information=enough_information(evidence))
        fitted = replace(self, calibration=curve)
        cut = _best_cut(ranked, weights * self.costs(answers))
        chance = (1 + np.tanh(np.interp(cut, _FAR_SCORES, fitted._log_odds) / 2)) / 2
        return replace(fitted, tuned=float(np.clip(chance, 1e-9, 1 - 1e-9)))

    def _placed(self) -> tuple[Self, float]:
        """With its cut at the threshold, and how far that moves the intercept."""
        chance = self._of_other_side(self.threshold or 0.5)
        cut = float(np.interp(math.log(chance / (1 - chance)), self._log_odds, _FAR_SCORES))
        return replace(self, cut=cut), self._sign * (self.cut - cut)

    def _of_other_side(self, chance: Any) -> Any:
        """From the rare class's probability to the positive class's, or back."""
        return chance if self.positive == self.rare else 1 - chance

    @property
    def _log_odds(self) -> Array:
        """Of the rare class at `_FAR_SCORES`, for a text whose words are all known."""
        curve, sharpness, odds = self.fitted.curve, self.fitted.sharpness[-1], self.fitted.base_odds
        against = sharpness * curve(-_FAR_SCORES) if odds is None else -odds
        return np.asarray(sharpness * curve(_FAR_SCORES) - against)

    @property
    def _is_rare(self) -> bool:
        return 0 < self.base_rate < constants.RARE_SHARE

    @property
    def _sign(self) -> float:
        return float(_OPPOSITES[self.rare])


def check_threshold(threshold: float | None) -> None:
    if threshold is not None:
        check_number("threshold", threshold, 0, 1)
        if threshold in (0, 1):
            raise ValueError(
                f"threshold={threshold} would give every text the same class. "
                "Use a probability between 0 and 1."
            )


def threshold_sentence(target: Target[Any]) -> str:
    name, digits = printable(target.pos_label), 3 if (target.threshold or 0) < 0.999 else 9
    return f"The model gives '{name}' from a probability of {target.threshold:.{digits}g} on."


def _best_cut(ranked: Ranked, weights: Array) -> float:
    """The solver's own, unless another finds clearly more of the rare rows than chance would.

    With no signal at all, the best F1 comes from giving every row the rarer class.
    """
    hits, given = counts_above(ranked, _CUTS, np.ones(len(weights)))
    by_chance = given * len(ranked.true_rows) / max(len(weights), 1)
    is_useful = hits > by_chance + constants.SIGNIFICANCE * np.sqrt(by_chance + 0.25)
    if not is_useful.any() or not weights[ranked.true_rows].any():
        return 0.0
    nearness = np.exp(-np.square((_CUTS[:, None] - _CUTS) / constants.CUT_SPREAD) / 2)
    f1 = (nearness * f1_by_threshold(ranked, _CUTS, weights)).sum(1) / nearness.sum(1) * is_useful
    return float(np.median(_CUTS[f1 >= f1.max() * (1 - 1e-3)]))


def _has_class(labels: Labels, label: Any) -> Array:
    is_wanted = np.array([each == label for each in labels.classes.tolist()], bool)
    return np.bincount(labels.code_rows, is_wanted[labels.codes], len(labels)) > 0
