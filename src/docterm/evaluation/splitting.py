"""Which rows train and which are scored. In folds, copies and the user's groups stay together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list
from docterm.model.folds import (
    FOLDS,
    assign_folds,
    joined_groups,
    ranks_within,
    renumbered,
    strata_of,
)
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing
from docterm.schema.settling import outside_a_table, settle_times

MOST_ROWS_FOR_FOLDS = 20_000  # above this, a fifth of the rows gives a narrow enough interval
_MOST_SCORES_AT_ONCE = 2**21


class Round(NamedTuple):
    """One model's training rows, and the rows that it is scored on."""

    seen: Array
    scored: Array


@dataclass(frozen=True, eq=False)
class Split:
    """The arrays have a value for each row that could be scored."""

    method: str
    rounds: list[Round]
    text_ids: Array  # a number that copies and near-copies share
    groups: Array  # the texts, joined with the user's groups
    folds: Array | None = None  # None unless the rows were dealt at random
    is_repeat: Array | None = None  # of a training text, where the split allows that

    @property
    def scored(self) -> Array:
        return np.sort(np.concatenate([each.scored for each in self.rounds]))


def in_folds(texts: Array, strata: Labels, given: Array | None, seed: int) -> Split:
    """`given` are the user's groups, from `numbered_groups`."""
    groups = texts if given is None else joined_groups(texts, given)
    if not texts.any() and len(texts) > 1:
        # One text cannot be held out whole, but its rows may differ in a code or in other cells.
        split = in_folds(np.arange(len(texts)), strata, given, seed)
        method = f"{split.method}, row by row, since all are copies or near-copies of one text"
        return replace(split, method=method, text_ids=texts, is_repeat=np.ones(len(texts), bool))
    if not groups.any():
        raise ValueError(
            "All the rows are in one group, or linked by copies of their texts, so none can be "
            "held out. Check the text column and the groups."
        )
    folds = assign_folds(strata, groups, seed)
    rounds = rounds_of(folds)
    if len(folds) > MOST_ROWS_FOR_FOLDS and given is None:
        # The largest group of copies is dealt to the first fold, so the last is the most typical.
        return Split("a stratified hold-out", rounds[-1:], texts, groups, folds)
    return Split(f"{len(rounds)}-fold cross-validation", rounds, texts, groups, folds)


def rounds_of(folds: Array) -> list[Round]:
    return [Round(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]


def in_parts(rows: int, width: int) -> Iterator[Array]:
    """All the rows, in evenly spread parts that are small enough to be `width` scores wide."""
    parts = min(rows * width // _MOST_SCORES_AT_ONCE + 1, rows)
    return (np.arange(first, rows, parts) for first in range(parts))


def by_time(texts: Array, times: Array) -> Split:
    """Rows of one moment stay on one side, so the cut is the one nearest to a fifth.

    A row whose time is NaN is on neither side.
    """
    known = np.sort(times[~np.isnan(times)])
    moments, earlier = np.unique(known, return_index=True)
    if len(moments) < 2:
        raise ValueError("All the rows have the same time, so none is later. Check the times.")
    cut = moments[1:][abs(earlier[1:] - len(known) * (1 - 1 / FOLDS)).argmin()]
    seen, scored = np.flatnonzero(times < cut), np.flatnonzero(times >= cut)
    method = "a split by time, which holds out the latest rows"
    return Split(method, [Round(seen, scored)], texts, texts, None, np.isin(texts, texts[seen]))


def as_given(texts: Array, training_rows: int, test_rows: int) -> Split:
    """`texts` numbers the training rows, if there are any, and then the test rows."""
    earlier, texts = np.split(texts, [training_rows])
    rounds = [Round(np.arange(training_rows), np.arange(test_rows))]
    is_repeat = np.isin(texts, earlier) if training_rows else None
    return Split("the given test set", rounds, texts, texts, None, is_repeat)


def checked_times(time: Any, rows: int) -> Array:
    cells = as_list(time)
    if len(cells) != rows:
        raise ValueError(f"There are {rows:,} texts and {len(cells):,} times. Give one each.")
    with outside_a_table():
        times: Array = settle_times("time", cells).convert(cells)
    if len(missing := np.flatnonzero(np.isnan(times))):
        raise ValueError(
            f"The time is missing in row {missing[0]}. Fill it in, or leave the row out."
        )
    return times


def arrival_order(labels: Labels, groups: Array, seed: int) -> Array:
    """For each row, a number from 0 to 1. Those below any cut are a stratified sample of groups."""
    groups = renumbered(groups)
    random, strata = np.random.default_rng(seed), strata_of(labels, groups)
    places, sizes = ranks_within(strata, random.random(len(strata))), np.bincount(strata)
    return np.asarray(((places + random.random(len(sizes))[strata]) / sizes[strata])[groups])


def numbered_groups(groups: Any, rows: int) -> Array:
    """Each group is known by its first row. A row with no group is a group of its own."""
    given = as_list(groups)
    if len(given) != rows:
        raise ValueError(f"There are {rows:,} texts and {len(given):,} groups. Give one each.")
    firsts: dict[Any, int] = {}
    return np.array(
        [
            row if is_missing(group) or group == "" else firsts.setdefault(group, row)
            for row, group in enumerate(given)
        ]
    )
