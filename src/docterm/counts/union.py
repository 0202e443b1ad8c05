"""The union of several threads' terms, found without sorting any.

The sets' terms are numbered in turn. A term's twin is the number of the same term in the earliest
set before its own, or `MISSING`. The union holds the terms with no twin, in their order.
"""

import numpy as np

from docterm.batches.strings import Strings, offsets_of
from docterm.counts.sorting import taken
from docterm.runtime.arrays import Array
from docterm.runtime.memory import require_memory
from docterm.runtime.pages import release_freed_memory
from docterm.runtime.threads import ordered_map, threads_for
from docterm.terms.hashing import hash_terms
from docterm.terms.spans import PADDING, Spans
from docterm.terms.table import MISSING, TermTable

_PARTITIONS = 64


def union_of_tables(tables: list[TermTable], n_jobs: int | None) -> tuple[Strings, list[Array]]:
    """The union, and each table's ids' places in it. Empties `tables`."""
    firsts = offsets_of([table.size for table in tables]).tolist()
    twins = np.full(firsts[-1], MISSING)

    def new_among(piece: tuple[int, int, Strings]) -> Strings:
        rank, number, terms = piece
        spans, own = Spans.of(terms), twins[number : number + len(terms)]
        new = np.arange(len(terms))
        for table, first in zip(tables[:rank], firsts, strict=False):
            ids = table.find(spans)
            found, missing = np.flatnonzero(ids != MISSING), np.flatnonzero(ids == MISSING)
            own[new.take(found)] = ids.take(found) + np.uint32(first)
            spans, new = spans.take(missing), new.take(missing)
        return spans.to_strings()

    pieces = [
        (rank, first, terms)
        for rank, table in enumerate(tables[1:], 1)
        for first, terms in zip(
            offsets_of([*map(len, table.added)]) + firsts[rank], table.added, strict=False
        )
    ]
    threads = threads_for(firsts[-1] - firsts[1], n_jobs)
    new_terms = [*tables[0].added, *ordered_map(new_among, pieces, threads)]
    tables.clear()
    del pieces
    return _joined(new_terms), _places(twins, firsts)


def union_of_lists(lists: list[Strings], n_jobs: int | None) -> tuple[Strings, list[Array]]:
    """The same for lists of distinct terms, which are too many for tables. Empties `lists`.

    Equal terms have equal hashes, so each partition by hash is matched alone, in a small table.
    """
    firsts = offsets_of([len(terms) for terms in lists]).tolist()
    twins = np.full(firsts[-1], MISSING)
    partitions = list(ordered_map(_partitions, lists, n_jobs))

    def match(partition: int) -> None:
        own = [np.flatnonzero(each == partition) for each in partitions]
        numbers = np.concatenate([each + first for each, first in zip(own, firsts, strict=False)])
        terms = Strings.concatenate(list(map(taken, lists, own)), PADDING)
        ids, new = TermTable.distinct(Spans.of(terms))
        earliest = numbers.take(new)
        twins[numbers] = earliest.take(ids)
        twins[earliest] = MISSING

    list(ordered_map(match, range(_PARTITIONS), n_jobs))
    partitions.clear()
    for rank, own in enumerate(np.split(twins, firsts[1:-1])):
        lists[rank] = taken(lists[rank], np.flatnonzero(own == MISSING))
    release_freed_memory(len(twins))
    return _joined(lists), _places(twins, firsts)


def _joined(parts: list[Strings]) -> Strings:
    """Empties `parts`."""
    size, count = sum(len(part.text) for part in parts), sum(map(len, parts))
    require_memory(size + 8 * count, f"A vocabulary of {count:,} terms")
    terms = Strings.concatenate(parts, PADDING)
    parts.clear()
    return terms


def _places(twins: Array, firsts: list[int]) -> list[Array]:
    """Turns each set's twins into places in the union."""
    places, placed = np.split(twins, firsts[1:-1]), firsts[1]
    places[0][:] = np.arange(placed, dtype=np.uint32)
    for own in places[1:]:
        new = np.flatnonzero(own == MISSING)
        own[:] = twins.take(own, mode="clip")
        own[new] = np.arange(placed, placed + len(new), dtype=np.uint32)
        placed += len(new)
    return places


def _partitions(terms: Strings) -> Array:
    hashed = [hash_terms(spans, _PARTITIONS, False) for spans in Spans.pieces(terms)]
    return np.concatenate([np.empty(0, np.uint32), *hashed]).astype(np.uint8)
