"""Run fitted models on rows that they have not seen, and gather what they got wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list
from docterm.evaluation.columns import answers_without_each, column_effects
from docterm.evaluation.learners import predictions_of
from docterm.evaluation.splitting import Split
from docterm.model.explanation import Explanation, explain
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.rows import Rows
from docterm.model.scores.result import Duplicates, Evaluation, Mistake
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array

MOST_MISTAKES = 20
_MOST_UNSEEN = 30
# An explanation holds an object for each word, which is hundreds of times the text's own size.
_MOST_EXPLAINED_CHARACTERS = 50_000


class Candidate(NamedTuple):
    """One of a round's worst mistakes. It is explained only if it is among the worst of all."""

    severity: float
    mistake: Mistake
    explain: Callable[[], Explanation] | None

    def explained(self) -> Candidate:
        why = self.explain() if self.explain else self.mistake.explanation
        return Candidate(self.severity, replace(self.mistake, explanation=why), None)


class Scored(NamedTuple):
    """All that is kept of one round."""

    rows: Array
    answers: Predictions[Any]
    unseen: Counter[str]
    mistakes: list[Candidate]
    without: list[tuple[Array, dict[str | None, Predictions[Any]]]]

    def without_model(self) -> Scored:
        return self._replace(mistakes=[each.explained() for each in self.mistakes])


def score_rows(
    target: Target[Any], fitted: Any, labelled: Rows, split: Split, rows: Array
) -> Scored:
    held_out = labelled.take(rows)
    answers = predictions_of(fitted, held_out.inputs, target)
    outcome = target.scored(labelled.answers, split.groups, [rows], [answers])
    model = fitted if isinstance(fitted, Model) else None
    mistakes = _worst(outcome, held_out, model, split.text_ids[rows])
    if model is None:
        return Scored(rows, answers, Counter(), mistakes, [])
    unseen = Counter(dict(model.unseen_words(held_out.inputs)))
    without = list(answers_without_each(model, held_out.inputs, rows))
    return Scored(rows, answers, unseen, mistakes, without)


def gathered(
    target: Target[Any],
    labelled: Rows,
    split: Split,
    parts: Sequence[Scored],
    documents: int,
    seed: int,
) -> Evaluation:
    truth = labelled.answers
    outcome = target.scored(
        truth, split.groups, [p.rows for p in parts], [p.answers for p in parts]
    )
    ranked = sorted(
        (each for part in parts for each in part.mistakes), key=lambda each: -each.severity
    )
    result = replace(
        outcome,
        method=split.method,
        documents=documents,
        unseen=sum((part.unseen for part in parts), Counter[str]()).most_common(_MOST_UNSEEN),
        duplicates=_duplicates(outcome, truth, split),
        mistakes=[each.explained().mistake for each in ranked[:MOST_MISTAKES]],
        columns=column_effects(
            target, labelled, split, [w for part in parts for w in part.without]
        ),
        seed=seed,
    )
    if split.folds is None:
        return result
    folds = split.folds[result.rows] * (len(split.rounds) > 1)
    seen = float(np.mean([len(each.seen) for each in split.rounds]))
    return replace(result, folds=folds, trained_share=seen / documents)


def _worst(
    outcome: Evaluation, held_out: Rows, model: Model | None, copies: Array
) -> list[Candidate]:
    """Copies with one label are one mistake."""
    target, severity = outcome.target, outcome.severity()
    wrong = np.flatnonzero(~np.isnan(severity))
    wrong = wrong[np.argsort(-severity[wrong], kind="stable")]
    firsts: dict[Any, tuple[int, Any]] = {}
    for at, label in zip(wrong.tolist(), target.to_list(outcome.truth.take(wrong)), strict=True):
        firsts.setdefault((copies[at], str(label)), (at, label))
        if len(firsts) == MOST_MISTAKES:
            break
    places = np.array([at for at, _ in firsts.values()], np.int64)
    inputs, predictions = (
        held_out.inputs.take(places),
        target.to_list(outcome.predicted.take(places)),
    )
    texts = as_list(inputs.joined(held_out.inputs.text_columns))
    mistakes = []
    for number, (at, label) in enumerate(firsts.values()):
        text, prediction, why = texts[number], predictions[number], None
        if model is not None and isinstance(text, str):
            side = target.label_to_explain(label, prediction)
            why = partial(explain, model, _clipped(inputs.row(number)), side)
        shown, confidence = text if isinstance(text, str) else "", float(outcome.confidence[at])
        mistake = Mistake(int(outcome.rows[at]), shown, label, prediction, confidence, None)
        mistakes.append(Candidate(float(severity[at]), mistake, why))
    return mistakes


def _clipped(row: Any) -> Any:
    if isinstance(row, dict):
        return {name: _clipped(cell) for name, cell in row.items()}
    return row[:_MOST_EXPLAINED_CHARACTERS] if isinstance(row, str) else row


def _duplicates(outcome: Evaluation, truth: Any, split: Split) -> Duplicates:
    """Among all the rows or, where training rows can be repeated, among the scored ones."""
    copies = split.text_ids
    if split.folds is None:
        copies, truth = copies[outcome.rows], truth.take(outcome.rows)
    _, firsts, copies, sizes = np.unique(copies, True, True, True)
    conflicting = np.unique(copies[outcome.target.differs(truth, truth.take(firsts[copies]))])
    found = Duplicates(len(copies) - len(sizes), int((sizes > 1).sum()), len(conflicting))
    if split.is_repeat is None:
        return found
    fresh = np.flatnonzero(~split.is_repeat[outcome.rows])
    found = replace(found, test_overlap=len(outcome.rows) - len(fresh))
    if not len(fresh):
        return found
    others = outcome.take(fresh)
    is_comparable = others.score.name == outcome.score.name and not np.isnan(others.score.value)
    return replace(
        found,
        accuracy_without_overlap=getattr(others, "accuracy", None),
        score_without_overlap=others.score.value if is_comparable else None,
    )
