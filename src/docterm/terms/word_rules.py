"""docterm's word rules as character tables, derived from Unicode data. See docs/words.md."""

import unicodedata
from functools import cache

import numpy as np

from docterm.runtime.arrays import Array
from docterm.terms import characters as c
from docterm.terms.characters import CharacterTables
from docterm.terms.compose import IOTA_SUBSCRIPT
from docterm.terms.unicode_data import changed_by, composed, decomposed, matching
from docterm.terms.utf8 import CODE_POINTS

_WORD_KINDS = (c.LETTER, c.DIGIT, c.MARK, c.UNSPACED)
# A later line overrides an earlier one.
_KINDS = (
    (c.SPACE, r"\p{White_Space}\x1c-\x1f"),
    (c.LETTER, r"[\p{L}\p{Nl}_]--\p{Block=Superscripts_And_Subscripts}"),
    (
        c.UNSPACED,
        r"[\p{L}\p{Nl}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}"
        r"\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]",
    ),
    (c.DIGIT, r"\p{Nd}"),
    (c.MARK, r"\p{M}"),
    (c.EMOJI, r"[\p{Emoji}[\p{Extended_Pictographic}&&\p{Cn}]]--[\p{ASCII}\p{P}™©®]"),
    (c.FLAG_HALF, r"\p{Regional_Indicator}"),
    (c.EMOJI_TAG, r"\U000e0020-\U000e007f"),
    (c.EMOJI_JOINER, r"\u200d"),
    (c.KEYCAP, r"\u20e3"),
)
_IGNORED = r"[\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}]--[\u200d\U000e0020-\U000e007f]"
_ACCENTED_SCRIPTS = {"ascii": r"\p{sc=Latin}", "unicode": r"\p{sc=Latin}\p{sc=Greek}"}
# Arabic's tatweel only stretches a word, and most writers leave out its vowel marks and Hebrew's.
_OPTIONAL = r"\u0640\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670[\p{sc=Hebrew}&&\p{Mn}]"
# Keyboards differ in which of these they give: apostrophes; Persian or Arabic kaf, yeh and digits.
_BY_KEYBOARD = {0x2BC: "'", 0x6A9: "\u0643", 0x6CC: "\u064a"}
_BY_KEYBOARD |= {0x6F0 + digit: chr(0x660 + digit) for digit in range(10)}
_RESPELLED = {ord("’"): "'", 0x200B: " "}
_KOREAN = r"\p{L}&&\p{sc=Hangul}"  # it has spaces, but none between a word and its particles
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)  # composed by arithmetic, so not in the tables


@cache
def word_rule_tables(
    lowercase: bool, strip_accents: str | None, as_format_1: bool = False
) -> CharacterTables:
    """`as_format_1` is for a pickle of that format that holds no tables, as a hashing one may."""
    entries, respelled = _classified().copy(), dict(_RESPELLED)
    if not as_format_1:
        entries[_having(_KOREAN)] ^= c.LETTER ^ c.UNSPACED
        respelled |= _BY_KEYBOARD | dict.fromkeys(np.flatnonzero(_having(_OPTIONAL)).tolist(), "")
    if strip_accents:
        entries[_having(_ACCENTED_SCRIPTS[strip_accents])] |= c.SHEDS_ACCENTS
    folds = dict.fromkeys(np.flatnonzero(_having(_IGNORED)).tolist(), "") | respelled
    for character in _foldable():
        if ord(character) not in folds:
            text = _fold(character, entries, lowercase, respelled)
            if text != character:
                folds[ord(character)] = text
    for point, text in folds.items():
        if any(entries[ord(part)] & c.COMBINES for part in text):
            entries[point] |= c.MERGES
    pairs = _canonical_pairs()
    if lowercase:
        # Every case of an iota subscript ends as ι. It is a mark until the marks are in order.
        folds[IOTA_SUBSCRIPT] = chr(IOTA_SUBSCRIPT)
        pairs = {pair: to for pair, to in pairs.items() if pair % 2**c.PAIR_SHIFT != IOTA_SUBSCRIPT}
    return CharacterTables.build(entries, folds, pairs)


def _fold(character: str, entries: Array, lowercase: bool, respelled: dict[int, str]) -> str:
    """Classify first, then fold: a symbol such as ™ or ² must not turn into part of a word."""
    kind = entries[ord(character)] & c.KIND
    text = unicodedata.normalize("NFKD", character).translate(respelled)
    if not text:
        return text
    if kind not in _WORD_KINDS:
        is_styled_letter = len(text) == 1 and unicodedata.decomposition(character).startswith(
            ("<circle>", "<square>", "<wide>", "<small>", "<compat>")
        )
        makes_word = any(entries[ord(part)] & c.KIND in _WORD_KINDS for part in text)
        if kind == c.EMOJI or (makes_word and not (is_styled_letter and not text.isdigit())):
            return composed(character)
    if lowercase:
        parts = (part if ord(part) == IOTA_SUBSCRIPT else part.casefold() for part in text)
        text = unicodedata.normalize("NFKD", "".join(parts)).replace("i\u0307", "i")
    if entries[ord(text[0])] & c.SHEDS_ACCENTS:
        text = "".join(part for part in text if not unicodedata.combining(part))
    if chr(IOTA_SUBSCRIPT) in text and lowercase:
        return text
    return composed(text)


def _having(properties: str) -> Array:
    import regex

    return matching(regex.compile(f"(?V1)[{properties}]+"))


@cache
def _classified() -> Array:
    entries = np.zeros(CODE_POINTS, np.uint32)
    for kind, properties in _KINDS:
        entries[_having(properties)] = kind
    entries[_having(r"\p{NFC_Quick_Check=Maybe}\u0300-\u036f")] |= c.MERGES
    for point in np.flatnonzero(entries & c.KIND == c.MARK).tolist():
        entries[point] |= unicodedata.combining(chr(point)) << c.CLASS_SHIFT
    return entries


@cache
def _foldable() -> list[str]:
    changed = changed_by(lambda text: unicodedata.normalize("NFKD", text).casefold())
    return [character for character in changed if ord(character) not in _HANGUL_SYLLABLES]


@cache
def _canonical_pairs() -> dict[int, int]:
    pairs = {}
    for character in _foldable():
        if decomposed(character) != character and composed(character) == character:
            first, second = (int(part, 16) for part in unicodedata.decomposition(character).split())
            pairs[first << c.PAIR_SHIFT | second] = ord(character)
    return pairs
