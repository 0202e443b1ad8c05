"""Label every row of a file, a batch at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from docterm.classifier.model import Decisions, TextModel
from docterm.cluster.scheduling import Threads, workers
from docterm.files.dataset import DataRows
from docterm.inputs.data_file import DataFile
from docterm.inputs.model_files import load_classifier
from docterm.inputs.reading import Reader
from docterm.outputs.tables import (
    Part,
    TableSummary,
    beside,
    check_table_output,
    kept_names,
    write_parts,
)
from docterm.runtime.checks import check_number
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.storage.atomic import PathLike

_ADDED = ("prediction", "confidence", "coverage")


def predict_file(
    model_file: PathLike,
    data: DataFile,
    output: PathLike | None,
    *,
    format: str | None = None,
    min_confidence: float = 0,
    scheduler: str | None = None,
    listener: Listener = SILENT,
) -> TableSummary:
    """Write the input's rows, in order, with `prediction`, `confidence` and `coverage` added."""
    check_number("--min-confidence", min_confidence, 0, 1)
    model, habits = load_classifier(model_file)
    reader = Reader(data, listener, habits=habits)
    check_table_output(output, format, [model_file, *reader.paths])
    names = kept_names(reader.dataset.column_names, _ADDED, listener)
    counts = {"empty": 0, "below_min_confidence": 0, "no_known_word": 0}

    def part(batch: DataRows, decisions: Decisions) -> Part:
        has_text = ~decisions.is_empty
        flags = ~has_text, has_text & (decisions.confidence < min_confidence)
        for name, flag in zip(counts, (*flags, has_text & (decisions.coverage == 0)), strict=True):
            counts[name] += int(np.count_nonzero(flag))
        added = decisions.to_arrow(min_confidence)
        return Part(
            beside(batch.table.rename_columns(names), added),
            added.append_column("text", batch.text),
        )

    with workers(scheduler, listener) as pool:
        parts = (part(*pair) for pair in _decided(model, reader, pool))
        summary = write_parts(parts, output, format, listener)
    messages = (
        "No prediction for {} with an empty text.",
        f"No prediction for {{}} with a confidence below {min_confidence:g}.",
        "The model knows no word in {} (coverage 0), and can only guess there.",
    )
    for message, count in zip(messages, counts.values(), strict=True):
        if count:
            listener.note(message.format(counted(count, "row")))
    return replace(summary, counts=counts)


def _decided(
    model: TextModel, reader: Reader, pool: Threads
) -> Iterator[tuple[DataRows, Decisions]]:
    """Only the texts go to the workers; the other columns wait here."""
    waiting: deque[DataRows] = deque()

    def texts() -> Iterator[pa.Array]:
        for batch in reader.batches("Predicting"):
            waiting.append(batch)
            yield batch.text

    for decisions in pool.map(TextModel.decide, model, texts()):
        yield waiting.popleft(), decisions
