"""A classifier's file, which also remembers the columns that it was trained on."""

import re
from typing import NamedTuple

from docterm.classifier.model import TextModel
from docterm.classifier.saving import KIND, model_from_state, save_model
from docterm.classifier.training import Recipe
from docterm.files.dataset import Dataset, Habits
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, read_model

# Without a header, the text moves to another column once the label is left out.
_UNNAMED = re.compile(r"column_\d+")


class SavedModel(NamedTuple):
    model: TextModel
    habits: Habits


def habits_of(dataset: Dataset) -> Habits:
    if any(map(_UNNAMED.fullmatch, dataset.text_columns)):
        return Habits()
    return Habits(dataset.text_columns, dataset.label_column)


def save_classifier(model: TextModel, path: PathLike, recipe: Recipe, habits: Habits) -> None:
    parameters = {"vectorizers": [], "C": recipe.C, "class_weight": None, "seed": recipe.seed}
    save_model(model, path, parameters | {"text": habits.text, "label": habits.label})


def load_classifier(path: PathLike) -> SavedModel:
    return read_model(path, {KIND: _from_state})


def _from_state(state: State) -> SavedModel:
    parameters = state["parameters"]
    habits = Habits(list(parameters.get("text", ())), parameters.get("label"))
    return SavedModel(model_from_state(state), habits)
