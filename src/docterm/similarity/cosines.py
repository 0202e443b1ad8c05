"""Dot products of unit rows, cleaned of the rounding that moves a cosine of 1 to either side."""

import numpy as np

from docterm.counts.matrix import Matrix
from docterm.similarity.hits import Hits
from docterm.similarity.latent import LatentSpace
from docterm.similarity.searcher import Searcher

_SINGLE_ROUNDING, _DOUBLE_ROUNDING = 1e-6, 1e-12


def best_cosines(
    scorer: Searcher | LatentSpace, queries: Matrix, k: int, min_score: float, n_jobs: int | None
) -> Hits:
    """No score exceeds 1, and `min_score=1` finds equal rows."""
    is_single = isinstance(scorer, LatentSpace) or queries.data.dtype == np.float32
    rounding = _SINGLE_ROUNDING if is_single else _DOUBLE_ROUNDING
    hits = scorer.best(queries, k, max(min_score - rounding, 0), n_jobs)
    ones = np.flatnonzero(hits.score > 1 - rounding)
    if len(ones):
        hits.score[ones] = 1
        tied = hits.document[ones]
        hits.document[ones] = tied[np.lexsort((tied, hits.query[ones]))]
    return hits.take(hits.score >= min_score) if min_score else hits
