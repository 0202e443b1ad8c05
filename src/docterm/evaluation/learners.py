"""Whatever makes a fitted model from some of the rows: docterm's trainer, or the user's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from docterm.evaluation.examples import Examples, check_numbers
from docterm.evaluation.kinds.base import Kind
from docterm.model.blocks.inputs import Inputs, column_names
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.training import Trainer
from docterm.runtime.arrays import Array
from docterm.runtime.threads import thread_count
from docterm.similarity.related import RelatedTexts, related_texts

_OVERRIDABLE = ("fit", "predict", "predict_proba", "decision_function")


class Learner(Protocol):
    @property
    def related(self) -> RelatedTexts: ...

    @property
    def threads(self) -> int:
        """How many fits may run at once."""

    def fit(self, rows: Array, **savings: Any) -> Any:
        """`savings` are options of `Trainer.fit` that change no answer."""


class OwnLearner:
    """Splits the text once for all the fits. Each still learns from its own rows alone."""

    def __init__(self, recipe: Recipe, examples: Examples) -> None:
        check_numbers(examples.inputs)
        self._examples, self.encoder = examples, recipe.encoder
        self.trainer = Trainer.of(examples.inputs, examples.truth, recipe)
        self.threads = thread_count(recipe.n_jobs)

    @property
    def related(self) -> RelatedTexts:
        return self.trainer.related

    def fit(self, rows: Array, **savings: Any) -> Model:
        is_all = len(rows) == len(self._examples)
        return self.trainer.fit(None if is_all else rows, **savings)


@dataclass
class OtherLearner:
    """`model` is an estimator to clone, or a function from rows and labels to a fitted one."""

    model: Any
    examples: Examples
    kind: Kind
    threads = 1  # nothing says that it is safe on threads

    @cached_property
    def related(self) -> RelatedTexts:
        return related_texts(self.examples.inputs.texts)

    def fit(self, rows: Array, **savings: Any) -> Any:
        seen = self.examples.take(rows)
        X, y = seen.X, self.kind.for_estimator(seen.truth)
        if not hasattr(self.model, "fit"):
            return engine_of(self.model(X, y))
        from sklearn.base import clone

        fresh = clone(self.model, safe=False)
        fresh.fit(X, y)
        return engine_of(fresh)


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


def engine_of(fitted: Any) -> Any:
    """The model inside one of docterm's fitted estimators, or any other model as it is."""
    return fitted._model() if _is_unchanged(fitted) else fitted


def takes_table(model: Any, X: Any, inputs: Inputs) -> bool:
    """A table of one text column stands for its texts, unless the pipeline asks for columns."""
    if (
        isinstance(model, Recipe | Model | Delegated)
        or isinstance(X, Inputs)
        or column_names(X) is None
    ):
        return False
    while hasattr(model, "steps") or hasattr(model, "estimator"):
        model = model.steps[0][1] if hasattr(model, "steps") else model.estimator
    return inputs.is_table or hasattr(model, "transformers")


def _is_unchanged(model: Any) -> bool:
    """A subclass that fits or predicts in its own way must be asked itself."""
    methods = (getattr(model, name) for name in _OVERRIDABLE if hasattr(model, name))
    return hasattr(model, "_recipe") and all(
        getattr(method, "__module__", "").startswith("docterm.") for method in methods
    )
