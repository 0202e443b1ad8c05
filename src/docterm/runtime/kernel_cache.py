"""Compiled kernels on disk: one checksummed file for each kernel, signature and processor.

Numba's own cache must be writable to be read, is tied to where the package is installed, ignores
changes to a kernel's callees, and fails for good on a damaged file.
"""

import hashlib
import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (docterm[\w.]*) import (\w*)", re.MULTILINE)
_CHECKSUM_BYTES = 32


def cache_folder() -> Path | None:
    """`None` for a user with no home, unless the environment names a folder."""
    if chosen := os.environ.get("DOCTERM_CACHE_DIR") or numba.config.CACHE_DIR:
        return Path(chosen).absolute()
    with suppress(RuntimeError, KeyError):
        if (folder := Path(platformdirs.user_cache_dir("docterm"))).is_absolute():
            return folder
    return None


def keep_on_disk(dispatcher: Any) -> None:
    """Cache what a Numba dispatcher compiles, if there is a folder and the source can be read."""
    folder, function = cache_folder(), dispatcher.py_func
    if folder and _source_of(function.__module__).exists():
        name = f"{function.__module__}.{function.__qualname__}"
        inner = getattr(dispatcher, "_cache", None)
        dispatcher._cache = _KernelCache(folder / _fingerprint(function.__module__), name, inner)


class _KernelCache:
    """Stands in for Numba's private cache. Whatever goes wrong here only means compiling again."""

    def __init__(self, folder: Path, name: str, numbas_own: Any) -> None:
        self._folder, self._name, self._numbas_own = folder, name, numbas_own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numbas_own, name)

    def load_overload(self, *arguments: Any, **_: Any) -> Any:
        with suppress(Exception):
            from numba.core.compiler import CompileResult

            signature, context = arguments
            content = self._path(signature, context.codegen()).read_bytes()
            checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if hashlib.sha256(pickled).digest() == checksum:
                # Numba's cache first registers all that Numba could compile, which takes a third
                # of a second and which kernels without its runtime do not need.
                return CompileResult._rebuild(context, *pickle.loads(pickled))
        return None

    def save_overload(self, *arguments: Any, **_: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            signature, compiled = arguments
            if not compiled.library.has_dynamic_globals:  # addresses hold only in this process
                pickled = dumps(compiled._reduce())
                self._folder.mkdir(parents=True, exist_ok=True)
                # The checksum also covers a reader, or a second writer, that comes too early.
                content = hashlib.sha256(pickled).digest() + pickled
                self._path(signature, compiled.codegen).write_bytes(content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()
        return self._folder / f"{self._name}-{variant[:16]}.nbc"


def _source_of(module: str) -> Path:
    return _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _fingerprint(module: str) -> str:
    """Digest a module, all that it imports from docterm, and the compiler."""
    compiler = numba.__version__, sys.implementation.cache_tag, bool(numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(compiler).encode())
    if (path := _source_of(module)).exists():
        source = path.read_text("utf-8")
        digest.update(source.encode())
        for parent, name in _IMPORT.findall(source):
            # The name may itself be a module.
            inner = _fingerprint(f"{parent}.{name}") if name.islower() else ""
            digest.update(f"{_fingerprint(parent)}{inner}".encode())
    return digest.hexdigest()[:16]
