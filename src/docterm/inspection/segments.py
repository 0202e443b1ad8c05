"""Guess where words end in the scripts without spaces, from a vocabulary's counts alone.

Two characters of one word stand together far more often than chance would have them. A word ends
where that cohesion is weak, and weaker than on both sides.
"""

from functools import cache

import numpy as np

from docterm.batches.strings import Strings
from docterm.inspection.phrase_edges import NEVER_FIRST, NEVER_LAST
from docterm.runtime.arrays import Array
from docterm.terms.spans import Spans
from docterm.terms.table import MISSING, TermTable
from docterm.vectorize.vectorizer import Fitted

_STRONG_COHESION = 2.5  # the logarithm of how many times more often than by chance
_RARER = 0.6  # the pairs of one word are about as common as each other
_DISCOUNT = 0.75  # one meeting of two rare characters says little


def pairs_among(tokens: Spans) -> Array:
    """The tokens that are two unspaced characters. Each comes right after its second one."""
    return np.flatnonzero(tokens.starts[1:] < tokens.ends[:-1]) + 1


def segments_of(tokens: Spans, pairs: Array, fitted: Fitted) -> tuple[Spans, Array]:
    """Each token's segment, and whether it is a pair of characters from two segments."""
    follows_pair = np.append(False, np.diff(pairs) == 2)
    firsts, seconds = pairs - 2 - follows_pair, pairs - 1
    counts, characters = _counts(tokens, fitted)
    together = counts[pairs]
    cohesion = np.log((together - _DISCOUNT) * characters / (counts[firsts] * counts[seconds]))
    cohesion[_table(NEVER_LAST).find(tokens.take(firsts)) != MISSING] = np.inf
    cohesion[_table(NEVER_FIRST).find(tokens.take(seconds)) != MISSING] = np.inf
    inner = cohesion[1:-1]
    is_weakest = (inner < cohesion[:-2]) & (inner <= cohesion[2:]) & (inner < _STRONG_COHESION)
    is_rarer = together[1:-1] <= _RARER * np.maximum(together[:-2], together[2:])
    cuts = 1 + np.flatnonzero(is_weakest & is_rarer & follows_pair[1:-1] & follows_pair[2:])
    is_cut, opens = np.zeros(len(tokens.starts), bool), np.ones(len(tokens.starts), bool)
    opens[pairs] = opens[seconds] = False
    is_cut[pairs[cuts]] = opens[seconds[cuts]] = True
    edges, segment = np.flatnonzero(opens), opens.cumsum() - 1
    ends = np.maximum.reduceat(tokens.ends, edges)
    return Spans(tokens.buffer, tokens.starts[edges][segment], ends[segment]), is_cut


def _counts(tokens: Spans, fitted: Fitted) -> tuple[Array, float]:
    """How often each token was seen, at least once, and among how many characters."""
    if fitted.statistics is None:
        return np.ones(len(tokens.starts)), 1
    totals, ids = fitted.statistics.totals, fitted.columns.ids(tokens)
    counts = np.where(ids == MISSING, 1, totals.take(ids >> fitted.columns.with_sign, mode="clip"))
    return counts.clip(1).astype(float), max(totals.sum() / 2, 1)  # the other half are pairs


@cache
def _table(characters: frozenset[str]) -> TermTable:
    return TermTable.of(Strings.encode(sorted(characters)))
