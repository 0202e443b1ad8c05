"""What a model is given: plain texts or a table, first as it came and then typed by a schema."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from docterm.batches.containers import as_indexable, as_list, column_names, take_rows
from docterm.files.names import Role, name_key, role
from docterm.model.blocks.block import ColumnName
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing
from docterm.schema.columns import CATEGORY, ID, NUMBER, TEXT, Column
from docterm.schema.settling import guess_kind, settle
from docterm.schema.table import Schema

_SAMPLED_ROWS, _SAMPLED_TEXTS = 2000, 200
_OR_KIND = " If the column is of another kind, train with that (--kind, or kinds= in Python)."


@dataclass(frozen=True, eq=False)
class Inputs:
    columns: dict[ColumnName, Any]  # each can be indexed; plain texts have no name
    schema: Schema | None = None  # once the cells are converted by it
    categorical: frozenset[ColumnName] = frozenset()  # by their type in the user's table
    numbers: Array | None = None  # by which errors call the rows, if not by their places
    table: Any = None  # the user's own, kept for another library's model that takes it

    @staticmethod
    def of(given: Any, schema: Schema | None = None) -> Inputs:
        """With a `schema`, its columns are found among any others, and converted."""
        if isinstance(given, Inputs) and schema in (None, given.schema):
            return given
        inputs = given if isinstance(given, Inputs) else None
        source = given if inputs is None else inputs.columns.get(None, inputs.columns)
        if (names := column_names(source)) is None:
            if schema and not schema.is_plain:
                raise ValueError(
                    f"This model was fitted on a table with the columns {schema.needed}. Pass "
                    f"such a table, not a {type(source).__name__}."
                )
            return Inputs({None: as_indexable(source)}, schema)
        found = _find(source, names, schema)
        columns: dict[ColumnName, Any] = {
            own: as_indexable(source[name]) for own, name in found.items()
        }
        if len(set(map(len, columns.values()))) > 1:
            lengths = {name: len(column) for name, column in columns.items()}
            raise ValueError(f"The columns have different lengths: {lengths}. Make them equal.")
        if schema is None:
            categorical = (own for own, name in found.items() if _is_categorical(source[name]))
            return Inputs(columns, categorical=frozenset(categorical))
        return _typed(columns, schema, None if inputs is None else inputs.numbers)

    @staticmethod
    def concatenate(parts: Sequence[Inputs]) -> Inputs:
        names = parts[0].columns
        columns = {n: [c for part in parts for c in as_list(part.columns[n])] for n in names}
        numbers = [part.numbers for part in parts if part.numbers is not None]
        kept = np.concatenate(numbers) if len(numbers) == len(parts) else None
        return Inputs(columns, parts[0].schema, parts[0].categorical, kept)

    def settle(self, kinds: Mapping[str, str] | None, text: Sequence[str] = ()) -> Schema:
        """`kinds` overrule the guesses. `text` names the main text, as a command's user does."""
        if self.schema:
            return self.schema
        kinds = dict.fromkeys(text, TEXT) | {
            str(name): kind for name, kind in (kinds or {}).items()
        }
        names = [str(name) for name in self.columns] if self.is_table else [TEXT]
        if unknown := [name for name in kinds if name not in names]:
            raise ValueError(f"kinds names {unknown[0]!r}, and the columns are {names}.")
        if not self.is_table:
            if kinds.get(TEXT, TEXT) != TEXT:
                raise ValueError(
                    f"Plain texts cannot be of the kind {kinds[TEXT]!r}. Pass a table."
                )
            return Schema()
        first, *others = self.columns.values()
        if not others and (kinds[names[0]] == TEXT if kinds else _holds_texts(first)):
            return Schema.of_texts(names)
        columns = [self._settle(name, kinds.get(name)) for name in names]
        claims = (
            text,
            [name for name in names if name_key(name) == TEXT],
            [name for name in names if role(name) is Role.TEXT],
            [name for name in kinds if kinds[name] == TEXT],
        )
        values = {str(name): as_list(cells) for name, cells in self.sample().columns.items()}
        return Schema.of_table(columns, values, claims, kinds)

    def typed(self, kinds: Mapping[str, str] | None, text: Sequence[str] = ()) -> Inputs:
        """Converted by the schema that they settle."""
        return Inputs.of(self, self.settle(kinds, text))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def is_table(self) -> bool:
        return None not in self.columns

    def take(self, rows: Array) -> Inputs:
        columns = {name: take_rows(column, rows) for name, column in self.columns.items()}
        table = None if self.table is None else _table_rows(self.table, rows)
        numbers = rows if self.numbers is None else self.numbers[rows]
        return replace(self, columns=columns, numbers=None if self.schema else numbers, table=table)

    def for_estimator(self) -> Any:
        """For another library: the table in the type that it came in, or a list of texts."""
        if self.table is not None:
            return self.table
        return self if self.is_table else as_list(self.texts)

    def compact(self) -> Inputs:
        """With nothing of the columns that it was taken from, for sending to another process."""
        return Inputs.concatenate([self])

    def row(self, number: int) -> Any:
        """A text, or a dict of cells."""
        cells = {n: as_list(c)[0] for n, c in self.take(np.array([number])).columns.items()}
        if not self.is_table:
            return cells[None]
        return cells | {c.name: c.shown(cells[c.name]) for c in self.described if c.name in cells}

    def sample(self, of_a_table: int = _SAMPLED_ROWS) -> Inputs:
        """By default, enough rows to tell how long the texts are."""
        most = of_a_table if self.is_table else _SAMPLED_TEXTS
        rows = np.random.default_rng(0).choice(len(self), min(most, len(self)), replace=False)
        return self.take(np.sort(rows))

    @property
    def described(self) -> Sequence[Column]:
        return self.schema.columns if self.schema else ()

    @property
    def text_columns(self) -> list[ColumnName]:
        return [c.name for c in self.described if c.kind == TEXT] if self.is_table else [None]

    @property
    def main_columns(self) -> list[ColumnName]:
        return list(self.schema.main) if self.schema and self.is_table else self.text_columns

    @cached_property
    def texts(self) -> Any:
        """One text for each row, by which copies are known."""
        return self.joined(self.main_columns)

    def joined(self, names: Collection[ColumnName]) -> Any:
        """Each row's cells in these columns, as one text. If they are blank, all its cells."""
        if not self.is_table:
            return self.columns[None]
        texts = _lines([own for name, own in self.columns.items() if name in names], len(self))
        blank = np.array([row for row, text in enumerate(texts) if not text], np.int64)
        ids = self.schema.names(ID) if self.schema else []
        cells = [as_list(take_rows(own, blank)) for n, own in self.columns.items() if n not in ids]
        for row, *own in zip(blank.tolist(), *cells, strict=True):
            texts[row] = " | ".join(map(_as_text, own))
        return texts

    def longest_lines(self) -> list[str]:
        """Of all the text columns. It stands for the message, as against its title."""
        texts = map(_as_text, as_list(self.joined(self.text_columns)))
        return [max(text.split("\n"), key=len) for text in texts]

    def _settle(self, name: str, kind: str | None) -> Column:
        cells = [] if kind == TEXT else as_list(self.columns[name])
        if not kind and name in self.categorical and guess_kind(name, cells) == NUMBER:
            kind = CATEGORY  # texts are often stored so too, and they stay texts
        return settle(name, cells, kind)


def _find(table: Any, names: list[Any], schema: Schema | None) -> dict[str, Any]:
    """The table's own name for each column that is to be read."""
    given = {str(name): name for name in names}
    if len(given) < len(names) or not names:
        raise ValueError(f"The table has the columns {names}. Give each a name of its own.")
    if schema is None:
        return given
    given = {name_key(own): name for own, name in given.items()} | given  # as commands find them
    wanted = list(schema.kinds)
    found = {own: given.get(own, given.get(name_key(own))) for own in wanted}
    missing = [own for own in wanted if found[own] is None and schema.kinds[own] != ID]
    is_one_column = schema.is_plain and len(names) == 1
    if missing and is_one_column and _holds_texts(as_indexable(table[names[0]])):
        return {wanted[0]: names[0]}
    if missing:
        raise ValueError(
            f"The table has no column {missing[0]!r}. This model needs {schema.needed or wanted}."
        )
    return {own: name for own, name in found.items() if name is not None}


def _typed(columns: dict[ColumnName, Any], schema: Schema, numbers: Array | None) -> Inputs:
    for column in schema.columns:
        cells = columns.get(column.name)
        holds_strings = "string" in str(getattr(cells, "type", ""))  # which are read where they lie
        if cells is not None and not (holds_strings and column.kind in (TEXT, ID)):
            columns[column.name] = column.convert(as_list(cells), numbers, _OR_KIND)
    if not schema.is_plain:
        return Inputs(columns, schema)
    first, *others = columns.values()
    return Inputs({None: _lines([first, *others], len(first)) if others else first}, schema)


def _lines(columns: Sequence[Any], rows: int) -> list[str]:
    """Each row's cells that are not blank, one a line."""
    cells = [map(_as_text, as_list(own)) for own in columns or [[""] * rows]]
    return ["\n".join(filter(str.strip, row)) for row in zip(*cells, strict=True)]


def _table_rows(table: Any, rows: Array) -> Any:
    if isinstance(table, Mapping):
        return {name: take_rows(as_indexable(column), rows) for name, column in table.items()}
    return table.take(rows) if hasattr(type(table), "take") else table[rows]


def _is_categorical(column: Any) -> bool:
    """As pandas, Polars and Arrow name such a type."""
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    return str(kind).lower().startswith(("categor", "enum", "dictionary"))


def _holds_texts(column: Any) -> bool:
    present = (cell for cell in as_list(column[:1000]) if not is_missing(cell))
    return isinstance(next(present, ""), str | bytes | list | tuple | np.ndarray)


def _as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if is_missing(cell) else str(cell)
