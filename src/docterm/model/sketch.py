"""Short digests of some training texts, to estimate how many of other texts a model has seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.similarity.fingerprints import fingerprints
from docterm.similarity.joining import first_equals
from docterm.similarity.repeats import Signatures, signatures
from docterm.storage.model_file import State, checked_array, require

_MOST_DIGESTS = 4096
_HALF, _AMBIGUOUS = np.uint64(32), np.uint64(0)


@dataclass(frozen=True, eq=False)
class Sketch:
    """The upper half of a hash says whether its text is sampled; the lower is its digest.

    The hashes leave numbers out, so that nobody can find one by trying them all.
    """

    digests: Array
    last_sampled: int
    holds_numbers: bool = False  # as a sketch of format 2 does

    @staticmethod
    def of(wordings: Array) -> Sketch:
        ordered = np.sort(wordings[wordings != _AMBIGUOUS])
        distinct = ordered[np.diff(ordered, prepend=_AMBIGUOUS) != 0]
        share = _MOST_DIGESTS / max(len(distinct), _MOST_DIGESTS)
        last = int(share * 2**32) - 1
        return Sketch(np.sort(distinct[distinct >> _HALF <= last].astype(np.uint32)), last)

    @staticmethod
    def from_state(state: State) -> Sketch:
        require(type(state["last_sampled"]) is int and 0 <= state["last_sampled"] < 2**32, "sketch")
        digests = checked_array(state, "digests", np.uint32, None)
        return Sketch(digests, state["last_sampled"], bool(state["holds_numbers"]))

    def to_state(self) -> State:
        return dict(vars(self))

    def estimated_overlap(self, texts: Any, n_jobs: int | None) -> int | None:
        """`None` if the sample holds none of these texts."""
        if self.holds_numbers:
            hashes = usable = fingerprints(texts, n_jobs)
        else:
            hashes = wordings_of(signatures(texts, n_jobs))
            usable = hashes[hashes != _AMBIGUOUS]
        sampled = usable[usable >> _HALF <= self.last_sampled].astype(np.uint32)
        if not len(sampled):
            return None
        return round(float(np.isin(sampled, self.digests).mean()) * len(hashes))


def wordings_of(found: Signatures) -> Array:
    """A hash for each text. Without their numbers some cannot be told apart, and are left out."""
    firsts = first_equals(found.wordings)
    others = np.bincount(firsts, found.fingerprints != found.fingerprints[firsts])
    return np.where(others[firsts] > 0, _AMBIGUOUS, found.wordings)
