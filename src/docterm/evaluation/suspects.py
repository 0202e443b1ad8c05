"""Which labels are probably wrong: those that a model which never saw them finds least likely."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.learners import predictions_of
from docterm.evaluation.splitting import Round, in_parts, rounds_of
from docterm.evaluation.study import Study
from docterm.inspection.notebook import displayable
from docterm.model.folds import apart
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.similarity.joining import group_sizes

# Two copies may share a wrong label, so they are held out together. More can judge one another.
_ROWS_THAT_OUTVOTE = 3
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
    target, truth, texts, strata = (
        study.target,
        study.training.answers,
        study.text_ids,
        study.strata,
    )
    split = study.in_folds(apart(texts, group_sizes(texts) >= _ROWS_THAT_OUTVOTE))
    assert split.folds is not None
    rounds = rounds_of(split.folds)
    rows, suggestions, doubts = _judged(study, rounds)
    doubts = doubts[rows.argsort()]
    probability = target.plausibility(doubts)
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
    probability = target.plausibility(doubts)
    given, suggested = target.aligned(truth, suggestions)
    order, latest = np.argsort(probability, kind="stable"), np.unique(rows, return_index=True)[1]
    return pa.table(
        {
            "row": order,
            "label": target.to_arrow(given.take(order)),
            "suggestion": target.to_arrow(suggested.take(latest[order])),
            "probability": probability[order],
        }
    )


def _judged(study: Study, rounds: list[Round]) -> tuple[Array, list[Any], Array]:
    """The scored rows, the answers for them in several parts, and the doubt in each label."""

    def judge(fitted: Any, rows: Array) -> tuple[Array, Any, Array]:
        some = study.training.take(rows)
        predicted = predictions_of(fitted, some.inputs, study.target, probabilities=True)
        return rows, predicted.answers, study.target.doubts(predicted, some.answers)

    def run(each: Round) -> list[tuple[Array, Any, Array]]:
        fitted, parts = study.fit(each.seen), in_parts(len(each.scored), len(study.strata.classes))
        return [judge(fitted, each.scored[places]) for places in parts]

    rows, answers, doubts = zip(*chain.from_iterable(study.map(run, rounds)), strict=True)
    return np.concatenate(rows), list(answers), np.concatenate(doubts, dtype=float)


def _implausible(probability: Array, strata: Labels) -> Array:
    """None of a class that has many such rows: it is rare or hard, and needs every example."""
    is_low, classes = probability < _IMPLAUSIBLE, len(strata.classes)
    low = np.bincount(strata.codes, is_low[strata.code_rows], classes)
    is_hard = low > _MOST_LEFT_OUT * np.bincount(strata.codes, minlength=classes)
    return np.asarray(
        is_low & ~np.bincount(strata.code_rows, is_hard[strata.codes], len(strata)).astype(bool)
    )
