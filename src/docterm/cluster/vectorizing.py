"""Each partition is counted or transformed by the one-machine engine."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from docterm.cluster.partitions import (
    delayed_parts,
    later,
    map_rows,
    on_partition,
    remote_map,
    shared,
    tree_sum,
)
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.runtime.arrays import Csr
from docterm.vectorize.vectorizer import Vectorizer


def count(vectorizer: Vectorizer, documents: Any) -> TermStatistics:
    """Nothing is pruned on the way, so the sum is exactly that of one machine."""
    sent = shared(_for_a_task(vectorizer.emptied()))
    parts = [later(on_partition, Vectorizer.count, sent, part) for part in delayed_parts(documents)]
    total: TermStatistics = tree_sum(parts).compute()
    return total


def count_batches(vectorizer: Vectorizer, batches: Iterable[Any]) -> TermStatistics:
    """Count documents that this process reads, on the current cluster."""
    total = RunningTotal([vectorizer.count([])])
    for statistics in remote_map(Vectorizer.count, _for_a_task(vectorizer.emptied()), batches):
        total = total.plus(statistics)
    return total.total()


def transform(vectorizer: Vectorizer, documents: Any, as_array: bool) -> Any:
    """A lazy Dask array with one CSR block for each partition."""
    block = partial(_block, as_array=as_array)
    return map_rows(block, _for_a_task(vectorizer.frozen()), documents, block(vectorizer, []))


def _for_a_task(vectorizer: Vectorizer) -> Vectorizer:
    """A worker already runs one task on each of its threads, so a task starts none by default."""
    return vectorizer.with_threads(vectorizer.settings.n_jobs or 1)


def _block(vectorizer: Vectorizer, documents: Any, as_array: bool) -> Csr:
    return vectorizer.transform(documents).to_scipy(as_array)
