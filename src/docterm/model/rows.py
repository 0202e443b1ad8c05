"""Labelled rows, checked, and which of them repeat one another."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.model import constants
from docterm.model.blocks.block import ColumnName
from docterm.model.blocks.inputs import Inputs
from docterm.model.shards import map_shards
from docterm.model.sketch import wordings_of
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.schema.columns import TEXT
from docterm.schema.table import Schema
from docterm.similarity.joining import first_equals, group_sizes, numbered
from docterm.similarity.repeats import Signatures, signatures, text_numbers


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Any  # `Inputs`, or a `Remote` that stands in for them
    answers: Any  # `Labels`, or numbers
    weights: Array

    @staticmethod
    def of(reader: type[Target[Any]], X: Any, y: Any, sample_weight: Any = None) -> Rows:
        """Rows of weight zero are left out, so that they leave no trace in the vocabulary."""
        count = len(inputs := Inputs.of(X))
        rows = Rows(inputs, reader.read(y, count), checked_weights(sample_weight, count))
        return rows.take(np.flatnonzero(rows.weights))

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Array) -> Rows:
        """`rows` are rising."""
        if len(rows) == len(self):
            return self
        return Rows(self.inputs.take(rows), self.answers.take(rows), self.weights[rows])


def checked_rows(X: Any, y: Any, sample_weight: Any, reader: type[Target[Any]]) -> Rows:
    """All the rows of a fit or an evaluation."""
    rows = Rows.of(reader, X, y, sample_weight)
    reader.check(rows.answers)
    return rows


def checked_weights(sample_weight: Any, documents: int) -> Array:
    weights = np.ones(documents) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (documents,):
        raise ValueError(f"sample_weight has shape {weights.shape}. Give one for each text.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def find_texts(
    inputs: Any, columns: Collection[ColumnName], n_jobs: int | None
) -> tuple[Array, Array]:
    """For each row, the number of its text in these columns, and a hash of its wording.

    Copies and near-copies have the same number.
    """
    numbers, found = _numbered(inputs, methodcaller("joined", columns), n_jobs)
    if not columns and 2 * numbers.max() < len(numbers):
        # With no text and so few different rows, equal ones are no copies.
        numbers = np.arange(len(numbers))
    return numbers, wordings_of(found)


def with_resent(texts: Array, inputs: Any, schema: Schema, n_jobs: int | None) -> Array:
    """Also join the rows that send one message again under another title.

    Only rows with no other copy are joined, so that groups never chain into one.
    """
    if len(schema.names(TEXT)) < 2:
        return texts
    lines = _numbered(inputs, Inputs.longest_lines, n_jobs)[0]
    is_resent = group_sizes(lines) < constants.STANDARD_MESSAGE_ROWS
    is_resent &= group_sizes(texts) == 1
    return numbered(first_equals(np.where(is_resent, len(texts) + lines, texts)))


def shares_of_text(texts: Array, counts: Array | None = None) -> Array:
    """Each row's share of its text, so that every text counts once in all."""
    sizes = group_sizes(texts, counts)
    return np.asarray((1 if counts is None else counts) / sizes)


def _numbered(
    inputs: Any, read: Callable[[Inputs], Any], n_jobs: int | None
) -> tuple[Array, Signatures]:
    def fetch_texts(rows: Array) -> list[Any]:
        return [text for part in map_shards(inputs.take(rows), read) for text in as_list(part)]

    found = Signatures.concatenate(map_shards(inputs, partial(_signatures, read, n_jobs)))
    return text_numbers(found, fetch_texts, n_jobs), found


def _signatures(read: Callable[[Inputs], Any], n_jobs: int | None, inputs: Inputs) -> Signatures:
    return signatures(read(inputs), n_jobs)
