"""Send batches that this process reads to a cluster, which then needs no access to the files."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from docterm.cluster.partitions import shared

Result = TypeVar("Result")

_QUEUED_PER_THREAD = 2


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
