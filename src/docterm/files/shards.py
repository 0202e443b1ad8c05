"""Cut a stream of rows into shards, in a folder that is replaced as a whole."""

import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from docterm.counts.matrix import Matrix
from docterm.files.paths import check_parent
from docterm.storage.atomic import PathLike

TERMS_FILE = "_terms.txt"  # readers of a Parquet folder skip a name that starts with `_`
_OWN_FILE = re.compile(rf"part-\d+\.(npz|parquet)|{re.escape(TERMS_FILE)}")


def shard_name(number: int, format: str) -> str:
    return f"part-{number:06d}.{format}"


def shards(blocks: Iterable[Matrix], rows: int) -> Iterator[Iterator[Matrix]]:
    """The blocks of each shard. Use one shard up before taking the next."""
    for _, pieces in groupby(_numbered_pieces(blocks, rows), itemgetter(0)):
        yield map(itemgetter(1), pieces)


def check_shard_folder(folder: Path, others: Iterable[PathLike | None]) -> None:
    """The folder will be replaced, so it may hold nothing but earlier shards."""
    check_parent(folder)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, and shards need a folder. Choose another name.")
    held = sorted(folder.iterdir()) if folder.exists() else []
    strangers = [path for path in held if not _OWN_FILE.fullmatch(path.name) or path.is_dir()]
    inside = folder.resolve()
    strangers += [Path(p) for p in others if p and Path(p).resolve().is_relative_to(inside)]
    if strangers:
        raise ValueError(
            f"The shards replace the whole folder {folder}, and {strangers[0].name} would be lost "
            "with it. Give the shards a folder of their own."
        )


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` if the block ends without an error."""
    target = folder.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    old = draft.with_suffix(".old")
    try:
        draft.mkdir()
        yield draft
        check_shard_folder(target, ())  # something may have been put there meanwhile
        if target.exists():
            shutil.copymode(target, draft)
            target.rename(old)
        draft.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _numbered_pieces(blocks: Iterable[Matrix], rows: int) -> Iterator[tuple[int, Matrix]]:
    done = 0
    for block in blocks:
        start = 0
        while start < block.height:
            stop = min(block.height, start + rows - done % rows)
            indptr = block.indptr[start : stop + 1]
            entries = slice(indptr[0], indptr[-1])
            piece = indptr - indptr[0], block.indices[entries], block.data[entries]
            yield done // rows, Matrix(*piece, block.width)
            done, start = done + stop - start, stop
