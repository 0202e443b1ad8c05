"""How a text's fit ranks among those of held-out training rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from docterm.model.targets.target import evenly_ranked
from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

_MOST_FITS = 500


@dataclass(frozen=True, eq=False)
class Familiarity:
    fits: Array  # rising, each for as much of the held-out rows; none if no row was held out

    @staticmethod
    def of(fits: Array, weights: Array) -> Familiarity:
        return Familiarity(evenly_ranked(fits, weights, _MOST_FITS))

    @staticmethod
    def from_state(state: State) -> Familiarity:
        fits = checked_array(state, "fits", np.float64, None)
        require((np.diff(fits) >= 0).all(), "order of fits")
        return Familiarity(fits)

    def to_state(self) -> State:
        return {"fits": self.fits}

    def share_below(self, fits: Array) -> Array:
        if not len(self.fits):
            return np.full(len(fits), np.nan)
        return np.asarray(np.searchsorted(self.fits, fits) / len(self.fits))
