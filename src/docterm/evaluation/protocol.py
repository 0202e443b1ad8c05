"""`evaluate`: split first, then fit everything on the training part alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from docterm.evaluation.learners import engine_of, inputs_for, predicts_numbers
from docterm.evaluation.scoring import Scored, gathered, score_rows
from docterm.evaluation.splitting import Round, by_time
from docterm.evaluation.study import Study, given_split, labels_to_score, target_to_score
from docterm.model.features import TrainingSet
from docterm.model.folds import ranks_within
from docterm.model.model import Model
from docterm.model.rows import Rows
from docterm.model.scores.figures import Score
from docterm.model.scores.result import Evaluation, Latest
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.runtime.listener import SILENT, Listener
from docterm.similarity.joining import group_sizes

_FEW_REPEATS = 0.05  # if fewer rows than this have a copy, the score cannot move by much
_NOTABLE_GAP = 0.01


def evaluate(
    texts: Any,
    labels: Any,
    model: Any = None,
    test: Any = None,
    groups: Any = None,
    seed: int = 0,
    time: Any = None,
) -> Evaluation:
    """Score a model on rows that it has not seen, nor seen copies of.

    Where many texts recur, `duplicates.score_with_repeats` is the score on rows as they come.

    Parameters
    ----------
    texts : texts, or a pandas, Polars or Arrow table
    labels : for each row a class, a list of labels or a number; or a 0/1 matrix
    model : estimator, optional
        Cloned and fitted in each fold: a `TextClassifier`, a `TextRegressor`, any pipeline that
        takes the raw texts or table, or a function from those and labels to a fitted model. The
        default is a `TextClassifier`, or a `TextRegressor` for floats that are not all whole.
    test : `(texts, labels)`, or a table with a `label` column, optional
        Score on these rows, and count those that repeat a training text.
    groups : a value for each row, optional
        Rows with equal values, such as one customer's tickets, are never split.
    seed : int
        Decides the folds, and seeds the default model.
    time : a date, time or number for each row, optional
        Train on the earlier rows, and score the latest fifth.
    """
    study = Study.of(texts, labels, model, test=test, groups=groups, time=time, seed=seed)
    encoder = study.model.recipe.encoder if isinstance(study.model, TrainingSet) else None
    return replace(carry_out(study), texts_cut=encoder.texts_cut if encoder else 0)


def carry_out(study: Study, listener: Listener = SILENT) -> Evaluation:
    split, parts = study.split, []
    listener.stage(f"Training and scoring by {split.method}", len(split.scored))
    for part in study.map(lambda each: study.score(study.fit(each.seen), each), split.rounds):
        parts.append(part)
        listener.advance(len(part.rows))
    return concluded(study, parts, listener)


def concluded(study: Study, parts: Sequence[Scored], listener: Listener) -> Evaluation:
    """Where many texts recur, the rows are also held out one by one."""
    split = study.split
    result = gathered(study.target, study.scored, split, parts, len(study.training), study.seed)
    has_copy = group_sizes(split.text_ids) > 1
    if split.folds is None or np.isnan(result.score.value) or not _could_move(study, has_copy):
        return result
    if split.is_repeat is not None:  # they could be held out in no other way
        found = replace(result.duplicates, score_with_repeats=result.score.value)
        return replace(result, duplicates=found)
    listener.stage("Training and scoring row by row, since texts recur")
    again = _with_repeats(study, result, has_copy)
    found = replace(result.duplicates, score_with_repeats=again.score.value)
    has_moved = abs(again.score.value - result.score.value) >= _NOTABLE_GAP
    return replace(result, duplicates=found, with_repeats=again if has_moved else None)


def _with_repeats(study: Study, result: Evaluation, has_copy: Array) -> Evaluation:
    """The same rows. Those with no copy keep their predictions, and the rest take two more fits."""
    every_row = np.arange(len(has_copy))
    is_again = has_copy & np.isin(every_row, result.rows)
    if study.given_groups is None:
        # Half of each text's rows at a time, so that every one has a copy in training.
        order = np.random.default_rng(study.seed).random(len(every_row))
        halves = (ranks_within(study.text_ids, order) + study.text_ids) % 2
        held, groups = [is_again & (halves == half) for half in (0, 1)], every_row
    else:  # the rest of a scored row's group must not train either
        folds = np.asarray(study.in_folds(every_row).folds)
        held, groups = [folds == fold for fold in np.unique(folds)], study.given_groups
    rounds = [Round(every_row[~out], every_row[out & is_again]) for out in held]
    rounds = [each for each in rounds if len(each.scored)]
    alone = np.flatnonzero(~has_copy[result.rows])
    rows = [result.rows[alone], *(each.scored for each in rounds)]
    parts = [result.given.take(alone), *study.predictions(rounds)]
    again = study.target.scored(study.scored.answers, groups, rows, parts)
    return replace(again, trained_share=result.trained_share)


def with_latest(study: Study, result: Evaluation, column: str, times: Array) -> Evaluation:
    """A random split hides drift, so the latest rows are scored too, by a model of the earlier."""
    split = by_time(study.text_ids, times)
    parts = study.predictions(split.rounds)
    later = study.target.scored(study.scored.answers, split.groups, [split.scored], parts)
    pairs = [(later, result)]
    if again := result.with_repeats:
        # The latest rows may hold fewer repeats with no drift, so like is set beside like.
        is_repeat = np.asarray(split.is_repeat)[later.rows]
        has_copy = group_sizes(study.text_ids)[again.rows] > 1
        pairs = [
            (later.take(np.flatnonzero(~is_repeat)), result),
            (later.take(np.flatnonzero(is_repeat)), again.take(np.flatnonzero(has_copy))),
        ]
    is_lower = any(len(own.rows) and _is_clearly_lower(own, usual) for own, usual in pairs)
    score = _scores_alike(later, result)[0]
    return replace(result, latest=Latest(column, len(later.rows), score, is_lower))


def _scores_alike(one: Evaluation, other: Evaluation) -> tuple[Score, Score]:
    """The leading ones, unless a class is rare in only one of the two."""
    if one.score.name == other.score.name:
        return one.score, other.score
    return one.accuracy_score, other.accuracy_score


def _is_clearly_lower(evaluation: Evaluation, other: Evaluation) -> bool:
    own, usual = _scores_alike(evaluation, other)
    chance = math.hypot(own.interval.high - own.value, usual.value - usual.interval.low)
    return usual.value - own.value > max(chance, _NOTABLE_GAP)


def _could_move(study: Study, has_copy: Array) -> bool:
    """With two classes, the score may rest on the positive one alone."""
    if study.target.pos_label is not None:
        is_positive = study.strata.values() == study.target.pos_label
        if has_copy[is_positive].mean() >= _FEW_REPEATS:
            return True
    return bool(has_copy.mean() >= _FEW_REPEATS)


def evaluate_fitted(
    model: Any, texts: Any, labels: Any, training_texts: Any = None, seed: int = 0
) -> Evaluation:
    """Score a model that is already fitted.

    Parameters
    ----------
    model : a fitted or loaded model, or a fitted pipeline
    texts, labels : as for `evaluate`
    training_texts : optional
        What the model was fitted on, to count the overlap exactly. Without them, docterm's own
        models estimate it.
    seed : int
        Kept in the result.
    """
    model = engine_of(model)
    is_own = isinstance(model, Model)
    inputs = inputs_for(model, texts, model.schema if is_own else None)
    if is_own:
        like, known = model.target.kind, model.target.class_list
    elif predicts_numbers(model, labels):
        like, known = "number", []
    else:
        like = "set" if Labels.of(labels).is_multi else "class"
        known = np.asarray(getattr(model, "classes_", []) if like == "class" else []).tolist()
    rows = Rows(inputs, labels_to_score(labels, len(inputs), like, known), np.ones(len(inputs)))
    target = target_to_score(rows.answers, known, model.target.pos_label if is_own else None)
    training = None if training_texts is None else inputs_for(model, training_texts, inputs.schema)
    split = given_split(training, inputs)
    part = score_rows(target, model, rows, split, np.arange(len(inputs)))
    result = gathered(target, rows, split, [part], len(training or inputs), seed)
    if training is not None or not is_own:
        return result
    found = replace(
        result.duplicates,
        estimated_overlap=model.estimated_overlap(texts if model.columns else inputs),
    )
    return replace(result, duplicates=found)
