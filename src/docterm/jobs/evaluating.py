"""Score a saved model on labelled data."""

from dataclasses import replace

from docterm.evaluation.protocol import evaluate_fitted
from docterm.inputs.labelled import read_labelled, with_text_classes
from docterm.inputs.model_files import load_with_habits
from docterm.inputs.model_inputs import ModelSource
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.outputs.assessment import Assessment, Assessor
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
    listener: Listener = SILENT,
) -> Assessment:
    """The keyword parameters are the options of `docterm evaluate`."""
    assessor = Assessor(listener, against, predictions, report)
    saved, habits = load_with_habits(model_file, download)
    data, classes = replace(data, label=target or data.label), saved.target.class_list
    if classes:
        source = ModelSource.like_training(data, assessor, saved.columns, habits, "required")
        target = None
    else:
        source = ModelSource.like_training(data, assessor, saved.columns, habits)
        target = source.reader.dataset.label_column
        if target is None:
            raise ValueError(
                f"{source.reader.name}: it is not clear which column holds the number to predict. "
                "Pass --target."
            )
        assessor.note(f"Target: {target!r}.")
    assessor.check_paths([model_file, *source.reader.paths])
    rows = read_labelled(source, target).spelled_as(classes)
    listener.stage(f"Scoring {rows.name}")
    model = with_text_classes(saved)
    found = assessor.assess(model, evaluate_fitted(model, rows.inputs, rows.labels), rows)
    if found.evaluation.duplicates.estimated_overlap is None:
        assessor.note("The model cannot tell whether it was trained on any of these rows.")
    assessor.write(found, rows.name)
    return found
