"""Replace a file in one step, so that a failure leaves the old one whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr)|/(?:dev|proc/self)/fd/(\d+)")


def is_stream(path: PathLike) -> bool:
    """Whether `path` is a pipe, a device or an open descriptor, none of which may be replaced."""
    path = Path(path)
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    return is_special or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    for name in [path.absolute(), path.readlink()] if path.is_symlink() else [path.absolute()]:
        if found := _DESCRIPTOR.fullmatch(str(name)):
            return int(found[2] or {"stdout": 1, "stderr": 2}[found[1]])
    return None


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends without an error."""
    if is_stream(path):
        # Opening a descriptor's name anew would erase what its file holds, as after `>>`.
        number = _descriptor(Path(path))
        with Path(path).open("wb") if number is None else os.fdopen(os.dup(number), "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist. Create it first.")
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
