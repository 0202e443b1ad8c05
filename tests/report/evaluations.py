"""Evaluations with known figures, made without training."""

import re
from dataclasses import replace

import numpy as np

from docterm.evaluation.study import target_to_score
from docterm.model.explanation import Explanation, Word
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.intervals import Interval
from docterm.model.scores.result import Mistake
from docterm.model.targets.labels import Labels

COMPARISON = Comparison("accuracy", 0.8, 0.7, 0.1, Interval(0.02, 0.18), 0.01, 100, 0.8, 0.7)


def evaluation_of(labels, predictions, **fields):
    read = np.array if isinstance(labels[0], float) else Labels.of_lists
    truth, rows = read(labels), np.arange(len(labels))
    target = target_to_score(truth, [], None)
    answers = replace(
        target.of_guesses(read(predictions)),
        confidence=np.linspace(1, 0.5, len(rows)),
        coverage=np.full(len(rows), 0.9),
    )
    return replace(target.scored(truth, rows, [rows], [answers]), documents=len(rows), **fields)


def mistake_in(text, weights=None, label="a", prediction="b"):
    words = [
        Word(found[0], *found.span(), (weights or {}).get(found[0], 0.001))
        for found in re.finditer(r"\S+", text)
    ]
    why = Explanation(text, prediction, 1.0, 0.0, 0.9, 1.0, words)
    return Mistake(7, text, label, prediction, 0.9, why)


def full_of(text, classes, is_multi=False):
    """Arguments for a report with `text` in every place that shows users' text."""
    names = [f"{text}{number}" for number in range(classes)]
    labels, predictions = names * 2, names + names[1:] + names[:1]
    if is_multi:
        labels, predictions = [[each] for each in labels], [[each] for each in predictions]
    mistake = mistake_in(text, dict.fromkeys(text.split(), 1.0), labels[-1], predictions[-1])
    mistakes = [mistake, replace(mistake, explanation=None)]
    return {
        "evaluation": evaluation_of(labels, predictions, mistakes=mistakes, unseen=[(text, 3)]),
        "top_terms": {name: [(text, 2.0), ("plain", 1.0)] for name in names},
        "title": text,
        "notes": [text],
        "comparison": COMPARISON,
    }
