"""Run one fitted model on rows that it has not seen."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list, take_rows
from docterm.classifier.explanation import explain
from docterm.classifier.model import TextModel
from docterm.evaluation.result import Mistake
from docterm.inspection.coverage import coverage
from docterm.runtime.arrays import Array
from docterm.targets.labels import Labels

MOST_MISTAKES = 20


class Scored(NamedTuple):
    rows: Array
    predicted: list[Any]
    confidence: Array
    known: Array
    unseen: Counter[str]
    mistakes: list[Mistake]


def score_rows(fitted: Any, texts: Any, truth: Labels, rows: Array) -> Scored:
    """`fitted` is the engine's model, or any scikit-learn classifier that takes raw text."""
    texts, truth = take_rows(texts, rows), truth.take(rows)
    model = getattr(fitted, "model_", fitted)
    confidence = known = np.full(len(rows), np.nan)
    unseen: Counter[str] = Counter()
    if isinstance(model, TextModel):
        predicted, confidence, known, _ = model.decide(texts)
        unseen.update(dict(coverage(model.features.blocks[0], texts).unseen))
    else:
        predicted = Labels.of(as_list(fitted.predict(as_list(texts))))
        if hasattr(fitted, "predict_proba") and not truth.is_multi:
            confidence = fitted.predict_proba(as_list(texts)).max(1)
    answers, labels = as_list(predicted.values()), as_list(truth.values())
    wrong = np.flatnonzero(~predicted.agrees_with(truth))
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:MOST_MISTAKES]]
    mistakes = []
    for at, text in zip(worst.tolist(), as_list(take_rows(texts, worst)), strict=True):
        why = None
        if isinstance(model, TextModel) and isinstance(text, str):
            extra = (
                [a for a in answers[at] if a not in labels[at]]
                if model.is_multi and truth.is_multi
                else []
            )
            why = explain(model, text, extra[0] if extra else None)
        shown = text if isinstance(text, str) else ""
        mistakes.append(
            Mistake(int(rows[at]), shown, labels[at], answers[at], float(confidence[at]), why)
        )
    return Scored(rows, answers, confidence, known, unseen, mistakes)
