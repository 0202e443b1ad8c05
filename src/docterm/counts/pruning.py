"""Which terms become columns: `min_df`, `max_df` and `max_features`, applied to the totals."""

import math
from dataclasses import dataclass

import numpy as np

from docterm.counts.statistics import TermStatistics
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count, check_number, is_whole

_ROUNDING = 1e-12  # 0.07 * 100 is 7.000000000000001, and must mean 7


@dataclass(frozen=True)
class Pruning:
    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None

    def __post_init__(self) -> None:
        for name, limit in (("min_df", self.min_df), ("max_df", self.max_df)):
            if is_whole(limit):
                check_count(name, limit)
            else:
                check_number(f"As a share of the documents, {name}", limit, 0, 1)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        if is_whole(self.min_df) == is_whole(self.max_df) and self.min_df > self.max_df:
            raise ValueError(
                f"max_df={self.max_df} is below min_df={self.min_df}, so no term can pass. "
                "Raise max_df or lower min_df."
            )

    def limits(self, documents: int, as_sklearn: bool) -> tuple[int, int]:
        """The fewest and the most documents that a kept term may be in."""

        def in_documents(limit: float, slack: float) -> float:
            if is_whole(limit):
                return limit
            return limit * documents if as_sklearn else float(str(limit)) * documents * (1 + slack)

        low, high = in_documents(self.min_df, -_ROUNDING), in_documents(self.max_df, _ROUNDING)
        return math.ceil(low), math.floor(high)

    def select(
        self, statistics: TermStatistics | None, by_df: bool, as_sklearn: bool
    ) -> tuple[Array | None, dict[str, int]]:
        """The positions of the kept terms (`None` for all), and how many each option removed."""
        pruned = {"min_df": 0, "max_df": 0, "max_features": 0}
        if statistics is None:
            return None, pruned
        low, high = self.limits(statistics.documents, as_sklearn)
        most = self.max_features or len(statistics)
        if low <= 1 and high >= statistics.documents and most >= len(statistics):
            return None, pruned
        common_enough = statistics.df >= low
        kept = np.flatnonzero(common_enough & (statistics.df <= high))
        pruned["min_df"] = len(statistics) - int(np.count_nonzero(common_enough))
        pruned["max_df"] = len(statistics) - pruned["min_df"] - len(kept)
        if len(kept) > most:
            pruned["max_features"] = len(kept) - int(most)
            kept = kept[_largest((statistics.df if by_df else statistics.totals)[kept], most)]
        return (kept if any(pruned.values()) else None), pruned


def _largest(counts: Array, most: int) -> Array:
    """A mask of the `most` largest. Ties go to the earlier terms, on every processor."""
    threshold = np.partition(counts, -most)[-most]
    mask: Array = counts > threshold
    mask[np.flatnonzero(counts == threshold)[: most - np.count_nonzero(mask)]] = True
    return mask
