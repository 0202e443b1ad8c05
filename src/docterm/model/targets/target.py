"""What a kind of target provides: goals for the solver, answers from its scores, and a verdict."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeAlias

import numpy as np

from docterm.model import constants
from docterm.model.predictions import Answers, Predictions
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State

if TYPE_CHECKING:
    from docterm.model.scores.result import Evaluation

ClassWeight: TypeAlias = str | Mapping[Any, float] | None

_MOST_HELD_OUT_SCORES = 2**23


class Evidence(NamedTuple):
    """How much of each text a model could read."""

    coverage: Array  # the share of its words that are known
    information: Array  # the sum of their log(N / df)
    is_all: bool  # whether those words are all that the model goes by


class HeldOut(NamedTuple):
    """Rows as a model that had not seen them scored them."""

    scores: Array  # rows × outputs
    answers: Any
    evidence: Evidence
    weights: Array  # by which rows count as they come
    presence: Array  # by which each text counts once


class Target(ABC, Generic[Answers]):
    """It comes from the labels. It can score predictions at once, and make them once calibrated."""

    kind: ClassVar[str]  # of its answers: "class", "set" or "number"
    name: ClassVar[str]  # in a model file
    file_kind: ClassVar[str]  # what a model file with this target is called
    evaluation: ClassVar[type[Evaluation]]  # its scores, and its sections of the report
    is_one_sided: ClassVar[bool]  # whether a score past its goal costs nothing
    follows_length: ClassVar[bool] = False  # whether a text's length is worth a block

    # ---- The answers

    @staticmethod
    @abstractmethod
    def read(given: Any, rows: int) -> Answers:
        """From the user's labels."""

    @staticmethod
    def check(answers: Answers) -> None:
        """Refuse a whole set of answers that cannot be what the user meant."""

    @staticmethod
    @abstractmethod
    def concatenate(parts: Sequence[Answers]) -> Answers: ...

    @abstractmethod
    def differs(self, answers: Answers, others: Answers) -> Array: ...

    @abstractmethod
    def means(self, answers: Answers, groups: Array, weights: Array) -> Answers:
        """One answer for each group of rows, whose goals are the mean of theirs."""

    @abstractmethod
    def strata(self, answers: Answers) -> Labels:
        """What each fold should have its share of."""

    @abstractmethod
    def for_users(self, answers: Answers) -> Any:
        """In the form that the labels had."""

    @abstractmethod
    def to_list(self, answers: Answers) -> list[Any]: ...

    @abstractmethod
    def to_arrow(self, answers: Answers) -> Any: ...

    # ---- Making one

    @classmethod
    def suits(cls, answers: Answers) -> bool:
        return True

    @classmethod
    @abstractmethod
    def of(cls, answers: Answers, weights: Array, class_weight: ClassWeight) -> Self: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...

    @abstractmethod
    def to_state(self) -> State: ...

    def with_threshold(self, threshold: float | None, pos_label: Any) -> tuple[Self, float]:
        """Also how far that moves the intercept."""
        if threshold is not None or pos_label is not None:
            raise ValueError(
                f"{'pos_label' if threshold is None else 'threshold'} is for a choice between two "
                f"classes, and this model predicts {self.subject}. Leave it out."
            )
        return self, 0

    @property
    @abstractmethod
    def subject(self) -> str:
        """What is predicted, such as "4 classes"."""

    @property
    def class_list(self) -> list[Any]:
        """A number has none."""
        return []

    @property
    def pos_label(self) -> Any:
        """Of two classes, the one that the threshold and the scores are about."""
        return None

    @property
    def threshold(self) -> float | None:
        """The probability from which `pos_label` is given, unless that is simply a half."""
        return None

    # ---- Solving

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many linear functions it takes."""

    @abstractmethod
    def goals(self, answers: Answers, outputs: Array) -> Array:
        """Rows × these outputs: the scores to aim for."""

    @property
    def cost(self) -> float:
        """What `C=1` stands for."""
        return 1

    def costs(self, answers: Answers) -> Array:
        """How much the user cares about each row's answer."""
        return np.ones(len(answers))

    def amounts(self, goals: Array) -> Array:
        """What a text adds to the `sums` of each of its terms."""
        return goals

    @abstractmethod
    def effects(self, sums: Array, df: Array, all_df: float) -> Array:
        """Outputs × terms: the guide, which is what the labels say of each term alone."""

    @property
    @abstractmethod
    def guide_share(self) -> float:
        """How much of the regularisation follows the effects."""

    @property
    @abstractmethod
    def blend(self) -> float:
        """How much of the effects themselves is added to the weights."""

    # ---- Calibrating

    @property
    def held_out_texts(self) -> float:
        """How many it needs."""
        are_many = self.outputs > constants.MANY_OUTPUTS
        return constants.HELD_OUT_OF_MANY if are_many else constants.HELD_OUT_TEXTS

    @property
    def most_held_out(self) -> int:
        """The most rows to score in one fold."""
        return min(constants.MOST_HELD_OUT, _MOST_HELD_OUT_SCORES // self.outputs)

    @abstractmethod
    def calibrated(self, held_out: HeldOut) -> tuple[Self, Array | float]:
        """Also what to add to the intercepts."""

    @abstractmethod
    def loss(self, held_out: HeldOut) -> float:
        """How badly the scores fit, whatever their scale."""

    # ---- Predicting and explaining

    @abstractmethod
    def choose(self, scores: Array) -> Answers:
        """The answers alone."""

    @abstractmethod
    def decide(self, scores: Array, evidence: Evidence) -> Predictions[Answers]: ...

    @abstractmethod
    def table(self, predicted: Predictions[Answers], min_confidence: float) -> dict[str, Any]:
        """The columns to show. An empty text has no prediction, nor has one that is too unsure."""

    @abstractmethod
    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """How well each row fits its answer, on any scale."""

    @abstractmethod
    def sides(self) -> list[tuple[Any, int, float]]:
        """What a term can speak for: a name, an output, and what a unit of its score is worth."""

    @abstractmethod
    def side_of(self, scores: Array, label: Any) -> int:
        """Which side explains one row's scores: that of `label`, or else of its answer."""

    def explained(self, score: float, bias: float) -> tuple[float, float, float]:
        """The score and the bias to show, and the factor by which the parts then add up."""
        return float(score), float(bias), 1

    def label_to_explain(self, label: Any, prediction: Any) -> Any:
        """Of a mistake. `None` stands for the prediction."""
        return None

    # ---- Scoring any model

    @abstractmethod
    def of_estimator(self, fitted: Any, X: Any, probabilities: bool) -> Predictions[Answers]:
        """From anything with a `predict`."""

    def of_guesses(self, answers: Answers) -> Predictions[Answers]:
        return Predictions(answers)

    @abstractmethod
    def of_rival(self, predictions: Any, truth: Answers) -> Answers:
        """From the column that another model wrote, in the terms of `truth`."""

    @abstractmethod
    def aligned(self, truth: Answers, parts: Sequence[Answers]) -> tuple[Answers, Answers]:
        """The truth, and several models' answers end to end, in the same terms."""

    @abstractmethod
    def doubts(self, predicted: Predictions[Answers], truth: Answers) -> Array:
        """For each row, what `plausibility` takes."""

    def plausibility(self, doubts: Array) -> Array:
        """Each row's probability of its given answer, once every row has been scored."""
        return doubts

    def scored(
        self,
        truth: Answers,
        groups: Array,
        rows: Sequence[Array],
        parts: Sequence[Predictions[Answers]],
    ) -> Evaluation:
        """Each of `parts` is for the same item of `rows`, which index `truth` and `groups`."""
        joined = np.concatenate(rows)
        truth, answers = self.aligned(truth.take(joined), [part.answers for part in parts])
        return self.evaluation(
            target=self,
            rows=joined,
            folds=np.zeros(len(joined), np.int64),
            groups=groups[joined],
            truth=truth,
            given=Predictions.concatenate(parts, answers),
        ).take(joined.argsort())


def evenly_ranked(values: Array, weights: Array, most: int) -> Array:
    """At most so many values, rising, each of which stands for as much weight."""
    order, count = np.argsort(values), min(len(values), most)
    if not count:
        return np.empty(0)
    middles = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    return np.sort(np.interp((np.arange(count) + 0.5) / count, middles, values[order]))
