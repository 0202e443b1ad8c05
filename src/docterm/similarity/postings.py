"""A matrix turned on its side: for each column, the rows that have it and their weights."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import bit_count, prefetch, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.memory import require_memory
from docterm.runtime.threads import ordered_map, thread_count

MOST_ROWS = 2**31 - 1
NO_BITMAP = -1
_BITMAP_SHARE = 256  # a column in one row of this many is worth a bitmap
_ENTRIES_PER_THREAD = 200_000


class Postings(NamedTuple):
    """Column `c` is in `rows[starts[c]:starts[c + 1]]`, in ascending order."""

    starts: Array
    rows: Array
    weights: Array
    height: int
    longest_row: float  # the largest Euclidean norm
    extremes: Array  # each column's lowest and highest weight, counting zero as one
    bitmap_starts: Array
    bitmaps: Array  # a word has a bit for each of 32 rows, and above them the bits set before it


def postings_of(matrix: Matrix, n_jobs: int | None) -> Postings:
    if matrix.height > MOST_ROWS:
        raise ValueError(f"There are over {MOST_ROWS:,} rows to search. Split them into parts.")
    entries = len(matrix.data)
    require_memory(2 * entries * (4 + matrix.data.itemsize), "The index")
    threads = min(thread_count(n_jobs), entries // max(_ENTRIES_PER_THREAD, matrix.width) + 1)
    edges = np.searchsorted(matrix.indptr, np.arange(threads) * entries // threads).tolist()
    parts = list(enumerate(pairwise([*edges, matrix.height])))
    counts = np.zeros((threads, matrix.width), np.int64)
    rows, weights = np.empty(entries, np.uint32), np.empty_like(matrix.data)

    def count(part: tuple[int, tuple[int, int]]) -> None:
        _count(matrix.indptr, matrix.indices, *part[1], counts[part[0]])

    def scatter(part: tuple[int, tuple[int, int]]) -> float:
        return _scatter(*matrix[:3], *part[1], places[part[0]], rows, weights)

    list(ordered_map(count, parts, threads))
    starts = offsets_of(counts.sum(axis=0))
    places = starts[:-1] + counts.cumsum(axis=0) - counts
    longest_row = max(ordered_map(scatter, parts, threads))
    return with_summaries(starts, rows, weights, matrix.height, longest_row, threads)


def with_summaries(
    starts: Array, rows: Array, weights: Array, height: int, longest_row: float, threads: int = 1
) -> Postings:
    """Add what lets a search skip work. The bitmaps take at most a word for each entry."""
    width, words = len(starts) - 1, height // 32 + 1
    has_bitmap = _longest(np.diff(starts), height // _BITMAP_SHARE, len(rows) // words)
    bitmap_starts = np.where(has_bitmap, (has_bitmap.cumsum(dtype=np.int64) - 1) * words, NO_BITMAP)
    bitmaps = np.zeros(np.count_nonzero(has_bitmap) * words, np.int64)
    extremes = np.empty((width, 2), weights.dtype)
    postings = Postings(
        starts, rows, weights, height, longest_row, extremes, bitmap_starts, bitmaps
    )
    edges = np.searchsorted(starts, np.arange(threads) * len(rows) // threads).tolist()
    list(ordered_map(lambda part: _summarise(postings, *part), pairwise([*edges, width]), threads))
    return postings


def _longest(lengths: Array, above: int, most: int) -> Array:
    """Which lengths exceed `above`, or a higher limit if more than `most` would."""
    long = lengths[lengths > above]
    return lengths > (above if len(long) <= most else np.partition(long, -most - 1)[-most - 1])


def weights_in_row(postings: Postings, row: int, columns: Array) -> Array:
    weights = np.empty(len(columns))
    _weights_in_row(postings, row, columns, weights)
    return weights


@inline
def weight_at(postings: Postings, column: int, row: int) -> float:
    """One entry of the matrix, from a column that is not empty."""
    start, bitmap = postings.starts[unsigned(column)], postings.bitmap_starts[unsigned(column)]
    if bitmap != NO_BITMAP:
        word, bit = postings.bitmaps[unsigned(bitmap + (row >> 5))], row & 31
        is_present, in_earlier_words, lower_bits = (word >> bit) & 1, word >> 32, (1 << bit) - 1
        start += (in_earlier_words + bit_count(word & lower_bits)) * is_present
    else:
        length = postings.starts[unsigned(column + 1)] - start
        while length > 1:
            half = length >> 1
            start += half * (postings.rows[unsigned(start + half)] <= row)
            length -= half
        is_present = signed(postings.rows[unsigned(start)] == row)
    weight: float = postings.weights[unsigned(start)] * is_present
    return weight


@kernel
def _weights_in_row(postings: Postings, row: int, columns: Array, weights: Array) -> None:
    for at, column in enumerate(columns):
        is_empty = postings.starts[column] == postings.starts[column + 1]
        weights[at] = 0.0 if is_empty else weight_at(postings, column, row)


@kernel
def _count(indptr: Array, indices: Array, first: int, stop: int, counts: Array) -> None:
    for at in range(unsigned(indptr[first]), unsigned(indptr[stop])):
        counts[unsigned(indices[at])] += 1


@kernel
def _scatter(
    indptr: Array,
    indices: Array,
    data: Array,
    first: int,
    stop: int,
    places: Array,
    rows: Array,
    weights: Array,
) -> float:
    """Returns the largest norm of these rows."""
    longest, last = 0.0, len(indices) - 1
    for row in range(first, stop):
        squares = 0.0
        for at in range(signed(indptr[row]), signed(indptr[row + 1])):
            ahead = places[unsigned(indices[unsigned(min(at + 24, last))])]
            prefetch(rows, ahead)
            prefetch(weights, ahead)
            column, weight = unsigned(indices[unsigned(at)]), data[unsigned(at)]
            place = unsigned(places[column])
            rows[place], weights[place] = row, weight
            places[column] += 1
            squares += np.float64(weight) * weight
        longest = max(longest, squares)
    return math.sqrt(longest)


@kernel
def _summarise(postings: Postings, first: int, stop: int) -> None:
    for column in range(first, stop):
        start, end = unsigned(postings.starts[column]), unsigned(postings.starts[column + 1])
        lowest = highest = 0.0
        for at in range(start, end):
            weight = postings.weights[at]
            lowest = weight if weight < lowest else lowest
            highest = weight if weight > highest else highest
        postings.extremes[column, 0], postings.extremes[column, 1] = lowest, highest
        bitmap = postings.bitmap_starts[column]
        if bitmap != NO_BITMAP:
            for at in range(start, end):
                row = signed(postings.rows[at])
                postings.bitmaps[unsigned(bitmap + (row >> 5))] |= 1 << (row & 31)
            before = 0
            for word in range(bitmap, bitmap + postings.height // 32 + 1):
                bits = postings.bitmaps[unsigned(word)]
                postings.bitmaps[unsigned(word)] = (before << 32) | bits
                before += bit_count(bits)
