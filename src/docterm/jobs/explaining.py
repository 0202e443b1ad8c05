"""Explain a saved model's answer for given texts, or for a file's first rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.model_source import ModelSource, load_with_answers
from docterm.model.blocks.inputs import Inputs
from docterm.model.explanation import Explanation, explain
from docterm.model.scores.spelling import speller
from docterm.runtime.checks import check_count
from docterm.runtime.listener import SILENT, Listener, counted, first_few
from docterm.schema.table import Schema
from docterm.storage.atomic import PathLike

_SHOWN_CLASSES = 20


@documented
def explain_texts(
    model_file: PathLike,
    texts: Sequence[str] | DataFile,
    *,
    label: str | None = None,
    limit: int = 20,
    download: bool = False,
    encoder: PathLike | None = None,
    listener: Listener = SILENT,
) -> list[Explanation]:
    """Explain `label`, or else each text's own answer. `limit` applies to a file's rows."""
    check_count("--limit", limit)
    model, answers = load_with_answers(model_file, download, encoder)
    classes = model.target.class_list
    chosen = speller(classes)(label)
    if chosen is not None and chosen not in classes:
        known = (
            f"It has {first_few(classes, _SHOWN_CLASSES)}" if classes else "It predicts a number"
        )
        raise ValueError(f"The model has no class {label!r}. {known}.")
    rows: Sequence[Any]
    if isinstance(texts, DataFile):
        source = ModelSource.of(texts, listener, model.schema, answers.label)
        rows = _first_rows(source, model.schema, limit)
    elif model.columns:
        main = next(iter(model.schema.main), model.columns[0])
        listener.note(
            f"The model reads {first_few(model.columns)}. All but {main!r} count as "
            "empty here; pass a file to fill them in."
        )
        rows = [dict.fromkeys(model.columns) | {main: text} for text in texts]
    else:
        rows = texts
    return [explain(model, row, chosen) for row in rows]


def _first_rows(source: ModelSource, schema: Schema, limit: int) -> list[Any]:
    rows: list[Any] = []
    for batch in source.reader.batches("Reading"):
        inputs = source.inputs(batch)
        inputs = inputs.take(np.arange(min(len(inputs), limit + 1 - len(rows))))
        Inputs.of(inputs, schema)  # so that a cell that does not fit is named by the file's row
        rows += [inputs.row(number) or "" for number in range(len(inputs))]
        if len(rows) > limit:
            first = counted(limit, "row")
            source.reader.listener.note(f"Explaining the first {first}. See --limit.")
            break
    return rows[:limit]
