"""A user's `token_pattern`: run by a kernel if it can be, and otherwise by Python's `re`."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import flag_mask, signed, unsigned
from docterm.runtime.jit import inline, kernel
from docterm.runtime.masks import BLOCK, SPARE_POSITIONS, bits_below, write_positions
from docterm.terms import automaton as a
from docterm.terms.automaton import Automaton, automaton_of
from docterm.terms.spans import PADDING, Spans, TermRows
from docterm.terms.utf8 import TWO_BYTE_POINTS, TWO_BYTES, decode, is_continuation, two_bytes_at

_UNDECIDED = 0xFF  # a character of over two bytes, or a line end, which may be the text's end
_UNICODE_ONLY_SPACES = "\x1c\x1d\x1e\x1f"  # ASCII, but `\s` matches them only in Unicode mode
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]*i")


class PatternTokenizer:
    """On ASCII text, `re` finds the same tokens a third sooner in its ASCII mode."""

    def __init__(self, pattern: str) -> None:
        self._for_any = self._for_ascii = re.compile(pattern)
        # Ignoring case, a Kelvin sign in the pattern matches "k" only in Unicode mode.
        if isinstance(pattern, str) and not _IGNORES_CASE.search(pattern):
            with suppress(ValueError, re.error):  # it asks for Unicode mode in some other way
                self._for_ascii = re.compile(pattern.removeprefix("(?u)"), re.ASCII)

    def __call__(self, text: str) -> list[str]:
        is_plain = text.isascii() and not any(map(text.__contains__, _UNICODE_ONLY_SPACES))
        return (self._for_ascii if is_plain else self._for_any).findall(text)


class PatternSplitter:
    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        by_lead = np.full(256, _UNDECIDED, np.uint8)
        by_lead[:0x80], by_lead[0x80:0xC0] = automaton.classes[:0x80], a.INSIDE_CHARACTER
        by_lead[ord("\n")] = _UNDECIDED
        self._by_two_bytes = np.tile(by_lead, 256)
        self._by_two_bytes[TWO_BYTES] = automaton.classes[TWO_BYTE_POINTS]

    @staticmethod
    @lru_cache(maxsize=32)
    def of(pattern: str | re.Pattern[str]) -> PatternSplitter | None:
        compiled = re.compile(pattern)
        automaton = automaton_of(compiled) if isinstance(compiled.pattern, str) else None
        return automaton and PatternSplitter(automaton)

    def __call__(self, texts: Spans) -> TermRows:
        """The tokens of texts that `fold` has laid out."""
        size = texts.ends.item(-1) + 1 if len(texts.ends) else 1
        marks = np.empty(size + PADDING, np.uint8)
        _mark(*texts, self._by_two_bytes, *self._automaton, marks)
        most = size + SPARE_POSITIONS
        starts, ends = np.empty(most, np.uint32), np.empty(most, np.uint32)
        rows = np.empty(len(texts.ends) + 1, np.int64)
        count = _find_tokens(marks, texts.starts, texts.ends, starts, ends, rows)
        return TermRows(Spans(texts.buffer, starts[:count], ends[:count]), rows)


@kernel
def _mark(
    text: Array,
    text_starts: Array,
    text_ends: Array,
    by_two_bytes: Array,
    classes: Array,
    moves: Array,
    actions: Array,
    marks: Array,
) -> None:
    """Mark each byte with the automaton's action."""
    for row in range(len(text_starts)):
        at, end, state = signed(text_starts[row]), signed(text_ends[row]), unsigned(a.IDLE)
        while True:
            class_ = _class_at(text, at, end, by_two_bytes, classes)
            action = marks[unsigned(at)] = actions[class_][state]
            state = unsigned(moves[class_][state])
            if action >= a.BACK_TO_END:
                if action >= a.FINISHES:
                    break
                is_token = action == a.BACK_TO_END
                while not marks[unsigned(at)] & (a.MAY_END_TOKEN if is_token else a.STARTS_TOKEN):
                    at -= 1
                if is_token:
                    at -= 1
                else:
                    marks[unsigned(at)] &= ~a.STARTS_TOKEN
                lead = at
                while is_continuation(text[unsigned(lead)]):
                    lead -= 1
                before = _class_at(text, lead, end, by_two_bytes, classes)
                state = unsigned(moves[before][a.AFTER_TOKEN if is_token else a.AFTER_FAILURE])
            at += 1


@inline
def _class_at(text: Array, at: int, end: int, by_two_bytes: Array, classes: Array) -> Any:
    class_ = by_two_bytes[two_bytes_at(text, at)]
    if class_ != _UNDECIDED:
        return unsigned(class_)
    return unsigned(a.END_OF_TEXT if at == end else classes[unsigned(decode(text, at, end)[0])])


@kernel
def _find_tokens(
    marks: Array, text_starts: Array, text_ends: Array, starts: Array, ends: Array, rows: Array
) -> int:
    count = rows[0] = 0
    for row in range(len(text_starts)):
        opened = closed = count
        stop = signed(text_ends[row]) + 1
        for block in range(signed(text_starts[row]), stop, BLOCK):
            inside = bits_below(stop - block)
            opening = flag_mask(marks, block, a.STARTS_TOKEN) & inside
            closing = flag_mask(marks, block, a.ENDS_TOKEN | a.ABANDONS_TOKEN) & inside
            opened = write_positions(opening, block, starts, opened)
            closed = write_positions(closing, block, ends, closed)
        for token in range(unsigned(count), unsigned(closed)):
            start, end = starts[token], ends[token]
            starts[unsigned(count)], ends[unsigned(count)] = start, end
            count += (marks[end] & a.ENDS_TOKEN) != 0
        rows[row + 1] = count
    return count
