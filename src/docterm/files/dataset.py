"""The one reader behind `docterm.read` and every command."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import as_text, as_text_lists, is_filled, is_list, plain, string
from docterm.files.decoding import check_encoding
from docterm.files.formats import open_streams
from docterm.files.labels import as_labels, holds_lists, merge_spellings
from docterm.files.names import name_key
from docterm.files.roles import ColumnChoice, Columns
from docterm.files.sources import BATCH_BYTES, Notes, find_sources, too_long
from docterm.files.tables import concatenate
from docterm.runtime import limits
from docterm.storage.atomic import PathLike

TextChoice: TypeAlias = ColumnChoice | Sequence[ColumnChoice] | None
LabelNeed: TypeAlias = Literal["required", "optional", "ignored"]


class Habits(NamedTuple):
    """The columns that an earlier file used. A file that has them too needs no guess."""

    text: Sequence[str] = ()
    label: str | None = None


NO_HABITS = Habits()


@dataclass(frozen=True)
class DataRows:
    """Consecutive rows. `first_row` counts data rows from 0."""

    table: pa.Table
    first_row: int
    text: pa.Array
    label: pa.Array | None


class _Input:
    """The files behind a path, as one stream of tables."""

    def __init__(self, path: PathLike, encoding: str | None, choices: Sequence[object]) -> None:
        name = os.fspath(path)
        if encoding is not None:
            check_encoding(encoding)
        self.notes = Notes()
        sources = find_sources(name, encoding, self.notes)
        self.paths = [] if name == "-" else [Path(source.name) for source in sources]
        given = [part for c in choices if isinstance(c, str) for part in (c, *c.split(","))]
        expected = {name_key(part) for part in given if not part.strip().isdecimal()} - {""}
        self.files = open_streams(name, sources, expected, self.notes)
        self.stream = concatenate(sources[0].name if name == "-" else name, self.files, self.notes)

    def top(self, size: float) -> tuple[pa.Table, bool]:
        """At least `size` bytes of rows, and whether they are all the rows."""
        tables, is_whole = [], True
        for table in self.stream.tables():
            tables.append(table)
            size -= table.nbytes
            if size <= 0:
                is_whole = False
                break
        if not tables:
            raise ValueError(f"{self.stream.name}: there are no rows of data. Check the export.")
        return pa.concat_tables(tables), is_whole


class Dataset:
    """Rows with their text and label. `notes` may grow while they are read."""

    def __init__(
        self,
        data: _Input,
        text: Sequence[ColumnChoice] | None,
        label: ColumnChoice | None,
        labels: LabelNeed,
        habits: Habits,
    ) -> None:
        self._stream = data.stream
        self._notes = data.notes
        self.paths: list[Path] = data.paths
        self.column_names: list[str] = data.stream.schema.names
        sample, is_whole = data.top(BATCH_BYTES // 2)
        self._columns = columns = Columns(data.stream.name, sample, is_whole)
        if text is None and habits.text and all(n in self.column_names for n in habits.text):
            text = habits.text
        if label is None and habits.label in self.column_names and habits.label not in (text or ()):
            label = habits.label
        named = None if label is None else columns.named(label)
        self.text_columns = (
            columns.find_text(named) if text is None else columns.several_named(text)
        )
        if named in self.text_columns:
            raise columns.error(f"{named!r} cannot be both the text and the label. The columns are")
        self.label_column = named or self._find_label(labels)
        for file in data.files:
            if file.schema.names and not set(self.text_columns) & set(file.schema.names):
                raise ValueError(
                    f"{file.name}: it has no column {self.text_columns[0]!r}, which holds the "
                    "text in other files. Give the files the same columns, or leave this one out."
                )
        self._is_multilabel = bool(self.label_column) and holds_lists(sample[self.label_column])
        taken = f"Text: {' + '.join(map(repr, self.text_columns))}."
        if labels != "ignored":
            taken += f" Label: {self.label_column!r}." if self.label_column else " No label."
        self._notes.add(taken)

    @property
    def notes(self) -> list[str]:
        return self._notes

    def column_named(self, choice: ColumnChoice) -> str:
        """Resolve a name, or a position from 1."""
        return self._columns.named(choice)

    def batches(self) -> Iterator[DataRows]:
        """Every row, a few megabytes at a time. Labels keep the spelling that the file has."""
        row = 0
        for table in self._stream.tables():
            label = None
            if self.label_column is not None:
                label = as_labels(table[self.label_column], self._is_multilabel)
            yield DataRows(table, row, self._text(table, row), label)
            row += len(table)

    def load(self) -> DataRows:
        """Every row at once, with each label in its commonest spelling."""
        batches = list(self.batches())
        texts = [batch.text for batch in batches]
        if sum(text.nbytes for text in texts) >= 2**31:  # past the reach of 32-bit offsets
            texts = [text.cast(pa.large_string()) for text in texts]
        label = None
        if self.label_column is not None:
            label, note = merge_spellings(pa.concat_arrays([batch.label for batch in batches]))
            if note:
                self._notes.add(note)
        table = pa.concat_tables(batch.table for batch in batches)
        return DataRows(table, 0, pa.concat_arrays(texts), label)

    def _find_label(self, need: LabelNeed) -> str | None:
        found = self._columns.label_candidates(self.text_columns)
        if len(found) == 1:
            return found[0]
        if found and need != "ignored":
            either = " or ".join(map(repr, found))
            raise self._columns.error(
                f"the label could be {either}. Pass --label with one of these"
            )
        if need == "required":
            raise self._columns.error(
                "found no label column. Add one, or pass --label with one of these"
            )
        return None

    def _text(self, table: pa.Table, first_row: int) -> pa.Array:
        text = reduce(_join_lines, (self._column_text(table, name) for name in self.text_columns))
        sizes = pc.binary_length(text)
        if (pc.max(sizes).as_py() or 0) > limits.MAX_DOCUMENT_BYTES:
            row = first_row + sizes.to_pylist().index(pc.max(sizes).as_py()) + 1
            raise ValueError(f"{self._stream.name}: {too_long(f'the text of row {row:,}')}")
        return text

    def _column_text(self, table: pa.Table, name: str) -> pa.Array:
        column = plain(table[name])
        if is_list(column.type):
            return pc.binary_join(as_text_lists(column), string(" "))
        if column.type not in (pa.binary(), pa.large_binary()):
            return as_text(column)
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            raise self._columns.error(
                f"{name!r} holds bytes that are not UTF-8. Decode it, or pass --text with another"
            ) from None


def _join_lines(first: pa.Array, second: pa.Array) -> pa.Array:
    both = pc.binary_join_element_wise(first, second, string("\n"))
    return pc.if_else(is_filled(second), pc.if_else(is_filled(first), both, second), first)


def open_dataset(
    path: PathLike,
    *,
    text: TextChoice = None,
    label: ColumnChoice | None = None,
    encoding: str | None = None,
    labels: LabelNeed = "optional",
    habits: Habits = NO_HABITS,
) -> Dataset:
    """Open a file, folder, glob or `-`, and choose its text and label columns.

    Columns are names or positions from 1. With `labels="required"` a missing label column is an
    error, with "optional" only an ambiguous one is, and with "ignored" neither is.
    """
    texts = [text] if isinstance(text, str | int) else text
    data = _Input(path, encoding, [*(texts or habits.text), label])
    return Dataset(data, texts, label, labels, habits)


def read(
    path: PathLike,
    text: TextChoice = None,
    label: ColumnChoice | None = None,
    encoding: str | None = None,
) -> pa.Table:
    """Read a file, folder or glob as a table of `text` and, where there is one, `label`."""
    rows = open_dataset(path, text=text, label=label, encoding=encoding).load()
    if rows.label is None:
        return pa.Table.from_arrays([rows.text], ["text"])
    return pa.Table.from_arrays([rows.text, rows.label], ["text", "label"])


def read_table(path: PathLike) -> pa.Table:
    """Read every column, with no choice of text or label."""
    return _Input(path, None, ()).top(float("inf"))[0]
