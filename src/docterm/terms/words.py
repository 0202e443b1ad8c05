"""Find the words in folded text: flag each byte, then read word edges off 64 flags at a time."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import flag_mask, signed, trailing_zeros, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.masks import (
    BLOCK,
    SPARE_POSITIONS,
    bits_below,
    has_bit,
    without_lowest,
    write_positions,
)
from docterm.terms import characters as c
from docterm.terms.alphabets import common_letters
from docterm.terms.characters import CharacterTables
from docterm.terms.spans import PADDING, Spans, TermRows
from docterm.terms.utf8 import decode, two_bytes_at

# What is known of each byte.
_IN_WORD = 1
_CUT = 2  # a word ends before it, even with no separator
_UNDECIDED = 4  # it starts a character outside ASCII, or is punctuation that may join
_DIGIT = 8
UNSPACED = 16
_EMOJI = 32
_AWAITS_EMOJI = 64  # a joiner, or the first half of a flag

_APOSTROPHE, _FULL_STOP, _HASH, _STAR, _N, _T, _UNDERSCORE = b"'.#*nt_"


def split_words(texts: Spans, tables: CharacterTables, joins_punctuation: bool) -> TermRows:
    """The words of texts that `fold` has laid out."""
    size = texts.ends.item(-1) + 1 if len(texts.ends) else 1
    flags = np.empty(size + PADDING, np.uint8)
    tabled = tables.entries, tables.folded_letters, tables.plain_runs
    seen = flag_bytes(texts.buffer, size, *tabled, int(joins_punctuation), flags)
    # Only a word of one byte can touch its neighbours on both sides, and those have two.
    most_words = size * 2 // 3 + 2 * SPARE_POSITIONS
    starts, ends = np.empty(most_words, np.uint32), np.empty(most_words, np.uint32)
    rows = np.empty(len(texts.starts) + 1, np.int64)
    count = find_edges(flags, texts.starts, texts.ends, starts, ends, rows)
    if seen & UNSPACED:
        singles = starts, ends, rows
        starts, ends = np.empty(2 * count + 1, np.uint32), np.empty(2 * count + 1, np.uint32)
        rows = np.empty_like(rows)
        count = add_unspaced_pairs(flags, *singles, starts, ends, rows)
    return TermRows(Spans(texts.buffer, starts[:count], ends[:count]), rows)


def drop_single_characters(words: TermRows) -> TermRows:
    """In place. scikit-learn's default pattern needs two characters."""
    buffer, starts, ends = words.spans
    count = _drop_single_characters(buffer, starts, ends, words.rows)
    return TermRows(Spans(buffer, starts[:count], ends[:count]), words.rows)


@kernel
def flag_bytes(
    text: Array,
    size: int,
    entries: Array,
    folded_letters: Array,
    plain_runs: Array,
    joins_punctuation: int,
    flags: Array,
) -> int:
    """Returns the union of the flags that characters outside ASCII got."""
    flags[0] = 0
    # Arithmetic, not a table, so that LLVM does 32 bytes at a time.
    for before in range(size - 1):
        byte, previous = text[before + 1], text[before]
        digit = np.uint8(byte - 0x30) < 10
        # A byte outside ASCII is taken for part of a letter until its character is looked up.
        word = (
            digit | (np.uint8((byte | 0x20) - 0x61) < 26) | (byte == _UNDERSCORE) | (byte >= 0x80)
        )
        after_digit = (np.uint8(previous - 0x30) < 10) | (previous >= 0x80)
        in_number = (np.uint8(byte | 2) == _FULL_STOP) & after_digit  # a comma, too
        in_negation = (byte == _APOSTROPHE) & (np.uint8(previous | 0x20) == _N)
        undecided = (byte >= 0xC0) | ((joins_punctuation != 0) & (in_number | in_negation))
        flags[before + 1] = (word * _IN_WORD) | (digit * _DIGIT) | (undecided * _UNDECIDED)
    for at in range(size, len(flags)):
        flags[at] = 0
    seen = 0
    for block in range(0, size, BLOCK):
        undecided_bytes = flag_mask(flags, block, _UNDECIDED)
        if undecided_bytes:
            undecided_bytes &= ~common_letters(text, block, undecided_bytes, plain_runs)
        while undecided_bytes:
            at = block + trailing_zeros(undecided_bytes)
            undecided_bytes = without_lowest(undecided_bytes)
            if folded_letters[two_bytes_at(text, at)]:
                continue
            if text[unsigned(at)] >= 0x80:
                seen |= _flag_character(text, at, size, entries, flags)
            elif _joins(text, at, size, entries, flags):
                flags[at] |= _IN_WORD
    return seen


@inline
def _joins(text: Array, at: int, size: int, entries: Array, flags: Array) -> bool:
    """`.` and `,` stay between two digits, and an apostrophe stays in a final n't."""
    point, after = decode(text, at + 1, size)
    if text[at] != _APOSTROPHE:
        return bool((flags[at - 1] & _DIGIT) and (entries[point] & c.KIND) == c.DIGIT)
    if (point | 0x20) != _T:
        return False
    return not c.LETTER <= (entries[decode(text, after, size)[0]] & c.KIND) <= c.MARK


@inline
def _flag_character(text: Array, at: int, size: int, entries: Array, flags: Array) -> int:
    point, after = decode(text, at, size)
    kind = entries[unsigned(point)] & c.KIND
    if kind == c.LETTER:
        return 0
    before = signed(flags[unsigned(at - 1)])
    flag, cut = _IN_WORD, flags[unsigned(at)] & _CUT
    if kind == c.UNSPACED:
        flag, cut = _IN_WORD | UNSPACED, _CUT
    elif kind == c.DIGIT:
        flag |= _DIGIT
    elif kind == c.MARK and before & _IN_WORD and not before & _EMOJI:
        flag, cut = before & (_IN_WORD | UNSPACED), 0
    elif kind >= c.EMOJI:
        second_half = kind == c.FLAG_HALF and before & _AWAITS_EMOJI
        continues = kind > c.FLAG_HALF or second_half or _follows_joiner(text, at, before)
        if kind == c.EMOJI_JOINER or (kind == c.FLAG_HALF and not second_half):
            flag |= _AWAITS_EMOJI
        flag, cut = flag | _EMOJI, 0 if continues else _CUT
    elif kind == c.KEYCAP and _is_key(text[at - 1]):
        flag, cut = _IN_WORD | _EMOJI, 0
        flags[at - 1] = flag | _CUT
    elif kind != c.FINAL_SIGMA:
        flag = 0
    flags[unsigned(at)] = flag | cut
    flags[unsigned(at + 1)] = flag
    flags[unsigned(max(at + 1, after - 2))] = flag
    flags[unsigned(after - 1)] = flag
    if flag & (UNSPACED | _EMOJI):
        flags[unsigned(after)] |= _CUT
    return flag


@inline
def _follows_joiner(text: Array, at: int, before: int) -> bool:
    return bool(before & _AWAITS_EMOJI and text[at - 1] == 0x8D)  # the joiner's last byte


@inline
def _is_key(byte: int) -> bool:
    return (0x30 <= byte <= 0x39) | (byte == _HASH) | (byte == _STAR)


@kernel
def find_edges(
    flags: Array, text_starts: Array, text_ends: Array, starts: Array, ends: Array, rows: Array
) -> int:
    started = ended = rows[0] = 0
    for text in range(len(text_starts)):
        carry = 0
        end = signed(text_ends[text])
        for block in range(signed(text_starts[text]), end + 1, BLOCK):
            words = flag_mask(flags, block, _IN_WORD) & bits_below(end - block)
            cuts = flag_mask(flags, block, _CUT)
            after_word = (words << 1) | carry
            carry = has_bit(words, BLOCK - 1)
            started = write_positions(words & (~after_word | cuts), block, starts, started)
            ended = write_positions(after_word & (~words | cuts), block, ends, ended)
        rows[text + 1] = ended
    return ended


@kernel
def add_unspaced_pairs(
    flags: Array,
    starts: Array,
    ends: Array,
    rows: Array,
    all_starts: Array,
    all_ends: Array,
    all_rows: Array,
) -> int:
    """Follow each unspaced character with the pair that it completes."""
    count = all_rows[0] = 0
    last_start = last_end = 0
    for row in range(len(rows) - 1):
        for word in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            start, end = signed(starts[word]), signed(ends[word])
            unspaced = (flags[unsigned(start)] & UNSPACED) != 0
            all_starts[unsigned(count)], all_ends[unsigned(count)] = start, end
            all_starts[unsigned(count + 1)], all_ends[unsigned(count + 1)] = last_start, end
            count += 1 + (unspaced & (start == last_end))
            last_start, last_end = start, end * unspaced
        all_rows[row + 1] = count
    return count


@kernel
def _drop_single_characters(buffer: Array, starts: Array, ends: Array, rows: Array) -> int:
    count = first = 0
    for row in range(1, len(rows)):
        for word in range(unsigned(first), unsigned(rows[row])):
            start, end = starts[word], ends[word]
            starts[unsigned(count)], ends[unsigned(count)] = start, end
            lead = buffer[start]
            count += signed(end) - start > 1 + (lead >= 0x80) + (lead >= 0xE0) + (lead >= 0xF0)
        first, rows[row] = rows[row], count
    return count
