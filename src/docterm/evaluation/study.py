"""The rows, the model and the split: all that is settled before anything is fitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from docterm.batches.containers import chunks, python_objects
from docterm.evaluation import splitting
from docterm.evaluation.dates import as_times
from docterm.evaluation.examples import Examples, table_columns
from docterm.evaluation.kinds.base import Kind
from docterm.evaluation.kinds.choice import kind_of, predicts_numbers, read_truth, target_kind
from docterm.evaluation.learners import (
    Delegated,
    Learner,
    OnlyAnswer,
    OtherLearner,
    OwnLearner,
    as_recipe,
    takes_table,
)
from docterm.evaluation.scoring import Scored, score_rows
from docterm.evaluation.splitting import Round, Split
from docterm.model.blocks.inputs import Inputs, column_names
from docterm.model.recipe import Recipe
from docterm.model.targets.classes import Classes
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.threads import ordered_map
from docterm.similarity.related import related_texts

Result = TypeVar("Result")

_MOST_CHARACTERS_SIDE_BY_SIDE = 30_000_000
_MOST_CLASSES_SIDE_BY_SIDE = 2000


@dataclass(frozen=True, eq=False)
class Study:
    kind: Kind
    learner: Learner
    training: Examples
    scored: Examples  # the same as `training`, unless there is a test set
    split: Split
    seed: int

    @staticmethod
    def of(
        X: Any,
        y: Any,
        model: Any = None,
        *,
        test: Any = None,
        groups: Any = None,
        time: Any = None,
        seed: int = 0,
    ) -> Study:
        """The parameters are those of `evaluate`. `model` may also be a `Recipe`."""
        check_count("seed", seed, 0)
        check_one_split({"test": test, "groups": groups, "time": time})
        model, inputs = as_recipe(model), Inputs.of(X)
        y = list(y) if isinstance(y, Iterator) else y
        as_number = predicts_numbers(model.recipe if isinstance(model, Delegated) else model, y)
        model = Recipe("number" if as_number else "classes", seed=seed) if model is None else model
        truth = read_truth(y, len(inputs), as_number)
        if isinstance(truth, Labels):
            Classes.check(truth)
        times = None if time is None else as_times(time)
        if times is not None and len(times) != len(inputs):
            raise ValueError(
                f"There are {len(inputs):,} texts and {len(times):,} times. Give one each."
            )
        training = Examples(inputs, truth, X if takes_table(model, X, inputs) else None)
        scored = training if test is None else _test_examples(test, training)
        kind = kind_of(truth, classes_of(scored.truth))
        learner: Learner = (
            OwnLearner(model, training)
            if isinstance(model, Recipe)
            else OtherLearner(model, training, kind)
        )
        if isinstance(model, Recipe) and model.encoder:  # once, for all the models to come
            for name in inputs.text_columns:
                for examples in dict.fromkeys([training, scored]):
                    model.encoder.encode(examples.inputs.columns[name])
        if test is not None:
            split = given_split(inputs, scored.inputs)
        elif times is not None:
            split = splitting.by_time(learner.related, times)
        else:
            split = splitting.in_folds(learner.related, kind.strata(truth), groups, seed)
        return Study(kind, learner, training, scored, split, seed)

    @cached_property
    def final_model(self) -> Any:
        """Fitted on all the training rows."""
        return self.learner.fit(np.arange(len(self.training)))

    def fit(self, rows: Array, **savings: Any) -> Any:
        if len(rows) == len(self.training):
            return self.final_model
        return self.only_answer(rows) or self.learner.fit(rows, **savings)

    def only_answer(self, rows: Array) -> OnlyAnswer | None:
        answer = self.kind.only_answer(self.training.truth.take(rows))
        return OnlyAnswer(answer) if answer else None

    def score(self, fitted: Any, each: Round) -> Scored:
        """On large data, nothing is left that holds on to the model."""
        scored = score_rows(self.kind, fitted, self.scored, self.split, each.scored)
        return scored if self._is_small else scored.without_model()

    def map(self, work: Callable[[Round], Result], rounds: Sequence[Round]) -> Iterator[Result]:
        """Small data keeps one fit from using every core, and large data leaves room for one."""
        is_small = len(rounds) > 1 and self.learner.threads > 1 and self._is_small
        return ordered_map(work, rounds, self.learner.threads if is_small else 1)

    @cached_property
    def _is_small(self) -> bool:
        characters = sum(map(_size, self.training.inputs.columns.values()))
        classes = len(self.kind.strata(self.training.truth).classes)
        return characters < _MOST_CHARACTERS_SIDE_BY_SIDE and classes < _MOST_CLASSES_SIDE_BY_SIDE


def check_one_split(choices: dict[str, Any]) -> None:
    chosen = [name for name, value in choices.items() if value is not None]
    if len(chosen) > 1:
        raise ValueError(f"{chosen[0]} and {chosen[1]} each decide the split. Pass only one.")


def given_split(training: Inputs | None, test: Inputs) -> Split:
    """`training` is `None` if its texts are not at hand."""
    if training is None:
        return splitting.as_given(related_texts(test.texts), 0, len(test))
    pieces = chain(chunks(training.texts), chunks(test.texts))
    both = related_texts(chain.from_iterable(map(python_objects, pieces)))
    return splitting.as_given(both, len(training), len(test))


def labels_to_score(y: Any, rows: int, like: str, known: list[Any]) -> Any:
    """A test set's answers, for a model of this `target.kind` that has the `known` classes."""
    if not rows:
        raise ValueError("The test set has no rows. Pass some labelled texts.")
    truth = read_truth(y, rows, like == "number")
    if like == "number":
        return truth
    if like == "class" and truth.is_multi:
        raise ValueError(
            "The test rows have lists of labels, and the model gives one class a row. "
            "Check the label column."
        )
    if known and len(truth.classes) and set(known).isdisjoint(truth.classes.tolist()):
        if not truth.is_matrix or truth.classes.tolist() != list(range(len(known))):
            raise ValueError(
                f"None of the test labels {truth.classes.tolist()[:3]} is among the model's "
                f"classes {known[:3]}. Check the label column."
            )
        truth = replace(truth, classes=np.array(known, object))  # a matrix has no names
    return replace(truth, is_multi=like == "set")


def classes_of(holder: Any) -> list[Any]:
    """Those of labels or of a target. Numbers have none."""
    return list(holder.classes.tolist()) if hasattr(holder, "classes") else []


def _test_examples(test: Any, training: Examples) -> Examples:
    names = list(training.inputs.columns) if training.inputs.is_table else ["text"]
    if isinstance(test, tuple | list) and len(test) == 2:
        X, y = test
    elif {*names, "label"} <= set(column_names(test) or ()):
        X, y = table_columns(test, names), test["label"]
    else:
        raise TypeError(
            f"test must be (texts, labels), or a table with the columns {[*names, 'label']}."
        )
    inputs = Inputs.of_table(X, list(map(str, names))) if training.inputs.is_table else Inputs.of(X)
    truth = labels_to_score(y, len(inputs), target_kind(training.truth), classes_of(training.truth))
    return Examples(inputs, truth, None if training.table is None else X)


def _size(column: Any) -> int:
    if hasattr(column, "nbytes") and getattr(column, "dtype", None) != np.dtype(object):
        return int(column.nbytes)
    return sum(len(cell) for cell in column if isinstance(cell, str))
