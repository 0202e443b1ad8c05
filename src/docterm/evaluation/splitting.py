"""Which rows train and which are scored. In folds, copies and the user's groups stay together."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list
from docterm.batches.documents import is_missing
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.similarity.related import RelatedTexts

FOLDS = 5
MOST_ROWS_FOR_FOLDS = 20_000  # above this, a fifth of the rows gives a narrow enough interval
_FEWEST_FOR_A_TEMPLATE = 20


class Round(NamedTuple):
    """One model's training rows, and the rows that it is scored on."""

    seen: Array
    scored: Array


@dataclass(frozen=True, eq=False)
class Split:
    """The arrays have a value for each row that could be scored."""

    method: str
    rounds: list[Round]
    copies: Array
    groups: Array  # copies, joined with the user's groups
    folds: Array | None = None  # None unless the rows were dealt at random
    is_repeat: Array | None = None  # of a training text, where the split allows that

    @property
    def scored(self) -> Array:
        return np.sort(np.concatenate([each.scored for each in self.rounds]))


def in_folds(related: RelatedTexts, strata: Labels, groups: Any, seed: int) -> Split:
    copies = text_groups(related)
    together = copies if groups is None else joined_groups(copies, groups)
    folds = assign_folds(strata, together, seed)
    rounds = rounds_of(folds)
    if len(folds) > MOST_ROWS_FOR_FOLDS and groups is None:
        # The largest group of copies is dealt to the first fold, so the last is the most typical.
        return Split("a stratified hold-out", rounds[-1:], copies, together, folds)
    return Split(f"{len(rounds)}-fold cross-validation", rounds, copies, together, folds)


def rounds_of(folds: Array) -> list[Round]:
    return [Round(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]


def by_time(related: RelatedTexts, times: Array) -> Split:
    """Rows of one moment stay on one side, so the cut is the one nearest to a fifth."""
    moments, earlier = np.unique(np.sort(times), return_index=True)
    if len(moments) < 2:
        raise ValueError("All the rows have the same time, so none is later. Check the times.")
    cut = moments[1:][abs(earlier[1:] - len(times) * (1 - 1 / FOLDS)).argmin()]
    seen, scored = np.flatnonzero(times < cut), np.flatnonzero(times >= cut)
    copies = text_groups(related)
    method = "a split by time, which holds out the latest rows"
    return Split(method, [Round(seen, scored)], copies, copies, None, np.isin(copies, copies[seen]))


def as_given(related: RelatedTexts, training_rows: int, test_rows: int) -> Split:
    """`related` is of the training texts, if there are any, and then the test texts."""
    earlier, copies = np.split(text_groups(related), [training_rows])
    rounds = [Round(np.arange(training_rows), np.arange(test_rows))]
    is_repeat = np.isin(copies, earlier) if training_rows else None
    return Split("the given test set", rounds, copies, copies, None, is_repeat)


def text_groups(related: RelatedTexts) -> Array:
    """Copies and near-copies, numbered from zero.

    Near-copies too many for one fold are a template that the texts fill in, and no split can keep
    them together. Among those, only exact copies count.
    """
    groups = related.groups
    sizes = np.bincount(groups)
    is_template = sizes[groups] > max(len(groups) / FOLDS, _FEWEST_FOR_A_TEMPLATE)
    if not is_template.any():
        return groups
    groups = np.where(is_template, len(sizes) + related.copies, groups)
    return np.unique(groups, return_inverse=True)[1]


def arrival_order(labels: Labels, groups: Array, seed: int) -> Array:
    """For each row, a number from 0 to 1. Those below any cut are a stratified sample of groups."""
    random, strata = np.random.default_rng(seed), _strata(labels, groups)
    order = np.lexsort((random.random(len(strata)), strata))
    sizes = np.bincount(strata)
    places = np.empty(len(order))
    places[order] = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.asarray(((places + random.random(len(sizes))[strata]) / sizes[strata])[groups])


def joined_groups(by_text: Array, groups: Any) -> Array:
    """Rows are in one group if a chain of copies and of the user's groups links them."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    given = as_list(groups)
    if len(given) != len(by_text):
        raise ValueError(
            f"There are {len(by_text):,} texts and {len(given):,} groups. Give one each."
        )
    firsts: dict[Any, int] = {}
    by_group = [
        row if is_missing(group) or group == "" else firsts.setdefault(group, row)
        for row, group in enumerate(given)
    ]
    by_copy = np.unique(by_text, return_index=True)[1][by_text]
    ends = np.tile(np.arange(len(by_text)), 2), np.r_[by_group, by_copy]
    links = sparse.coo_array((np.ones(2 * len(by_text), bool), ends), shape=(len(by_text),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def assign_folds(labels: Labels, groups: Array, seed: int) -> Array:
    """Each row's fold. `groups` are numbered from zero."""
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise ValueError(
            "All the texts are copies of one another, or in one group, so none can be held out. "
            "Check the text column and the groups."
        )
    strata = _strata(labels, groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((strata[shuffled], -sizes[shuffled]))]
    loads = np.zeros((len(labels.classes) + 2, min(FOLDS, len(sizes))), np.int64)
    folds = np.empty(len(sizes), np.int64)
    _deal(order, sizes, strata, loads, folds)
    return np.asarray(folds[groups])


def _strata(labels: Labels, groups: Array) -> Array:
    """A group is stratified by the rarest label in it. Those with no label come last."""
    counts = np.bincount(labels.codes, minlength=len(labels.classes))
    rarity = counts.argsort(kind="stable").argsort()
    strata = np.full(groups.max() + 1, len(counts))
    np.minimum.at(strata, groups[labels.owners], rarity[labels.codes])
    return strata


@kernel
def _deal(order: Array, sizes: Array, strata: Array, loads: Array, folds: Array) -> None:
    """Give each group to the fold with least of its stratum. The last row of `loads` is totals."""
    for group in order:
        stratum, best = strata[group], 0
        for fold in range(1, loads.shape[1]):
            if (loads[stratum, fold], loads[-1, fold]) < (loads[stratum, best], loads[-1, best]):
                best = fold
        folds[group] = best
        loads[stratum, best] += sizes[group]
        loads[-1, best] += sizes[group]
