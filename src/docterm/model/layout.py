"""Blocks in training, side by side: those that are solved together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model.blocks.block import Block, Draft
from docterm.model.blocks.frequencies import Frequencies
from docterm.model.blocks.terms import TextDraft
from docterm.runtime.arrays import Array
from docterm.vectorize.errors import empty_vocabulary
from docterm.vectorize.settings import Settings


@dataclass(frozen=True, eq=False)
class Layout:
    drafts: Sequence[Draft]

    @staticmethod
    def of(drafts: Sequence[Draft], summaries: Sequence[Sequence[Any]]) -> Layout:
        """`summaries` has, for each shard, one for each draft."""
        by_draft = zip(*summaries, strict=True)
        return Layout([draft.laid_out(own) for draft, own in zip(drafts, by_draft, strict=True)])

    @cached_property
    def edges(self) -> list[int]:
        """Where each block's columns start, and where the last block's end."""
        return list(offsets_of([draft.width for draft in self.drafts]).tolist())

    @property
    def width(self) -> int:
        return self.edges[-1]

    @cached_property
    def shares(self) -> Array:
        shares = np.array([draft.share for draft in self.drafts], np.float32)
        return np.repeat(shares, np.diff(self.edges))

    @property
    def is_normalised(self) -> Array:
        return np.array([draft.is_normalised for draft in self.drafts])

    @property
    def is_all_text(self) -> bool:
        return all(isinstance(draft, TextDraft) for draft in self.drafts)

    def check_not_empty(self, rows: int) -> None:
        is_plain = all(draft.is_text for draft in self.drafts)
        if is_plain and not any(d.width for d in self.drafts if isinstance(d, TextDraft)):
            raise empty_vocabulary(Settings(), rows, {})

    def placed(self) -> list[tuple[Draft, slice]]:
        return [
            (d, slice(*ends)) for d, ends in zip(self.drafts, pairwise(self.edges), strict=True)
        ]

    def gains(self, frequencies: Frequencies) -> Array:
        return np.concatenate([draft.gains(frequencies[own]) for draft, own in self.placed()])

    def blocks(self, frequencies: Frequencies) -> list[tuple[Block, Array]]:
        """Each fitted block, and which of the layout's columns it has."""
        fitted = ((draft.block(frequencies[own]), own) for draft, own in self.placed())
        return [(block, columns + own.start) for (block, columns), own in fitted]
