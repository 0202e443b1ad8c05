"""The rows that have a label or a target value, with their groups and times."""

import shlex
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from docterm.batches.containers import as_list
from docterm.files.cells import as_cells, as_text, is_filled
from docterm.files.dataset import DataRows
from docterm.files.names import is_unnamed
from docterm.jobs.model_source import Answers, ModelSource, note_columns
from docterm.model.blocks.inputs import Inputs
from docterm.model.scores.spelling import label_text, speller
from docterm.model.targets.labels import check_learnable
from docterm.model.targets.quantity import as_numbers
from docterm.runtime.arrays import Array
from docterm.runtime.listener import Listener, counted, first_few
from docterm.schema.columns import NUMBER, Column
from docterm.schema.settling import settle, settle_times
from docterm.schema.table import Schema

# Numbers that repeat this often may well be classes, such as 250.01.
_ROWS_A_CODE = 10
_MOST_PLAIN_CLASSES = 20


class Roles(NamedTuple):
    """The file's columns that are no input. A `target` of numbers is read in place of the label."""

    target: str | None = None
    group: str | None = None
    time: str | None = None


@dataclass(frozen=True)
class LabelledRows:
    name: str
    documents: int  # the rows read, skipped ones included
    rows: Array  # the number of each kept row in the file
    schema: Schema
    inputs: Inputs
    labels: Any  # a list, or an array of numbers
    label_column: str | None
    target: Column | None
    groups: list[Any] | None
    times: Array | None

    @property
    def skipped(self) -> int:
        return self.documents - len(self.rows)

    @property
    def answers(self) -> Answers:
        return Answers(self.label_column, self.target.decimal_mark if self.target else None)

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
    whole: DataRows,
    roles: Roles,
    kinds: Mapping[str, str],
    schema: Schema | None = None,
    decimal_mark: str | None = None,
) -> LabelledRows:
    """A model's `schema` converts the inputs, or else they settle one, overruled by `kinds`.

    `decimal_mark` is that of its target, for numbers that suit both marks.
    """
    reader, listener = source.reader, source.reader.listener
    _check_roles(source, roles)
    target = times = groups = None
    if roles.target is None:
        assert whole.label is not None
        is_known = {"label": whole.label.is_valid().to_numpy(zero_copy_only=False)}
    else:
        cells = as_list(as_cells(whole.table[roles.target]))
        target = settle(roles.target, cells, kinds.get(roles.target, NUMBER), decimal_mark)
        if target.kind != NUMBER:
            raise ValueError(f"A target is a number. For classes, pass --label {roles.target}.")
        listener.note(f"Target: {target}.")
        numbers = target.convert(cells)
        is_known = {"target": ~np.isnan(numbers)}
    if roles.time is not None:
        cells = as_list(as_cells(whole.table[roles.time]))
        time = settle_times(roles.time, cells, kinds.get(roles.time))
        listener.note(f"Time: {time}.")
        times = time.convert(cells)
        is_known["time"] = ~np.isnan(times)
    documents = len(whole.text)
    for noun, known in is_known.items():
        if not known.any():
            name = getattr(roles, noun, reader.dataset.label_column)
            raise ValueError(
                f"{reader.name}: the column {name!r} is empty. "
                f"Fill it in, or pass --{noun} with another."
            )
        if skipped := documents - int(known.sum()):
            of_all = f"{skipped:,} of {counted(documents, 'row')}"
            listener.note(f"{reader.name}: skipped {of_all} with no {noun}.")
    rows = np.flatnonzero(np.all(list(is_known.values()), 0))
    if empty := is_filled(whole.text).take(rows).false_count:
        listener.note(f"{reader.name}: the text is empty in {counted(empty, 'row')}.")
    inputs = source.inputs(whole)
    inputs = inputs if len(rows) == documents else inputs.take(rows)
    schema = schema or _settled(source, inputs, kinds)
    if roles.group is not None:
        groups = pc.utf8_trim_whitespace(as_text(whole.table[roles.group])).take(rows).to_pylist()
    return LabelledRows(
        reader.name,
        documents,
        rows,
        schema,
        Inputs.of(inputs, schema),
        numbers[rows] if whole.label is None else whole.label.take(rows).to_pylist(),
        roles.target or reader.dataset.label_column,
        target,
        groups,
        None if times is None else times[rows],
    )


def checked_classes(rows: LabelledRows, is_chosen: bool, listener: Listener) -> list[Any]:
    """A mistyped label would otherwise become a class without a word, and so would each price."""
    labels, numbers = rows.labels, np.empty(0)
    sizes = Counter(chain.from_iterable(labels) if isinstance(labels[0], list) else labels)
    with suppress(ValueError):
        numbers = np.unique(as_numbers(list(sizes)))
    if len(numbers) == len(sizes) and not isinstance(labels[0], list):
        recur = len(labels) >= _ROWS_A_CODE * len(sizes)
        if not (is_chosen and recur):
            check_learnable(numbers, len(labels))
        # Classes are mostly numbered from 0 or 1, with few gaps.
        are_numbered = np.abs(numbers).max() <= 1.1 * len(sizes) and not (numbers % 1).any()
        if len(sizes) > _MOST_PLAIN_CLASSES and not are_numbered:
            name = shlex.quote(str(rows.label_column))
            doubt = (
                f"{rows.label_column!r} holds {len(sizes):,} different numbers. If they are "
                f"amounts, pass --target {name}"
            )
            if not (is_chosen or recur):
                raise ValueError(f"{doubt}. If they are classes, pass --label {name}.")
            listener.note(f"{doubt}, since here each is a class.")
    if lone := [label for label, size in sizes.items() if size == 1]:
        occur = counted(len(lone), "label is", "labels are")
        listener.note(f"{occur} on only one row, too few to learn or score: {first_few(lone)}.")
    return list(sizes)


def _check_roles(source: ModelSource, roles: Roles) -> None:
    dataset = source.reader.dataset
    noun, answers = ("target", [roles.target]) if roles.target else ("label", dataset.label_columns)
    uses: dict[str, list[Any]] = {
        "the group": [roles.group],
        "the time": [roles.time],
        "an input": [*source.columns.values(), *dataset.text_columns],
    }
    for use, names in uses.items():
        if both := set(answers) & set(names):
            raise ValueError(
                f"{both.pop()!r} cannot be both the {noun} and {use}. Choose another column."
            )


def _settled(source: ModelSource, inputs: Inputs, kinds: Mapping[str, str]) -> Schema:
    text = source.reader.dataset.text_columns
    if not source.columns:
        # Without a header, the text moves to another column once the label is left out.
        return Schema.of_texts(() if any(map(is_unnamed, text)) else text)
    schema = inputs.settle({name: kinds[name] for name in kinds if name in source.columns}, text)
    note_columns(schema, source.reader.listener, " --kind COLUMN=KIND overrules a kind.")
    return schema
