"""A model's file, which also remembers the columns that it was trained on."""

import re
from typing import NamedTuple

from docterm.files.dataset import Dataset, Habits
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.saving import KINDS, model_from_state, save_model
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, read_model

# Without a header, the text moves to another column once the label is left out.
_UNNAMED = re.compile(r"column_\d+")


class SavedModel(NamedTuple):
    model: Model
    habits: Habits


def habits_of(dataset: Dataset, target: str | None, is_table: bool) -> Habits:
    if not is_table and any(map(_UNNAMED.fullmatch, dataset.text_columns)):
        return Habits()
    return Habits(dataset.text_columns, target or dataset.label_column)


def save_with_habits(model: Model, path: PathLike, recipe: Recipe, habits: Habits) -> None:
    names = "C", "class_weight", "threshold", "pos_label", "seed"
    parameters = {"vectorizers": [], **{name: getattr(recipe, name) for name in names}}
    save_model(model, path, parameters | {"text": habits.text, "label": habits.label})


def load_with_habits(path: PathLike, download: bool = False) -> SavedModel:
    def from_state(state: State) -> SavedModel:
        model, parameters = model_from_state(state, download), state["parameters"]
        texts = list(parameters.get("text", ())) or _text_columns(model)
        return SavedModel(model, Habits(texts, parameters.get("label")))

    return read_model(path, dict.fromkeys(KINDS, from_state))


def _text_columns(model: Model) -> list[str]:
    """Of a table model that was saved from Python. A reader needs some column to be the text."""
    names = [block.column for block in model.blocks if block.is_text and block.column]
    return list(dict.fromkeys(names)) or list(model.columns[:1])
