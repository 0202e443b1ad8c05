"""Turn a path, glob, folder, zip or `-` into files whose bytes can be read more than once."""

import bz2
import glob
import gzip
import lzma
import os
import re
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from docterm.files.request import Notes, Request
from docterm.runtime import limits

BATCH_BYTES = 4 * 2**20
DAMAGE = (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
}
_SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


class EmptyFileError(ValueError):
    """A file with nothing in it, which is harmless among other files."""


@dataclass
class Source:
    """An input file, or the folder or glob that stands for several.

    Errors call it `name`. Notes are copied into reports that others read, so they use
    `short_name`, which has none of this machine's folders. `place` is its path within a folder.
    """

    path: Path
    name: str
    short_name: str
    request: Request
    place: PurePath | None = None
    encoding: str | None = None
    is_in_archive: bool = False
    _state: tuple[int, ...] | None = None

    @property
    def suffix(self) -> str:
        return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", self.name.lower())).suffix

    def apart(self) -> "Source":
        """The same file with notes of its own, for a caller that chooses which to pass on."""
        return replace(self, request=replace(self.request, notes=Notes()))

    def note(self, message: str, warn: bool = True) -> None:
        self.request.notes.add(f"{self.short_name}: {message}", warn)

    def error(self, message: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.name}{'' if line is None else f', line {line}'}: {message}")

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The file as it is stored, which must not change from its first reading to its last."""
        with self.path.open("rb") as file:
            self._check_state(file)
            with open(file.fileno(), "rb", closefd=False) as view:  # Arrow closes what it reads
                yield view
            self._check_state(file)

    def chunks(self, size: int = BATCH_BYTES) -> Iterator[bytes]:
        """The file's bytes, inflated if they are packed."""
        is_measured = False
        for chunk, is_suspect in self._inflated(size):
            if is_suspect and not is_measured:  # inflating alone reaches the limit far sooner
                deque(self._inflated(BATCH_BYTES), maxlen=0)
                is_measured = True
            yield chunk

    def unpack(self) -> None:
        """Make `path` a plain file, for the formats that are read out of order."""
        with self.opened() as file:
            is_packed = _unpacker(file) is not None
        if is_packed:
            self.spool(self.chunks())

    def spool(self, chunks: Iterable[bytes]) -> None:
        """Keep the bytes in a temporary file for as long as this source lives."""
        descriptor, name = tempfile.mkstemp(prefix="docterm-")
        weakref.finalize(self, Path(name).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(chunks)
        self.path, self._state = Path(name), None

    def check_inflation(self, inflated: int, packed: int) -> bool:
        """Refuse data that inflates past the limit, and tell whether it is on its way there."""
        is_suspect = inflated > limits.MAX_INFLATION * packed
        if is_suspect and inflated > limits.MAX_DOCUMENT_BYTES:
            raise self.error(
                f"it inflates to over {limits.MAX_INFLATION} times its size, which is the limit. "
                "If it is real data, unpack it first."
            )
        return is_suspect

    def damaged(self, error: Exception) -> ValueError:
        cause = str(error).strip().partition("\n")[0]
        return self.error(f"it is damaged, cut off or encrypted ({cause}). Get a new copy.")

    def _inflated(self, size: int) -> Iterator[tuple[bytes, bool]]:
        with self.opened() as file:
            unpacker, total = _unpacker(file), 0
            stream = unpacker(file) if unpacker else file
            try:
                while chunk := stream.read(size):
                    total += len(chunk)
                    yield chunk, self.check_inflation(total, file.tell())
            except DAMAGE as error:
                raise self.damaged(error) from None

    def _check_state(self, file: IO[bytes]) -> None:
        status = os.fstat(file.fileno())
        state = status.st_ino, status.st_size, status.st_mtime_ns
        self._state = self._state or state
        if state != self._state:
            raise self.error("it changed while it was being read. Run again once it is complete.")


def _unpacker(file: IO[bytes]) -> Callable[[IO[bytes]], Any] | None:
    start = file.read(8)
    file.seek(0)
    return next((unpack for mark, unpack in _UNPACKERS.items() if re.match(mark, start)), None)


def find_sources(name: str, request: Request) -> tuple[Source, list[Source]]:
    """What the caller named, and the files behind it."""
    path = Path(name)
    whole = Source(path, name, Path(os.path.abspath(name)).name, request)  # noqa: PTH100

    def member(file: Path, folder: Path) -> Source:
        place = file.relative_to(folder)
        return Source(file, str(file), place.as_posix(), request, place if folder == path else None)

    if name == "-":
        source = Source(path, "standard input", "standard input", request)
        source.spool(iter(partial(sys.stdin.buffer.read, BATCH_BYTES), b""))
        return source, [source]
    if name and os.path.isdir(name):  # noqa: PTH112 (Path's tests raise on a very long name)
        if files := sorted(_visible_files(path)):
            return whole, [member(file, path) for file in files]
        raise ValueError(f"{name}: the folder is empty. Name a file, or a folder that has some.")
    if name and os.path.exists(name):  # noqa: PTH110
        if not path.is_file():  # a pipe can be read only once
            with path.open("rb") as pipe:
                whole.spool(iter(partial(pipe.read, BATCH_BYTES), b""))
        return whole, [whole]
    matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (may be absolute)
    if files := sorted(match for match in matches if match.is_file()):
        root = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
        return whole, [member(file, root) for file in files]
    problem = "No file matches" if glob.has_magic(name) else "There is no file or folder"
    raise FileNotFoundError(f"{problem} {name!r}. Check the name and the current folder.")


def unzipped(source: Source) -> list[Source] | None:
    """The files of a zip archive, or None if the archive is an office document."""
    source.unpack()
    try:
        with source.opened() as file, zipfile.ZipFile(file) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None
            size = sum(member.file_size for member in archive.infolist())
            source.check_inflation(size, source.path.stat().st_size)
            paths = {name: Path(name).parts for name in sorted(archive.namelist())}
            names = [n for n in paths if not n.endswith("/") and not any(map(_is_hidden, paths[n]))]
            data = [name for name in names if not is_about(paths[name][-1])]
            if len(data) == 1 < len(names):
                source.note(f"read {paths[data[0]][-1]}, and left out the files that describe it.")
                names = data
            folders = [paths[name][:-1] for name in names]
            zipped_folder = os.path.commonprefix(folders)  # noqa: RUF071 (these are parts)
            members = []
            for name in names:
                place = PurePath(*paths[name][len(zipped_folder) :]) if names[1:] else None
                inner = f"{source.name}/{name}", f"{source.short_name}/{place or paths[name][-1]}"
                members.append(Source(Path(), *inner, source.request, place, is_in_archive=True))
                with archive.open(name) as member:
                    members[-1].spool(iter(partial(member.read, BATCH_BYTES), b""))
    except (*DAMAGE, UnicodeError) as error:
        raise source.damaged(error) from None
    if not members:
        raise EmptyFileError(f"{source.name}: the archive is empty.")
    return members


def is_about(name: str) -> bool:
    """Whether a file only describes the data beside it."""
    return name.lower().startswith(("readme", "license", "licence"))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def _visible_files(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in parents:  # a link back up the tree
        return
    for path in folder.iterdir():
        if _is_hidden(path.name):
            continue
        if path.is_dir():
            yield from _visible_files(path, (*parents, real))
        elif path.is_file():
            yield path


def too_long(what: str) -> str:
    return (
        f"{what} is larger than the limit of {limits.MAX_DOCUMENT_BYTES // 2**20} MiB for one "
        "document. Split it into smaller documents."
    )
