"""Fit and run whatever is being evaluated: docterm's own model, or any of the user's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docterm.batches.containers import as_list, column_names
from docterm.model.blocks.inputs import Inputs
from docterm.model.features import TrainingSet, build_features
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.recipe import Recipe
from docterm.model.rows import Rows
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.schema.columns import CATEGORY, DATE, NUMBER
from docterm.schema.settling import guess_kind
from docterm.schema.table import Schema

_OVERRIDABLE = ("fit", "predict", "predict_proba", "decision_function")


def narrowed(data: TrainingSet, rows: Array) -> tuple[TrainingSet, Array]:
    """What to train on. Features that are themselves learned are built again, from these rows."""
    if data.serves_any_rows or len(rows) == len(data.rows):
        return data, rows
    return build_features(data.rows.take(rows), data.recipe), np.arange(len(rows))


def fit_other(model: Any, rows: Rows, target: Target[Any]) -> Any:
    """`model` is an estimator to clone, or a function from rows and labels to a fitted one."""
    X = rows.inputs if isinstance(model, Delegated) else rows.inputs.for_estimator()
    y = target.for_users(rows.answers)
    y = y.tolist() if target.kind == "class" else y
    if not hasattr(model, "fit"):
        return engine_of(model(X, y))
    from sklearn.base import clone

    fresh = clone(model, safe=False)
    fresh.fit(X, y)
    return engine_of(fresh)


def predictions_of(
    fitted: Any, inputs: Inputs, target: Target[Any], probabilities: bool = False
) -> Predictions[Any]:
    """Of docterm's own model, or of anything with a `predict`."""
    if isinstance(fitted, Model):
        return fitted.decide(inputs, probabilities)
    found = target.of_estimator(fitted, inputs.for_estimator(), probabilities)
    return found if probabilities else replace(found, probabilities=None)


@dataclass(frozen=True)
class Delegated:
    """A recipe, and the function that follows it from scratch each time, as a cluster does."""

    train: Callable[[Any, Any, Recipe], Model]
    recipe: Recipe

    def __call__(self, X: Any, y: Any) -> Model:
        return self.train(X, y, self.recipe)


@dataclass(frozen=True)
class OnlyAnswer:
    """The model of a fold whose training part has one class: the other's only row is held out."""

    answer: list[Any]

    def predict(self, X: Any) -> list[Any]:
        return self.answer * len(Inputs.of(X))


def as_recipe(model: Any) -> Any:
    """The recipe of one of docterm's estimators, or any other model as it is."""
    if isinstance(model, type) or not (
        model is None or isinstance(model, Recipe) or callable(model) or hasattr(model, "fit")
    ):
        raise TypeError(
            f"model={model!r} cannot be fitted. Pass an estimator such as TextClassifier(), "
            "or a pipeline."
        )
    return model._recipe() if _is_unchanged(model) else model


def recipe_of(model: Any) -> Recipe:
    return model.recipe if isinstance(model, Delegated) else model


def predicts_numbers(model: Any, y: Any) -> bool:
    """A model knows. With none, numbers that are not all whole are no classes."""
    if isinstance(model, Recipe | Delegated):
        return recipe_of(model).kind == "number"
    if hasattr(model, "__sklearn_tags__"):
        from sklearn.base import is_classifier, is_regressor

        if is_classifier(model) or is_regressor(model):
            return bool(is_regressor(model))
    is_wide = len(column_names(y) or ()) > 1 or getattr(y, "shape", ())[1:] not in ((), (1,))
    if is_wide or isinstance(y, Labels | str | None):
        return False
    return any(isinstance(each, float | np.floating) and each % 1 > 0 for each in as_list(y))


def engine_of(fitted: Any) -> Any:
    """The model inside one of docterm's fitted estimators, or any other model as it is."""
    return fitted._model() if _is_unchanged(fitted) else fitted


def inputs_for(model: Any, X: Any, schema: Schema | None = None) -> Inputs:
    """Converted by `schema`, or else by the one that they settle.

    Another library's model gets `X` itself. A table of one text column stands for its texts,
    unless the pipeline asks for columns.
    """
    inputs = Inputs.of(X, schema)
    if isinstance(model, Model | Recipe | Delegated):
        return inputs if schema else inputs.typed(recipe_of(model).kinds)
    if not inputs.schema:  # its numbers and dates are that model's to read, so none is refused
        guesses = {n: guess_kind(n, as_list(c)) for n, c in inputs.columns.items() if n}
        inputs = inputs.typed({n: CATEGORY for n in guesses if guesses[n] in (NUMBER, DATE)})
    if isinstance(X, Inputs) or column_names(X) is None:
        return inputs
    while hasattr(model, "steps") or hasattr(model, "estimator"):
        model = model.steps[0][1] if hasattr(model, "steps") else model.estimator
    return replace(inputs, table=X) if inputs.is_table or hasattr(model, "transformers") else inputs


def _is_unchanged(model: Any) -> bool:
    """A subclass that fits or predicts in its own way must be asked itself."""
    methods = (getattr(model, name) for name in _OVERRIDABLE if hasattr(model, name))
    return hasattr(model, "_recipe") and all(
        getattr(method, "__module__", "").startswith("docterm.") for method in methods
    )
