"""The rows, the model and the split: all that is settled before anything is fitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from docterm.batches.containers import as_list, column_names, take_rows
from docterm.evaluation import splitting
from docterm.evaluation.learners import (
    Delegated,
    OnlyAnswer,
    as_recipe,
    fit_other,
    inputs_for,
    narrowed,
    predictions_of,
    predicts_numbers,
    recipe_of,
)
from docterm.evaluation.scoring import Scored, score_rows
from docterm.evaluation.splitting import Round, Split
from docterm.model.blocks.inputs import Inputs
from docterm.model.features import TrainingSet, build_features
from docterm.model.predictions import Predictions
from docterm.model.recipe import Recipe
from docterm.model.rows import Rows, checked_rows, find_texts, with_resent
from docterm.model.targets.kinds import target_for
from docterm.model.targets.labels import Labels, sorted_classes
from docterm.model.targets.quantity import as_numbers
from docterm.model.targets.target import Target
from docterm.model.training import train
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.runtime.threads import ordered_map
from docterm.similarity.repeats import Signatures, signatures, text_numbers

Result = TypeVar("Result")

_MOST_CHARACTERS_SIDE_BY_SIDE = 30_000_000
_MOST_CLASSES_SIDE_BY_SIDE = 2000


@dataclass(frozen=True, eq=False)
class Study:
    target: Target[Any]
    model: Any  # the `TrainingSet` to train docterm's own on, or else the user's
    training: Rows
    scored: Rows  # the same as `training`, unless there is a test set
    text_ids: Array  # for each training row, a number that its copies and near-copies share
    given_groups: Array | None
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
        model, y = as_recipe(model), list(y) if isinstance(y, Iterator) else y
        default = Recipe("number" if predicts_numbers(model, y) else "classes", seed=seed)
        model = default if model is None else model
        recipe = recipe_of(model) if isinstance(model, Recipe | Delegated) else default
        training = checked_rows(inputs_for(model, X), y, None, recipe.reader)
        times = None if time is None else splitting.checked_times(time, len(training))
        given = None if groups is None else splitting.numbered_groups(groups, len(training))
        target = recipe.target(training.answers, training.weights)
        scored = training if test is None else _test_rows(test, training, target, model)
        # The rarer class is settled on all the rows, so that every fold's model means the same.
        recipe = replace(recipe, pos_label=target.pos_label)
        if isinstance(model, Recipe):
            model = build_features(training, recipe)
        elif isinstance(model, Delegated):
            model = replace(model, recipe=recipe)
        if isinstance(model, TrainingSet) and model.recipe.encoder and test is not None:
            for name in training.inputs.text_columns:  # once, for all the models to come
                model.recipe.encoder.encode(scored.inputs.columns[name])
        if isinstance(model, TrainingSet):
            texts = model.text_ids
        else:
            texts = find_texts(inputs := training.inputs, inputs.main_columns, None)[0]
            texts = with_resent(texts, inputs, inputs.schema, None)
        if test is not None:
            split = given_split(training.inputs, scored.inputs)
            if target.kind == "class":  # a third class in the test set makes it no pair
                target = target_to_score(scored.answers, target.class_list, target.pos_label)
        elif times is not None:
            split = splitting.by_time(texts, times)
        else:
            split = splitting.in_folds(texts, target.strata(training.answers), given, seed)
        return Study(target, model, training, scored, texts, given, split, seed)

    @cached_property
    def strata(self) -> Labels:
        return self.target.strata(self.training.answers)

    @cached_property
    def final_model(self) -> Any:
        """Fitted on all the training rows."""
        return self._fit(np.arange(len(self.training)))

    def fit(self, rows: Array) -> Any:
        if len(rows) == len(self.training):
            return self.final_model
        return self.only_answer(rows) or self._fit(rows)

    def only_answer(self, rows: Array) -> OnlyAnswer | None:
        if len(np.unique(self.strata.take(rows).codes)) > 1:
            return None
        return OnlyAnswer(self.target.to_list(self.training.answers.take(rows[:1])))

    def in_folds(self, texts: Array) -> Split:
        """Of the training rows, keeping together only those with the same number in `texts`."""
        return splitting.in_folds(texts, self.strata, self.given_groups, self.seed)

    def score(self, fitted: Any, each: Round) -> Scored:
        """On large data, nothing is left that holds on to the model."""
        scored = score_rows(self.target, fitted, self.scored, self.split, each.scored)
        return scored if self._is_small else scored.without_model()

    def predictions(self, rounds: Sequence[Round]) -> list[Predictions[Any]]:
        """By a model for each round."""

        def run(each: Round) -> Predictions[Any]:
            inputs = self.scored.take(each.scored).inputs
            return predictions_of(self.fit(each.seen), inputs, self.target)

        return list(self.map(run, rounds))

    def map(self, work: Callable[[Round], Result], rounds: Sequence[Round]) -> Iterator[Result]:
        """Large data leaves room for one fit at a time, and other models may not share threads."""
        is_shared = isinstance(self.model, TrainingSet) and self._is_small
        return ordered_map(work, rounds, self.model.recipe.n_jobs if is_shared else 1)

    def _fit(self, rows: Array) -> Any:
        if isinstance(self.model, TrainingSet):
            return train(*narrowed(self.model, rows))
        return fit_other(self.model, self.training.take(rows), self.target)

    @cached_property
    def _is_small(self) -> bool:
        characters = sum(map(_size, self.training.inputs.columns.values()))
        classes = len(self.strata.classes)
        return characters < _MOST_CHARACTERS_SIDE_BY_SIDE and classes < _MOST_CLASSES_SIDE_BY_SIDE


def check_one_split(choices: dict[str, Any]) -> None:
    chosen = [name for name, value in choices.items() if value is not None]
    if len(chosen) > 1:
        raise ValueError(f"{chosen[0]} and {chosen[1]} each decide the split. Pass only one.")


def given_split(training: Inputs | None, test: Inputs) -> Split:
    """`training` is `None` if its texts are not at hand."""
    earlier, later = [] if training is None else training.texts, test.texts

    def fetch(rows: Array) -> list[Any]:
        first, second = np.split(rows, [rows.searchsorted(len(earlier))])
        return as_list(take_rows(earlier, first)) + as_list(take_rows(later, second - len(earlier)))

    both = Signatures.concatenate([signatures(earlier), signatures(later)])
    return splitting.as_given(text_numbers(both, fetch), len(earlier), len(test))


def target_to_score(truth: Any, known: list[Any], pos_label: Any) -> Target[Any]:
    """For a test set's answers. The model may have `known` classes that it lacks."""
    if not isinstance(truth, Labels):
        return target_for("number", truth, np.ones(len(truth)), None)
    if not truth.is_multi:
        truth = truth.among(sorted_classes([*truth.classes.tolist(), *known]), False)
    target = target_for("classes", truth, np.ones(len(truth)), None)
    return target if target.pos_label is None else target.with_threshold(None, pos_label)[0]


def labels_to_score(y: Any, rows: int, like: str, known: list[Any]) -> Any:
    """A test set's answers, for a model of this `target.kind` that has the `known` classes."""
    if not rows:
        raise ValueError("The test set has no rows. Pass some labelled texts.")
    if like == "number":
        return as_numbers(y, rows)
    truth = Labels.of(y, rows)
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


def _test_rows(test: Any, training: Rows, target: Target[Any], model: Any) -> Rows:
    schema = training.inputs.schema
    names = list(schema.kinds)
    if isinstance(test, tuple | list) and len(test) == 2:
        X, y = test
    elif "label" in (given := column_names(test) or ()):
        X, y = _table_columns(test, [n for n in given if n in (*names, "text")]), test["label"]
    else:
        raise TypeError(
            f"test must be (texts, labels), or a table with the columns {[*names, 'label']}."
        )
    inputs = inputs_for(model, X, schema)
    truth = labels_to_score(y, len(inputs), target.kind, target.class_list)
    return Rows(inputs, truth, np.ones(len(inputs)))


def _table_columns(table: Any, names: list[Any]) -> Any:
    if isinstance(table, Mapping):
        return {name: table[name] for name in names}
    return table.select(names) if hasattr(type(table), "select") else table[names]


def _size(column: Any) -> int:
    if hasattr(column, "nbytes") and getattr(column, "dtype", None) != np.dtype(object):
        return int(column.nbytes)
    return sum(len(cell) for cell in column if isinstance(cell, str))
