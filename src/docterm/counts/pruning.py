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
        self, statistics: TermStatistics, by_df: bool, as_sklearn: bool, n_jobs: int | None = 1
    ) -> tuple[Array | None, dict[str, int]]:
        """The kept terms' positions in term order, and how many terms each option removed.

        The positions are `None` if the statistics are right as they are.
        """
        pruned, kept = nothing_pruned(), None
        low, high = self.limits(statistics.documents, as_sklearn)
        most = self.max_features or len(statistics)
        if low > 1 or high < statistics.documents or most < len(statistics):
            common_enough = statistics.df >= low
            kept = np.flatnonzero(common_enough & (statistics.df <= high))
            pruned["min_df"] = len(statistics) - int(np.count_nonzero(common_enough))
            pruned["max_df"] = len(statistics) - pruned["min_df"] - len(kept)
            if len(kept) > most:
                pruned["max_features"] = len(kept) - int(most)
                counts = statistics.df if by_df else statistics.totals
                return _commonest(statistics, counts, kept, most, n_jobs), pruned
        if statistics.is_sorted and not any(pruned.values()):
            return None, pruned
        return statistics.term_order(kept, n_jobs), pruned


def nothing_pruned() -> dict[str, int]:
    return {"min_df": 0, "max_df": 0, "max_features": 0}


def _commonest(
    statistics: TermStatistics, counts: Array, among: Array, most: int, n_jobs: int | None
) -> Array:
    """Ties go to the earlier terms, on every processor."""
    least = np.partition(own := counts[among], -most)[-most]
    candidates = statistics.term_order(among[own >= least], n_jobs)
    is_kept = counts[candidates] > least
    is_kept[np.flatnonzero(~is_kept)[: most - np.count_nonzero(is_kept)]] = True
    return np.asarray(candidates[is_kept])
