"""The list of kinds, and which of them some labels and a model call for."""

from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.evaluation.kinds.base import Kind
from docterm.evaluation.kinds.label_set import LabelSet
from docterm.evaluation.kinds.number import Number
from docterm.evaluation.kinds.one_class import OneClass
from docterm.evaluation.kinds.two_classes import TwoClasses
from docterm.model.blocks.inputs import column_names
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.targets.labels import Labels
from docterm.model.targets.numbers import as_numbers

# By `target.kind`. The first that suits the classes is taken.
KINDS: dict[str, list[type[Kind]]] = {
    "class": [TwoClasses, OneClass],
    "set": [LabelSet],
    "number": [Number],
}


def predicts_numbers(model: Any, y: Any) -> bool:
    """A model knows. With none, numbers that are not all whole are no classes."""
    if isinstance(model, Recipe):
        return model.kind == "number"
    if isinstance(model, Model):
        return model.target.kind == "number"
    if hasattr(model, "__sklearn_tags__"):
        from sklearn.base import is_classifier, is_regressor

        if is_classifier(model) or is_regressor(model):
            return bool(is_regressor(model))
    is_wide = len(column_names(y) or ()) > 1 or getattr(y, "shape", ())[1:] not in ((), (1,))
    if is_wide or isinstance(y, Labels | str | None):
        return False
    return any(isinstance(each, float | np.floating) and each % 1 > 0 for each in as_list(y))


def read_truth(y: Any, rows: int, as_number: bool) -> Any:
    return as_numbers(y, rows) if as_number else Labels.of(y, rows)


def kind_of(truth: Any, known: list[Any], rare_class: Any = None) -> Kind:
    """`known` are any more classes that the model or a test set has."""
    candidates = (kind.suiting(truth, known, rare_class) for kind in KINDS[target_kind(truth)])
    return next(kind for kind in candidates if kind is not None)


def target_kind(truth: Any) -> str:
    return "number" if not isinstance(truth, Labels) else "set" if truth.is_multi else "class"
