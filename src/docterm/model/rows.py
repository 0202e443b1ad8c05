"""Labelled rows, and which of them repeat one another. A cluster holds one set for each shard."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from docterm.model.blocks.block import ColumnName
from docterm.model.blocks.inputs import Inputs
from docterm.model.targets.target import FOLDS, Target
from docterm.runtime.arrays import Array
from docterm.similarity.related import RelatedTexts, related_texts

# More different near-copies than this are a template that many people filled in.
_MOST_VERSIONS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Inputs
    answers: Any
    weights: Array

    @staticmethod
    def of(inputs: Any, labels: Any, weights: Any, reader: type[Target]) -> Rows:
        """Rows of weight zero are left out, so that they leave no trace in the vocabulary."""
        inputs = Inputs.of(inputs)
        answers = reader.read(labels, len(inputs))
        rows = Rows(inputs, answers, checked_weights(weights, len(inputs)))
        return rows if rows.weights.all() else rows.take(np.flatnonzero(rows.weights))

    @staticmethod
    def concatenate(parts: Sequence[Rows], reader: type[Target]) -> Rows:
        return Rows(
            Inputs.concatenate([part.inputs for part in parts]),
            reader.concatenate([part.answers for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def worth(self) -> Array:
        return self.weights

    def take(self, rows: Array) -> Rows:
        return Rows(self.inputs.take(rows), self.answers.take(rows), self.weights[rows])


@dataclass(frozen=True, eq=False)
class Kinship:
    """Which rows are copies or near-copies, and what follows for each row."""

    related: RelatedTexts  # by their texts
    copies: Array  # by all their cells
    owners: dict[ColumnName, Array]  # for each column: equal for cells that count as one text
    tickets: Array  # a random number for each text, from which its fold follows
    folds: Array

    @staticmethod
    def of(
        inputs: Inputs, text_columns: Collection[ColumnName], seed: int, n_jobs: int | None
    ) -> Kinship:
        related = related_texts(inputs.joined(text_columns), n_jobs)
        if not text_columns and 2 * related.copies.max(initial=0) < len(inputs):
            # With no text and so few different rows, equal ones are no copies.
            each = np.arange(len(inputs))
            related = RelatedTexts(each, each, related.fingerprints + each.astype(np.uint64))
        whole, copies = _owners(related), related.copies
        owners = dict.fromkeys(inputs.columns, whole)
        if inputs.is_table and text_columns:
            copies = related_texts(inputs.joined(()), n_jobs).copies
        if len(text_columns) > 1:  # a text may be sent again under another subject
            owners |= {c: _owners(related_texts(inputs.columns[c], n_jobs)) for c in text_columns}
        tickets = _tickets(whole, related.fingerprints, seed)
        return Kinship(related, copies, owners, tickets, _folds(tickets))

    def take(self, rows: Array) -> Kinship:
        related = RelatedTexts(*(each[rows] for each in self.related))
        owners = {column: each[rows] for column, each in self.owners.items()}
        tickets = self.tickets[rows]
        return Kinship(related, self.copies[rows], owners, tickets, _folds(tickets))

    @cached_property
    def presence(self) -> Array:
        """What a row counts for in term statistics."""
        return _discounted(self.related.groups)

    @cached_property
    def novelty(self) -> Array:
        """What a row counts for in the loss."""
        return _discounted(self.copies)


def checked_weights(sample_weight: Any, documents: int) -> Array:
    weights = np.ones(documents) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (documents,):
        raise ValueError(f"sample_weight has shape {weights.shape}. Give one for each text.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def _discounted(groups: Array) -> Array:
    """A group of n rows counts as 1 + log n of them."""
    sizes = np.bincount(groups)[groups].astype(np.float32)
    return np.asarray((1 + np.log(sizes)) / sizes)


def _owners(related: RelatedTexts) -> Array:
    """A number for each row: its group's, or within a template that of its words."""
    groups = related.groups
    if np.bincount(groups, minlength=1).max() <= _MOST_VERSIONS:
        return groups.astype(np.int32)
    _, firsts, versions = np.unique(related.fingerprints, return_index=True, return_inverse=True)
    is_template = np.bincount(groups[firsts])[groups] > _MOST_VERSIONS
    return np.where(is_template, len(groups) + versions, groups).astype(np.int32)


def _tickets(owners: Array, fingerprints: Array, seed: int) -> Array:
    """From a text's words, so that its fold does not depend on the order of the rows."""
    tickets = np.zeros(owners.max(initial=0) + 1, np.uint64)
    np.maximum.at(tickets, owners, (fingerprints ^ np.uint64(seed % 2**64)) * _MIXER)
    return tickets[owners]


def _folds(tickets: Array) -> Array:
    return np.asarray(np.unique(tickets, return_inverse=True)[1] % FOLDS)
