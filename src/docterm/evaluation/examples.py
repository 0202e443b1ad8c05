"""Rows with their right answers, in the forms that docterm's models and other people's take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docterm.batches.containers import as_indexable, as_list, take_rows
from docterm.model.blocks.cells import read_numbers
from docterm.model.blocks.column_kinds import NUMBER
from docterm.model.blocks.inputs import Inputs
from docterm.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Inputs
    truth: Any  # `Labels`, or numbers
    table: Any = None  # the user's own, kept for a pipeline that takes it

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def X(self) -> Any:
        """For another library: the table in the type that it came in, or a list of texts."""
        if self.table is not None:
            return self.table
        return self.inputs if self.inputs.is_table else as_list(self.inputs.texts)

    def take(self, rows: Array) -> Examples:
        """`rows` are in order, and none is repeated."""
        if len(rows) == len(self):
            return self
        table = None if self.table is None else _table_rows(self.table, rows)
        return Examples(self.inputs.take(rows), self.truth.take(rows), table)


def check_numbers(inputs: Inputs) -> None:
    """A stray word among numbers is named by its row here, and not by its place in some fold."""
    for name, kind in inputs.kinds.items():
        if kind == NUMBER:
            read_numbers(inputs.columns[name], f"The column {name!r}")


def table_columns(table: Any, names: list[Any]) -> Any:
    if isinstance(table, Mapping):
        return {name: table[name] for name in names}
    return table.select(names) if hasattr(type(table), "select") else table[names]


def _table_rows(table: Any, rows: Array) -> Any:
    if isinstance(table, Mapping):
        return {name: take_rows(as_indexable(column), rows) for name, column in table.items()}
    return table.take(rows) if hasattr(type(table), "take") else table[rows]
