"""What the targets that have classes share, and what their evaluations do."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.inspection.notebook import displayable
from docterm.model import constants
from docterm.model.predictions import Predictions
from docterm.model.scores import intervals
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.figures import Figure, Score, capitalized, percent
from docterm.model.scores.intervals import Interval
from docterm.model.scores.metrics import ClassCounts
from docterm.model.scores.result import Evaluation, Listing
from docterm.model.scores.spelling import respelled
from docterm.model.targets.calibration import Calibration, Ranked, says_enough
from docterm.model.targets.labels import (
    Labels,
    arrow_classes,
    check_learnable,
    places_among,
    sorted_classes,
)
from docterm.model.targets.target import ClassWeight, Evidence, HeldOut, Target
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.runtime.jit import kernel
from docterm.storage.model_file import State, require

# A class's F1 is biased when it has few rows, and a mean over classes does not average that away.
_FEW_ROWS, _MOST_SMALL_CLASSES = 10, 0.1


@dataclass(frozen=True, eq=False)
class Classes(Target[Labels]):
    """Each output learns one class against the rest, guided by naive Bayes."""

    file_kind = "classifier"
    is_one_sided = True

    classes: Array
    calibration: Calibration | None = field(default=None, kw_only=True)
    # For each class, until the model is saved: the weight of its rows, and the user's own weight.
    sizes: Array = field(default_factory=lambda: np.empty(0), kw_only=True)
    class_costs: Array | None = field(default=None, kw_only=True)

    @staticmethod
    def read(given: Any, rows: int) -> Labels:
        return Labels.of(given, rows)

    @staticmethod
    def concatenate(parts: Sequence[Labels]) -> Labels:
        return parts[0] if len(parts) == 1 else Labels.concatenate(list(parts))

    @staticmethod
    def check(answers: Labels) -> None:
        check_learnable(answers.classes, max(len(answers.codes), len(answers) * answers.is_matrix))

    def differs(self, answers: Labels, others: Labels) -> Array:
        return ~ClassCounts(answers, others).is_right

    def means(self, answers: Labels, groups: Array, weights: Array) -> Labels:
        count, code_rows = len(answers.classes), answers.code_rows
        pairs, places = np.unique(groups[code_rows] * count + answers.codes, return_inverse=True)
        totals, (merged, codes) = np.bincount(groups, weights), np.divmod(pairs, count)
        rows = offsets_of(np.bincount(merged, minlength=len(totals)))
        shares = np.bincount(places, weights[code_rows]) / totals[merged]
        return replace(answers, codes=codes, rows=rows, shares=shares)

    def strata(self, answers: Labels) -> Labels:
        return answers

    def for_users(self, answers: Labels) -> Any:
        return answers.values()

    def to_list(self, answers: Labels) -> list[Any]:
        return as_list(answers.values())

    def to_arrow(self, answers: Labels) -> Any:
        return answers.to_arrow(arrow_classes(answers.classes))

    @classmethod
    def of(cls, answers: Labels, weights: Array, class_weight: ClassWeight) -> Self:
        sizes = np.bincount(answers.codes, weights[answers.code_rows], len(answers.classes))
        costs = _class_costs(class_weight, answers.classes.tolist(), sizes)
        return cls(answers.classes, sizes=sizes, class_costs=costs)

    @staticmethod
    def shared_state(state: State) -> tuple[Array, Calibration]:
        labels = state["classes"]
        checked = sorted_classes(labels)
        require(len(checked) == len(labels) > 1, "classes")
        return np.array(labels, checked.dtype), Calibration.from_state(state["calibration"])

    def to_state(self) -> State:
        return {"classes": self.classes.tolist(), "calibration": self.fitted.to_state()}

    @property
    def fitted(self) -> Calibration:
        assert self.calibration is not None
        return self.calibration

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def class_list(self) -> list[Any]:
        return list(self.classes.tolist())

    def goals(self, answers: Labels, outputs: Array) -> Array:
        return answers.indicators(outputs) * np.float32(2) - np.float32(1)

    def costs(self, answers: Labels) -> Array:
        """A row with several labels costs their mean."""
        if self.class_costs is None:
            return np.ones(len(answers))
        counts = np.diff(answers.rows)
        total = np.bincount(answers.code_rows, self.class_costs[answers.codes], len(answers))
        return np.where(counts, total / np.maximum(counts, 1), np.median(self.class_costs))

    def amounts(self, goals: Array) -> Array:
        return np.asarray((goals + 1) / 2)

    def effects(self, sums: Array, df: Array, all_df: float) -> Array:
        """Log-count ratios (Wang and Manning, 2012).

        Pseudo-counts are split as the real ones are, so an unseen term has a ratio of zero.
        """
        priors = (sums.sum(1) + 1) / np.float32(all_df + 2)
        _count_ratios(sums, df, priors.clip(max=1 - 1e-6), np.float32(constants.PSEUDO_TEXTS))
        return np.log(sums, out=sums)

    @property
    def guide_share(self) -> float:
        return constants.CLASS_GUIDE_SHARE

    def loss(self, held_out: HeldOut) -> float:
        """The log loss, once calibrated."""
        target, shift = self.calibrated(held_out)
        chances = target.probabilities(held_out.scores + shift, held_out.evidence)
        is_true = held_out.answers.indicators(range(len(self.classes)))
        if self.kind == "class":
            chances = np.where(is_true, chances, 1)
        else:
            chances = np.where(is_true, chances, 1 - chances)
        return float(-(np.log(chances.clip(1e-9)).sum(1) * held_out.weights).sum())

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        return self.fitted.probabilities(scores, evidence)

    def ranked(self, held_out: HeldOut) -> Ranked:
        return Ranked.of(held_out.scores, held_out.answers.code_rows, held_out.answers.codes)

    def unlearned_shift(self) -> Array:
        return np.where(self.sizes, 0, constants.NO_ROWS_SHIFT)

    def table(self, predicted: Predictions[Labels], min_confidence: float) -> dict[str, Any]:
        is_empty, confidence = predicted.column("is_empty"), predicted.column("confidence")
        is_hidden = is_empty | (confidence < min_confidence) if min_confidence else is_empty
        if not np.count_nonzero(is_hidden):
            return {"prediction": predicted.answers.to_arrow(self._names), "confidence": confidence}
        shown = predicted.answers.to_arrow(self._names, is_hidden)
        return {"prediction": shown, "confidence": np.where(is_empty, 0, confidence)}

    @cached_property
    def _names(self) -> pa.Array:
        return arrow_classes(self.classes)

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """How far the best score is above that of an empty text, less for unknown words."""
        best = scores[:, 0] if scores.shape[1] == 1 else np.maximum.reduce(scores, 1)
        fits: Array = np.maximum(best + 1.0, 0.0)
        if evidence.is_all:
            enough = says_enough(evidence, self.fitted.enough_information)
            fits = fits * np.sqrt(evidence.coverage * enough)
        return fits

    def sides(self) -> list[tuple[Any, int, float]]:
        return [(label, output, 1.0) for output, label in enumerate(self.classes.tolist())]

    def side_of(self, scores: Array, label: Any) -> int:
        if label is None:
            return int(np.argmax([scores[output] * sign for _, output, sign in self.sides()]))
        if label not in (labels := self.classes.tolist()):
            raise ValueError(f"{label!r} is not a class of this model. See classes_.")
        return int(labels.index(label))

    def of_rival(self, predictions: Any, truth: Labels) -> Labels:
        theirs = respelled(predictions, truth)
        if len(theirs.codes) and (theirs.codes >= len(truth.classes)).all():
            raise ValueError(
                f"None of the other predictions, such as {as_list(predictions)[0]!r}, is one "
                "of the labels. Map them to the labels' own names."
            )
        return theirs

    def aligned(self, truth: Labels, parts: Sequence[Labels]) -> tuple[Labels, Labels]:
        classes, own = truth.classes, set(truth.classes.tolist())
        given = {label for part in parts for label in part.classes[np.unique(part.codes)].tolist()}
        if not given <= own:
            classes = sorted_classes(list(own | given))
        codes = np.concatenate([places_among(classes, part.classes)[part.codes] for part in parts])
        rows = offsets_of(np.concatenate([np.diff(part.rows) for part in parts]))
        truth = truth.among(classes, truth.is_multi)
        return truth, replace(truth, codes=codes, rows=rows)


class LabelledEvaluation(Evaluation):
    """Scores are fractions. With several labels, a row is right if its whole set of them is."""

    exported: ClassVar[tuple[str, ...]] = (
        "accuracy",
        "accuracy_interval",
        "macro_f1",
        "macro_f1_interval",
        "micro_f1",
        "majority_accuracy",
        "calibration_error",
    )
    noun, nouns = "class", "classes"

    @property
    def classes(self) -> Array:
        classes: Array = self.truth.classes
        return classes

    @property
    def is_multi_label(self) -> bool:
        return bool(self.truth.is_multi)

    @cached_property
    def counts(self) -> ClassCounts:
        return ClassCounts(self.truth, self.predicted)

    @cached_property
    def is_right(self) -> Array:
        return self.counts.is_right

    @property
    def accuracy(self) -> float:
        return float(self.is_right.mean())

    @cached_property
    def accuracy_interval(self) -> Interval:
        """For the accuracy that a model of all the rows would have on new ones."""
        interval = intervals.accuracy_interval(self.is_right, self.groups)
        return self._for_final_model(interval, self.accuracy, self.majority_accuracy)

    @property
    def macro_f1(self) -> float:
        return self.counts.macro_f1

    @cached_property
    def macro_f1_interval(self) -> Interval | None:
        """None if more than a tenth of the classes have fewer than ten scored rows."""
        support = self.counts.support[self.counts.support > 0]
        if not len(support) or np.mean(support < _FEW_ROWS) > _MOST_SMALL_CLASSES:
            return None
        interval = self.counts.macro_f1_interval(self.groups)
        return self._for_final_model(interval, self.macro_f1, support.mean() / len(self.rows))

    @property
    def micro_f1(self) -> float:
        return self.counts.micro_f1

    @property
    @abstractmethod
    def majority_accuracy(self) -> float:
        """The score of always giving the scored rows' commonest answer."""

    @property
    def per_class(self) -> pa.Table:
        """The `precision`, `recall`, `f1` and `support` of each `label`."""
        names = arrow_classes(self.classes)
        scores = "precision", "recall", "f1", "support"
        columns = {"label": names} | {name: getattr(self.counts, name) for name in scores}
        return displayable(pa.table(columns))

    @property
    def _score(self) -> Score:
        return self.accuracy_score

    def _figures(self) -> list[Figure]:
        interval, majority = self.macro_f1_interval, percent(self.majority_accuracy)
        detail = f"no interval: too many {self.nouns} have under {_FEW_ROWS} rows"
        if interval:
            detail = f"95% interval {self.score.scale.between(interval)}"
        meaning = f"Counts each {self.noun} the same, however rare. {capitalized(detail)}."
        return [
            self.accuracy_score.figure(
                f"The share of rows that are right. The majority class gives {majority}."
            ),
            Figure("Macro-F1", percent(self.macro_f1), detail, meaning),
        ]

    def listing(self) -> Listing:
        """The largest class first."""
        scored: dict[str, Any] = {"F1": self}
        if self.with_repeats is not None:
            scored = {"F1 never seen": self, "F1 as they come": self.with_repeats}
        labels, support = self.classes.tolist(), self.counts.support
        lines = [
            (
                labels[at],
                f"{support[at]:,}",
                *(f"{each.counts.f1[at]:.0%}" if support[at] else "-" for each in scored.values()),
            )
            for at in np.argsort(-support, kind="stable").tolist()
        ]
        return Listing((self.noun, "rows", *scored), lines)

    def severity(self) -> Array:
        return np.where(self.is_right, np.nan, np.nan_to_num(self.confidence))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"per_class": self.per_class.to_pylist()}

    @property
    def accuracy_score(self) -> Score:
        baseline = self.majority_accuracy, "the majority class", "always giving the majority class"
        return Score("accuracy", self.accuracy, self.accuracy_interval, *baseline)

    def _for_final_model(self, interval: Interval, score: float, baseline: float) -> Interval:
        classes_a_row = len(self.classes) / max(len(self.truth.codes), len(self.classes), 1)
        return intervals.for_final_model(
            interval, score, baseline, self.trained_share, classes_a_row
        )

    def _contributions(self) -> Array:
        return self.is_right / len(self.rows)

    def _against_answers(self, other: Self) -> Comparison:
        gains = (1 * self.is_right - other.is_right) / len(self.rows)
        return self._comparison(other, "accuracy", self.accuracy, other.accuracy, gains)

    def _predictions(self) -> dict[str, Any]:
        return {"confidence": self.confidence}


def with_probabilities(answers: Labels, chances: Array | None, classes: Any) -> Predictions[Labels]:
    """From another library's model. Its answers stand in for probabilities that it lacks."""
    if chances is None or (places_among(np.asarray(classes), answers.classes) < 0).any():
        return Predictions(answers, probabilities=answers.indicators(range(len(answers.classes))))
    answers = answers.among(np.asarray(classes), answers.is_multi)
    return Predictions(answers, probabilities=np.asarray(chances))


def counts_above(ranked: Ranked, cuts: Array, weights: Array) -> tuple[Array, Array]:
    """For each cut: the true labels whose score is above it, and all the labels whose score is."""

    def above(scores: Array, amounts: Array) -> Array:
        passed = np.bincount(np.searchsorted(cuts, scores), amounts, len(cuts) + 1)
        return np.asarray(passed[::-1].cumsum()[::-1][1:])

    given = above(ranked.scores.ravel(), (ranked.sizes * weights).ravel())
    return above(ranked.true_scores, weights[ranked.true_rows]), given


def f1_by_threshold(ranked: Ranked, cuts: Array, weights: Array) -> Array:
    """The micro-F1 of giving each label whose score is above a cut."""
    hits, given = counts_above(ranked, cuts, weights)
    return np.asarray(2 * hits / (given + weights[ranked.true_rows].sum()))


def _class_costs(given: ClassWeight, labels: list[Any], sizes: Array) -> Array | None:
    if given is None:
        return None
    if not isinstance(given, Mapping):
        return np.asarray(sizes.sum() / np.count_nonzero(sizes) / np.where(sizes, sizes, 1))
    unknown = set(given) - set(labels)
    if unknown and len(unknown) + len(labels) > len(given):
        raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label.")
    for label, weight in given.items():
        check_number(f"class_weight[{label!r}]", weight, 0)
    return np.array([given.get(label, 1) for label in labels], float)


@kernel
def _count_ratios(sums: Array, df: Array, priors: Array, pseudo: np.float32) -> None:
    for output in range(len(sums)):
        own, prior = sums[output], priors[output]
        per_inside, per_outside = np.float32(1 / prior), np.float32(1 / (1 - prior))
        for term in range(len(df)):
            outside = max(df[term] - own[term], np.float32(0))
            own[term] = (own[term] * per_inside + pseudo) / (outside * per_outside + pseudo)
