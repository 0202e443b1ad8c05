"""Turn a path, glob, folder or `-` into files whose bytes can be read more than once."""

import glob
import gzip
import os
import sys
import tempfile
import weakref
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from docterm.runtime import limits

BATCH_BYTES = 4 * 2**20
_GZIP_SIGNATURE = b"\x1f\x8b"
_SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "_success", "_metadata"}


class EmptyFileError(ValueError):
    """A file with nothing in it, which is harmless among other files."""


class Notes(list[str]):
    """Things to say aloud, each once however often the data is read."""

    def add(self, note: str) -> None:
        if note not in self:
            self.append(note)


@dataclass
class Source:
    """One input file. `name` is what messages call it."""

    path: Path
    name: str
    encoding: str | None = None
    notes: Notes = field(default_factory=Notes)

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def note(self, message: str) -> None:
        self.notes.add(f"{self.name}: {message}")

    def error(self, message: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.name}{'' if line is None else f', line {line}'}: {message}")

    def chunks(self, size: int = BATCH_BYTES) -> Iterator[bytes]:
        """The file's bytes, inflated if it is gzip."""
        if not self._is_packed():
            with self.path.open("rb") as file:
                yield from iter(partial(file.read, size), b"")
            return
        is_measured = False
        for chunk, is_suspect in self._inflated(size):
            if is_suspect and not is_measured:  # inflating alone reaches the limit far sooner
                deque(self._inflated(BATCH_BYTES), maxlen=0)
                is_measured = True
            yield chunk

    def _is_packed(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == _GZIP_SIGNATURE

    def _inflated(self, size: int) -> Iterator[tuple[bytes, bool]]:
        try:
            with self.path.open("rb") as file, gzip.open(file) as inflated:
                while chunk := inflated.read(size):
                    is_suspect = inflated.tell() > limits.MAX_INFLATION * file.tell()
                    if is_suspect and inflated.tell() > limits.MAX_DOCUMENT_BYTES:
                        raise self.error(
                            f"it inflates to over {limits.MAX_INFLATION} times its size, "
                            "which is the limit. If it is real data, unpack it first."
                        )
                    yield chunk, is_suspect
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(
                f"the gzip data is damaged or cut off ({error}). Get a new copy."
            ) from None

    def unpack(self) -> None:
        """Make `path` a plain file, for the formats that are read out of order."""
        if self._is_packed():
            self.spool(self.chunks())

    def spool(self, chunks: Iterable[bytes]) -> None:
        """Keep the bytes in a temporary file for as long as this source lives."""
        descriptor, name = tempfile.mkstemp(prefix="docterm-")
        weakref.finalize(self, Path(name).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(chunks)
        self.path = Path(name)


def find_sources(name: str, encoding: str | None, notes: Notes) -> list[Source]:
    if name == "-":
        source = Source(Path(), "standard input", encoding, notes)
        source.spool(iter(partial(sys.stdin.buffer.read, BATCH_BYTES), b""))
        return [source]
    sources = [Source(path, str(path), encoding, notes) for path in _find_files(name)]
    for source in sources:
        if not source.path.is_file():  # a pipe can be read only once
            with source.path.open("rb") as pipe:
                source.spool(iter(partial(pipe.read, BATCH_BYTES), b""))
    return sources


def _find_files(name: str) -> list[Path]:
    path = Path(name)
    if name and path.is_dir():
        if files := sorted(_visible_files(path)):
            return files
        raise ValueError(f"{name}: the folder is empty. Name a file, or a folder that has some.")
    if name and os.path.exists(name):  # noqa: PTH110 (Path.exists raises on a very long name)
        return [path]
    matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (may be absolute)
    if files := sorted(match for match in matches if match.is_file()):
        return files
    problem = "No file matches" if glob.has_magic(name) else "There is no file or folder"
    raise FileNotFoundError(f"{problem} {name!r}. Check the name and the current folder.")


def _visible_files(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in parents:  # a link back up the tree
        return
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")) or path.name.lower() in _SYSTEM_FILES:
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
