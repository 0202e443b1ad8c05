"""With many classes, each is trained against only the rows that could be taken for it.

Every row lists the classes whose typical text it is nearest to. Classes that are listed together
are solved together, on their own rows, the rows that list them, and a few rows from anywhere.
"""

from functools import partial
from typing import Any

import numpy as np

from docterm.model import constants
from docterm.model.blocks.packed import Packed
from docterm.model.folds import ranks_within
from docterm.model.shards import map_shards, sum_shards
from docterm.model.solver import LANES
from docterm.model.targets.labels import Labels
from docterm.model.weights import SparseWeights, packed_scores
from docterm.runtime.arrays import Array
from docterm.runtime.heap import offer
from docterm.runtime.jit import kernel
from docterm.runtime.threads import ordered_map

_SCORES_AT_ONCE, _ROWS_AT_ONCE = 2**19, 2**14


def shortlists(
    features: Any, labels: Labels, scales: Array, n_jobs: int | None
) -> tuple[Any, list[Array]]:
    """Outputs × rows, sparse: the rows that matter to each. And the groups of outputs."""
    shape = len(labels.classes), len(labels)
    code_rows, codes = labels.code_rows, labels.codes
    ranks = ranks_within(codes, np.random.default_rng(0).random(len(codes)))
    few = ranks < constants.ROWS_PER_CENTRE
    members = _ones(code_rows[few], codes[few], shape[::-1])
    centres = _centres(sum_shards(features, partial(_class_sums, len(scales)), members), scales)
    wanted = round(constants.NEAR_CLASSES * max(len(codes) / len(labels), 1))
    nearest = partial(_nearest, centres, min(wanted, constants.MOST_NEAR_CLASSES), n_jobs)
    listed = np.concatenate(map_shards(features, nearest))
    rows, places = np.nonzero(listed >= 0)
    own = _ones(codes, code_rows, shape)
    near = own + _ones(listed[rows, places], rows, shape)
    return near, _grouped((own @ near.T).tocsr())


def rows_near(near: Any, outputs: Array) -> Array:
    """With a few from anywhere."""
    is_used = np.zeros(height := near.shape[1], bool)
    for output in outputs.tolist():
        is_used[near.indices[near.indptr[output] : near.indptr[output + 1]]] = True
    random = np.random.default_rng(outputs[0])
    count = min(constants.FAR_ROWS, int(height * constants.MOST_FAR_SHARE))
    is_used[random.integers(height, size=count)] = True
    return np.flatnonzero(is_used)


def _ones(rows: Array, columns: Array, shape: tuple[int, ...]) -> Any:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _class_sums(width: int, features: Packed, members: Any) -> Any:
    """Outputs × columns: the sum of each output's rows. `members` is rows × outputs."""
    from scipy import sparse

    by_output, parts = members.T.tocsr(), []
    step = max(by_output.shape[0] * _ROWS_AT_ONCE // max(by_output.nnz, 1), 1)
    for first in range(0, by_output.shape[0], step):
        some = by_output[first : first + step]
        rows = np.unique(some.indices)
        parts.append(some[:, rows] @ features.take(rows).to_matrix(width).to_scipy())
    return sparse.vstack(parts, "csr")


def _nearest(centres: SparseWeights, count: int, n_jobs: int | None, features: Packed) -> Array:
    listed = np.zeros((features.height, count), np.int64)
    step = _SCORES_AT_ONCE // centres.output_count

    def list_classes(start: int) -> None:
        some = np.arange(start, min(start + step, features.height))
        scores = packed_scores(features.take(some), centres, np.zeros(centres.output_count))
        _best(scores, np.empty(count), listed[start:])

    list(ordered_map(list_classes, range(0, features.height, step), n_jobs))
    return listed


def _centres(sums: Any, scales: Array) -> SparseWeights:
    """Most weight is on the terms that few classes have."""
    classes = np.bincount(sums.indices, minlength=sums.shape[1])
    rarity = np.log((sums.shape[0] + 1) / np.maximum(classes, 1)).astype(np.float32)
    rarity *= classes <= constants.MOST_CLASSES_PER_TERM
    sums.data = np.sqrt(abs(sums.data)) * (rarity * scales)[sums.indices]
    sums.eliminate_zeros()
    outputs = np.repeat(np.arange(sums.shape[0]), np.diff(sums.indptr))
    lengths = np.sqrt(np.bincount(outputs, np.square(sums.data)))
    sums.data /= (lengths**constants.CENTRE_NORM_POWER)[outputs]
    sums.data *= scales[sums.indices]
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
