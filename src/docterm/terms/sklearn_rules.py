"""scikit-learn's rules as character tables: this Python's `str.lower`, NFKD and `\\w`."""

import re
import unicodedata
from functools import cache

import numpy as np

from docterm.terms import characters as c
from docterm.terms.characters import CharacterTables
from docterm.terms.unicode_data import changed_by, matching
from docterm.terms.utf8 import CODE_POINTS

TOKEN_PATTERN = r"(?u)\b\w\w+\b"


@cache
def sklearn_tables(lowercase: bool, strip_accents: str | None) -> CharacterTables:
    def fold(text: str) -> str:
        text = text.lower() if lowercase else text
        if not strip_accents:
            return text
        text = unicodedata.normalize("NFKD", text)
        return "".join(part for part in text if not unicodedata.combining(part))

    entries = np.zeros(CODE_POINTS, np.uint32)
    entries[matching(re.compile(r"\s+"))] = c.SPACE
    entries[matching(re.compile(r"\w+"))] = c.LETTER
    folds = {ord(character): fold(character) for character in changed_by(fold)}
    if strip_accents == "ascii":
        kept = {point: text.encode("ascii", "ignore").decode() for point, text in folds.items()}
        folds = {0x80: ""} | {point: text for point, text in kept.items() if text}
        dropped = np.arange(CODE_POINTS) >= 0x80
        dropped[list(folds)] = False
        entries[dropped] |= 1 << c.FOLD_SHIFT  # the first fold is the empty text
    elif lowercase:
        entries[ord("Σ")] = c.FINAL_SIGMA
        for point in _case_candidates():
            entries[point] |= _case_flag(chr(point))
    return CharacterTables.build(entries, folds, {})


def _case_candidates() -> list[int]:
    import regex

    # A superset: this library's Unicode version may differ from Python's.
    found = matching(regex.compile(r"[\p{Cased}\p{Case_Ignorable}\p{M}\p{Cf}\u0295]+"))
    return list(np.flatnonzero(found).tolist())


def _case_flag(character: str) -> int:
    """Python does not publish the properties that decide a final sigma, so ask `lower` itself."""
    if f"{character}Σ".lower().endswith("ς"):
        return c.CASED
    return c.CASE_IGNORABLE if f"a{character}Σ".lower().endswith("ς") else 0
