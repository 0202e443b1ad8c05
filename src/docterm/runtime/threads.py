"""Run kernels on a thread pool, keeping the order of their results.

A task may itself run tasks. They join the pool that it runs on, so a caller never has to divide its
threads among steps, and there are never more threads than the outermost call asked for.
"""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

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
    if threads == 1:
        return map(function, remaining)
    tasks = (partial(function, item) for item in remaining)
    return _results(tasks, threads, threads * _QUEUED_PER_THREAD)


def run_all(tasks: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """For tasks of unlike lengths: each starts, in order, as soon as a thread is free."""
    if len(tasks) < 2 or (threads := thread_count(n_jobs)) == 1:
        return [task() for task in tasks]
    return list(_results(tasks, threads, math.inf))


@contextmanager
def single_threaded() -> Iterator[None]:
    """Whatever runs inside keeps to this thread."""
    token = _running.set(_Call(_Pool(1), 0, deque()))
    try:
        yield
    finally:
        _running.reset(token)


class _Call(NamedTuple):
    pool: _Pool
    depth: int  # how many tasks it is made from within
    waiting: deque[tuple[Callable[[], Any], Future[Any]]]


_running: ContextVar[_Call | None] = ContextVar("docterm_call", default=None)


class _Pool:
    """The caller is one of the threads: one more than there are cores would stall the others."""

    def __init__(self, threads: int) -> None:
        self.changed, self.calls = threading.Condition(), dict[int, _Call]()
        self._unstarted, self._closed = threads - 1, Future[None]()
        self._threads: list[threading.Thread] = []

    def submit(self, call: _Call, task: Callable[[], Result]) -> Future[Result]:
        future = Future[Result]()
        with self.changed:
            self.calls[id(call)] = call
            call.waiting.append((task, future))
            self.changed.notify_all()
            if self._unstarted:
                self._unstarted -= 1
                arguments = self._closed, _Call(self, 0, deque())
                thread = threading.Thread(None, self.work_until, "docterm", arguments, daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def work_until(self, wanted: Future[Result], own: _Call) -> Result:
        """Run the call's own tasks, or else those of any call that is no further out."""
        while True:
            with self.changed:
                if wanted.done():
                    return wanted.result()
                if self._closed.done():  # after an error elsewhere
                    raise CancelledError
                calls = chain([own], self.calls.values())
                call = next((c for c in calls if c.waiting and c.depth >= own.depth), None)
                if call is None:
                    self.changed.wait()
                    continue
                task = call.waiting.popleft()
            self._run(call, *task)
            del task  # it holds a batch and its result

    def withdraw(self, call: _Call) -> None:
        with self.changed:
            call.waiting.clear()
            self.calls.pop(id(call), None)

    def close(self) -> None:
        with self.changed:
            self._closed.set_result(None)
            self.changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _run(self, call: _Call, task: Callable[[], Result], future: Future[Result]) -> None:
        token = _running.set(call)
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)
            with self.changed:
                while call.waiting:
                    call.waiting.pop()[1].set_exception(error)
            if isinstance(error, KeyboardInterrupt):
                raise
        finally:
            _running.reset(token)
            with self.changed:
                self.changed.notify_all()


def _results(tasks: Iterable[Callable[[], Result]], threads: int, ahead: float) -> Iterator[Result]:
    outer = _running.get()
    pool = outer.pool if outer else _Pool(threads)
    call, queued = _Call(pool, outer.depth + 1 if outer else 0, deque()), deque[Future[Result]]()
    try:
        for task in tasks:
            queued.append(pool.submit(call, task))
            if len(queued) > ahead:
                yield pool.work_until(queued.popleft(), call)
        while queued:
            yield pool.work_until(queued.popleft(), call)
    finally:
        pool.withdraw(call)
        if not outer:
            pool.close()
