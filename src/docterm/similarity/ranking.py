"""The top-k kernel: each query's rows of highest dot product.

A query's terms are added up rarest first, and each row that they touch becomes a candidate. Once
the terms still to come cannot lift a new row to the k-th score, their long lists are not read:
they are looked up for the few candidates that can still reach it. Every row's sum is taken in the
same order either way, so pruning never changes a score or a tie. Where rows tie too closely for
that, see tails.py.
"""

import math
from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.heap import drain, offer
from docterm.runtime.intrinsics import MULTIPLIER, prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.similarity.postings import NO_BITMAP, Postings, weight_at
from docterm.similarity.tails import NO_TAIL, Tails, awaits_solving, is_solved, longer_tail, slot_of

_LAST_STAMP = 2**32 - 1
_ROUNDING = 1e-9  # bounds are widened by this share, far more than a sum's rounding error
_UNDERFLOW = 1e-150  # a norm below this may have been squared to zero
# The cost of one look-up, in entries of a list read in order.
_BITMAP_COST, _SEARCH_COST = 1, 8
_CANDIDATES_PER_ENTRY = 8  # counting this many costs about as much as reading one entry
_PREFETCHED = 16


class Candidates(NamedTuple):
    """Row `r` is candidate `stamps[r] - base[0]` if that is positive, so nothing needs clearing."""

    stamps: Array
    base: Array
    rows: Array
    scores: Array


class Terms(NamedTuple):
    """A query's terms, rarest first."""

    entries: Array  # where each lies in the matrix of queries
    rarities: Array  # minus the length of its list
    columns: Array
    weights: Array
    reach: Array  # the most that the terms from this one on can add
    tails: Array  # the key of those terms

    @staticmethod
    def empty(size: int) -> "Terms":
        whole, real = np.empty((3, size), np.int64), np.empty((3, size))
        return Terms(whole[0], real[0], whole[1], real[1], real[2], whole[2])


class Heap(NamedTuple):
    scores: Array
    ids: Array

    @staticmethod
    def empty(size: int) -> "Heap":
        return Heap(np.empty(size), np.empty(size, np.int64))


@kernel
def rank(
    indptr: Array,
    indices: Array,
    data: Array,
    postings: Postings,
    min_score: float,
    candidates: Candidates,
    terms: Terms,
    tails: Tails,
    sorter: Heap,
    heap: Heap,
    counts: Array,
    best_rows: Array,
    best_scores: Array,
) -> tuple[int, int]:
    """Write hits, best first, while they are sure to fit. Returns the queries and hits done."""
    k, written = len(heap.ids), 0
    for query in range(len(indptr) - 1):
        if written + k > len(best_rows):
            return query, written
        length = _sort_terms(indices, indptr[query], indptr[query + 1], postings, sorter, terms)
        _plan(indices, data, length, postings, tails, terms)
        tail = _tail_to_solve(terms, length, tails)
        while True:  # once for that tail alone, if there is one, and then for the whole query
            first, floor = (tail, 0.0) if tail < length else (0, min_score)
            count, floor = _score(postings, terms, first, length, floor, tails, candidates, heap)
            size = _select(candidates, count, floor, heap)
            if tail == length:
                break
            _remember(tails, terms.tails[tail], heap, size)
            tail = length
        drain(heap.scores, heap.ids, size, best_scores, best_rows, written)
        if size and best_scores[written + size - 1] <= 0:
            size = _without_zeros(postings, count, k, size, best_scores[written:])
        counts[query] = size
        written += size
    return len(indptr) - 1, written


@inline
def _sort_terms(
    indices: Array, start: int, end: int, postings: Postings, sorter: Heap, terms: Terms
) -> int:
    """Returns how many of the query's terms are in any row."""
    length = 0
    for at in range(start, end):
        rows = _list_length(postings, indices[at])
        if rows:
            length = offer(sorter.scores, sorter.ids, length, -float(rows), at)
    return drain(sorter.scores, sorter.ids, length, terms.rarities, terms.entries, 0)


@inline
def _plan(
    indices: Array, data: Array, length: int, postings: Postings, tails: Tails, terms: Terms
) -> None:
    by_extremes = squares = magnitude = 0.0
    key, can_fall = MULTIPLIER, False
    for term in range(length - 1, -1, -1):
        column, weight = indices[terms.entries[term]], data[terms.entries[term]]
        terms.columns[term], terms.weights[term] = column, weight
        lowest, highest = postings.extremes[column, 0], postings.extremes[column, 1]
        by_extremes += max(weight * lowest, weight * highest)
        magnitude += abs(weight) * (highest - lowest)
        squares += weight * weight
        by_norms = (math.sqrt(squares) + _UNDERFLOW) * (postings.longest_row + _UNDERFLOW)
        terms.reach[term] = min(by_extremes, by_norms)
        key = terms.tails[term] = longer_tail(
            tails, key, column, weight / terms.weights[length - 1]
        )
        can_fall |= (weight < 0) | (lowest < 0)
    for term in range(length):
        terms.reach[term] += magnitude * _ROUNDING
        if can_fall:
            terms.tails[term] = NO_TAIL


@inline
def _tail_to_solve(terms: Terms, length: int, tails: Tails) -> int:
    """The first term of the longest tail that an earlier query had to read, or else `length`."""
    for term in range(length):
        if is_solved(tails, terms.tails[term]):
            break
        if awaits_solving(tails, terms.tails[term]):
            return term
    return length


@inline
def _remember(tails: Tails, key: int, heap: Heap, size: int) -> None:
    slot = slot_of(tails, key)
    tails.solved[slot], tails.sizes[slot] = key, size
    for at in range(size):
        tails.rows[slot, at] = heap.ids[at]


@inline
def _score(
    postings: Postings,
    terms: Terms,
    term: int,
    length: int,
    floor: float,
    tails: Tails,
    candidates: Candidates,
    heap: Heap,
) -> tuple[int, float]:
    """Add the terms from `term` on. Returns the number of candidates, and a score that every hit
    reaches."""
    if candidates.base[0] + postings.height > _LAST_STAMP:
        candidates.stamps[:] = 0
        candidates.base[0] = 0
    k, count, work, lead = len(heap.ids), 0, 0, -math.inf
    while term < length:
        column, key = terms.columns[term], terms.tails[term]
        rows = _list_length(postings, column)
        work += rows
        # A solved tail ends the reading, and with no floor every candidate would be looked up.
        is_due = work > count + _SEARCH_COST * k * (length - term) or is_solved(tails, key)
        if count >= k and is_due:
            work = 0
            # Final scores of the k candidates that lead so far raise the floor the most.
            if _select(candidates, count, max(lead, floor - terms.reach[term]), heap) == k:
                lead = heap.scores[0]
                floor = max(floor, _lowest_final_score(postings, terms, term, length, heap))
        cost = _SEARCH_COST if postings.bitmap_starts[column] == NO_BITMAP else _BITMAP_COST
        may_stop = terms.reach[term] < floor and _CANDIDATES_PER_ENTRY * rows > count
        if may_stop and cost * _count_reaching(candidates, count, floor - terms.reach[term]) < rows:
            break
        if rows > _SEARCH_COST * k + cost * count:
            slot = slot_of(tails, key)
            if is_solved(tails, key):
                count = _add_rows(tails.rows[slot], tails.sizes[slot], candidates, count)
                break
            tails.read[slot] = key
        count = _add_list(postings, column, terms.weights[term], candidates, count)
        term += 1
    candidates.base[0] += count
    for rest in range(term, length):
        count = _keep_reaching(candidates, count, floor - terms.reach[rest])
        column, weight = terms.columns[rest], terms.weights[rest]
        for at in range(unsigned(1), unsigned(count + 1)):
            candidates.scores[at] += weight * weight_at(postings, column, candidates.rows[at])
    return count, floor


@inline
def _list_length(postings: Postings, column: int) -> int:
    length: int = postings.starts[unsigned(column + 1)] - postings.starts[unsigned(column)]
    return length


@inline
def _add_list(
    postings: Postings, column: int, weight: float, candidates: Candidates, count: int
) -> int:
    stamps, base, scores = candidates.stamps, candidates.base[0], candidates.scores
    start, end = postings.starts[column], postings.starts[column + 1]
    for at in range(unsigned(count + 1), unsigned(min(count + 1 + end - start, len(scores)))):
        scores[at] = 0
    for at in range(unsigned(start), unsigned(end)):
        prefetch(stamps, postings.rows[unsigned(min(signed(at) + _PREFETCHED, end - 1))])
        row = postings.rows[at]
        place = signed(stamps[row]) - base
        is_new = signed(place <= 0)
        count += is_new
        place = _either(is_new, count, place)
        stamps[row] = base + place
        candidates.rows[unsigned(place)] = row
        scores[unsigned(place)] += weight * postings.weights[at]
    return count


@inline
def _either(flag: int, if_set: int, otherwise: int) -> int:
    """By a mask, since a conditional would compile to a branch that cannot be predicted."""
    mask = -flag
    return otherwise ^ ((otherwise ^ if_set) & mask)


@inline
def _add_rows(rows: Array, size: int, candidates: Candidates, count: int) -> int:
    for at in range(size):
        if candidates.stamps[rows[at]] <= candidates.base[0]:
            count += 1
            candidates.stamps[rows[at]] = candidates.base[0] + count
            candidates.rows[count], candidates.scores[count] = rows[at], 0
    return count


@inline
def _lowest_final_score(
    postings: Postings, terms: Terms, first: int, length: int, heap: Heap
) -> float:
    """Add the remaining terms to a full heap's scores, which leaves it out of order."""
    size = len(heap.ids)
    for term in range(first, length):
        column, weight = terms.columns[term], terms.weights[term]
        for at in range(size):
            heap.scores[at] += weight * weight_at(postings, column, heap.ids[at])
    lowest = math.inf
    for at in range(size):
        lowest = min(lowest, heap.scores[at])
    return lowest


@inline
def _count_reaching(candidates: Candidates, count: int, least: float) -> int:
    reaching = 0
    for at in range(unsigned(1), unsigned(count + 1)):
        reaching += candidates.scores[at] >= least
    return reaching


@inline
def _keep_reaching(candidates: Candidates, count: int, least: float) -> int:
    rows, scores, kept = candidates.rows, candidates.scores, 0
    for at in range(unsigned(1), unsigned(count + 1)):
        score = scores[at]
        rows[unsigned(kept + 1)], scores[unsigned(kept + 1)] = rows[at], score
        kept += score >= least
    return kept


@inline
def _select(candidates: Candidates, count: int, floor: float, heap: Heap) -> int:
    size = 0
    for at in range(unsigned(1), unsigned(count + 1)):
        if candidates.scores[at] >= floor:
            size = offer(heap.scores, heap.ids, size, candidates.scores[at], candidates.rows[at])
            floor = heap.scores[0] if size == len(heap.ids) else floor
    return size


@inline
def _without_zeros(postings: Postings, count: int, k: int, size: int, scores: Array) -> int:
    """Rows that no term touched score zero, and take their places ahead of negative hits."""
    positives = 0
    while scores[positives] > 0:
        positives += 1
    return max(positives, min(size, k - (postings.height - count)))
