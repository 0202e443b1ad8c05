"""Connect to a Dask scheduler, or start a cluster on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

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
