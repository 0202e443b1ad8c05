"""Which labels are probably wrong: those that a model which never saw them finds least likely."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.kinds.base import samples
from docterm.evaluation.splitting import Round, in_folds, rounds_of
from docterm.evaluation.study import Study
from docterm.runtime.arrays import Array


def suspects(X: Any, y: Any, model: Any = None, *, groups: Any = None, seed: int = 0) -> pa.Table:
    """Rank every row by how likely its label is to be wrong.

    The parameters are those of `evaluate`. The table has each `row`, its `label`, the model's
    `suggestion`, and the `probability` of the given label, the lowest first. For a number, that
    is the share of all the rows whose error is at least as large.
    """
    return suspects_of(Study.of(X, y, model, groups=groups, seed=seed))


def suspects_of(study: Study) -> pa.Table:
    """Of the training rows, in five folds whatever the study's own split."""
    kind, examples = study.kind, study.training
    strata, folds = kind.strata(examples.truth), study.split.folds
    if folds is None:
        folds = in_folds(study.learner.related, strata, None, study.seed).folds
    assert folds is not None

    def run(each: Round) -> list[tuple[Array, Any, Array]]:
        fitted = study.fit(each.seen)
        parts = (each.scored[places] for places in samples(len(each.scored), len(strata.classes)))
        return [(rows, *kind.doubts(fitted, examples.take(rows))) for rows in parts]

    parts = [part for parts in study.map(run, rounds_of(folds)) for part in parts]
    places, suggestions, doubts = zip(*parts, strict=True)
    rows, probability = np.concatenate(places), kind.plausibility(np.concatenate(doubts))
    given, suggested = kind.aligned(examples.truth.take(rows), suggestions)
    order = np.lexsort((rows, probability))
    return pa.table(
        {
            "row": rows[order],
            "label": kind.to_arrow(given.take(order)),
            "suggestion": kind.to_arrow(suggested.take(order)),
            "probability": probability[order],
        }
    )
