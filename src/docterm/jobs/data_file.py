"""A data file, with the user's choices of how to read it."""

from collections.abc import Sequence
from dataclasses import dataclass

from docterm.storage.atomic import PathLike


@dataclass(frozen=True)
class DataFile:
    """`path` is a file, a folder, a glob or `-`.

    `text`, `label`, `encoding`, `sheet` and `header` are as for `docterm.read`.
    """

    path: PathLike
    text: Sequence[str | int] | str | None = None
    label: str | int | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: int | None = None  # a row number from 1, or False for no header
