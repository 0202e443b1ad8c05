"""`evaluate`: split first, then fit everything on the training part alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from docterm.batches.containers import as_indexable, as_list, take_rows
from docterm.classifier.training import Recipe, train
from docterm.evaluation.result import Duplicates, Evaluation, Mistake
from docterm.evaluation.scoring import MOST_MISTAKES, Scored, score_rows
from docterm.evaluation.splitting import assign_folds, joined_groups, text_groups
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.targets.labels import Labels, check_learnable, sorted_classes

MOST_ROWS_FOR_FOLDS = 20_000  # above this, a fifth of the rows gives a narrow enough interval
_MOST_UNSEEN = 30


def evaluate(
    texts: Any, labels: Any, model: Any = None, test: Any = None, groups: Any = None, seed: int = 0
) -> Evaluation:
    """Score a classifier on rows that it has not seen, nor seen copies of.

    `model` is cloned and fitted in each fold: a `TextClassifier` (the default), any pipeline that
    takes raw text, or a function from texts and labels to a fitted model.
    `test` is `(texts, labels)` or a table of `text` and `label`. Rows with
    equal `groups`, such as one customer's tickets, are never split.
    """
    check_count("seed", seed, 0)
    texts = as_indexable(texts)
    truth = Labels.of(labels, len(texts))
    check_learnable(truth.classes, len(truth.codes))
    if test is not None:
        if groups is not None:
            raise ValueError("groups decide a split, and test is one already. Pass only one.")
        test_texts, test_labels = _test_parts(test)
        return evaluate_fitted(
            _fit(model, texts, truth, seed), test_texts, test_labels, texts, seed
        )
    copies = text_groups(texts)
    together = copies if groups is None else joined_groups(copies, groups)
    folds = assign_folds(truth, together, seed)
    is_large = len(texts) > MOST_ROWS_FOR_FOLDS and groups is None
    # The largest group of copies is dealt to the first fold, so the last is the most typical.
    held_out = np.unique(folds)[-1:] if is_large else np.unique(folds)
    parts = []
    for fold in held_out:
        seen = np.flatnonzero(folds != fold)
        fitted = _fit(model, take_rows(texts, seen), truth.take(seen), seed)
        parts.append(score_rows(fitted, texts, truth, np.flatnonzero(folds == fold)))
    method = "a stratified hold-out" if is_large else f"{len(held_out)}-fold cross-validation"
    return _gathered(
        method, parts, truth, folds * (not is_large), together, _copies(copies, truth), seed
    )


def evaluate_fitted(
    model: Any, texts: Any, labels: Any, training_texts: Any = None, seed: int = 0
) -> Evaluation:
    """Score a fitted or loaded model. Pass `training_texts` to learn of any overlap with them."""
    texts = as_indexable(texts)
    truth = Labels.of(labels, len(texts))
    if not len(truth):
        raise ValueError("The test set has no rows. Pass some labelled texts.")
    known = getattr(model, "classes_", getattr(model, "classes", truth.classes)).tolist()
    if set(known).isdisjoint(truth.classes.tolist()):
        raise ValueError(
            f"None of the test labels {truth.classes.tolist()[:3]} is among the model's classes "
            f"{known[:3]}. Check the label column."
        )
    earlier = [] if training_texts is None else as_list(training_texts)
    every = text_groups(earlier + as_list(texts) if earlier else texts)
    copies = np.unique(every[len(earlier) :], return_inverse=True)[1]
    scored = score_rows(model, texts, truth, np.arange(len(texts)))
    folds = np.zeros(len(texts), np.int64)
    result = _gathered(
        "the given test set", [scored], truth, folds, copies, _copies(copies, truth), seed
    )
    if not earlier:
        return result
    is_fresh = ~np.isin(every[len(earlier) :], every[: len(earlier)])
    found = replace(
        result.duplicates,
        test_overlap=int(np.count_nonzero(~is_fresh)),
        accuracy_without_overlap=float(result.is_right[is_fresh].mean())
        if is_fresh.any()
        else None,
    )
    return replace(result, documents=len(earlier), duplicates=found)


class _OnlyAnswer:
    """The model of a fold whose training part has one class: the other's only row is held out."""

    def __init__(self, answer: Any) -> None:
        self._answer = answer

    def predict(self, texts: list[Any]) -> list[Any]:
        return [self._answer] * len(texts)


def _fit(model: Any, texts: Any, truth: Labels, seed: int) -> Any:
    if len(np.unique(truth.codes)) < 2:
        return _OnlyAnswer(truth.values()[0])
    if model is None:
        return train(texts, truth.values(), Recipe(seed=seed))
    if not hasattr(model, "fit"):
        return model(texts, truth.values())
    from sklearn.base import clone

    labels = as_list(truth.values())
    return clone(model).fit(as_list(texts), labels)


def _test_parts(test: Any) -> tuple[Any, Any]:
    if isinstance(test, tuple | list) and len(test) == 2:
        return test[0], test[1]
    if isinstance(test, dict) or hasattr(test, "columns"):
        return test["text"], test["label"]
    raise TypeError("test must be (texts, labels), or a table with `text` and `label` columns.")


def _copies(copies: Array, truth: Labels) -> Duplicates:
    _, firsts, sizes = np.unique(copies, return_index=True, return_counts=True)
    differs = ~truth.agrees_with(truth.take(firsts[copies]))
    return Duplicates(
        len(copies) - len(sizes), int((sizes > 1).sum()), len(np.unique(copies[differs]))
    )


def _gathered(
    method: str,
    parts: list[Scored],
    truth: Labels,
    folds: Array,
    groups: Array,
    found: Duplicates,
    seed: int,
) -> Evaluation:
    rows, confidence, known = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("rows", "confidence", "known")
    )
    order = np.argsort(rows)
    rows = rows[order]
    predicted = Labels.of([answer for part in parts for answer in part.predicted]).take(order)
    classes = sorted_classes(list({*truth.classes.tolist(), *predicted.classes.tolist()}))
    is_multi = truth.is_multi or predicted.is_multi
    ranked = sorted((m for part in parts for m in part.mistakes), key=lambda m: -m.confidence)
    first_copies: dict[Any, Mistake] = {}
    for mistake in ranked:
        first_copies.setdefault((groups[mistake.row], str(mistake.label)), mistake)
    return Evaluation(
        method=method,
        documents=len(truth),
        rows=rows,
        folds=folds[rows],
        groups=groups[rows],
        truth=truth.take(rows).among(classes, is_multi),
        predicted=predicted.among(classes, is_multi),
        confidence=confidence[order],
        known=known[order],
        unseen=sum((part.unseen for part in parts), Counter[str]()).most_common(_MOST_UNSEEN),
        duplicates=found,
        mistakes=list(first_copies.values())[:MOST_MISTAKES],
        seed=seed,
    )
