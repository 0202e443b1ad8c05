"""Every Numba setting: how kernels are compiled, and where they are cached."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (docterm[\w.]*) import (\w*)", re.MULTILINE)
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
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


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


class _SharedCache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba first registers all that it could compile, which takes a third of a second and
        # which kernels without its runtime do not need.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        # Two processes that save at once could pair one's index with the other's code. A full
        # disk only means compiling again next time.
        with suppress(OSError), FileLock(Path(self.cache_path) / "lock"):
            super().save_overload(signature, compiled)


def _cached(function: Function, fastmath: bool | set[str]) -> Function:
    dispatcher = numba.njit(**_OPTIONS, fastmath=fastmath)(function)
    users_folder = numba.config.CACHE_DIR
    root = os.environ.get("DOCTERM_CACHE_DIR") or users_folder
    folder = Path(root or platformdirs.user_cache_dir("docterm"))
    numba.config.CACHE_DIR = str(folder / _fingerprint(function.__module__))
    try:
        # Only this folder is keyed on the callees, so without it there is no cache at all.
        with suppress(RuntimeError):
            shared = _SharedCache(function)
            if Path(shared.cache_path).is_relative_to(folder):
                dispatcher._cache = shared
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, dispatcher)


@cache
def _fingerprint(module: str) -> str:
    """Digest a module and all that it imports from docterm; Numba checks only the one file."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if path.exists():
        source = path.read_text("utf-8")
        digest.update(source.encode())
        for parent, name in _IMPORT.findall(source):
            # The name may itself be a module.
            inner = _fingerprint(f"{parent}.{name}") if name.islower() else ""
            digest.update(f"{_fingerprint(parent)}{inner}".encode())
    return digest.hexdigest()[:16]
