"""Keep the k best (score, id) pairs inside a kernel. Of equal scores, the lower id is better."""

from docterm.runtime.arrays import Array
from docterm.runtime.jit import inline


@inline
def offer(scores: Array, ids: Array, size: int, score: float, id_: int) -> int:
    """Add a pair to a heap that has its worst pair first. Returns the heap's new size."""
    if size < len(scores):
        at = size
        while at:
            parent = (at - 1) >> 1
            if not _is_worse(score, id_, scores[parent], ids[parent]):
                break
            scores[at], ids[at] = scores[parent], ids[parent]
            at = parent
        scores[at], ids[at] = score, id_
        return size + 1
    if _is_worse(scores[0], ids[0], score, id_):
        _replace_worst(scores, ids, size, score, id_)
    return size


@inline
def drain(
    scores: Array, ids: Array, size: int, best_scores: Array, best_ids: Array, at: int
) -> int:
    """Move the pairs out, best first, from position `at`. Returns the position after them."""
    for last in range(size - 1, -1, -1):
        best_scores[at + last], best_ids[at + last] = scores[0], ids[0]
        _replace_worst(scores, ids, last, scores[last], ids[last])
    return at + size


@inline
def _replace_worst(scores: Array, ids: Array, size: int, score: float, id_: int) -> None:
    at = 0
    while 2 * at + 1 < size:
        left = 2 * at + 1
        right = min(left + 1, size - 1)
        child = left + _is_worse(scores[right], ids[right], scores[left], ids[left])
        if not _is_worse(scores[child], ids[child], score, id_):
            break
        scores[at], ids[at] = scores[child], ids[child]
        at = child
    scores[at], ids[at] = score, id_


@inline
def _is_worse(score: float, id_: int, other_score: float, other_id: int) -> bool:
    return (score < other_score) | ((score == other_score) & (id_ > other_id))
