"""What each column of a table adds, and whether one gives the answer away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.evaluation.splitting import Split, in_parts
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.rows import Rows
from docterm.model.scores.result import ColumnEffect, Evaluation
from docterm.model.targets.labels import Labels
from docterm.model.targets.target import Evidence, Target
from docterm.runtime.arrays import Array
from docterm.schema.cells import name_of
from docterm.schema.columns import DATE, NUMBER
from docterm.schema.settling import settle

_GIVES_AWAY = 0.75  # of the way from the baseline to a perfect score, by copying a neighbour
_FEWEST_ROWS, _MOST_ROWS = 30, 5000
_READ_CHARACTERS = 2000
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_FEWEST_HOLDERS = 5  # of a token, before it can be told from chance


def answers_without_each(
    model: Model, inputs: Inputs, rows: Array
) -> Iterator[tuple[Array, dict[str | None, Predictions[Any]]]]:
    """Parts of `rows`, answered with each column's part of the scores held at its mean.

    Under `None` are the answers with every column.
    """
    if len(inputs.columns) < 2:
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
        answers = [each.get(name, each[None]) for _, each in parts]  # an id has no part
        return target.scored(labelled.answers, split.groups, [rows for rows, _ in parts], answers)

    whole = outcome(None) if parts else None
    revealing = _revealing(target, labelled, split.text_ids)
    return [
        ColumnEffect(str(name), whole.gap_to(outcome(name)) if whole else None, name in revealing)
        for name in labelled.inputs.columns
    ]


def _revealing(target: Target[Any], labelled: Rows, copies: Array) -> list[Any]:
    """The columns in which the row with the nearest value nearly always has the right answer.

    This needs no model, so it also finds what a pipeline of the user's could exploit. The main
    text is meant to tell the answer.
    """
    firsts = np.unique(copies, return_index=True)[1]
    if len(firsts) < _FEWEST_ROWS:
        return []
    random = np.random.default_rng(0)
    rows = random.permutation(firsts)[:_MOST_ROWS]
    truth, places = labelled.answers.take(rows), np.arange(len(rows))
    columns = {name: as_list(cells) for name, cells in labelled.inputs.take(rows).columns.items()}

    def reveals(keys: Array) -> bool:
        guesses = target.of_guesses(truth.take(_neighbours(keys)))
        return bool(target.scored(truth, places, [places], [guesses]).score.skill >= _GIVES_AWAY)

    others = columns.keys() - set(labelled.inputs.main_columns)
    strata = target.strata(truth)
    return [name for name in others if any(map(reveals, _sort_keys(columns[name], strata)))]


def _neighbours(keys: Array) -> Array:
    """For each row, the one before it in sorted order, or after it if it is its value's first."""
    values = np.unique(keys, return_inverse=True)[1]
    order = np.argsort(values, kind="stable")
    is_first = np.diff(values[order], prepend=-1) > 0
    places = np.arange(len(order)) + np.where(is_first, 1, -1)
    places[-1] = len(order) - 2
    return np.asarray(order[places][order.argsort()])


def _sort_keys(cells: list[Any], labels: Labels) -> Iterator[Array]:
    """Orders that may bring like rows together: by value, by the ending, and by telltale words."""
    with suppress(ValueError):  # another library's model may take cells that ours cannot
        if (column := settle("", cells)).kind in (NUMBER, DATE):
            yield column.convert(cells)
            return
    names = [name_of(c[:_READ_CHARACTERS] if isinstance(c, str) else c) for c in cells]
    yield np.array(names, object)
    yield np.array([name[::-1] for name in names], object)
    yield _telltales([set(_TOKEN.findall(name)) for name in names], labels)


def _telltales(rows: list[set[str]], labels: Labels) -> Array:
    """Each class has one token that marks it best. This is which of those each row holds."""
    from scipy import sparse

    holders = Counter(chain.from_iterable(rows))
    tokens = ["", *sorted(token for token in holders if holders[token] >= _FEWEST_HOLDERS)]
    places = {token: place for place, token in enumerate(tokens)}
    held = [[places[token] for token in row if token in places] for row in rows]
    indices, starts = np.fromiter(chain.from_iterable(held), int), offsets_of([*map(len, held)])
    has_token = sparse.csr_array((np.ones(len(indices)), indices, starts), (len(rows), len(tokens)))
    has_class = sparse.csr_array((np.ones(len(labels.codes)), labels.codes, labels.rows))
    f1 = (has_class.T @ has_token).tocoo()
    f1.data /= has_class.sum(0)[f1.row] + has_token.sum(0)[f1.col]
    best = {tokens[place] for place in f1.argmax(1).tolist()}
    return np.array([" ".join(sorted(row & best)) for row in rows], object)
