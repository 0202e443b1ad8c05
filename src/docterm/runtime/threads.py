"""Run kernels on a thread pool, keeping the order of their results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, wraps
from itertools import chain, islice
from numbers import Integral
from threading import Lock
from typing import Any, Generic, TypeVar, cast

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_THREAD = 4
_WORTH_THREADS = 20_000


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every usable core, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs={n_jobs!r} is not a thread count. Use None for all cores.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    # Numba counts the cores that this process may use, and joblib lowers that in its workers.
    return max(1, int(numba.config.NUMBA_NUM_THREADS) + 1 + (n_jobs or -1))


def threads_for(terms: int, n_jobs: int | None) -> int | None:
    """`n_jobs`, unless a step over so few terms would end before a thread had started."""
    return n_jobs if terms >= _WORTH_THREADS else 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Like `map`, on threads, reading only a few items ahead.

    `items` is read on the calling thread, so a user's generator or callable never runs on
    another. The pool lives for one call, which keeps `fork` safe.
    """
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        return map(function, first)
    remaining, threads = chain(iter(first), remaining), thread_count(n_jobs)
    return map(function, remaining) if threads == 1 else _pooled(function, remaining, threads)


def _pooled(
    function: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    # The caller is one of the threads: one more than there are cores would stall the others.
    pool = ThreadPoolExecutor(threads - 1, thread_name_prefix="docterm")
    queued: deque[_Task[Item, Result]] = deque()

    def oldest_result() -> Result:
        for task in queued:
            if queued[0].future.done():
                break
            task.run_here_unless_started()
        return queued.popleft().future.result()

    try:
        for item in items:
            queued.append(_Task(pool, function, item))
            if len(queued) > threads * _QUEUED_PER_THREAD:
                yield oldest_result()
        while queued:
            yield oldest_result()
    finally:
        pool.shutdown(cancel_futures=True)


class _Task(Generic[Item, Result]):
    def __init__(
        self, pool: ThreadPoolExecutor, function: Callable[[Item], Result], item: Item
    ) -> None:
        self._run = partial(function, item)
        self.future = pool.submit(self._run)

    def run_here_unless_started(self) -> None:
        if self.future.cancel():
            self.future = Future()
            self.future.set_result(self._run())


def once(method: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """Keep a method's result. A thread that asks while another works it out waits for that."""
    lock_name, result_name = f"_{method.__name__}_lock", f"_{method.__name__}_result"

    @wraps(method)
    def kept(self: Any) -> Result:
        with vars(self).setdefault(lock_name, Lock()):
            if result_name not in vars(self):
                vars(self)[result_name] = method(self)
        return cast(Result, vars(self)[result_name])

    return kept


def run_all(tasks: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """For tasks of unlike lengths. They start in order, so one may wait for an earlier one."""
    waiting, results = enumerate(tasks), {}

    def work(_: int) -> None:
        try:
            for place, task in waiting:
                results[place] = task()
        finally:
            deque(waiting, 0)  # after an error, no thread starts another

    list(ordered_map(work, range(min(thread_count(n_jobs), len(tasks))), n_jobs))
    return [results[place] for place in range(len(tasks))]
