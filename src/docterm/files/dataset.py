"""The one reader behind `docterm.read` and every command."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import JSON, as_text, as_text_lists, is_filled, is_list, plain
from docterm.files.formats import open_streams
from docterm.files.labels import as_labels, joined_labels, merge_spellings
from docterm.files.names import name_key
from docterm.files.origins import origin, typed
from docterm.files.request import Notes, Request
from docterm.files.roles import ColumnChoice, NoSuchColumnError, SampledColumns
from docterm.files.sources import BATCH_BYTES, find_sources, too_long
from docterm.files.tables import TableStream, concatenate
from docterm.runtime import limits
from docterm.storage.atomic import PathLike

Choices: TypeAlias = ColumnChoice | Sequence[ColumnChoice] | None
LabelNeed: TypeAlias = Literal["required", "optional", "ignored"]


class Habits(NamedTuple):
    """The columns that an earlier file used. A file that has them too needs no guess."""

    text: Sequence[str] = ()
    label: str | None = None


NO_HABITS = Habits()


@dataclass(frozen=True)
class DataRows:
    """Consecutive rows. `first_row` counts data rows from 0. Only a whole file has `label`."""

    table: pa.Table
    first_row: int
    text: pa.Array
    label: pa.Array | None = None


class Dataset:
    """Rows with their text and label. `notes` may grow while they are read.

    `label_column` names the label as a caller would, and `label_columns` are the columns behind it.
    `sample` holds the first rows, from which the columns were chosen.
    """

    def __init__(
        self,
        path: PathLike,
        request: Request,
        text: Sequence[ColumnChoice] | None,
        label: Sequence[ColumnChoice] | None,
        labels: LabelNeed,
        habits: Habits,
        reserved: Sequence[ColumnChoice],
    ) -> None:
        whole, sources = find_sources(os.fspath(path), request)
        files = open_streams(whole, sources)
        self._stream = concatenate(whole, files)
        self.notes: Notes = request.notes
        self.paths = [] if os.fspath(path) == "-" else [Path(source.name) for source in sources]
        self.column_names: list[str] = self._stream.schema.names
        self.name_column = self._stream.name_column
        top, rest = _first_tables(self._stream)
        self._begun: Iterator[pa.Table] | None = chain(top, rest or ())
        self.sample: pa.Table = pa.concat_tables(top)
        self._columns = columns = SampledColumns(whole, self.sample, rest is None)

        kept = columns.several_named(reserved)
        if text is None and habits.text and set(habits.text) <= set(self.column_names):
            text = habits.text
        named = columns.several_named(text or ())
        if text is not None and not named:
            raise columns.error("no text column was named", "text")
        self._labels = columns.label_named(label or ())
        if label is None and habits.label:
            with suppress(NoSuchColumnError):
                usual = columns.label_named([habits.label])
                self._labels = {} if usual.keys() & {*named, *kept} else usual
        self.text_columns = named or columns.find_text([*self._labels, *kept])
        if both := self._labels.keys() & self.text_columns:
            raise columns.error(
                f"{min(both)!r} cannot be both the text and the label. The columns are"
            )
        self._wants_labels, self._is_label_chosen = labels != "ignored", label is not None
        if self._wants_labels and not self._labels:
            self._labels = columns.find_label(self.text_columns, kept, labels == "required")
        self.label_columns = list(self._labels)
        self.label_column = columns.label_name(self._labels)

        for file in files:
            names = set(map(name_key, file.schema.names))
            if names and names.isdisjoint(map(name_key, self.text_columns)):
                raise file.source.error(
                    f"it has no column {self.text_columns[0]!r}, which holds the "
                    "text in other files. Give the files the same columns, or leave this one out."
                )
        taken = f"Text: {' + '.join(map(repr, self.text_columns))}."
        if self._wants_labels:
            taken += f" Label: {self.label_column!r}." if self.label_column else " No label."
        self.notes.add(taken, warn=False)

    def column_named(self, choice: ColumnChoice) -> str:
        """Resolve a name, or a position from 1."""
        return self._columns.named(choice)

    def columns_named(self, choices: Sequence[ColumnChoice]) -> list[str]:
        """Resolve names and positions, each of which may be several with commas between."""
        return self._columns.several_named(choices)

    def batches(self) -> Iterator[DataRows]:
        """Every row, a few megabytes at a time."""
        row = 0
        begun, self._begun = self._begun, None  # the first pass goes on from the sample
        for table in begun or self._stream.tables():
            yield DataRows(table, row, self._text(table, row))
            row += len(table)

    def load(self, tags: Sequence[str] | None = None) -> DataRows:
        """Every row at once, with each label in its commonest spelling. See `as_labels`."""
        batches = list(self.batches())
        texts = [batch.text for batch in batches]
        if sum(text.nbytes for text in texts) >= 2**31:  # past the reach of 32-bit offsets
            texts = [text.cast(pa.large_string()) for text in texts]
        table = pa.concat_tables(batch.table for batch in batches)
        label = self._label(table, tags) if self._labels and self._wants_labels else None
        return DataRows(table, 0, pa.concat_arrays(texts), label)

    def _label(self, table: pa.Table, tags: Sequence[str] | None) -> pa.Array:
        self._columns.check_verdicts(table, self.label_columns, self._is_label_chosen)
        columns = {shown: table[name] for name, shown in self._labels.items()}
        if len(columns) > 1 or list(columns) != self.label_columns:
            self._columns.check_flags(table.select(self.label_columns))
            label = joined_labels(columns)
        else:
            [column] = columns.values()
            label = as_labels(column, tags)
            if is_list(label.type) and not is_list(column.type) and column.type != JSON:
                self.notes.add(f"Read each cell of {self.label_column!r} as a list.", warn=False)
        label, notes = merge_spellings(label)
        for note in notes:
            self.notes.add(note)
        return label

    def _text(self, table: pa.Table, first_row: int) -> pa.Array:
        text = reduce(_join_lines, (self._column_text(table, name) for name in self.text_columns))
        sizes = pc.binary_length(text)
        if (pc.max(sizes).as_py() or 0) > limits.MAX_DOCUMENT_BYTES:
            row = first_row + sizes.to_pylist().index(pc.max(sizes).as_py()) + 1
            raise self._stream.source.error(too_long(f"the text of row {row:,}"))
        return text

    def _column_text(self, table: pa.Table, name: str) -> pa.Array:
        field = table.field(name)
        column = plain(typed(field, table[name]) if "list" in origin(field).kinds else table[name])
        if is_list(column.type):
            return pc.binary_join(as_text_lists(column), " ")
        if column.type not in (pa.binary(), pa.large_binary()):
            return as_text(column)
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            raise self._columns.error(f"{name!r} holds bytes that are not UTF-8", "text") from None


def _first_tables(stream: TableStream) -> tuple[list[pa.Table], Iterator[pa.Table] | None]:
    """Half a batch of rows or more, and the rest unless those are all."""
    tables, size, rest = [], 0, stream.tables()
    for table in rest:
        tables.append(table)
        size += table.nbytes
        if size >= BATCH_BYTES // 2:
            return tables, rest
    if not tables:
        raise stream.source.error(
            "there are no rows of data. Check the export, or pass "
            f"{stream.source.request.no_header} if its one row is no header."
        )
    return tables, None


def _join_lines(first: pa.Array, second: pa.Array) -> pa.Array:
    both = pc.binary_join_element_wise(first, second, "\n")
    return pc.if_else(is_filled(second), pc.if_else(is_filled(first), both, second), first)


def open_dataset(
    path: PathLike,
    *,
    text: Choices = None,
    label: Choices = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    labels: LabelNeed = "optional",
    habits: Habits = NO_HABITS,
    reserved: Sequence[ColumnChoice] = (),
    from_python: bool = False,
    note: Callable[[str], None] | None = None,
) -> Dataset:
    """Open a file, folder, glob or `-`, and choose its text and label columns. See `read`.

    With `labels="required"` a missing label column is an error, with "optional" only an ambiguous
    one is, and with "ignored" neither is. A `reserved` column is never guessed to be either.
    `note` is called once for each note, as it arises.
    """
    texts, chosen = _listed(text), _listed(label)
    choices = [*(texts or habits.text), *(chosen or ()), *reserved]
    given = [part for c in choices if isinstance(c, str) for part in (c, *c.split(","))]
    names = {name_key(part) for part in given if not part.strip().isdecimal()} - {""}
    is_loaded = from_python or labels == "required"
    request = Request(encoding, sheet, header, names, from_python, is_loaded, Notes(note))
    return Dataset(path, request, texts, chosen, labels, habits, reserved)


def _listed(choices: Choices) -> list[ColumnChoice] | None:
    if isinstance(choices, str) or not isinstance(choices, Iterable):
        return None if choices is None else [choices]
    return list(choices)


def read(
    path: PathLike,
    text: Choices = None,
    label: Choices = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
) -> pa.Table:
    """Read a file as an Arrow table of `text` and, where there is one, `label`.

    Whatever is skipped, merged or repaired gives a `UserWarning`.

    Parameters
    ----------
    path : a table or text file, a zip archive, a folder or a glob.
    text : the text column, as a name or a position from 1. Several, in a list or with commas
        between, are joined by line breaks. By default it is found by its name or its contents.
    label : the label column, likewise. Several columns, or a JSON key that holds several, give
        each row a list of labels.
    encoding : the encoding of a text file. By default it is detected.
    sheet : a workbook's sheet, as a name or a position from 1. By default, the sheets that share
        the main table's header.
    header : the header's row number from 1, or False if there is none. By default it is the first
        full row, unless that looks like data.
    """
    dataset = open_dataset(
        path,
        text=text,
        label=label,
        encoding=encoding,
        sheet=sheet,
        header=header,
        from_python=True,
    )
    rows = dataset.load()
    for note in dataset.notes.warnings:
        warnings.warn(note, stacklevel=2)
    return pa.table({"text": rows.text} | ({} if rows.label is None else {"label": rows.label}))


def read_table(path: PathLike) -> pa.Table:
    """Read every column, with no choice of text or label."""
    whole, sources = find_sources(os.fspath(path), Request(is_loaded=True))
    top, rest = _first_tables(concatenate(whole, open_streams(whole, sources)))
    return pa.concat_tables(chain(top, rest or ()))
