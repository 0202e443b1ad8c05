"""Whether a table's column holds text, categories or numbers: by its type and its contents."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from docterm.model.blocks.cells import NotANumberError, name_of, read_numbers
from docterm.schema.cells import is_missing

TEXT, CATEGORY, NUMBER = "text", "category", "number"
_LONGEST_CATEGORY, _MOST_CATEGORY_WORDS = 40, 3  # on average, in bytes and in words
_NEARLY_ALL = 0.98
_CODE = re.compile(r"0\d+")  # such as a postcode


def kind_of(column: str, cells: list[Any], is_categorical: bool) -> str:
    """`is_categorical` says that the column's type is. Texts are often stored so too."""
    present = [cell for cell in cells if not is_missing(cell)]
    if nested := [c for c in present if isinstance(c, list | tuple | dict | set | np.ndarray)]:
        raise TypeError(
            f"The column {column!r} holds a {type(nested[0]).__name__}, not a text, a category or "
            "a number. Join each cell into one text, or leave the column out."
        )
    if all(isinstance(cell, bool | np.bool_) for cell in present):
        return CATEGORY
    if _are_numbers(present):
        return CATEGORY if is_categorical else NUMBER
    if not any(isinstance(cell, str | bytes) for cell in present):
        return CATEGORY
    names = [name for name in map(name_of, present) if name]
    size = sum(len(name.encode("utf-8", "replace")) for name in names) / max(len(names), 1)
    is_short = size <= _LONGEST_CATEGORY and mean_words(names) <= _MOST_CATEGORY_WORDS
    is_category = is_short and 2 * len(set(names)) <= len(names) + 2
    return CATEGORY if is_category else TEXT


def _are_numbers(cells: list[Any]) -> bool:
    """A stray word among many numbers is a mistake, which reading the column then names."""
    written = [cell for cell in cells if isinstance(cell, str)]
    if any(map(_CODE.fullmatch, written)):
        return False
    with suppress(NotANumberError):
        return bool(np.isfinite(read_numbers(cells, "")).any())
    distinct, strays = set(cells), 0
    for cell in distinct:
        try:
            read_numbers([cell], "")
        except NotANumberError:
            strays += 1
            if strays > (1 - _NEARLY_ALL) * len(distinct):
                return False
    return True


def mean_words(cells: list[Any]) -> float:
    lengths = [cell.count(" ") + 1 for cell in cells if isinstance(cell, str) and cell]
    return max(sum(lengths) / max(len(lengths), 1), 1)
