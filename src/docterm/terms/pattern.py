"""A user's `token_pattern`: run by a kernel if it can be, and otherwise by Python's `re`."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed, unsigned
from docterm.runtime.jit import kernel
from docterm.terms import automaton as a
from docterm.terms.automaton import Automaton, automaton_of
from docterm.terms.spans import Spans, TermRows
from docterm.terms.utf8 import TWO_BYTE_POINTS, TWO_BYTES, decode, is_continuation, two_bytes_at

_LONG_CHARACTER = 0xFF  # its class takes more than two bytes to tell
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
        by_lead = np.full(256, _LONG_CHARACTER, np.uint8)
        by_lead[:0x80], by_lead[0x80:0xC0] = automaton.classes[:0x80], a.INSIDE_CHARACTER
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
        most = texts.ends.item(-1) + 1 if len(texts.ends) else 1
        starts, ends = np.empty(most, np.uint32), np.empty(most, np.uint32)
        rows = np.empty(len(texts.ends) + 1, np.int64)
        count = _find_tokens(*texts, self._by_two_bytes, *self._automaton, starts, ends, rows)
        return TermRows(Spans(texts.buffer, starts[:count], ends[:count]), rows)


@kernel
def _find_tokens(
    text: Array,
    text_starts: Array,
    text_ends: Array,
    by_two_bytes: Array,
    classes: Array,
    moves: Array,
    actions: Array,
    resuming: int,
    starts: Array,
    ends: Array,
    rows: Array,
) -> int:
    count = rows[0] = 0
    for row in range(len(text_starts)):
        at, text_end = signed(text_starts[row]), signed(text_ends[row])
        state = start = possible_end = 0
        while at <= text_end:
            class_ = signed(by_two_bytes[two_bytes_at(text, at)])
            if class_ == _LONG_CHARACTER:
                class_ = signed(classes[unsigned(decode(text, at, text_end)[0])])
            move = unsigned(state + (a.END_OF_TEXT if at == text_end else class_))
            state, action = signed(moves[move]), signed(actions[move])
            if action < a.BACK_TO_END:
                # Written for every byte, and kept only where a token ends.
                starts[unsigned(count)], ends[unsigned(count)] = start, at
                count += action & a.ENDS_TOKEN
                start = at if action & a.STARTS_TOKEN else start
                possible_end = at if action & a.MAY_END_TOKEN else possible_end
                at += 1
                continue
            state, at = resuming, start
            if action == a.BACK_TO_END:
                starts[unsigned(count)], ends[unsigned(count)] = start, possible_end
                count += 1
                at = possible_end - 1
                while is_continuation(text[at]):
                    at -= 1
        rows[row + 1] = count
    return count
