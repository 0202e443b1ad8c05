"""Which labels are probably wrong: those that a model which never saw them finds least likely."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.kinds.base import samples
from docterm.evaluation.splitting import Round, in_folds, rounds_of
from docterm.evaluation.study import Study
from docterm.inspection.notebook import displayable
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array

_RECHECKED_SHARE = 0.2
_IMPLAUSIBLE, _MOST_LEFT_OUT = 0.01, 1 / 3  # the second is a share of one class's rows


def suspects(X: Any, y: Any, model: Any = None, *, groups: Any = None, seed: int = 0) -> pa.Table:
    """Rank every row by how likely its label is to be wrong.

    The parameters are those of `evaluate`. The table has each `row`, its `label`, the model's
    `suggestion`, and the `probability` of the given label, the lowest first. For a number, that
    is the share of all the rows whose error is at least as large.
    """
    return displayable(suspects_of(Study.of(X, y, model, groups=groups, seed=seed)))


def suspects_of(study: Study) -> pa.Table:
    """Of the training rows, in five folds whatever the study's own split.

    The most doubtful fifth is then judged again, by models that have nearly all the other rows and
    none of the implausible labels. Each is wrong in its own way, so the two verdicts are averaged.
    """
    kind, truth, split = study.kind, study.training.truth, study.split
    strata = kind.strata(truth)
    if split.folds is None:
        split = in_folds(study.learner.related, strata, None, study.seed)
    assert split.folds is not None
    rounds = rounds_of(split.folds)
    rows, suggestions, doubts = _judged(study, rounds)
    doubts = doubts[rows.argsort()]
    probability = kind.plausibility(doubts)
    is_doubtful = probability <= np.quantile(probability, _RECHECKED_SHARE)
    is_trusted = ~(is_doubtful & _implausible(probability, strata))
    again = []
    for each in rounds:
        scored = each.scored[is_doubtful[each.scored]]
        seen = np.flatnonzero(is_trusted & ~np.isin(split.groups, split.groups[scored]))
        again += [Round(seen, scored)] * bool(len(seen) and len(scored))
    if again:
        later_rows, later_suggestions, later_doubts = _judged(study, again)
        doubts[later_rows] = np.sqrt(doubts[later_rows] * later_doubts)
        rows, suggestions = np.r_[later_rows, rows], later_suggestions + suggestions
    probability = kind.plausibility(doubts)
    given, suggested = kind.aligned(truth, suggestions)
    order, latest = np.argsort(probability, kind="stable"), np.unique(rows, return_index=True)[1]
    return pa.table(
        {
            "row": order,
            "label": kind.to_arrow(given.take(order)),
            "suggestion": kind.to_arrow(suggested.take(latest[order])),
            "probability": probability[order],
        }
    )


def _judged(study: Study, rounds: list[Round]) -> tuple[Array, list[Any], Array]:
    """The scored rows, the answers for them in several parts, and the doubt in each label."""
    kind, examples = study.kind, study.training
    width = len(kind.strata(examples.truth).classes)

    def run(each: Round) -> list[tuple[Array, Any, Array]]:
        fitted = study.fit(each.seen)
        parts = (each.scored[places] for places in samples(len(each.scored), width))
        return [(rows, *kind.doubts(fitted, examples.take(rows))) for rows in parts]

    rows, answers, doubts = zip(*chain.from_iterable(study.map(run, rounds)), strict=True)
    return np.concatenate(rows), list(answers), np.concatenate(doubts, dtype=float)


def _implausible(probability: Array, strata: Labels) -> Array:
    """None of a class that has many such rows: it is rare or hard, and needs every example."""
    is_low, classes = probability < _IMPLAUSIBLE, len(strata.classes)
    low = np.bincount(strata.codes, is_low[strata.owners], classes)
    is_hard = low > _MOST_LEFT_OUT * np.bincount(strata.codes, minlength=classes)
    return np.asarray(
        is_low & ~np.bincount(strata.owners, is_hard[strata.codes], len(strata)).astype(bool)
    )
