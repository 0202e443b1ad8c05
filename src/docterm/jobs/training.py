"""Score a model on rows that it has not seen, then fit it on all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from docterm.cluster.scheduling import workers
from docterm.cluster.training import train_scattered
from docterm.evaluation.curve import curve_of
from docterm.evaluation.encoder_trial import try_encoder
from docterm.evaluation.learners import Delegated
from docterm.evaluation.protocol import carry_out, with_latest
from docterm.evaluation.study import Study, check_one_split
from docterm.evaluation.suspects import suspects_of
from docterm.files.dataset import LabelNeed
from docterm.jobs.assessment import Assessment, Assessor
from docterm.jobs.data_file import DataFile
from docterm.jobs.dates import dates_of
from docterm.jobs.glossary import documented
from docterm.jobs.labelled import LabelledRows, Roles, checked_classes, read_labelled
from docterm.jobs.model_source import ModelSource, save_with_answers
from docterm.jobs.reading import Reader
from docterm.model.blocks.pretrained import Encoder
from docterm.model.recipe import Recipe
from docterm.model.scores.spelling import speller
from docterm.model.targets.labels import Labels
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.schema.columns import DATE, TEXT
from docterm.storage.atomic import PathLike


@documented
def train_file(
    data: DataFile,
    output: PathLike | None = None,
    *,
    target: str | int | None = None,
    with_columns: Sequence[str | int] = (),
    kinds: Mapping[str, str] | None = None,
    test: PathLike | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    threshold: float | None = None,
    pos_label: str | None = None,
    class_weight: str | None = None,
    encoder: str | None = None,
    encoder_prompt: str | None = None,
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
    if encoder is None and encoder_prompt is not None:
        raise ValueError("--encoder-prompt is for an encoder. Add --encoder, or leave it out.")
    kind = "classes" if target is None else "number"
    recipe = Recipe(kind, class_weight=class_weight, threshold=threshold, seed=seed)
    assessor = Assessor(listener, against, predictions, report, suspects)
    source, roles, kinds = _opened(data, with_columns, (target, group, time), kinds or {}, assessor)
    assessor.check_paths(source.reader.paths, output)
    whole = source.reader.load()
    rows, tests = read_labelled(source, whole, roles, kinds), None
    classes = [] if roles.target else checked_classes(rows, data.label is not None, assessor)
    if test is not None:
        tests = _test_rows(replace(data, path=test), rows, classes, assessor, output)
    dates = dates_of(whole.table, rows.rows, kinds, assessor) if test is time is None else None
    kept = whole if suspects is not None else None
    del whole
    pa.default_memory_pool().release_unused()  # reading leaves as much behind as the text takes
    if source.columns:  # so that the saved model, if it is fitted again in Python, does the same
        fixed = dict.fromkeys(source.reader.dataset.text_columns, TEXT) | kinds
        recipe = replace(recipe, kinds={n: fixed[n] for n in fixed if n in source.columns})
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
            listener.stage("Opening the encoder")
            opened = Encoder.open(encoder, encoder_prompt)
            opened.listener = listener
            recipe = replace(recipe, encoder=opened)
        listener.stage("Splitting the text, and looking for duplicates")
        study = plan(recipe if scheduler is None else elsewhere)
        trial = None
        if recipe.encoder is not None:
            trial = try_encoder(study, recipe.encoder, listener)
        evaluation = trial.outcomes["both"] if trial else carry_out(study, listener)
        if dates is not None:
            listener.stage("Training on the earlier rows, and scoring the latest")
            evaluation = with_latest(study, evaluation, *dates)
        curve = None
        if report is not None:
            listener.stage("Training on fewer rows, for the learning curve")
            curve = curve_of(study, evaluation)
        if kept is not None:
            listener.stage("Looking for wrong labels")
            assessor.write_suspects(suspects_of(study), rows, kept)
        listener.stage(f"Training on all {counted(len(rows.rows), 'row')}")
        model = study.final_model
    del study
    found = replace(assessor.assess(model, evaluation, scored, rows), curve=curve, encoder=trial)
    assessor.write(found, rows.name)
    if output is not None:
        save_with_answers(model, output, recipe, rows.answers)
        listener.note(f"Saved the model, fitted on {counted(len(rows.rows), 'row')}, to {output}.")
    return found


def _opened(
    data: DataFile,
    with_columns: Sequence[str | int],
    chosen: Sequence[str | int | None],
    kinds: Mapping[str, str],
    listener: Listener,
) -> tuple[ModelSource, Roles, dict[str, str]]:
    """The file, and the `chosen` roles and the `kinds` by the file's own names for the columns."""
    with_columns = [with_columns] if isinstance(with_columns, str | int) else with_columns
    need: LabelNeed = "required" if chosen[0] is None else "ignored"
    reserved = [*with_columns, *(each for each in chosen if each is not None)]
    # A column called "label" stays the label, and giving it another use is named as a mistake.
    reserved = [each for each in reserved if need == "ignored" or each != "label"]
    reader = Reader(data, listener, need, reserved=reserved)
    dataset = reader.dataset
    names = [*dataset.text_columns, *dataset.columns_named(with_columns)] if with_columns else []
    roles = Roles(*(None if each is None else dataset.column_named(each) for each in chosen))
    kinds = {dataset.column_named(name): kind for name, kind in kinds.items()}
    for name, kind in kinds.items():
        is_as_read = kind == TEXT if name in dataset.text_columns else kind.startswith(DATE)
        if name not in (*names, roles.target, roles.time) and not is_as_read:
            raise ValueError(f"--kind is for a column that the model uses. Add --with {name}.")
    return ModelSource(reader, dict(zip(names, names, strict=True))), roles, kinds


def _test_rows(
    data: DataFile,
    rows: LabelledRows,
    classes: list[Any],
    assessor: Assessor,
    output: PathLike | None,
) -> LabelledRows:
    schema, answers = rows.schema, rows.answers
    kept = [rows.target.name] if rows.target else []
    need: LabelNeed = "ignored" if kept else "required"
    source = ModelSource.of(data, assessor, schema, answers.label, need, "test", kept)
    assessor.check_paths(source.reader.paths, output)
    roles = Roles(*map(source.reader.dataset.column_named, kept))
    whole = source.reader.load(classes if isinstance(rows.labels[0], list) else [])
    return read_labelled(source, whole, roles, {}, schema, answers.decimal_mark).spelled_as(classes)
