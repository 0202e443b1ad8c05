"""A file's rows as a model takes them: the text alone, or a table of the model's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from docterm.files.cells import as_text, is_list
from docterm.files.dataset import DataRows, Habits, LabelNeed
from docterm.inputs.reading import Reader
from docterm.jobs.data_file import DataFile
from docterm.runtime.listener import Listener, first_few


@dataclass(frozen=True)
class ModelSource:
    """`columns` maps the model's name for each column to the file's. Plain texts have none."""

    reader: Reader
    columns: dict[str, str]

    @staticmethod
    def like_training(
        data: DataFile,
        listener: Listener,
        columns: Sequence[str],
        habits: Habits,
        labels: LabelNeed = "ignored",
        role: str | None = None,
        reserved: Sequence[str | int] = (),
    ) -> "ModelSource":
        """For a model of these `columns`. `--text` says where its text columns are now."""
        if not columns:
            return ModelSource(Reader(data, listener, labels, habits, role, reserved), {})
        others = [name for name in columns if name not in habits.text]
        try:
            data = replace(data, text=data.text or list(habits.text))
            reader = Reader(data, listener, labels, habits, role, [*reserved, *others])
        except ValueError as error:
            if "there is no column" not in str(error):
                raise
            raise ValueError(f"The model reads {first_few(columns, 30)}. {error}") from None
        texts = reader.dataset.text_columns
        if len(texts) != len(habits.text):
            raise ValueError(
                f"The model reads its text from {first_few(habits.text)}. "
                "Pass --text with a column for each."
            )
        found = dict(zip(habits.text, texts, strict=True))
        found |= {name: reader.dataset.column_named(name) for name in others}
        return ModelSource(reader, {name: found[name] for name in columns})

    def inputs(self, rows: DataRows) -> Any:
        """Cells are text, whatever the format, so that a model reads each file alike."""
        if not self.columns:
            return rows.text
        cells = {own: rows.table[name] for own, name in self.columns.items()}
        return pa.table({n: c if is_list(c.type) else as_text(c) for n, c in cells.items()})
