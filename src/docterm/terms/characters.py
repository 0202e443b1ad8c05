"""What the kernels know about each character. A saved model carries these tables with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require
from docterm.terms.alphabets import by_two_bytes, plain_runs
from docterm.terms.spans import Spans
from docterm.terms.utf8 import CODE_POINTS, TWO_BYTE_POINTS, TWO_BYTES

# A character's entry has 32 bits. The lowest four are its kind.
KIND = 0xF
SEPARATOR, SPACE, LETTER, DIGIT, MARK, UNSPACED, KEYCAP, FINAL_SIGMA = range(8)
EMOJI, FLAG_HALF, EMOJI_TAG, EMOJI_JOINER = range(8, 12)
# Then come four flags,
MERGES = 1 << 4  # it may become one character with those that it follows
SHEDS_ACCENTS = 1 << 5
CASED = 1 << 6
CASE_IGNORABLE = 1 << 7
# its canonical combining class, and the number of the text that it folds to (0 for itself).
CLASS_SHIFT = 8
FOLD_SHIFT = 16
FOLDS = 0xFFFF << FOLD_SHIFT
COMBINES = MERGES | (0xFF << CLASS_SHIFT)  # it may merge with them, or move before them

LONGEST_FOLD = 48
PAIR_SHIFT = 21


@dataclass(frozen=True, eq=False)
class CharacterTables:
    entries: Array
    folds: Spans
    # Canonical compositions, as ((first << PAIR_SHIFT) | second, composite), and their inverses.
    # Each is sorted by its first column.
    compositions: Array
    decompositions: Array

    @staticmethod
    def build(
        entries: Array, folds: Mapping[int, str], pairs: Mapping[int, int]
    ) -> CharacterTables:
        numbers = {text: number for number, text in enumerate(dict.fromkeys(folds.values()), 1)}
        entries[list(folds)] |= np.array([numbers[t] << FOLD_SHIFT for t in folds.values()], "u4")
        texts = Strings.encode(["", *numbers])
        return CharacterTables._of(entries, texts, np.array(list(pairs.items()), np.int64))

    @staticmethod
    def from_state(state: State) -> CharacterTables:
        lengths = checked_array(state, "run_lengths", np.uint32, None)
        values = checked_array(state, "run_values", np.uint32, len(lengths))
        folds = Strings.from_state(state["folds"])
        pairs = checked_array(state, "pairs", np.int64, None, 2)
        require(lengths.sum(dtype=np.int64) == CODE_POINTS, "character table")
        require((values.max() >> FOLD_SHIFT) < len(folds), "character folds")
        require(folds.lengths.max() <= LONGEST_FOLD, "character folds")
        points = np.stack([*np.divmod(pairs[:, 0], 1 << PAIR_SHIFT), pairs[:, 1]])
        require(((points >= 0) & (points < CODE_POINTS)).all(), "character compositions")
        entries = np.repeat(values, lengths)
        require((entries[ord(" ")] & KIND) == SPACE, "entry for the space")
        return CharacterTables._of(entries, folds, pairs)

    @staticmethod
    def _of(entries: Array, folds: Strings, pairs: Array) -> CharacterTables:
        pairs = pairs.reshape(-1, 2)
        by_pair, by_composite = pairs[pairs[:, 0].argsort()], pairs[pairs[:, 1].argsort(), ::-1]
        return CharacterTables(entries, Spans.of(folds), by_pair, by_composite.copy())

    def to_state(self) -> State:
        starts = np.flatnonzero(np.diff(self.entries, prepend=~self.entries[:1]))
        return {
            "run_lengths": np.diff(starts, append=CODE_POINTS).astype(np.uint32),
            "run_values": self.entries[starts],
            "folds": self.folds.to_strings().to_state(),
            "pairs": self.compositions,
        }

    @cached_property
    def folded_letters(self) -> Array:
        """For each two bytes that are a letter: the two of the plain letter that it folds to.

        It is 0 where they are anything else, or fold to anything else.
        """
        is_plain = by_two_bytes(self._is_plain)
        entries = self.entries[TWO_BYTE_POINTS]
        buffer, starts, ends = self.folds.take(entries >> FOLD_SHIFT)
        folded = buffer[starts] | (buffer[starts + 1].astype(np.uint16) << 8)
        is_simple = ((entries & (COMBINES | KIND)) == LETTER) & (ends - starts == 2)
        changed = np.where(is_simple & is_plain[folded], folded, 0)
        return by_two_bytes(np.where(self._is_plain, TWO_BYTES, changed).astype(np.uint16))

    @cached_property
    def plain_runs(self) -> Array:
        return plain_runs(self._is_plain)

    @cached_property
    def _is_plain(self) -> Array:
        entries = self.entries[TWO_BYTE_POINTS]
        return np.asarray((entries & np.uint32(FOLDS | COMBINES | KIND)) == LETTER)

    def same_as(self, other: CharacterTables) -> bool:
        if self is other:
            return True
        same_folds = self.folds.to_strings() == other.folds.to_strings()
        return same_folds and np.array_equal(self.entries, other.entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return CharacterTables.from_state, (self.to_state(),)  # a twentieth of the size
