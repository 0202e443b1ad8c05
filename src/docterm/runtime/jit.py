"""Every Numba setting: how kernels are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.types.misc import unliteral

from docterm.runtime.kernel_cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, but it counts no references in its loops and
# compiles faster. Callers pass the output arrays in.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_REORDERED_SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, fastmath=False)


def summing_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered, so that they use SIMD."""
    return _cached(function, fastmath=_REORDERED_SUMS)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def pasted(function: Function) -> Function:
    """A part of a kernel that calls other kernels, which `inline` would optimise once more."""
    return cast(Function, _dispatcher(function, inline="always"))


class Call(partial[Any]):
    """A kernel with its arguments."""

    def entry_point(self) -> Callable[..., Any]:
        """The kernel for just these types, which it trusts. Checking takes longer than a text."""
        kernel: Any = self.func
        return kernel.compile(tuple(map(numba.typeof, self.args)))  # type: ignore[no-any-return]

    def direct(self) -> Callable[[], Any]:
        """The same call, to be made many times."""
        return partial(self.entry_point(), *self.args)


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` whenever a kernel is about to be compiled rather than loaded."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            callback()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _cached(function: Function, fastmath: bool | set[str]) -> Function:
    dispatcher = _dispatcher(function, fastmath=fastmath)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    jit = numba.njit(**_OPTIONS, **options)
    if numba.config.DISABLE_JIT:
        # Kernels use machine instructions, so they cannot run as Python. Others' functions do.
        dispatcher = _jit_enabled()(jit)(function)
        dispatcher.compile = _jit_enabled()(dispatcher.compile)
    else:
        dispatcher = jit(function)
    # Numba would compile it again for each constant that a kernel calls it with.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: resolve([*map(unliteral, types)], named)
    return dispatcher


@contextmanager
def _jit_enabled() -> Iterator[None]:
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled
