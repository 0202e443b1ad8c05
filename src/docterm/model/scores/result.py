"""What an evaluation found, whatever the kind of target. Each file in `targets` adds its scores."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from docterm.inspection.notebook import html_table
from docterm.model.predictions import Predictions, as_table
from docterm.model.scores.comparison import Comparison, rival_answers
from docterm.model.scores.figures import Figure, Score
from docterm.model.scores.intervals import Interval, paired_difference
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted
from docterm.runtime.text import printable

if TYPE_CHECKING:
    import pyarrow as pa

    from docterm.model.explanation import Explanation
    from docterm.model.targets.target import Target

_HARMLESS_OVERLAP = 0.05


@dataclass(frozen=True)
class Duplicates:
    rows: int = 0  # those that repeat an earlier text, exactly or nearly
    groups: int = 0  # the texts that are repeated
    conflicting_groups: int = 0  # those of them whose copies have different labels
    test_overlap: int | None = None  # test rows that repeat a training text
    accuracy_without_overlap: float | None = None
    score_without_overlap: float | None = None  # the leading score
    score_with_repeats: float | None = None  # the same, when rows are held out one by one
    estimated_overlap: int | None = None  # from a saved model's sketch, with no texts to check


@dataclass(frozen=True)
class Mistake:
    row: int
    text: str
    label: Any
    prediction: Any
    confidence: float
    explanation: Explanation | None  # by the model that had not seen this row


class ColumnEffect(NamedTuple):
    name: str
    adds: Comparison | None  # all the columns against all but this; None for another's model
    gives_away: bool

    def line(self) -> tuple[str, str, str]:
        """Its name, the score without it, and what it adds."""
        assert self.adds is not None
        return self.name, self.adds.scale.value(self.adds.other_score), self.adds.gap


class Latest(NamedTuple):
    """The latest rows by a column of dates, as a model of the earlier ones scored them."""

    column: str
    rows: int
    score: Score
    is_lower: bool  # clearly, than the score of a random split

    def __str__(self) -> str:
        score = self.score
        return (
            f"Later rows score clearly lower: trained on the earlier rows by "
            f"{printable(self.column)!r}, {score.name} on the latest {self.rows:,} is "
            f"{score.scale.value(score.value)} (95% interval {score.scale.between(score.interval)})"
            ". The data changes over time, so expect that of new rows. --time shows the details."
        )


class Listing(NamedTuple):
    """A table for the terminal: the first cell of each line is a key of the top terms."""

    headings: tuple[str, ...]
    lines: list[tuple[Any, ...]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(ABC):
    """The scores of a model on held-out rows. Which scores there are depends on the target.

    Classes and sets of labels have `accuracy`, `macro_f1`, `per_class` and more; two classes add
    `precision`, `recall`, `f1`, `average_precision` and `roc_auc`; numbers have `r2`, `mae`, `rmse`
    and `spearman`. `score` is the one that the verdict rests on.
    """

    target: Target[Any]
    rows: Array  # the rows that were scored, in order; the arrays below match it
    folds: Array
    groups: Array
    truth: Any  # `Labels`, or numbers
    given: Predictions[Any]
    method: str = "the given test set"
    documents: int = 0
    trained_share: float = 1  # of the rows that a final model would learn from
    unseen: list[tuple[str, int]] = field(default_factory=list)  # the commonest unknown words
    duplicates: Duplicates = Duplicates()
    with_repeats: Evaluation | None = None  # with rows held out one by one, if that moves the score
    latest: Latest | None = None
    mistakes: list[Mistake] = field(default_factory=list)  # the worst first
    columns: list[ColumnEffect] = field(default_factory=list)
    texts_cut: int = 0  # at the length of an encoder
    seed: int = 0

    exported: ClassVar[tuple[str, ...]]  # the attributes that `to_dict` adds

    @property
    @abstractmethod
    def _score(self) -> Score: ...

    @property
    @abstractmethod
    def _headline(self) -> str: ...

    @property
    def subject(self) -> str:
        return self.target.subject

    @property
    @abstractmethod
    def sections(self) -> tuple[str, ...]:
        """The report's sections that depend on the target."""

    @abstractmethod
    def _figures(self) -> list[Figure]: ...

    @abstractmethod
    def listing(self) -> Listing: ...

    @abstractmethod
    def severity(self) -> Array:
        """How bad a mistake each row is: NaN where it is none."""

    @abstractmethod
    def _contributions(self) -> Array:
        """Each row's part in the leading score."""

    @abstractmethod
    def _predictions(self) -> dict[str, Any]:
        """The columns of `predictions` that say how sure the model was."""

    @cached_property
    def score(self) -> Score:
        """The leading score, with its interval and baseline."""
        works = self.with_repeats is not None and self.with_repeats.score.beats_baseline
        return self._score._replace(works_on_repeats=works)

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        if self.with_repeats is None:
            return self._headline
        return f"{self.with_repeats.headline} when texts recur as they do here"

    def figures(self) -> list[Figure]:
        """The scores to show, the leading one first."""
        if self.with_repeats is None:
            return self._figures()
        new = self.score.figure("No copy of a scored text was in training.")
        again = self.with_repeats.score.figure("Rows were held out one by one, so texts recur.")
        return [
            new._replace(name=f"{new.name} on texts never seen"),
            again._replace(name=f"{again.name} on rows as they come"),
            *(each for each in self._figures() if each.name != new.name),
        ]

    @property
    def predicted(self) -> Any:
        return self.given.answers

    @property
    def confidence(self) -> Array:
        """NaN where the model gives no probabilities."""
        return self.given.column("confidence")

    @property
    def coverage(self) -> float | None:
        """The mean share of a scored text's words that training had seen."""
        known = self.given.column("coverage")
        return None if np.isnan(known).any() else float(known.mean())

    @property
    def is_inflated(self) -> bool:
        """Whether enough of the rows repeat a training text to move the score."""
        found = self.duplicates
        if found.test_overlap:
            return (found.score_without_overlap or 0) < self.score.interval.low
        return (found.estimated_overlap or 0) > _HARMLESS_OVERLAP * len(self.rows)

    @cached_property
    def predictions(self) -> pa.Table:
        """Each scored row. Its model was trained on all the rows that are not in its fold."""
        label, prediction = map(self.target.to_arrow, (self.truth, self.predicted))
        columns = {"row": self.rows, "fold": self.folds, "label": label, "prediction": prediction}
        return as_table(columns | self._predictions())

    def compare(self, other: Any) -> Comparison:
        """Test whether the gap to another model is real.

        `other` is a table or dict with `row` and `prediction` for these rows, or an `Evaluation`.
        """
        table = other.predictions if isinstance(other, Evaluation) else other
        theirs = rival_answers(table, self.rows, self.truth, self.target)
        return self._against_answers(replace(self, given=Predictions(theirs)))

    def gap_to(self, other: Self) -> Comparison:
        """The gap in the leading score to an evaluation of the same rows."""
        gains = self._contributions() - other._contributions()
        return self._comparison(other, self.score.name, self.score.value, other.score.value, gains)

    def take(self, places: Array) -> Self:
        """The scores of some of the scored rows."""
        names = "rows", "folds", "groups", "truth", "given"
        return replace(self, **{name: getattr(self, name).take(places) for name in names})

    def findings(self) -> Iterator[str]:
        """Sentences on how the score was found, and on what could make it mislead."""
        score = self.score
        yield f"Scored on {counted(len(self.rows), 'row')} by {self.method}."
        if self.latest and self.latest.is_lower:
            yield str(self.latest)
        yield from self._duplicates()
        if self.texts_cut:
            yield f"The encoder read only the start of {counted(self.texts_cut, 'text')}."
        for column in self.columns:
            if column.gives_away:
                yield (
                    f"The column {printable(column.name)!r} gives the answer away by itself. "
                    "Leave it out unless it is known before the answer is."
                )
        if score.verdict == "clearly better on repeats":
            yield (
                f"On rows as they come, the model is clearly better than {score.baseline_method}. "
                "On texts never seen, that is not shown."
            )
        elif not score.beats_baseline:
            yield f"This is {score.verdict} than {score.baseline_method}."

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values."""
        names = "method", "documents", *self.exported, "coverage", "unseen"
        figures = {name: getattr(self, name) for name in names}
        figures |= {"scored": len(self.rows), "duplicates": asdict(self.duplicates)}
        if latest := self.latest:
            own = zip(("metric", "score", "interval"), latest.score, strict=False)
            figures["latest"] = latest._asdict() | dict(own)
        if self.columns:
            figures["columns"] = [
                each._asdict() | {"adds": each.adds and each.adds.to_dict()}
                for each in self.columns
            ]
        return {name: None if _is_nan(value) else value for name, value in figures.items()}

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.figures()), *self.findings()])

    def _repr_html_(self) -> str:
        table = html_table([], (each[:3] for each in self.figures()))
        findings = "<br>".join(map(escape, self.findings()))
        return f"<p><b>{escape(self.headline)}</b></p>{table}<p>{findings}</p>"

    def __getattr__(self, name: str) -> Any:
        """Tells type checkers that the scores vary, and users why one is missing."""
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        raise AttributeError(
            f"This kind of evaluation has no {name!r}. Its scores are {', '.join(self.exported)}."
        )

    def _against_answers(self, other: Self) -> Comparison:
        """`other` has only its `predicted` to show."""
        return self.gap_to(other)

    def _comparison(
        self, other: Self, metric: str, ours: float, theirs: float, gains: Array
    ) -> Comparison:
        interval, p_value = paired_difference(gains, self.groups)
        if self.score.scale.is_percentage:
            interval = Interval(max(interval.low, -1.0), min(interval.high, 1.0))
        accuracies = (getattr(each, "accuracy", None) for each in (self, other))
        return Comparison(
            metric, ours, theirs, ours - theirs, interval, p_value, len(gains), *accuracies
        )

    def _duplicates(self) -> Iterator[str]:
        found, score = self.duplicates, self.score
        row = "row" if found.test_overlap is None else "test row"
        if found.rows:
            is_apart = self.trained_share < 1 and not found.test_overlap
            together = "; copies stay on one side of a split" * is_apart
            repeat = counted(found.rows, f"{row} repeats", f"{row}s repeat")
            yield f"Duplicates: {repeat} another, exactly or nearly{together}."
        else:
            yield f"Duplicates: no {row} repeats another."
        if self.with_repeats is not None:
            yield (
                f"So {score.name} is given both ways. Expect the second if new rows repeat old "
                "texts as these do. All the other figures are on texts never seen."
            )
        elif found.score_with_repeats is not None and not found.test_overlap:
            again = score.scale.value(found.score_with_repeats)
            yield f"They hardly matter: on rows as they come, {score.name} is {again}."
        if found.conflicting_groups:
            texts = counted(found.conflicting_groups, "repeated text has", "repeated texts have")
            yield f"{texts} conflicting labels."
        if found.test_overlap:
            repeat = counted(found.test_overlap, "test row repeats", "test rows repeat")
            fresh = found.score_without_overlap
            without = f"; on the others, {score.name} is {score.scale.value(fresh)}"
            yield f"{repeat} a training text{without * (fresh is not None)}."
        elif found.test_overlap is not None:
            yield "No test row repeats a training text."
        if found.estimated_overlap:
            harm = ", which inflates the score" * self.is_inflated
            yield (
                f"About {found.estimated_overlap:,} of these {len(self.rows):,} rows overlap with "
                f"the texts that the model was trained on{harm}."
            )


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)
