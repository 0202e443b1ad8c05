"""Dask collections and streams of batches, and the few shapes of work that run on them."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

_QUEUED_PER_THREAD = 2


@dataclass(frozen=True, eq=False)
class _Box:
    """Keeps Dask from searching a value for tasks, or from calling it."""

    value: Any

    def __call__(self) -> Any:
        return self.value


def is_distributed(documents: Any) -> bool:
    return hasattr(documents, "__dask_graph__")


def partitions(collection: Any) -> list[Any]:
    """As `delayed_parts`, for partitions that several tasks will read."""
    return [later(_readable, part) for part in delayed_parts(collection)]


def delayed_parts(collection: Any) -> list[Any]:
    """A delayed value for each partition of a Series, a one-column frame, a Bag or an array."""
    if not hasattr(collection, "to_delayed"):
        raise TypeError(f"Pass a Dask Series or Bag, not a {type(collection).__name__}.")
    parts = collection.to_delayed()
    return list(parts.flat if hasattr(parts, "flat") else parts)


def later(function: Callable[..., Any], *arguments: Any) -> Any:
    """A task. Arguments that are not Dask's own are passed as they are."""
    from dask.delayed import delayed

    boxed = (each if is_distributed(each) else delayed(each, traverse=False) for each in arguments)
    return delayed(function, pure=False)(*boxed)


def shared(value: Any) -> Any:
    """One task that many depend on, so that the value goes to each worker once.

    Unlike scattered data, a task can be run again when the worker that holds it dies.
    """
    from dask.delayed import delayed

    return delayed(_Box(value).__call__, name="docterm-state", pure=False)()


def tree_sum(parts: list[Any]) -> Any:
    while len(parts) > 1:
        pairs = (parts[at : at + 2] for at in range(0, len(parts), 2))
        parts = [later(operator.add, *pair) if len(pair) == 2 else pair[0] for pair in pairs]
    return parts[0]


def map_rows(function: Callable[[Any, Any], Any], state: Any, documents: Any, empty: Any) -> Any:
    """A lazy array of `function(state, partition)`, with blocks like `empty`; a Bag if a list."""
    import dask.array
    import dask.bag

    sent = shared(state)
    blocks = [later(on_partition, function, sent, part) for part in delayed_parts(documents)]
    if isinstance(empty, list):
        return dask.bag.from_delayed(blocks)
    shape = (np.nan, *empty.shape[1:])
    return dask.array.concatenate([dask.array.from_delayed(b, shape, meta=empty) for b in blocks])


def on_partition(function: Callable[[Any, Any], Any], state: Any, partition: Any) -> Any:
    return function(state, _readable(partition))


def _readable(partition: Any) -> Any:
    """A Bag's partition may be an iterator, which can be neither sent nor read twice."""
    return list(partition) if isinstance(partition, Iterator) else partition


def remote_map(
    function: Callable[[Any, Any], Result], state: Any, items: Iterable[Any]
) -> Iterator[Result]:
    """`function(state, item)` for each item, in order, with only a few under way at a time."""
    from distributed import get_client

    client = get_client()
    sent = client.compute(shared(state))
    most_queued = _QUEUED_PER_THREAD * sum(client.nthreads().values())
    queued: deque[Any] = deque()
    for item in items:
        queued.append(client.submit(function, sent, item, pure=False))
        if len(queued) > most_queued:
            yield queued.popleft().result()
    while queued:
        yield queued.popleft().result()
