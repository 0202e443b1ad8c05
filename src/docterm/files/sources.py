"""Turn a path, glob, folder, zip or `-` into files whose bytes can be read more than once."""

import glob
import os
import re
import sys
import tempfile
import unicodedata
import weakref
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO

from docterm.files.packing import DAMAGE, is_packed, read_chunks
from docterm.files.request import Notes, Request
from docterm.runtime import limits

BATCH_BYTES = 4 * 2**20
_SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


class EmptyFileError(ValueError):
    """A file with nothing in it, which is harmless among other files."""


@dataclass
class Source:
    """An input file, or the folder or glob that stands for several.

    Errors call it `name`. Notes are copied into reports that others read, so they call it by its
    `place`: its base name, or its path within the folder, glob or archive that was named.
    """

    path: Path
    name: str
    place: PurePath
    request: Request
    is_in_folder: bool = False
    is_in_archive: bool = False
    encoding: str | None = None
    _state: tuple[int, ...] | None = None

    @property
    def suffix(self) -> str:
        return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", self.name.lower())).suffix

    def apart(self) -> "Source":
        """The same file with notes of its own, for a caller that chooses which to pass on."""
        return replace(self, request=replace(self.request, notes=Notes()))

    def note(self, message: str, warn: bool = True) -> None:
        self.request.notes.add(f"{self.place.as_posix()}: {message}", warn)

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
            start = file.read(8)
        if is_packed(start):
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

    def damaged(self, error: BaseException) -> ValueError:
        cause = str(error).strip().partition("\n")[0]
        return self.error(f"it is damaged, cut off or encrypted ({cause}). Get a new copy.")

    def _inflated(self, size: int) -> Iterator[tuple[bytes, bool]]:
        with self.opened() as file:
            total = 0
            try:
                for chunk in read_chunks(file, size):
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


def find_sources(name: str, request: Request) -> tuple[Source, list[Source]]:
    """What the caller named, and the files behind it."""
    path = Path(name)
    whole = Source(path, name, PurePath(path.absolute().name), request)
    if name == "-":
        whole = Source(path, "standard input", PurePath("standard input"), request)
        whole.spool(_raw_chunks(sys.stdin.buffer))
        return whole, [whole]
    if name and os.path.isdir(name):  # noqa: PTH112 (Path's tests raise on a very long name)
        if files := sorted(_visible_files(path)):
            return whole, [Source(f, str(f), f.relative_to(path), request, True) for f in files]
        raise whole.error("the folder is empty. Name a file, or a folder that has some.")
    if name and os.path.exists(name):  # noqa: PTH110
        if not path.is_file():  # a pipe can be read only once
            with path.open("rb") as pipe:
                whole.spool(_raw_chunks(pipe))
        return whole, [whole]
    matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (may be absolute)
    if files := sorted(match for match in matches if match.is_file()):
        # A folder such as `label=bug` holds a column, so it stays in each file's place.
        root = next(p for p in path.parents if not glob.has_magic(str(p)) and "=" not in p.name)
        return whole, [Source(file, str(file), file.relative_to(root), request) for file in files]
    problem = "No file matches" if glob.has_magic(name) else "There is no file or folder"
    raise FileNotFoundError(f"{problem} {name!r}. Check the name and the current folder.")


def unzipped(source: Source) -> list[Source] | None:
    """The files of a zip archive, or None if the archive is an office document."""
    source.unpack()
    try:
        with source.opened() as file, zipfile.ZipFile(file) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None
            size = sum(entry.file_size for entry in archive.infolist())
            source.check_inflation(size, source.path.stat().st_size)
            entries = {_path_of(each): each for each in archive.infolist() if not each.is_dir()}
            paths = sorted(path for path in entries if not any(map(_is_hidden, path.parts)))
            data = [path for path in paths if not is_about(path.name)]
            if len(data) == 1 < len(paths):
                source.note(f"read {data[0].name}, and left out the files that describe it.")
                paths = data
            depth = len(os.path.commonprefix([p.parts[:-1] for p in paths]))  # noqa: RUF071
            members = []
            for path in paths:
                name, place = f"{source.name}/{path.as_posix()}", PurePath(*path.parts[depth:])
                members.append(Source(Path(), name, place, source.request, len(paths) > 1, True))
                with archive.open(entries[path]) as member:
                    members[-1].spool(_raw_chunks(member))
    except (*DAMAGE, UnicodeError) as error:
        raise source.damaged(error) from None
    if not members:
        raise EmptyFileError(f"{source.name}: the archive is empty.")
    return members


def _path_of(entry: zipfile.ZipInfo) -> PurePath:
    """macOS and `zip` write UTF-8 without saying so, and macOS parts letters from their accents."""
    name = entry.filename
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return PurePath(unicodedata.normalize("NFC", name))


def _raw_chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BATCH_BYTES), b"")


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
