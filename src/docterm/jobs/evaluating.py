"""Score a saved classifier on labelled data."""

from docterm.evaluation.protocol import evaluate_fitted
from docterm.inputs.data_file import DataFile
from docterm.inputs.labelled import read_labelled, speller, with_text_classes
from docterm.inputs.model_files import load_classifier
from docterm.inputs.reading import Reader
from docterm.outputs.assessment import Assessment, Assessor
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike


def evaluate_file(
    model_file: PathLike,
    data: DataFile,
    *,
    against: PathLike | None = None,
    predictions: PathLike | None = None,
    report: PathLike | None = None,
    listener: Listener = SILENT,
) -> Assessment:
    """The model does not keep its training texts, so an overlap with them goes unnoticed."""
    saved, habits = load_classifier(model_file)
    assessor = Assessor(listener, against, predictions, report)
    reader = Reader(data, assessor, "required", habits)
    assessor.check_paths([model_file, *reader.paths])
    rows = read_labelled(reader)
    listener.stage(f"Scoring {rows.name}")
    model, labels = with_text_classes(saved), speller(saved.classes.tolist())(rows.labels)
    return assessor.assess(model, evaluate_fitted(model, rows.texts, labels), rows, rows)
