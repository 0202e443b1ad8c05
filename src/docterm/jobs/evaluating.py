"""Score a saved model on labelled data."""

from dataclasses import replace
from typing import Any

import numpy as np

from docterm.evaluation.protocol import evaluate_fitted
from docterm.files.dataset import LabelNeed
from docterm.jobs.assessment import Assessment, Assessor
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.labelled import Roles, read_labelled
from docterm.jobs.model_source import ModelSource, load_with_answers
from docterm.model.model import Model
from docterm.model.scores.spelling import label_text
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike


@documented
def evaluate_file(
    model_file: PathLike,
    data: DataFile,
    *,
    target: str | int | None = None,
    against: PathLike | None = None,
    predictions: PathLike | None = None,
    report: PathLike | None = None,
    download: bool = False,
    encoder: PathLike | None = None,
    listener: Listener = SILENT,
) -> Assessment:
    """The keyword parameters are the options of `docterm evaluate`."""
    assessor = Assessor(listener, against, predictions, report)
    saved, answers = load_with_answers(model_file, download, encoder)
    data, classes = replace(data, label=target or data.label), saved.target.class_list
    need: LabelNeed = "required" if classes else "ignored"
    source = ModelSource.of(data, assessor, saved.schema, answers.label, need)
    roles = Roles(None if classes else source.reader.dataset.label_column)
    if not classes and roles.target is None:
        raise ValueError(
            f"{source.reader.name}: it is not clear which column holds the number to predict. "
            "Pass --target."
        )
    assessor.check_paths([model_file, *source.reader.paths])
    whole = source.reader.load(list(map(label_text, classes)) * (saved.target.kind == "set"))
    rows = read_labelled(source, whole, roles, {}, saved.schema, answers.decimal_mark)
    rows = rows.spelled_as(classes)
    listener.stage(f"Scoring {rows.name}")
    model = _with_text_classes(saved)
    found = assessor.assess(model, evaluate_fitted(model, rows.inputs, rows.labels), rows)
    if found.evaluation.duplicates.estimated_overlap is None:
        assessor.note("The model cannot tell whether it was trained on any of these rows.")
    assessor.write(found, rows.name)
    return found


def _with_text_classes(model: Model) -> Model:
    """Files give labels as text, and a model trained from Python may have numbers or booleans."""
    if not model.target.class_list:
        return model
    texts = np.array(list(map(label_text, model.target.class_list)), object)
    target: Any = model.target
    return replace(model, target=replace(target, classes=texts))
