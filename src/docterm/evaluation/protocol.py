"""`evaluate`: split first, then fit everything on the training part alone."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from docterm.evaluation.calibrators import Calibrators
from docterm.evaluation.examples import Examples
from docterm.evaluation.kinds.choice import kind_of, predicts_numbers, read_truth, target_kind
from docterm.evaluation.learners import OwnLearner, engine_of, takes_table
from docterm.evaluation.scoring import Scored, gathered, score_rows
from docterm.evaluation.splitting import FOLDS, Round
from docterm.evaluation.study import Study, classes_of, given_split, labels_to_score
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.scores.result import Evaluation
from docterm.runtime.listener import SILENT, Listener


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
    encoder = getattr(study.learner, "encoder", None)
    return replace(carry_out(study), texts_cut=encoder.texts_cut if encoder else 0)


def carry_out(study: Study, listener: Listener = SILENT) -> Evaluation:
    split, learner = study.split, study.learner
    calibrators = None
    # The final model will be calibrated with no regard to the user's groups, so then each fold is.
    if (
        isinstance(learner, OwnLearner)
        and len(split.rounds) == FOLDS
        and split.groups is split.copies
    ):
        calibrators = Calibrators(learner.trainer, split.rounds)

    def run(each: Round) -> Scored:
        lender = calibrators.lender(each) if calibrators else None
        return study.score(study.fit(each.seen, lender=lender), each)

    listener.stage(f"Training and scoring by {split.method}", len(split.scored))
    parts = []
    for part in study.map(run, study.split.rounds):
        parts.append(part)
        listener.advance(len(part.rows))
    return gathered(study.kind, study.scored, study.split, parts, len(study.training), study.seed)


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
    names = list(model.columns) if is_own else []

    def inputs_of(X: Any) -> Inputs:
        return Inputs.of_table(X, names) if names else Inputs.of(X)

    inputs, rare_class = inputs_of(texts), None
    if is_own:
        like, known = model.target.kind, classes_of(model.target)
        rare_class = known[model.target.rare] if hasattr(model.target, "rare") else None
    else:
        like = target_kind(read_truth(labels, len(inputs), predicts_numbers(model, labels)))
        known = np.asarray(getattr(model, "classes_", []) if like == "class" else []).tolist()
    truth = labels_to_score(labels, len(inputs), like, known)
    examples = Examples(inputs, truth, texts if takes_table(model, texts, inputs) else None)
    kind = kind_of(examples.truth, known, rare_class)
    training = None if training_texts is None else inputs_of(training_texts)
    split = given_split(training, inputs)
    part = score_rows(kind, model, examples, split, np.arange(len(inputs)))
    result = gathered(kind, examples, split, [part], len(training or inputs), seed)
    if training is not None or not is_own:
        return result
    found = replace(result.duplicates, estimated_overlap=model.estimated_overlap(inputs))
    return replace(result, duplicates=found)
