"""What a model is given: plain texts, or a table."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from docterm.batches.containers import as_indexable, as_list, take_rows
from docterm.model.blocks.block import ColumnName
from docterm.model.blocks.column_kinds import TEXT, kind_of
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing

_SAMPLED_ROWS, _SAMPLED_TEXTS = 2000, 200


@dataclass(frozen=True, eq=False)
class Inputs:
    columns: dict[ColumnName, Any]  # each can be indexed; plain texts have no name
    categorical: frozenset[ColumnName] = frozenset()  # by their type in the user's table
    table: Any = None  # the user's own, kept for another library's model that takes it

    @staticmethod
    def of(given: Any) -> Inputs:
        """A table whose only column holds strings counts as plain texts."""
        if isinstance(given, Inputs):
            return given
        names = column_names(given)
        if names is None:
            return Inputs({None: as_indexable(given)})
        table = Inputs.of_table(given, list(map(str, names)))
        first = next(iter(table.columns.values()))
        return Inputs({None: first}) if len(names) == 1 and _holds_texts(first) else table

    @staticmethod
    def of_table(table: Any, wanted: Sequence[str]) -> Inputs:
        """The named columns of a table, in any order and among any others."""
        names = list(table.columns) if isinstance(table, Inputs) else column_names(table)
        if names is None:
            raise ValueError(
                f"This model was fitted on a table with the columns {list(wanted)}. Pass such a "
                f"table, not a {type(table).__name__}."
            )
        given = {str(name): name for name in names}
        if len(given) < len(names) or not names:
            raise ValueError(f"The table has the columns {names}. Give each a name of its own.")
        if missing := [name for name in wanted if name not in given]:
            raise ValueError(
                f"The table has no column {missing[0]!r}. This model needs {list(wanted)}."
            )
        source = table.columns if isinstance(table, Inputs) else table
        columns: dict[ColumnName, Any] = {n: _cells(source[given[n]]) for n in wanted}
        if len(set(map(len, columns.values()))) > 1:
            lengths = {name: len(column) for name, column in columns.items()}
            raise ValueError(f"The columns have different lengths: {lengths}. Make them equal.")
        return Inputs(columns, frozenset(n for n in wanted if _is_categorical(source[given[n]])))

    @staticmethod
    def concatenate(parts: Sequence[Inputs]) -> Inputs:
        names = parts[0].columns
        columns = {n: [c for part in parts for c in as_list(part.columns[n])] for n in names}
        return Inputs(columns, parts[0].categorical)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def is_table(self) -> bool:
        return None not in self.columns

    def take(self, rows: Array) -> Inputs:
        columns = {name: take_rows(column, rows) for name, column in self.columns.items()}
        table = None if self.table is None else _table_rows(self.table, rows)
        return Inputs(columns, self.categorical, table)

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
        return cells if self.is_table else cells[None]

    def sample(self) -> Inputs:
        """Enough rows to tell what each column holds."""
        most = _SAMPLED_ROWS if self.is_table else _SAMPLED_TEXTS
        rows = np.random.default_rng(0).choice(len(self), min(most, len(self)), replace=False)
        return self.take(np.sort(rows))

    @cached_property
    def kinds(self) -> dict[ColumnName, str]:
        if not self.is_table:
            return {None: TEXT}
        sample = self.sample().columns
        return {n: kind_of(str(n), as_list(sample[n]), n in self.categorical) for n in sample}

    @property
    def text_columns(self) -> list[ColumnName]:
        return [name for name, kind in self.kinds.items() if kind == TEXT]

    @cached_property
    def texts(self) -> Any:
        """One text for each row, by which copies are known."""
        return self.joined(self.text_columns) if self.is_table else self.columns[None]

    def joined(self, names: Collection[ColumnName]) -> Any:
        """Each row's cells in these columns, as one text. If they are blank, all its cells."""
        if not self.is_table:
            return self.columns[None]
        cells = {name: list(map(_as_text, as_list(own))) for name, own in self.columns.items()}
        chosen = [own for name, own in cells.items() if name in names] or [[""] * len(self)]
        texts = ["\n".join(row).strip() for row in zip(*chosen, strict=True)]
        return [
            text or " | ".join(own[row] for own in cells.values()) for row, text in enumerate(texts)
        ]


def column_names(given: Any) -> list[Any] | None:
    """`None` unless it is a pandas, Polars or Arrow table, or a dict of columns."""
    if type(given) is list:
        return None
    if isinstance(given, Mapping):
        are_columns = all(hasattr(c, "__len__") and not isinstance(c, str) for c in given.values())
        return list(given) if are_columns else None
    # Asked of the class, because a Series answers to any name in its index.
    listing = next((n for n in ("column_names", "columns") if hasattr(type(given), n)), None)
    return None if listing is None else list(getattr(given, listing))


def _table_rows(table: Any, rows: Array) -> Any:
    if isinstance(table, Mapping):
        return {name: take_rows(as_indexable(column), rows) for name, column in table.items()}
    return table.take(rows) if hasattr(type(table), "take") else table[rows]


def _cells(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        return column.astype(f"{column.dtype.kind}8[us]").tolist()  # finer ones become integers
    return as_indexable(column)


def _is_categorical(column: Any) -> bool:
    """As pandas, Polars and Arrow name such a type."""
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    return str(kind).lower().startswith(("categor", "enum", "dictionary"))


def _holds_texts(column: Any) -> bool:
    present = (cell for cell in as_list(column[:1000]) if not is_missing(cell))
    return isinstance(next(present, ""), str | bytes | list | tuple | np.ndarray)


def _as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if is_missing(cell) else str(cell)
