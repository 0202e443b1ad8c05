"""What every kind of target provides: goals for the solver, and answers from its scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from docterm.runtime.arrays import Array
from docterm.storage.model_file import State

FOLDS = 5
MANY_OUTPUTS = 128  # above this, each is trained on only the rows near it
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 600, 5000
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
    weights: Array


class Guide(NamedTuple):
    """What the labels say of each term alone, by output and term."""

    effects: Array
    share: float  # of the regularisation that follows the effects
    blend: float  # how much of the effects themselves is added to the weights


class Adjustment(NamedTuple):
    """The final scores are the solver's times `scale`, plus `shift`."""

    scale: float = 1.0
    shift: float | Array = 0.0


class Verdicts(NamedTuple):
    """What a target makes of some rows' scores. A kind leaves out what it has not."""

    answers: Any
    confidence: Array | None = None
    probabilities: Array | None = None
    interval: Array | None = None  # low and high × rows


@dataclass(frozen=True)
class Preferences:
    class_weight: str | Mapping[Any, float] | None = None
    threshold: float | None = None


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """It comes from the labels, and can give answers once it is calibrated."""

    kind: ClassVar[str]  # of its answers: "class", "set" or "number"
    name: ClassVar[str]  # in a model file
    file_kind: ClassVar[str]  # what a model file with this target is called
    is_one_sided: ClassVar[bool]  # whether a score past its goal costs nothing
    follows_length: ClassVar[bool] = False  # whether a text's length is worth a block

    preferences: Preferences = field(default=Preferences(), kw_only=True)

    @staticmethod
    @abstractmethod
    def read(given: Any, rows: int) -> Any:
        """The user's labels, as something that has `len` and `take`."""

    @staticmethod
    @abstractmethod
    def concatenate(parts: Sequence[Any]) -> Any: ...

    @staticmethod  # noqa: B027 (any numbers will do)
    def check(answers: Any) -> None:
        """Refuse a whole set of answers that cannot be what the user meant."""

    @classmethod
    def suits(cls, answers: Any) -> bool:
        return True

    @classmethod
    @abstractmethod
    def of(cls, answers: Any, weights: Array, preferences: Preferences) -> Self: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...

    @abstractmethod
    def to_state(self) -> State: ...

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many linear functions it takes."""

    def own(self, answers: Any) -> Any:
        """One shard's answers, in the terms of the whole."""
        return answers

    @abstractmethod
    def goals(self, answers: Any, outputs: Array) -> Array:
        """Rows × these outputs: the scores to aim for."""

    @property
    def cost(self) -> float:
        """What `C=1` stands for."""
        return 1

    def costs(self, answers: Any) -> Array:
        """How much the user cares about each row's answer."""
        return np.ones(len(answers))

    def members(self, answers: Any) -> tuple[Array, Array]:
        """The rows that each output is for, as pairs. Asked only if there are many outputs."""
        raise NotImplementedError

    @abstractmethod
    def guide(self, sums: Array, df: Array, all_df: float) -> Guide:
        """`sums` is outputs × terms: the rows that hold the term, each counted by `amounts`."""

    @abstractmethod
    def amounts(self, goals: Array) -> Array: ...

    def folds(self, rows: float) -> int:
        """How many fifths of the rows to hold out in turn."""
        return min(int(np.ceil(_FEWEST_HELD_OUT * FOLDS / rows)), FOLDS)

    @property
    def answers_need_calibration(self) -> bool:
        """Whether held-out rows decide its answers, and not only its confidence."""
        return True

    def held_out_rows(self) -> int:
        """The most rows to score in one fold."""
        return min(_MOST_HELD_OUT, _MOST_HELD_OUT_SCORES // self.outputs)

    @abstractmethod
    def loss(self, held_out: HeldOut) -> float:
        """How badly the scores fit, whatever their scale."""

    @abstractmethod
    def calibrated(self, held_out: HeldOut) -> tuple[Self, Adjustment]: ...

    @abstractmethod
    def choose(self, scores: Array) -> Any:
        """The answers alone."""

    @abstractmethod
    def for_users(self, answers: Any) -> Any:
        """The answers in the form that the labels had."""

    @abstractmethod
    def decide(self, scores: Array, evidence: Evidence) -> Verdicts: ...

    @abstractmethod
    def fit_of(self, scores: Array, evidence: Evidence) -> Array:
        """How well each row fits its answer, on any scale."""

    @abstractmethod
    def sides(self) -> list[tuple[Any, int, float]]:
        """What a term can speak for: a name, an output, and the sign that it has there."""

    @abstractmethod
    def side_of(self, scores: Array, label: Any) -> int:
        """Which side explains one row's scores: that of `label`, or else of its answer."""


def evenly_ranked(values: Array, weights: Array, most: int) -> Array:
    """At most so many values, rising, each of which stands for as much weight."""
    order, count = np.argsort(values), min(len(values), most)
    if not count:
        return np.empty(0)
    middles = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    return np.sort(np.interp((np.arange(count) + 0.5) / count, middles, values[order]))
