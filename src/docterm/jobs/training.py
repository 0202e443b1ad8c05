"""Score a model on rows that it has not seen, then fit it on all of them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.cluster.scheduling import workers
from docterm.cluster.training import train_scattered
from docterm.evaluation.curve import curve_of
from docterm.evaluation.encoder_trial import try_encoder
from docterm.evaluation.learners import Delegated
from docterm.evaluation.protocol import carry_out
from docterm.evaluation.study import Study, check_one_split
from docterm.evaluation.suspects import suspects_of
from docterm.files.dataset import Habits
from docterm.inputs.labelled import LabelledRows, read_labelled
from docterm.inputs.model_files import habits_of, save_with_habits
from docterm.inputs.model_inputs import ModelSource
from docterm.inputs.reading import Reader
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.model.blocks.pretrained import Encoder
from docterm.model.recipe import Recipe
from docterm.model.scores.spelling import speller
from docterm.model.targets.labels import Labels, check_learnable
from docterm.model.targets.quantity import as_numbers
from docterm.outputs.assessment import Assessment, Assessor
from docterm.runtime.listener import SILENT, Listener, counted, first_few
from docterm.storage.atomic import PathLike

# In a column that --label names, numbers that repeat this often are classes, such as 250.01.
_ROWS_A_CODE = 10


@documented
def train_file(
    data: DataFile,
    output: PathLike | None = None,
    *,
    target: str | int | None = None,
    with_columns: Sequence[str | int] = (),
    test: PathLike | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    threshold: float | None = None,
    pos_label: str | None = None,
    class_weight: str | None = None,
    encoder: str | None = None,
    seed: int = 0,
    against: PathLike | None = None,
    predictions: PathLike | None = None,
    suspects: PathLike | None = None,
    report: PathLike | None = None,
    scheduler: str | None = None,
    listener: Listener = SILENT,
) -> Assessment:
    """The model, saved to `output` if that is given, has seen every labelled row of `data`."""
    check_one_split({"--test": test, "--group": group, "--time": time})
    for_classes = {
        "--label": data.label,
        "--threshold": threshold,
        "--pos-label": pos_label,
        "--class-weight": class_weight,
    }
    if target is not None and (given := [n for n, v in for_classes.items() if v is not None]):
        raise ValueError(f"{given[0]} is for classes, and --target for a number. Pass only one.")
    if encoder is not None and scheduler is not None:
        raise ValueError("--encoder compares its three models on one machine. Drop --scheduler.")
    kind = "classes" if target is None else "number"
    recipe = Recipe(kind, class_weight=class_weight, threshold=threshold, seed=seed)
    assessor = Assessor(listener, against, predictions, report, suspects)
    roles = {"target": target, "group": group, "time": time}
    rows, tests, habits = _read(data, test, with_columns, roles, assessor, output)
    pa.default_memory_pool().release_unused()  # reading leaves as much behind as the text takes
    scored = tests or rows
    if pos_label is not None:
        recipe = replace(recipe, pos_label=speller(Labels.of(rows.labels).classes)(pos_label))
    plan = partial(
        Study.of,
        rows.inputs,
        rows.labels,
        test=tests and (tests.inputs, tests.labels),
        groups=rows.groups,
        time=rows.times,
        seed=seed,
    )
    with workers(scheduler, listener):
        elsewhere = Delegated(train_scattered, recipe)
        if against is not None:  # this learner does not so much as split the text until it fits
            assessor.check_rival(plan(elsewhere), scored)
        if encoder is not None:
            recipe = replace(recipe, encoder=_opened(encoder, listener))
        listener.stage("Splitting the text, and looking for duplicates")
        study = plan(recipe if scheduler is None else elsewhere)
        trial = None
        if recipe.encoder is not None:
            trial = try_encoder(study, recipe.encoder, listener)
        evaluation = trial.outcomes["both"] if trial else carry_out(study, listener)
        curve = None
        if report is not None:
            listener.stage("Training on fewer rows, for the learning curve")
            curve = curve_of(study, evaluation)
        if suspects is not None:
            listener.stage("Looking for wrong labels")
            assessor.write_suspects(suspects_of(study), rows)
        listener.stage(f"Training on all {counted(len(rows.rows), 'row')}")
        model = study.final_model
    del study
    found = replace(assessor.assess(model, evaluation, scored, rows), curve=curve, encoder=trial)
    assessor.write(found, rows.name)
    if output is not None:
        save_with_habits(model, output, recipe, habits)
        listener.note(f"Saved the model, fitted on {counted(len(rows.rows), 'row')}, to {output}.")
    return found


def _read(
    data: DataFile,
    test: PathLike | None,
    with_columns: Sequence[str | int],
    roles: dict[str, str | int | None],
    assessor: Assessor,
    output: PathLike | None,
) -> tuple[LabelledRows, LabelledRows | None, Habits]:
    """The training rows, any test rows, and the columns that they came from."""
    with_columns = [with_columns] if isinstance(with_columns, str | int) else with_columns
    target = roles["target"]
    need: Any = "required" if target is None else "ignored"
    reserved = [*with_columns, *(each for each in roles.values() if each is not None)]
    # A column called "label" stays the label, and giving it another use is named as a mistake.
    reserved = [each for each in reserved if target is not None or each != "label"]
    reader = Reader(data, assessor, need, reserved=reserved)
    dataset = reader.dataset
    names = [*dataset.text_columns, *dataset.columns_named(with_columns)] if with_columns else []
    source = ModelSource(reader, dict(zip(names, names, strict=True)))
    target = None if target is None else dataset.column_named(target)
    if target is not None:
        assessor.note(f"Target: {target!r}.")
    if others := [name for name in source.columns if name not in dataset.text_columns]:
        assessor.note(f"With: {', '.join(map(repr, others))}.")
    habits, tests = habits_of(dataset, target, bool(names)), None
    if test is not None:
        data, kept = replace(data, path=test), [target] if target else []
        tests = ModelSource.like_training(
            data, assessor, list(source.columns), habits, need, "test", kept
        )
    assessor.check_paths([*reader.paths, *(tests.reader.paths if tests else ())], output)
    rows, classes = read_labelled(source, **roles), []
    if target is None:
        classes = _checked_classes(rows.labels, data.label is not None, assessor)
    return rows, read_labelled(tests, target).spelled_as(classes) if tests else None, habits


def _checked_classes(labels: list[Any], is_chosen: bool, listener: Listener) -> list[Any]:
    """A mistyped label would otherwise become a class without a word, and so would each price."""
    sizes = Counter(chain.from_iterable(labels) if isinstance(labels[0], list) else labels)
    numbers = np.empty(0)
    with suppress(ValueError):
        numbers = np.unique(as_numbers(list(sizes)))
    are_codes = is_chosen and len(labels) >= _ROWS_A_CODE * len(sizes)
    if len(numbers) == len(sizes) and not are_codes and not isinstance(labels[0], list):
        check_learnable(numbers, len(labels))
    if lone := [label for label, size in sizes.items() if size == 1]:
        occur = counted(len(lone), "label is", "labels are")
        listener.note(f"{occur} on only one row, too few to learn or score: {first_few(lone)}.")
    return list(sizes)


def _opened(name: str, listener: Listener) -> Encoder:
    listener.stage("Opening the encoder")
    encoder = Encoder.open(name)
    encoder.listener = listener
    return encoder
