"""What each column of a table adds, and whether one gives the answer away."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.evaluation.splitting import Split, in_parts
from docterm.model.blocks.cells import NotANumberError, name_of, read_numbers
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.rows import Rows
from docterm.model.scores.result import ColumnEffect, Evaluation
from docterm.model.targets.target import Evidence, Target
from docterm.runtime.arrays import Array

_GIVES_AWAY = 0.75  # of the way from the baseline to a perfect score, by copying a neighbour
_FEWEST_ROWS, _MOST_ROWS = 30, 20_000
_SORTED_CHARACTERS = 64


def answers_without_each(
    model: Model, inputs: Inputs, rows: Array
) -> Iterator[tuple[Array, dict[str | None, Predictions[Any]]]]:
    """Parts of `rows`, answered with each column's part of the scores held at its mean.

    Under `None` are the answers with every column.
    """
    if len(model.columns) < 2:
        return

    def decide(scores: Array) -> Predictions[Any]:
        known = np.ones(len(scores))
        found = model.target.decide(scores, Evidence(known, known, is_all=False))
        return Predictions(found.answers, leaning=found.leaning)

    width = model.target.outputs * (len(model.columns) + 2)
    for places in in_parts(len(rows), width):
        part = inputs.take(places)
        scores = model.scores(part)
        answers: dict[str | None, Predictions[Any]] = {None: decide(scores)}
        for name, own in model.scores_by_column(part).items():
            answers[name] = decide(scores - own + own.mean(0))
        yield rows[places], answers


def column_effects(
    target: Target[Any],
    labelled: Rows,
    split: Split,
    parts: Sequence[tuple[Array, dict[str | None, Predictions[Any]]]],
) -> list[ColumnEffect]:
    if len(labelled.inputs.columns) < 2:
        return []

    def outcome(name: str | None) -> Evaluation:
        answers = [each[name] for _, each in parts]
        return target.scored(labelled.answers, split.groups, [rows for rows, _ in parts], answers)

    whole = outcome(None) if parts else None
    revealing = _revealing(target, labelled, split.text_ids)
    return [
        ColumnEffect(str(name), whole.gap_to(outcome(name)) if whole else None, name in revealing)
        for name in labelled.inputs.columns
    ]


def _revealing(target: Target[Any], labelled: Rows, copies: Array) -> list[Any]:
    """The columns in which the row with the nearest value nearly always has the right answer.

    This needs no model, so it also finds what a pipeline of the user's could exploit. The
    longest column is the text, which is meant to tell the answer.
    """
    firsts = np.unique(copies, return_index=True)[1]
    if len(firsts) < _FEWEST_ROWS:
        return []
    random = np.random.default_rng(0)
    rows = random.permutation(firsts)[:_MOST_ROWS]
    truth, places = labelled.answers.take(rows), np.arange(len(rows))
    columns = {name: as_list(cells) for name, cells in labelled.inputs.take(rows).columns.items()}
    text = max(columns, key=lambda name: sum(len(c) for c in columns[name] if isinstance(c, str)))
    found = []
    for name in columns.keys() - {text}:
        guesses = target.of_guesses(truth.take(_neighbours(columns[name])))
        if target.scored(truth, places, [places], [guesses]).score.skill >= _GIVES_AWAY:
            found.append(name)
    return found


def _neighbours(cells: list[Any]) -> Array:
    """For each row, the one before it in sorted order, or after it if it is its value's first."""
    values = np.unique(_sort_keys(cells), return_inverse=True)[1]
    order = np.argsort(values, kind="stable")
    is_first = np.diff(values[order], prepend=-1) > 0
    places = np.arange(len(order)) + np.where(is_first, 1, -1)
    places[-1] = len(order) - 2
    return np.asarray(order[places][order.argsort()])


def _sort_keys(cells: list[Any]) -> Array:
    try:
        return read_numbers(cells, "The cell")
    except (NotANumberError, TypeError):
        clipped = (c[:_SORTED_CHARACTERS] if isinstance(c, str) else c for c in cells)
        return np.array(list(map(name_of, clipped)), object)
