"""Where a phrase may start and end."""

import re
from functools import cache

import numpy as np

from docterm.batches.strings import Strings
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
from docterm.terms.table import MISSING, TermTable
from docterm.terms.utf8 import decode
from docterm.vectorize.vectorizer import Fitted

_ALPHABETS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Myanmar, Khmer
_NEVER_FIRST = frozenset("ะาำๆฯະາຳໆーっッゃゅょャュョァィゥェォ々")
_NEVER_LAST = frozenset("เแโใไัเແໂໃໄເັ\u17d2\u1039")
_INSIDE_WORDS = tuple(map(ord, "-'’./&,"))
# What makes one written word of two of the analyzer's: sci-fi, it's, AT&T, U.S and C++.
JOINT = re.compile(r"[-‐'’&]|(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=[A-Za-z])(?:\+\+|#)(?!\w)")
_NEVER_JOIN = ' \n,;:()?!"'
_LONGEST_WORD = 30
_NEWLINE, _COMMA, _ZERO, _NINE = b"\n,09"
_STRONG_COHESION = 2.5  # the logarithm of how many times more often than by chance
_RARER = 0.6  # the pairs of one word are about as common as each other
_DISCOUNT = 0.75  # one meeting of two rare characters says little


def kind_of(character: str, tables: CharacterTables) -> int:
    return int(tables.entries[ord(character)] & KIND)


def is_unspaced(text: str, tables: CharacterTables) -> bool:
    return not text.isascii() and any(kind_of(each, tables) == UNSPACED for each in text)


def is_alphabetic(unspaced: str) -> bool:
    """Whether a character is only a sound, as in Thai, or has a meaning, as in Chinese."""
    return bool(_ALPHABETS.match(unspaced))


def may_start(character: str, tables: CharacterTables) -> bool:
    return character not in _NEVER_FIRST and kind_of(character, tables) != MARK


def may_end(character: str) -> bool:
    return character not in _NEVER_LAST


def recomposed(folded: str) -> str:
    """Folding splits the Thai and Lao vowel AM in two, which nobody types."""
    return folded.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def written_whole(text: str, start: int, end: int, tables: CharacterTables) -> str:
    """`text[start:end]`, with the rest of any joined word that it starts or ends in."""
    if not (text[start - 1 : start] + text[end : end + 1]).strip(_NEVER_JOIN):  # as for most words
        return text[start:end]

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


def pairs_among(tokens: Spans) -> Array:
    """The tokens that are two unspaced characters. Each comes right after its second one."""
    return np.flatnonzero(tokens.starts[1:] < tokens.ends[:-1]) + 1


def segments_of(tokens: Spans, pairs: Array, fitted: Fitted) -> tuple[Spans, Array]:
    """Each token's segment, and whether it is a pair of characters from two segments.

    Segments are guesses at the words of scripts without spaces. Two characters of one word stand
    together far more often than by chance, so a word ends where that cohesion is weakest.
    """
    follows_pair = np.append(False, np.diff(pairs) == 2)
    firsts, seconds = pairs - 2 - follows_pair, pairs - 1
    counts, characters = _counts(tokens, fitted)
    together = counts[pairs]
    cohesion = np.log((together - _DISCOUNT) * characters / (counts[firsts] * counts[seconds]))
    cohesion[_table(_NEVER_LAST).find(tokens.take(firsts)) != MISSING] = np.inf
    cohesion[_table(_NEVER_FIRST).find(tokens.take(seconds)) != MISSING] = np.inf
    inner = cohesion[1:-1]
    is_weakest = (inner < cohesion[:-2]) & (inner <= cohesion[2:]) & (inner < _STRONG_COHESION)
    is_rarer = together[1:-1] <= _RARER * np.maximum(together[:-2], together[2:])
    cuts = 1 + np.flatnonzero(is_weakest & is_rarer & follows_pair[1:-1] & follows_pair[2:])
    is_cut, opens = np.zeros(len(tokens.starts), bool), np.ones(len(tokens.starts), bool)
    opens[pairs] = opens[seconds] = False
    is_cut[pairs[cuts]] = opens[seconds[cuts]] = True
    edges, segment = np.flatnonzero(opens), opens.cumsum() - 1
    ends = np.maximum.reduceat(tokens.ends, edges)
    return Spans(tokens.buffer, tokens.starts[edges][segment], ends[segment]), is_cut


def _counts(tokens: Spans, fitted: Fitted) -> tuple[Array, float]:
    """How often each token was seen, at least once, and among how many characters."""
    if fitted.statistics is None:
        return np.ones(len(tokens.starts)), 1
    totals, ids = fitted.statistics.totals, fitted.columns.ids(tokens)
    counts = np.where(ids == MISSING, 1, totals.take(ids >> fitted.columns.with_sign, mode="clip"))
    return counts.clip(1).astype(float), max(totals.sum() / 2, 1)  # the other half are pairs


@cache
def _table(characters: frozenset[str]) -> TermTable:
    return TermTable.of(Strings.encode(sorted(characters)))
