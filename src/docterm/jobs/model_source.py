"""A saved model, and a file's rows as that model takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from docterm.files.cells import as_cells
from docterm.files.dataset import DataRows, Habits, LabelNeed
from docterm.files.roles import NoSuchColumnError
from docterm.jobs.data_file import DataFile
from docterm.jobs.reading import Reader
from docterm.loading import read_saved
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.saving import KINDS, model_from_state, save_model
from docterm.runtime.listener import Listener, first_few
from docterm.schema.columns import TEXT
from docterm.schema.table import Schema
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State


class Answers(NamedTuple):
    """Where the training file had its labels or numbers, and the decimal mark of those."""

    label: str | None = None
    decimal_mark: str | None = None


def save_with_answers(model: Model, path: PathLike, recipe: Recipe, answers: Answers) -> None:
    names = "C", "class_weight", "threshold", "pos_label", "seed", "kinds"
    parameters = {"vectorizers": [], **{name: getattr(recipe, name) for name in names}}
    save_model(model, path, parameters | answers._asdict())


def load_with_answers(
    path: PathLike, download: bool = False, encoder: PathLike | None = None
) -> tuple[Model, Answers]:
    def from_state(state: State) -> tuple[Model, Answers]:
        answers = Answers(*map(state["parameters"].get, Answers._fields))
        return model_from_state(state, download), answers

    return read_saved(path, dict.fromkeys(KINDS, from_state), encoder)


@dataclass(frozen=True)
class ModelSource:
    """`columns` maps the model's name for each column to the file's. Plain texts have none."""

    reader: Reader
    columns: dict[str, str]

    @staticmethod
    def of(
        data: DataFile,
        listener: Listener,
        schema: Schema,
        label: str | None,
        labels: LabelNeed = "ignored",
        role: str | None = None,
        reserved: Sequence[str | int] = (),
    ) -> "ModelSource":
        """Find the schema's columns. `--text` says where its text is now."""
        if schema.is_plain:
            habits = Habits(schema.main, label)
            return ModelSource(Reader(data, listener, labels, habits, role, reserved), {})
        main = list(schema.main) or schema.needed[:1]  # a reader needs some column to be the text
        others = [name for name in schema.needed if name not in main]
        try:
            kept = [*reserved, *(name for name in others if schema.kinds[name] != TEXT)]
            data = replace(data, text=data.text or main)
            reader = Reader(data, listener, labels, Habits(main, label), role, kept)
            texts = reader.dataset.text_columns
            moved = main if len(texts) == len(main) else schema.names(TEXT)
            found = {n: reader.dataset.column_named(n) for n in schema.needed if n not in moved}
        except NoSuchColumnError as error:
            raise ValueError(f"The model reads {first_few(schema.needed, 30)}. {error}") from None
        if len(texts) != len(moved):
            raise ValueError(
                f"The model reads its text from {first_few(main)}. "
                "Pass --text with a column for each."
            )
        source = ModelSource(reader, found | dict(zip(moved, texts, strict=True)))
        if not role:
            note_columns(schema, listener)
        return source

    def inputs(self, rows: DataRows) -> Inputs:
        """As the file has them, and with its numbers for the rows."""
        if not self.columns:
            return Inputs({None: rows.text})
        cells: Any = {own: as_cells(rows.table[name]) for own, name in self.columns.items()}
        return Inputs(cells, numbers=rows.first_row + np.arange(len(rows.text)))


def note_columns(schema: Schema, listener: Listener, advice: str = "") -> None:
    if others := [str(column) for column in schema.columns if column.name not in schema.main]:
        listener.note(f"With: {', '.join(others)}.{advice}")
