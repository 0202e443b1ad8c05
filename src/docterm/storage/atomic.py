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
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/[^/]+/fd/\d+")


def is_stream(path: PathLike) -> bool:
    """Whether `path` is a pipe, a device or an open descriptor, none of which may be replaced."""
    path = Path(path).absolute()
    names = [path, path.readlink()] if path.is_symlink() else [path]
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    return is_special or any(_DESCRIPTOR.fullmatch(str(name)) for name in names)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends without an error."""
    if is_stream(path):
        # Appending keeps what a file behind a descriptor already holds, as after `>>`.
        with Path(path).open("ab") as stream:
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
