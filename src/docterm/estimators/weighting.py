"""The weighting parameters that `TfidfVectorizer` and `TfidfTransformer` share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from docterm.runtime.arrays import Array


@dataclass(kw_only=True, eq=False, repr=False)
class WeightingParameters:
    norm: str | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False
    tf: str | None = None
    idf: str | Callable[[int, Array], Any] | None = None
    log_base: float = math.e
    k1: float = 1.2
    b: float = 0.75
