"""Explain a saved classifier's answer for given texts, or for a file's first rows."""

from collections.abc import Sequence

from docterm.classifier.explanation import Explanation, explain
from docterm.files.cells import value_as_text
from docterm.inputs.data_file import DataFile
from docterm.inputs.labelled import speller
from docterm.inputs.model_files import load_classifier
from docterm.inputs.reading import Reader
from docterm.runtime.checks import check_count
from docterm.runtime.listener import SILENT, Listener, counted, first_few
from docterm.storage.atomic import PathLike

_SHOWN_CLASSES = 20


def explain_texts(
    model_file: PathLike,
    texts: Sequence[str] | DataFile,
    *,
    label: str | None = None,
    limit: int = 20,
    listener: Listener = SILENT,
) -> list[Explanation]:
    """Explain `label`, or else each text's best class. `limit` applies to a file's rows."""
    check_count("--limit", limit)
    model, habits = load_classifier(model_file)
    classes = {str(value_as_text(each)): each for each in model.classes.tolist()}
    name = speller(classes.values())(label)
    if name is not None and name not in classes:
        known = first_few(list(classes), _SHOWN_CLASSES)
        raise ValueError(f"The model has no class {label!r}. It has {known}.")
    if isinstance(texts, DataFile):
        texts = _first_texts(Reader(texts, listener, habits=habits), limit)
    return [explain(model, text, classes.get(name)) for text in texts]


def _first_texts(reader: Reader, limit: int) -> list[str]:
    texts: list[str] = []
    for part in reader.texts("Reading"):
        texts += [text or "" for text in part[: limit + 1 - len(texts)].to_pylist()]
        if len(texts) > limit:
            reader.listener.note(f"Explaining the first {counted(limit, 'row')}. See --limit.")
            break
    return texts[:limit]
