"""From equal hashes and similar pairs to groups.

A grouping is kept as leaders: for each text, the first text of its group.
"""

import math
from collections.abc import Iterable

import numpy as np

from docterm.counts.matrix import Matrix, index_type
from docterm.runtime.arrays import Array, Csr
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import inline, kernel

_ROUNDING = 1e-12


def first_equals(values: Array) -> Array:
    """For each value, where it first appears. `np.unique` would need a slower, stable sort."""
    order = np.argsort(values)
    ordered = values[order]
    is_new = np.ones(len(values), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    leaders = np.empty(len(values), np.int64)
    leaders[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[is_new.cumsum() - 1]
    return leaders


def leading(leaders: Array) -> Array:
    """Which texts are the first of their group."""
    return np.asarray(leaders == np.arange(len(leaders)))


def group_sizes(groups: Array, counts: Array | None = None) -> Array:
    """For each row, how many rows its group has, or the sum of their `counts`."""
    return np.asarray(np.bincount(groups, counts)[groups])


def numbered(leaders: Array) -> Array:
    """Each text's group, from zero, in order of appearance."""
    return np.asarray((leading(leaders).cumsum() - 1)[leaders])


def members_of(groups: Array) -> Csr:
    """A row for each group, with a one for each of its members, by which to add their rows up."""
    index, ones = index_type(len(groups) + 1), np.ones(len(groups), np.float32)
    starts = np.arange(len(groups) + 1, dtype=index)
    by_member = Matrix(starts, groups.astype(index), ones, int(groups.max()) + 1)
    return by_member.to_scipy().T.tocsr()


def join_chains(sets: Matrix, pairs: Iterable[tuple[Array, Array]], min_score: float) -> Array:
    """Leaders, once the groups of each pair of sets whose cosine reaches the score are merged."""
    leaders = np.arange(sets.height)
    for earlier, later in pairs:
        _join_chains(sets.indptr, sets.indices, earlier, later, min_score - _ROUNDING, leaders)
    return leaders


def join_directly(sets: Matrix, pairs: Iterable[tuple[Array, Array]], min_score: float) -> Array:
    """Leaders, where each set itself reaches the score with its leader."""
    codes = np.concatenate([later * sets.height + earlier for earlier, later in pairs])
    codes.sort()
    later, earlier = np.divmod(codes[np.diff(codes, prepend=-1) > 0], sets.height)
    leaders = np.arange(sets.height)
    _join_directly(sets.indptr, sets.indices, earlier, later, min_score - _ROUNDING, leaders)
    return leaders


@kernel
def _join_chains(
    indptr: Array, indices: Array, left: Array, right: Array, min_score: float, roots: Array
) -> None:
    for pair in range(len(left)):
        one, other = _root(roots, left[pair]), _root(roots, right[pair])
        if one != other and _reaches(indptr, indices, left[pair], right[pair], min_score):
            roots[max(one, other)] = min(one, other)
    for row in range(len(roots)):
        roots[row] = roots[roots[row]]


@kernel
def _join_directly(
    indptr: Array, indices: Array, earlier: Array, later: Array, min_score: float, leaders: Array
) -> None:
    """The pairs come in order of `later`, so the leader of `earlier` is settled."""
    for pair in range(len(later)):
        row, leader = later[pair], leaders[earlier[pair]]
        if leaders[row] == row and _reaches(indptr, indices, row, leader, min_score):
            leaders[row] = leader


@inline
def _root(roots: Array, row: int) -> int:
    while roots[row] != row:
        roots[row] = roots[roots[row]]
        row = roots[row]
    return row


@inline
def _reaches(indptr: Array, indices: Array, one: int, other: int, min_score: float) -> bool:
    at, end = signed(indptr[one]), signed(indptr[one + 1])
    other_at, other_end = signed(indptr[other]), signed(indptr[other + 1])
    needed = math.ceil(min_score * math.sqrt((end - at) * (other_end - other_at)))
    while 0 < needed <= min(end - at, other_end - other_at):
        shingle, other_shingle = indices[unsigned(at)], indices[unsigned(other_at)]
        needed -= shingle == other_shingle
        at += shingle <= other_shingle
        other_at += other_shingle <= shingle
    return needed <= 0
