"""The rows that have a label, spelled as a model or another file spells them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.classifier.model import TextModel
from docterm.files.cells import as_text, is_filled, value_as_text
from docterm.files.labels import label_key
from docterm.inputs.reading import Reader
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted


@dataclass(frozen=True)
class LabelledRows:
    name: str
    documents: int  # the rows read, skipped ones included
    rows: Array  # the number of each kept row in the file
    texts: pa.Array
    labels: list[Any]
    groups: Array | None

    @property
    def skipped(self) -> int:
        return self.documents - len(self.rows)


def read_labelled(reader: Reader, group: str | int | None = None) -> LabelledRows:
    group_column = None if group is None else reader.dataset.column_named(group)
    if group_column == reader.dataset.label_column:
        raise ValueError(
            f"{group_column!r} cannot be both the label and the group. Pass --label with another "
            "column, or group by something such as the customer."
        )
    whole = reader.load()
    assert whole.label is not None
    has_label = whole.label.is_valid()
    rows = np.flatnonzero(has_label.to_numpy(zero_copy_only=False))
    if not len(rows):
        raise ValueError(
            f"{reader.name}: the column {reader.dataset.label_column!r} is empty. "
            "Fill it in, or pass --label with another."
        )
    texts = whole.text
    if skipped := len(texts) - len(rows):
        reader.listener.note(
            f"{reader.name}: skipped {skipped:,} of {counted(len(texts), 'row')} with no label."
        )
        texts = texts.filter(has_label)
    if empty := is_filled(texts).false_count:
        reader.listener.note(f"{reader.name}: the text is empty in {counted(empty, 'row')}.")
    groups = None if group_column is None else _group_numbers(whole.table[group_column])[rows]
    labels = whole.label.drop_null().to_pylist()
    return LabelledRows(reader.name, len(whole.text), rows, texts, labels, groups)


def with_text_classes(model: TextModel) -> TextModel:
    """Files give labels as text, and a model trained from Python may have numbers or booleans."""
    return replace(
        model, classes=np.array(list(map(value_as_text, model.classes.tolist())), object)
    )


def speller(classes: Iterable[Any]) -> Callable[[Any], Any]:
    """A function that gives a label, or each in a list, the spelling that `classes` has."""
    exact = set()
    alike: dict[str, str] = {}
    for known in classes:
        text = str(value_as_text(known))
        exact.add(text)
        # A spreadsheet may have written 1 as 1.0, and CSV output guards "=x" with a quote.
        others = [f"'{text}"] if isinstance(known, str) else [f"{known:g}", str(float(known))]
        alike |= {label_key(other): text for other in others if label_key(other) not in alike}
        alike[label_key(text)] = text

    def spelled(label: Any) -> Any:
        if isinstance(label, list):
            return list(map(spelled, label))
        return label if label is None or label in exact else alike.get(label_key(label), label)

    return spelled


def _group_numbers(column: pa.ChunkedArray) -> Array:
    """A row with no group is a group of its own."""
    names = pc.utf8_trim_whitespace(as_text(column))
    numbers = names.dictionary_encode(null_encoding="encode").indices.to_numpy()
    is_named = is_filled(names).to_numpy(zero_copy_only=False)
    return np.where(is_named, numbers, len(names) + np.arange(len(names)))
