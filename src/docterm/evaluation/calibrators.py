"""Held-out scores to calibrate each fold's model by, from half as many fits as they would take.

A model that is fitted without folds A and B has seen no row of either. So its scores for B's rows
can calibrate the model that is scored on A, and its scores for A's rows the one scored on B.
"""

from __future__ import annotations

import threading
from itertools import combinations

import numpy as np

from docterm.evaluation.splitting import Round
from docterm.model.held_out import Scored
from docterm.model.training import Lender, Trainer

# For each of five folds, the others in the order in which it draws on them. The first of each make
# three pairs, and the first two make five. The last folds find their pairs fitted already, so that
# no thread is left with a long task at the end.
_PARTNERS = ((3, 2, 1, 4), (4, 2, 3, 0), (0, 1, 4, 3), (0, 4, 1, 2), (1, 3, 0, 2))


class Calibrators:
    def __init__(self, trainer: Trainer, rounds: list[Round]) -> None:
        self._trainer, self._rounds = trainer, rounds
        self._locks = {pair: threading.Lock() for pair in combinations(range(len(rounds)), 2)}
        self._scores: dict[tuple[int, int], dict[int, list[Scored]]] = {}

    def lender(self, own: Round) -> Lender:
        fold = next(at for at, each in enumerate(self._rounds) if each is own)
        return lambda folds: [p for other in _PARTNERS[fold][:folds] for p in self._of(fold, other)]

    def _of(self, fold: int, other: int) -> list[Scored]:
        pair = min(fold, other), max(fold, other)
        with self._locks[pair]:
            if pair not in self._scores:
                first, second = (self._rounds[each] for each in pair)
                seen = np.intersect1d(first.seen, second.seen, assume_unique=True)
                scores = self._trainer.score_unseen(seen, [first.scored, second.scored])
                self._scores[pair] = dict(zip(pair, scores, strict=True))
        return self._scores[pair][other]
