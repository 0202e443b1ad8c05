"""A term is a span of bytes. Words, n-grams and stems differ only in where their spans lie."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed, store_word, unsigned
from docterm.runtime.jit import inline, kernel

PADDING = 128  # kernels read and write whole blocks, so every buffer ends with this much slack
_SPACE = 0x20
_PIECE_STRINGS = 2**16


class Spans(NamedTuple):
    """Span `i` is `buffer[starts[i]:ends[i]]`. Spans may overlap, and come in any order."""

    buffer: Array
    starts: Array
    ends: Array

    @staticmethod
    def of(strings: Strings) -> Spans:
        text = strings.text
        if len(text) >= 2**32 - PADDING:
            raise MemoryError("Over 4 GB of terms at once. Use shorter n-grams, or hashing.")
        buffer = np.empty(len(text) + PADDING, np.uint8)
        buffer[: len(text)] = text
        offsets = (strings.offsets - strings.offsets[0]).astype(np.uint32)
        return Spans(buffer, offsets[:-1], offsets[1:])

    @staticmethod
    def pieces(strings: Strings) -> Iterator[Spans]:
        """The strings a few at a time, so that a large vocabulary is never copied whole."""
        for start in range(0, len(strings), _PIECE_STRINGS):
            yield Spans.of(strings[start : start + _PIECE_STRINGS])

    def take(self, positions: Array | slice) -> Spans:
        return Spans(self.buffer, self.starts[positions], self.ends[positions])

    def joined(self) -> Spans:
        """The same spans side by side with a space between, so that an n-gram is one span."""
        buffer, offsets = self._copy(gap=1)
        offsets = offsets.astype(np.uint32)
        return Spans(buffer, offsets[:-1], offsets[1:] - np.uint32(1))

    def to_strings(self) -> Strings:
        return Strings(*self._copy(gap=0))

    def _copy(self, gap: int) -> tuple[Array, Array]:
        size = _total_length(self.starts, self.ends) + gap * len(self.starts)
        buffer, offsets = np.empty(size + PADDING, np.uint8), np.empty(len(self.ends) + 1, np.int64)
        copy_spans(*self, gap, buffer, offsets)
        return buffer, offsets


class TermRows(NamedTuple):
    """Document `i` has the spans from `rows[i]` up to `rows[i + 1]`."""

    spans: Spans
    rows: Array

    def select(self, keep: Array) -> TermRows:
        starts, ends = np.empty(len(keep), np.uint32), np.empty(len(keep), np.uint32)
        rows, keep = np.empty(len(self.rows), np.int64), keep.view(np.uint8)
        count = _select(self.spans.starts, self.spans.ends, self.rows, keep, starts, ends, rows)
        return TermRows(Spans(self.spans.buffer, starts[:count], ends[:count]), rows)

    def to_lists(self) -> list[list[str]]:
        terms = self.spans.to_strings().to_list()
        return [terms[start:end] for start, end in pairwise(self.rows.tolist())]


@inline
def copy_bytes(source: Array, start: int, length: int, target: Array, at: int) -> None:
    """Copy in blocks, touching up to sixteen bytes past the end of both."""
    done = 0
    while True:
        store_word(target, at + done, load_word(source, start + done))
        store_word(target, at + done + 8, load_word(source, start + done + 8))
        done += 16
        if done >= length:
            break


@kernel
def _total_length(starts: Array, ends: Array) -> int:
    total = 0
    for span in range(len(starts)):
        total += signed(ends[span]) - signed(starts[span])
    return total


@kernel
def copy_spans(
    buffer: Array, starts: Array, ends: Array, gap: int, copy: Array, offsets: Array
) -> None:
    at = offsets[0] = 0
    for span in range(len(starts)):
        length = signed(ends[span]) - starts[span]
        copy_bytes(buffer, signed(starts[span]), length, copy, at)
        copy[unsigned(at + length)] = _SPACE
        at += length + gap
        offsets[span + 1] = at


@kernel
def _select(
    starts: Array,
    ends: Array,
    rows: Array,
    keep: Array,
    kept_starts: Array,
    kept_ends: Array,
    kept_rows: Array,
) -> int:
    count = kept_rows[0] = 0
    for row in range(len(rows) - 1):
        for span in range(unsigned(rows[row]), unsigned(rows[row + 1])):
            kept_starts[unsigned(count)] = starts[span]
            kept_ends[unsigned(count)] = ends[span]
            count += keep[span]
        kept_rows[row + 1] = count
    return count
