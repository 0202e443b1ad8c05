"""Run a job's steps in this process, or on a Dask cluster if it is given a scheduler."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

from docterm.cluster.partitions import remote_map
from docterm.cluster.vectorizing import count_batches
from docterm.counts.matrix import Matrix
from docterm.counts.statistics import TermStatistics
from docterm.runtime.listener import Listener
from docterm.runtime.threads import ordered_map
from docterm.vectorize.vectorizer import Vectorizer

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_CONFIGURATION: dict[str, Any] = {
    # Batches and fitted state travel as tasks on purpose: a task survives its worker.
    "distributed.admin.large-graph-warning-threshold": "100GB",
    # Dask's 64 kB makes every batch's scratch memory fresh pages, which doubles a task's time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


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


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Yield a client for `address`. "local" starts workers that listen only on loopback."""
    try:
        import dask.config
        from distributed import Client, LocalCluster
    except ImportError:
        raise ValueError(
            "A scheduler needs the dask extra, which is not installed. "
            "Install docterm[dask]: in a checkout, pip install '.[dask]'."
        ) from None
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_CONFIGURATION))
        target: Any = address
        if address == "local":
            quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
            target = stack.enter_context(LocalCluster(host="127.0.0.1", **quiet))
        try:
            client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS))
        except (OSError, RuntimeError, ValueError) as error:
            raise ValueError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one with "
                "`dask scheduler` and pass tcp://HOST:PORT, or pass `local`."
            ) from None
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise ValueError(
                f"The scheduler at {address} has no workers. Start some: dask worker {address}"
            ) from None
        yield client
