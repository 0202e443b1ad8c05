"""Short digests of some training texts, to estimate how many of other texts a model has seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

_MOST_DIGESTS = 4096
_HALF = np.uint64(32)


@dataclass(frozen=True, eq=False)
class Sketch:
    """The upper half of a fingerprint says whether its text is sampled; the lower is its digest."""

    digests: Array
    last_sampled: int

    @staticmethod
    def of(fingerprints: Array) -> Sketch:
        ordered = np.sort(fingerprints)
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        share = min(_MOST_DIGESTS / len(distinct), 1)
        last = int(share * 2**32) - 1
        return Sketch(np.sort(distinct[distinct >> _HALF <= last].astype(np.uint32)), last)

    @staticmethod
    def from_state(state: State) -> Sketch:
        require(type(state["last_sampled"]) is int and 0 <= state["last_sampled"] < 2**32, "sketch")
        return Sketch(checked_array(state, "digests", np.uint32, None), state["last_sampled"])

    def to_state(self) -> State:
        return dict(vars(self))

    def estimated_overlap(self, fingerprints: Array) -> int | None:
        """`None` if the sample happens to hold none of these texts."""
        sampled = fingerprints[fingerprints >> _HALF <= self.last_sampled].astype(np.uint32)
        if not len(sampled):
            return None
        return round(float(np.isin(sampled, self.digests).mean()) * len(fingerprints))
