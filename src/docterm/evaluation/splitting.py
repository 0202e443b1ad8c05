"""Stratified folds in which copies of a text, and the user's groups, stay together."""

from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.batches.documents import is_missing
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.similarity.near_duplicates import copies, duplicates
from docterm.targets.labels import Labels

FOLDS = 5
_FEWEST_FOR_A_TEMPLATE = 20


def text_groups(texts: Any) -> Array:
    """Copies and near-copies, numbered from zero.

    Near-copies too many for one fold are a template that the texts fill in, and no split can keep
    them together. Among those, only exact copies count.
    """
    groups = duplicates(texts)
    sizes = np.bincount(groups)
    is_template = sizes[groups] > max(len(groups) / FOLDS, _FEWEST_FOR_A_TEMPLATE)
    if not is_template.any():
        return groups
    return np.unique(
        np.where(is_template, len(sizes) + copies(texts), groups), return_inverse=True
    )[1]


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
    # A group is stratified by the rarest label in it.
    counts = np.bincount(labels.codes, minlength=len(labels.classes))
    strata = np.full(len(sizes), len(counts))
    np.minimum.at(
        strata, groups[labels.owners], counts.argsort(kind="stable").argsort()[labels.codes]
    )
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((strata[shuffled], -sizes[shuffled]))]
    loads = np.zeros((len(counts) + 2, min(FOLDS, len(sizes))), np.int64)
    folds = np.empty(len(sizes), np.int64)
    _deal(order, sizes, strata, loads, folds)
    return np.asarray(folds[groups])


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
