"""What the targets that have classes share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from docterm.model.targets.calibration import Calibration, Ranked
from docterm.model.targets.labels import Labels, check_learnable, sorted_classes
from docterm.model.targets.target import Evidence, Guide, HeldOut, Preferences, Target
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.storage.model_file import State, require

_PSEUDO_COUNTS = 2
NO_ROWS_SHIFT = -3.0  # for a class that no row was left to teach


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Each output learns one class against the rest, guided by naive Bayes."""

    file_kind = "classifier"
    is_one_sided = True
    blend: ClassVar[float]

    classes: Array
    sizes: Array | None = field(
        default=None, kw_only=True
    )  # while training: what each one's rows count for
    calibration: Calibration | None = field(default=None, kw_only=True)

    @staticmethod
    def read(given: Any, rows: int) -> Labels:
        return Labels.of(given, rows)

    @staticmethod
    def concatenate(parts: Sequence[Labels]) -> Labels:
        return parts[0] if len(parts) == 1 else Labels.concatenate(list(parts))

    @classmethod
    def of(cls, answers: Labels, weights: Array, preferences: Preferences) -> Self:
        if preferences.threshold is not None:
            raise ValueError(
                f"threshold decides between two classes, and these are {len(answers.classes):,} "
                f"{'labels in sets' if answers.is_multi else 'classes'}. Leave it out."
            )
        sizes = np.bincount(answers.codes, weights[answers.owners], len(answers.classes))
        return cls(answers.classes, sizes=sizes, preferences=preferences)

    @staticmethod
    def check(answers: Labels) -> None:
        check_learnable(answers.classes, max(len(answers.codes), len(answers) * answers.is_matrix))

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

    def own(self, answers: Labels) -> Labels:
        return answers.among(self.classes, self.kind == "set")

    def goals(self, answers: Labels, outputs: Array) -> Array:
        return answers.indicators(outputs) * np.float32(2) - np.float32(1)

    def members(self, answers: Labels) -> tuple[Array, Array]:
        return answers.owners, answers.codes

    def costs(self, answers: Labels) -> Array:
        """A row with several labels costs their mean."""
        if self.preferences.class_weight is None:
            return np.ones(len(answers))
        by_class, counts = self.class_costs(), np.diff(answers.rows)
        total = np.bincount(answers.owners, by_class[answers.codes], len(answers))
        return np.where(counts, total / np.maximum(counts, 1), np.median(by_class))

    def class_costs(self) -> Array:
        given, labels = self.preferences.class_weight, self.classes.tolist()
        if given == "balanced":
            assert self.sizes is not None
            return np.asarray(
                self.sizes.sum()
                / np.count_nonzero(self.sizes)
                / np.where(self.sizes, self.sizes, 1)
            )
        weights = given if isinstance(given, Mapping) else {}
        unknown = set(weights) - set(labels)
        if unknown and len(unknown) + len(labels) > len(weights):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label.")
        for label, weight in weights.items():
            check_number(f"class_weight[{label!r}]", weight, 0)
        return np.array([weights.get(label, 1) for label in labels], float)

    @property
    def guided_share(self) -> float:
        return 0.6

    def amounts(self, goals: Array) -> Array:
        return (goals > 0).astype(np.float32)

    def guide(self, sums: Array, df: Array, all_df: float) -> Guide:
        """Log-count ratios (Wang and Manning, 2012).

        Pseudo-counts are split as the real ones are, so an unseen term has a ratio of zero.
        """
        prior = (sums.sum(1, keepdims=True) + 1) / np.float32(all_df + 2)
        prior = prior.clip(max=1 - 1e-6)
        outside = np.maximum(df - sums, 0)
        outside /= 1 - prior
        outside += _PSEUDO_COUNTS
        sums /= prior
        sums += _PSEUDO_COUNTS
        sums /= outside
        return Guide(np.log(sums, out=sums), self.guided_share, self.blend)

    def loss(self, held_out: HeldOut) -> float:
        """The log loss, once calibrated."""
        target, adjustment = self.calibrated(held_out)
        chances = target.probabilities(held_out.scores + adjustment.shift, held_out.evidence)
        is_true = held_out.answers.indicators(range(len(self.classes)))
        if target.fitted.base_odds is None:
            chances = np.where(is_true, chances, 1)
        else:
            chances = np.where(is_true, chances, 1 - chances)
        return float(-(np.log(chances.clip(1e-9)).sum(1) * held_out.weights).sum())

    def for_users(self, answers: Labels) -> Any:
        return answers.values()

    def probabilities(self, scores: Array, evidence: Evidence) -> Array:
        return self.fitted.probabilities(scores, evidence)

    def ranked(self, held_out: HeldOut) -> Ranked:
        return Ranked.of(held_out.scores, held_out.answers.owners, held_out.answers.codes)

    def unlearned_shift(self) -> Array:
        assert self.sizes is not None
        return np.where(self.sizes, 0, NO_ROWS_SHIFT)

    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """How far the best score is above that of an empty text, less for unknown words."""
        known = np.sqrt(evidence.coverage * self.fitted.sufficiency(evidence))
        return np.asarray(np.maximum(scores.max(1) + 1, 0) * (known if evidence.is_all else 1))

    def sides(self) -> list[tuple[Any, int, float]]:
        return [(label, output, 1.0) for output, label in enumerate(self.classes.tolist())]

    def side_of(self, scores: Array, label: Any) -> int:
        if label is None:
            return int(np.argmax([scores[output] * sign for _, output, sign in self.sides()]))
        if label not in (labels := self.classes.tolist()):
            raise ValueError(f"{label!r} is not a class of this model. See classes_.")
        return int(labels.index(label))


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
