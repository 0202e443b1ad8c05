"""The result of a search."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from docterm.inspection.notebook import html_table
from docterm.runtime.arrays import Array
from docterm.runtime.listener import counted
from docterm.runtime.memory import require_memory

_SHOWN = 30
_HIT_BYTES = 24
_HITS_BETWEEN_CHECKS = 2**22


@dataclass(frozen=True, eq=False)
class Hits:
    """Arrays of equal length, ordered by query, then best first, then by document.

    Attributes
    ----------
    query
        The query's position among those given.
    document
        The document's position among those that were indexed.
    score
        How well they match.
    """

    query: Array
    document: Array
    score: Array

    def __len__(self) -> int:
        return len(self.score)

    def _repr_html_(self) -> str:
        columns = (each[:_SHOWN].tolist() for each in (self.query, self.document, self.score))
        caption = counted(len(self), "hit") + f", of which the first {_SHOWN}" * (
            len(self) > _SHOWN
        )
        return html_table(["query", "document", "score"], zip(*columns, strict=True), caption)

    def take(self, positions: Array) -> "Hits":
        """The hits at these `positions`, or where this mask is true."""
        return Hits(self.query[positions], self.document[positions], self.score[positions])


def gathered(parts: Iterable[Hits]) -> Hits:
    """The parts end to end. Stops with advice as soon as they could not be joined."""
    found, count, checked = [], 0, 0
    for part in parts:
        found.append(part)
        count += len(part)
        if count - checked >= _HITS_BETWEEN_CHECKS:
            require_memory(count * _HIT_BYTES, "The hits", "Lower k, or raise min_score.")
            checked = count
    if not found:
        return Hits(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    if len(found) == 1:
        return found[0]
    columns = zip(*((part.query, part.document, part.score) for part in found), strict=True)
    return Hits(*map(np.concatenate, columns))
