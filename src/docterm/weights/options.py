"""The weighting options, in scikit-learn's spelling and in docterm's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_choice, check_flag, check_number
from docterm.weights.idf import FORMULAS

TF_SCHEMES = ("count", "binary", "log", "relative", "augmented", "bm25")
NORMS = (None, "l1", "l2")


@dataclass(frozen=True)
class WeightOptions:
    tf: str | None = None
    idf: str | Callable[[int, Array], Any] | None = None
    norm: str | None = "l2"
    binary: bool = False
    sublinear_tf: bool = False
    use_idf: bool = True
    smooth_idf: bool = True
    log_base: float = math.e
    k1: float = 1.2
    b: float = 0.75

    def __post_init__(self) -> None:
        check_choice("tf", self.tf, (None, *TF_SCHEMES))
        check_choice("idf", self.idf, (None, *FORMULAS), or_function=True)
        check_choice("norm", self.norm, NORMS)
        for name in ("binary", "sublinear_tf", "use_idf", "smooth_idf"):
            check_flag(name, getattr(self, name))
        if self.log_base not in (math.e, "e", 2, 10):
            raise ValueError(f"log_base={self.log_base!r} is not known. Use math.e, 2 or 10.")
        check_number("k1", self.k1, 0)
        check_number("b", self.b, 0, 1)
        for old, new, disagree in (
            ("binary", "tf", self.binary and self.tf != "binary"),
            ("sublinear_tf", "tf", self.sublinear_tf and self.tf != "log"),
            ("use_idf", "idf", not self.use_idf),
            ("smooth_idf", "idf", not self.smooth_idf and self.idf != "unsmoothed"),
        ):
            if disagree and getattr(self, new) is not None:
                raise ValueError(
                    f"{new}={getattr(self, new)!r} contradicts {old}={getattr(self, old)}. "
                    "Set only one of them."
                )

    @property
    def tf_scheme(self) -> str:
        return self.tf or ("binary" if self.binary else "log" if self.sublinear_tf else "count")

    @property
    def needs_statistics(self) -> bool:
        return self.use_idf or self.tf == "bm25"

    def log(self, values: Any) -> Any:
        return {2: np.log2, 10: np.log10}.get(self.log_base, np.log)(values)  # type: ignore[call-overload]

    def inverse_frequencies(self, documents: int, df: Array, dtype: Any) -> Array | None:
        if not self.use_idf:
            return None
        if callable(self.idf):
            return _users_idf(self.idf, documents, df).astype(dtype)
        formula = FORMULAS[self.idf or ("smooth" if self.smooth_idf else "unsmoothed")]
        documents = max(documents, 1)
        if documents < len(df):  # one logarithm for each possible df, not for each term
            by_df = formula(documents, np.arange(documents + 1, dtype=dtype), self.log)
            return np.asarray(by_df[df])
        return np.asarray(formula(documents, df.astype(dtype), self.log))


def _users_idf(function: Callable[[int, Any], Any], documents: int, df: Array) -> Array:
    try:
        idf = np.asarray(function(documents, df.astype(np.float64)), np.float64)
    except (TypeError, ValueError):  # written for one df at a time, with `math.log` or an `if`
        distinct, which = np.unique(df, return_inverse=True)
        idf = np.array([function(documents, each) for each in distinct.tolist()], float)[which]
    if idf.shape not in ((), df.shape) or not np.isfinite(idf).all():
        raise ValueError("The idf function must give one finite number for each df.")
    return np.broadcast_to(idf, df.shape)
