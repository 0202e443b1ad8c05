"""With many classes, each is trained against only the rows that could be taken for it.

Every row lists the classes whose typical text it is nearest to. Classes that are listed together
are solved together, on their own rows, the rows that list them, and a few rows from anywhere.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docterm.model.guided import ColumnFacts
from docterm.model.problem import Problem
from docterm.model.shards import Shards, total
from docterm.model.solver import LANES
from docterm.model.weights import SparseWeights, packed_scores
from docterm.runtime.arrays import Array
from docterm.runtime.heap import offer
from docterm.runtime.jit import kernel
from docterm.runtime.threads import ordered_map

_LISTED_PER_LABEL, _MOST_LISTED = 16, 48
_ROWS_PER_CENTRE = 200
_MOST_CLASSES_PER_TERM = 50
_ROWS_FROM_ANYWHERE = 300
_SCORES_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One shard's problem, and the rows that matter to each output."""

    problem: Problem
    near: Any  # outputs × rows, sparse
    own: Any

    @staticmethod
    def of(problem: Problem, centres: SparseWeights, n_jobs: int | None) -> Shortlist:
        height, outputs = problem.rows.height, centres.output_count
        own = _by_output(*problem.target.members(problem.answers), (outputs, height))
        count = min(round(_LISTED_PER_LABEL * max(own.nnz / (height or 1), 1)), _MOST_LISTED)
        listed, step = np.zeros((height, count), np.int64), _SCORES_AT_ONCE // outputs

        def list_classes(start: int) -> None:
            some = problem.rows.take(slice(start, start + step))
            scores = packed_scores(some, centres, np.zeros(outputs))
            _best(scores, np.empty(count), listed[start : start + step])

        list(ordered_map(list_classes, range(0, height, step), n_jobs))
        rows, places = np.nonzero(listed >= 0)
        return Shortlist(problem, own + _by_output(rows, listed[rows, places], own.shape), own)

    def confusions(self) -> Any:
        """Outputs × outputs: how many of one's rows list the other."""
        return self.own @ self.near.T

    def rows_for(self, outputs: Array, shard_count: int, is_sent: bool) -> Problem:
        height, near = self.problem.rows.height, self.near
        is_used = np.zeros(height, bool)
        for output in outputs.tolist():
            is_used[near.indices[near.indptr[output] : near.indptr[output + 1]]] = True
        random = np.random.default_rng(outputs[0])
        count = min(_ROWS_FROM_ANYWHERE // shard_count, height)
        is_used[random.integers(height or 1, size=count)] = True
        problem = self.problem.take(np.flatnonzero(is_used))
        return replace(problem, rows=problem.rows.copy()) if is_sent else problem

    def __sizeof__(self) -> int:
        return self.problem.__sizeof__()


class Neighbourhoods:
    """Groups of outputs, and for each a small problem with its own numbers for the columns."""

    def __init__(self, problems: Shards, facts: ColumnFacts, n_jobs: int | None) -> None:
        centres = _centres(total(problems, _class_sums), facts)
        self._shortlists = problems.then(Shortlist.of, centres, problems.threads(n_jobs))
        self._width, self._scratch = len(facts.df), threading.local()
        self.groups = _grouped(total(self._shortlists, Shortlist.confusions).tocsr())

    def problem(self, outputs: Array) -> tuple[Problem, Array]:
        """The problem, and the columns that it has."""
        shards = self._shortlists
        parts = shards.map(Shortlist.rows_for, outputs, len(shards), shards.is_remote)
        if not hasattr(self._scratch, "numbers"):
            self._scratch.numbers = np.zeros(self._width, np.int32)
        problem = Problem.concatenate(parts)
        rows, columns = problem.rows.renumbered(self._scratch.numbers)
        return replace(problem, rows=rows, width=len(columns)), columns


def _by_output(rows: Array, outputs: Array, shape: tuple[int, int]) -> Any:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(rows), np.float32), (outputs, rows)), shape=shape)


def _class_sums(problem: Problem) -> Any:
    """Outputs × columns: the sum of a few rows of each output."""
    from scipy import sparse

    rows, outputs = problem.target.members(problem.answers)
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), outputs))
    rows, outputs = rows[order], outputs[order]
    is_used = np.arange(len(rows)) - np.searchsorted(outputs, outputs) < _ROWS_PER_CENTRE
    rows, outputs, count = rows[is_used], outputs[is_used], problem.target.outputs
    parts, step = [], max(count * 2**14 // max(len(rows), 1), 1)
    for first in range(0, count, step):
        start, end = np.searchsorted(outputs, [first, first + step])
        features = problem.rows.take(rows[start:end]).to_matrix(problem.width).to_scipy()
        shape = min(step, count - first), end - start
        parts.append(
            _by_output(np.arange(end - start), outputs[start:end] - first, shape) @ features
        )
    return sparse.vstack(parts, "csr")


def _centres(sums: Any, facts: ColumnFacts) -> SparseWeights:
    """Most weight is on the terms that few classes have.

    A centre is only partly normalised, since a large and varied class also attracts more rows.
    """
    classes = np.bincount(sums.indices, minlength=sums.shape[1])
    rarity = np.log((sums.shape[0] + 1) / np.maximum(classes, 1)).astype(np.float32)
    rarity *= classes <= _MOST_CLASSES_PER_TERM
    multipliers = facts.gains * np.sqrt(facts.shares)
    sums.data = np.sqrt(abs(sums.data)) * (rarity * multipliers)[sums.indices]
    sums.eliminate_zeros()
    sums.data /= np.repeat(sums.power(2).sum(1) ** 0.25, np.diff(sums.indptr))
    sums.data *= multipliers[sums.indices]
    by_column = sums.tocsc()
    starts, outputs = by_column.indptr.astype(np.int64), by_column.indices.astype(np.uint16)
    return SparseWeights(starts, outputs, by_column.data, sums.shape[0])


def _grouped(confusions: Any) -> list[Array]:
    """Each output that is still free takes those that it is most confused with."""
    is_free, groups = np.ones(confusions.shape[0], bool), []
    waiting: list[int] = []
    for output in range(len(is_free)):
        if is_free[output]:
            own = slice(*confusions.indptr[output : output + 2])
            others, counts = confusions.indices[own], confusions.data[own]
            is_free[output] = False
            others = others[np.lexsort((others, -counts))]
            others = others[is_free[others]][: LANES - 1 - len(waiting)]
            is_free[others] = False
            waiting += [output, *others.tolist()]
            if len(waiting) == LANES:
                groups.append(np.array(waiting))
                waiting = []
    return groups + [np.array(waiting)] * bool(waiting)


@kernel
def _best(scores: Array, heap: Array, listed: Array) -> None:
    """Each row's best outputs with a positive score, and -1 in the places left over."""
    for row in range(len(scores)):
        size, least = 0, 0.0
        listed[row] = -1
        for output in range(scores.shape[1]):
            if scores[row, output] > least:
                size = offer(heap, listed[row], size, scores[row, output], output)
                least = heap[0] if size == len(heap) else 0.0
