"""Ask the Unicode database about every character at once."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.terms.utf8 import CODE_POINTS

# Planes 4 to 13 are unassigned, and 15 and 16 are for private use.
_POINTS = np.r_[0:0x40000, 0xE0000:0xE1000].astype("<u4")
_BLOCK = 128


def matching(pattern: Any) -> Array:
    """Which code points lie in a match of the compiled pattern, run over all of them in order."""
    found = np.zeros(CODE_POINTS, bool)
    for match in pattern.finditer(_all_characters()):
        found[_POINTS[match.start()] : _POINTS[match.end() - 1] + 1] = True
    return found


@lru_cache(maxsize=256)
def runs_of(characters: str, flags: int) -> Array:
    """Where each run of code points that `re` finds in a set starts, and where it ends."""
    every = str(np.arange(CODE_POINTS, dtype="<u4").data, "utf-32-le", "surrogatepass")
    runs = [match.span() for match in re.finditer(f"{characters}+", every, flags)]
    return np.array(runs, np.int64).ravel()


def changed_by(function: Callable[[str], str]) -> Iterator[str]:
    """The characters that `function` changes. Most blocks have none, and are passed over whole."""
    characters = _all_characters()
    for start in range(0, len(characters), _BLOCK):
        block = characters[start : start + _BLOCK]
        if function(block) != block:
            yield from (character for character in block if function(character) != character)


def decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@cache
def _all_characters() -> str:
    return str(_POINTS.tobytes(), "utf-32-le", "surrogatepass")
