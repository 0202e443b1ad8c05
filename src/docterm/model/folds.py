"""Deal rows into stratified folds: for calibration, and for an evaluation."""

import numpy as np

from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.jit import kernel
from docterm.similarity.joining import first_equals

FOLDS = 5


def assign_folds(labels: Labels, groups: Array, seed: int, sizes: Array | None = None) -> Array:
    """Each row's fold. `groups` are numbered from zero, and their `sizes` default to rows."""
    sizes = np.bincount(groups) if sizes is None else sizes
    strata = strata_of(labels, groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((strata[shuffled], -sizes[shuffled]))]
    loads = np.zeros((len(labels.classes) + 2, min(FOLDS, len(sizes))), np.int64)
    folds = np.empty(len(sizes), np.int64)
    _deal(order, sizes, strata, loads, folds)
    return np.asarray(folds[groups])


def strata_of(labels: Labels, groups: Array) -> Array:
    """A group is stratified by the rarest label in it. Those with no label come last."""
    counts = np.bincount(labels.codes, minlength=len(labels.classes))
    rarity = counts.argsort(kind="stable").argsort()
    strata = np.full(groups.max() + 1, len(counts))
    np.minimum.at(strata, groups[labels.code_rows], rarity[labels.codes])
    return strata


def ranks_within(strata: Array, keys: Array) -> Array:
    """Each item's place in its stratum, from zero, by rising key."""
    order, ranks = np.lexsort((keys, strata)), np.empty(len(strata), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    return ranks


def apart(groups: Array, is_alone: Array) -> Array:
    """The groups, numbered from zero, once these rows are each a group of their own."""
    own = groups.max() + 1 + np.arange(len(groups))
    return renumbered(np.where(is_alone, own, groups))


def joined_groups(first: Array, second: Array) -> Array:
    """Rows are in one group if a chain of groups of either kind links them."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    ends = np.tile(np.arange(len(first)), 2), np.r_[first_equals(first), first_equals(second)]
    links = sparse.coo_array((np.ones(2 * len(first), bool), ends), shape=(len(first),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def renumbered(groups: Array) -> Array:
    """From zero, with no gaps."""
    return np.asarray((np.bincount(groups) > 0).cumsum()[groups] - 1)


def drawn(sizes: Array, most: int) -> tuple[Array, Array]:
    """A sample of about so many rows at most, in proportion to `sizes`, and each one's chance."""
    chances = np.minimum(sizes * (most / sizes.sum()), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    return rows, chances[rows]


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
