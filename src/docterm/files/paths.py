"""Refuse a bad output path before the long work, not after it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from docterm.storage.atomic import PathLike, is_stream

_NOT_MODELS = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".txt", ".gz", ".npz")


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Each output must be a file that can be written, and no input or other output."""
    read = [Path(path) for path in inputs if path is not None]
    taken = set()
    for output in outputs:
        if output is None:
            continue
        path = Path(output)
        if os.fspath(output) == "-":
            raise ValueError("This output cannot go to standard output. Name a file for it.")
        if path.is_dir():
            raise IsADirectoryError(f"Cannot write {path}: it is a folder. Name a file.")
        if not is_stream(path):
            check_parent(path)
        for each in read:
            if path.is_file() and each.is_file() and each.samefile(path):
                raise ValueError(
                    f"The output {path} would overwrite the input {each}. Choose another name."
                )
        if path.resolve() in taken:
            raise ValueError(f"Two outputs would be written to {path}. Give each its own name.")
        taken.add(path.resolve())


def check_parent(path: Path) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"Cannot write {path}: its folder is read-only. Choose another.")


def check_suffix(path: PathLike | None, what: str, suffixes: Sequence[str]) -> None:
    if path is not None and Path(path).suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {what} to {path}. End the name in {' or '.join(suffixes)}.")


def check_model_name(path: PathLike | None) -> None:
    """Any name will do, but one like a table's is a mix-up of two options."""
    if path is not None and Path(path).suffix.lower() in _NOT_MODELS:
        raise ValueError(f"{path} is a name for data, not for a model file. End it in .docterm.")
