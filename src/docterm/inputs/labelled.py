"""The rows that have a label or a target value, with their groups and times."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.evaluation.dates import as_times
from docterm.files.cells import as_text, is_filled
from docterm.inputs.model_inputs import ModelSource
from docterm.model.blocks.cells import read_numbers
from docterm.model.blocks.column_kinds import NUMBER
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.scores.spelling import label_text, speller
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted


@dataclass(frozen=True)
class LabelledRows:
    name: str
    documents: int  # the rows read, skipped ones included
    rows: Array  # the number of each kept row in the file
    inputs: Any  # an Arrow array of texts, or a table
    labels: Any  # a list, or an array of numbers
    groups: Array | None = None
    times: Array | None = None

    @property
    def skipped(self) -> int:
        return self.documents - len(self.rows)

    def spelled_as(self, classes: list[Any]) -> "LabelledRows":
        """With each label written as the class that it stands for is."""
        if not classes:
            return self
        spelled = speller(classes)

        def written(label: Any) -> Any:
            if isinstance(label, list):
                return list(map(written, label))
            return label_text(spelled(label))

        return replace(self, labels=written(self.labels))


def read_labelled(
    source: ModelSource,
    target: str | int | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
) -> LabelledRows:
    """`target` is a column of numbers, to read in place of the label."""
    reader, dataset = source.reader, source.reader.dataset
    target, group, time = (
        c if c is None else dataset.column_named(c) for c in (target, group, time)
    )
    noun, answers = ("label", dataset.label_columns) if target is None else ("target", [target])
    uses: dict[str, list[Any]] = {
        "the group": [group],
        "the time": [time],
        "an input": [*source.columns.values(), *dataset.text_columns],
    }
    for use, names in uses.items():
        if both := set(answers) & set(names):
            raise ValueError(
                f"{both.pop()!r} cannot be both the {noun} and {use}. Choose another column."
            )
    whole = reader.load()
    labels = whole.label
    if target is not None:
        numbers = read_numbers(as_text(whole.table[target]), f"{reader.name}: {target!r}")
        labels = pa.array(numbers, mask=np.isnan(numbers))
    assert labels is not None
    has_label = labels.is_valid()
    is_kept = has_label.to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(is_kept)
    if not len(rows):
        raise ValueError(
            f"{reader.name}: the column {answers[0]!r} is empty. "
            f"Fill it in, or pass --{noun} with another."
        )
    inputs, documents = source.inputs(whole), len(whole.text)
    if skipped := documents - len(rows):
        reader.listener.note(
            f"{reader.name}: skipped {skipped:,} of {counted(documents, 'row')} with no {noun}."
        )
        if source.columns:  # while the rows still have the file's numbers
            _check_numbers(Inputs.of(inputs.take(pa.array(np.arange(documents), mask=~is_kept))))
        inputs = inputs.filter(has_label)
    if empty := is_filled(whole.text).filter(has_label).false_count:
        reader.listener.note(f"{reader.name}: the text is empty in {counted(empty, 'row')}.")
    groups = None if group is None else _group_numbers(whole.table[group])[rows]
    times = None if time is None else as_times(as_text(whole.table[time]).take(rows), rows)
    kept = labels.drop_null().to_pylist() if target is None else numbers[rows]
    return LabelledRows(reader.name, documents, rows, inputs, kept, groups, times)


def with_text_classes(model: Model) -> Model:
    """Files give labels as text, and a model trained from Python may have numbers or booleans."""
    if not model.target.class_list:
        return model
    texts = np.array(list(map(label_text, model.target.class_list)), object)
    target: Any = model.target
    return replace(model, target=replace(target, classes=texts))


def _check_numbers(inputs: Inputs) -> None:
    """A stray word among numbers is named by its row in the file."""
    for name, kind in inputs.kinds.items():
        if kind == NUMBER:
            read_numbers(inputs.columns[name], f"The column {name!r}")


def _group_numbers(column: pa.ChunkedArray) -> Array:
    """A row with no group is a group of its own."""
    names = pc.utf8_trim_whitespace(as_text(column))
    numbers = names.dictionary_encode(null_encoding="encode").indices.to_numpy()
    is_named = is_filled(names).to_numpy(zero_copy_only=False)
    return np.where(is_named, numbers, len(names) + np.arange(len(names)))
