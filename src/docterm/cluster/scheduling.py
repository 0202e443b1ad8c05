"""Run a job's steps in this process, or on a Dask cluster if it is given a scheduler."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from docterm.cluster.connection import connect
from docterm.cluster.streaming import remote_map
from docterm.cluster.vectorizing import count_batches
from docterm.counts.matrix import Matrix
from docterm.counts.statistics import TermStatistics
from docterm.runtime.listener import Listener
from docterm.runtime.threads import ordered_map
from docterm.vectorize.vectorizer import Vectorizer


class Threads:
    """Each stream of texts is one run of the pool, so that reading overlaps the kernels."""

    def map(
        self, function: Callable[[Any, Any], Any], state: Any, items: Iterable[Any]
    ) -> Iterator[Any]:
        return (function(state, item) for item in items)

    def count(self, vectorizer: Vectorizer, texts: Iterable[pa.Array]) -> TermStatistics:
        batches = (batch for part in texts for batch in vectorizer.analyzer.batches(part))
        return vectorizer.tally(batches).statistics

    def transform(self, vectorizer: Vectorizer, texts: Iterable[pa.Array]) -> Iterator[Matrix]:
        vectorizer.prepare()
        batches = (batch for part in texts for batch in vectorizer.analyzer.batches(part))
        return ordered_map(vectorizer.transform_batch, batches, vectorizer.settings.n_jobs)


class Cluster(Threads):
    def map(
        self, function: Callable[[Any, Any], Any], state: Any, items: Iterable[Any]
    ) -> Iterator[Any]:
        return remote_map(function, state, items)

    def count(self, vectorizer: Vectorizer, texts: Iterable[pa.Array]) -> TermStatistics:
        return count_batches(vectorizer, texts)

    def transform(self, vectorizer: Vectorizer, texts: Iterable[pa.Array]) -> Iterator[Matrix]:
        return self.map(Vectorizer.transform, vectorizer.without_pruned_terms(), texts)


@contextmanager
def workers(scheduler: str | None, listener: Listener) -> Iterator[Threads]:
    """`scheduler` is an address, "local" to start a cluster here, or `None` for no cluster."""
    if scheduler is None:
        yield Threads()
        return
    listener.stage("Connecting to the cluster")
    with connect(scheduler):
        yield Cluster()
