"""Score a classifier on rows that it has not seen, then fit it on all of them."""

from collections import Counter
from dataclasses import replace
from itertools import chain, count
from typing import Any

from docterm.classifier.training import Recipe
from docterm.cluster.scheduling import workers
from docterm.evaluation.protocol import evaluate, evaluate_fitted
from docterm.inputs.data_file import DataFile
from docterm.inputs.labelled import read_labelled, speller
from docterm.inputs.model_files import habits_of, save_classifier
from docterm.inputs.reading import Reader
from docterm.outputs.assessment import Assessment, Assessor
from docterm.runtime.listener import SILENT, Listener, counted, first_few
from docterm.storage.atomic import PathLike


def train_file(
    data: DataFile,
    output: PathLike | None = None,
    *,
    test: PathLike | None = None,
    group: str | int | None = None,
    seed: int = 0,
    against: PathLike | None = None,
    predictions: PathLike | None = None,
    report: PathLike | None = None,
    scheduler: str | None = None,
    listener: Listener = SILENT,
) -> Assessment:
    """The model, saved to `output` if that is given, has seen every labelled row of `data`."""
    if test is not None and group is not None:
        raise ValueError("--group decides a split, and --test is one already. Pass only one.")
    recipe = Recipe(seed=seed)
    assessor = Assessor(listener, against, predictions, report)
    reader = Reader(data, assessor, "required")
    habits = habits_of(reader.dataset)
    tests = None
    if test is not None:
        tests = Reader(replace(data, path=test), assessor, "required", habits, role="test")
    assessor.check_paths([*reader.paths, *(tests.paths if tests else ())], output)
    rows = read_labelled(reader, group)
    _note_lone_labels(rows.labels, assessor)
    scored = read_labelled(tests) if tests else rows
    with workers(scheduler, listener) as pool:
        train, folds = pool.trainer(), count(1)

        def fit_fold(texts: Any, labels: Any) -> Any:
            listener.stage(f"Training and scoring fold {next(folds)}")
            return train(texts, labels, recipe)

        if not tests:
            listener.stage("Looking for duplicates")
            evaluation = evaluate(rows.texts, rows.labels, fit_fold, groups=rows.groups, seed=seed)
        listener.stage(f"Training on all {counted(len(rows.rows), 'row')}")
        model = train(rows.texts, rows.labels, recipe)
    if tests:
        listener.stage(f"Scoring {scored.name}")
        labels = speller(model.classes.tolist())(scored.labels)
        evaluation = evaluate_fitted(model, scored.texts, labels, rows.texts, seed)
    assessment = assessor.assess(model, evaluation, rows, scored)
    if output is not None:
        save_classifier(model, output, recipe, habits)
        listener.note(f"Saved the model, fitted on {counted(len(rows.rows), 'row')}, to {output}.")
    return assessment


def _note_lone_labels(labels: list[Any], listener: Listener) -> None:
    """A mistyped label would otherwise become a class without a word."""
    sizes = Counter(chain.from_iterable(labels) if isinstance(labels[0], list) else labels)
    if lone := [label for label, size in sizes.items() if size == 1]:
        occur = counted(len(lone), "label is", "labels are")
        listener.note(f"{occur} on only one row, too few to learn or score: {first_few(lone)}.")
