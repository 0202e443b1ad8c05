"""Where a phrase may start and end."""

import re

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import kernel
from docterm.terms.characters import (
    DIGIT,
    KIND,
    LETTER,
    MARK,
    SEPARATOR,
    SPACE,
    UNSPACED,
    CharacterTables,
)
from docterm.terms.spans import Spans
from docterm.terms.utf8 import decode

_ALPHABETS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Myanmar, Khmer
NEVER_FIRST = frozenset("ะาำๆฯະາຳໆーっッゃゅょャュョァィゥェォ々")
NEVER_LAST = frozenset("เแโใไัเແໂໃໄເັ\u17d2\u1039")
_INSIDE_WORDS = tuple(map(ord, "-'’./&,"))
# What makes one written word of two of the analyzer's: sci-fi, it's, AT&T, U.S and C++.
JOINT = re.compile(r"[-‐'’&]|(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=[A-Za-z])(?:\+\+|#)(?!\w)")
_LONGEST_WORD = 30
_NEWLINE, _COMMA, _ZERO, _NINE = b"\n,09"


def kind_of(character: str, tables: CharacterTables) -> int:
    return int(tables.entries[ord(character)] & KIND)


def is_unspaced(text: str, tables: CharacterTables) -> bool:
    return any(kind_of(character, tables) == UNSPACED for character in text)


def is_alphabetic(unspaced: str) -> bool:
    """Whether a character is only a sound, as in Thai, or has a meaning, as in Chinese."""
    return bool(_ALPHABETS.match(unspaced))


def may_start(character: str, tables: CharacterTables) -> bool:
    return character not in NEVER_FIRST and kind_of(character, tables) != MARK


def may_end(character: str) -> bool:
    return character not in NEVER_LAST


def recomposed(folded: str) -> str:
    """Folding splits the Thai and Lao vowel AM in two, which nobody types."""
    return folded.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def written_whole(text: str, start: int, end: int, tables: CharacterTables) -> str:
    """`text[start:end]`, with the rest of any joined word that it starts or ends in."""

    def is_letter(at: int) -> bool:
        return 0 <= at < len(text) and kind_of(text[at], tables) in (LETTER, DIGIT, MARK)

    def is_inside(at: int) -> bool:
        return is_letter(at) or (
            is_letter(at - 1) and is_letter(at + 1) and bool(JOINT.match(text, at))
        )

    first, last = start - _LONGEST_WORD, end + _LONGEST_WORD
    while start > first and is_inside(start - 1):
        start -= 1
    while end < last and is_inside(end):
        end += 1
    suffix = JOINT.match(text, end)
    return text[start : suffix.end() if suffix and suffix[0] in ("++", "#") else end]


def unbroken(phrases: Spans, tables: CharacterTables) -> Array:
    """Which phrases hold no line end, and no punctuation but that of e-mail, it's or 1,000."""
    found = np.empty(len(phrases.starts), np.uint8)
    _unbroken(*phrases, tables.entries, found)
    return found.view(bool)


@kernel
def _unbroken(text: Array, starts: Array, ends: Array, entries: Array, found: Array) -> None:
    for span in range(len(starts)):
        at, end = signed(starts[span]), signed(ends[span])
        is_broken, before = False, SPACE
        while at < end and not is_broken:
            point, after = decode(text, at, end)
            kind = entries[unsigned(point)] & KIND
            if kind == SEPARATOR:
                is_inside = point in _INSIDE_WORDS and before > SPACE and after < end
                is_broken = not is_inside or (point == _COMMA and not _ZERO <= text[after] <= _NINE)
            elif kind == SPACE:
                is_broken = before == SEPARATOR or point == _NEWLINE
            at, before = after, kind
        found[span] = not is_broken
