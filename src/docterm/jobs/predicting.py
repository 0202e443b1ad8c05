"""Label every row of a file, a batch at a time."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.cluster.scheduling import Threads, workers
from docterm.files.dataset import DataRows
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.model_source import ModelSource, load_with_answers
from docterm.jobs.tables import (
    Part,
    TableSummary,
    beside,
    check_table_output,
    kept_names,
    write_parts,
)
from docterm.model.blocks.inputs import Inputs
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.scores.spelling import label_text
from docterm.model.targets.two_classes import threshold_sentence
from docterm.runtime.checks import check_number
from docterm.runtime.listener import SILENT, Listener, counted
from docterm.storage.atomic import PathLike

_MOST_PROBABILITIES_AT_ONCE = 2**22
# On rows like the training data, familiarity is spread evenly from 0 to 1.
_UNFAMILIAR, _TOO_MANY_UNFAMILIAR, _CHANCE = 0.1, 0.3, 1e-3


@documented
def predict_file(
    model_file: PathLike,
    data: DataFile,
    output: PathLike | None,
    *,
    format: str | None = None,
    min_confidence: float = 0,
    threshold: float | None = None,
    probabilities: bool = False,
    download: bool = False,
    encoder: PathLike | None = None,
    scheduler: str | None = None,
    listener: Listener = SILENT,
) -> TableSummary:
    """Write the input's rows, in order, with the model's answers beside them.

    The keyword parameters are the options of `docterm predict`.
    """
    check_number("--min-confidence", min_confidence, 0, 1)
    model, answers = load_with_answers(model_file, download, encoder)
    classes = model.target.class_list
    if threshold is not None:
        model = model.with_threshold(threshold, model.target.pos_label)
        listener.note(threshold_sentence(model.target))
    if not classes and (probabilities or min_confidence):
        option = "--probabilities" if probabilities else "--min-confidence"
        raise ValueError(
            f"{option} is for classes, and this model predicts a number. "
            "Its `low` and `high` columns say how sure it is."
        )
    source = ModelSource.of(data, listener, model.schema, answers.label)
    check_table_output(output, format, [model_file, *source.reader.paths])
    by_class = [f"probability_{label_text(label)}" for label in classes if probabilities]
    counts = Counter[str]()

    @cache
    def input_names(*added: str) -> list[str]:
        return kept_names(source.reader.dataset.column_names, [n.lower() for n in added], listener)

    def part(batch: DataRows, predicted: Predictions[Any]) -> Part:
        counts.update(_counts(predicted, min_confidence))
        brief = added = model.table(predicted, min_confidence)
        if predicted.probabilities is not None:
            chances = [pa.array(c, mask=predicted.is_empty) for c in predicted.probabilities.T]
            added = beside(added, pa.table(chances, names=by_class))
        whole = beside(batch.table.rename_columns(input_names(*added.column_names)), added)
        return Part(
            whole, (brief if len(by_class) > 4 else added).append_column("text", batch.text)
        )

    with workers(scheduler, listener) as pool:
        parts = (part(*pair) for pair in _decided(model, source, pool, len(by_class)))
        summary = write_parts(parts, output, format, listener)
    unfamiliar = counts.pop("unfamiliar")
    if counts.pop("no_interval"):
        listener.note("`low` and `high` are empty, since the model was trained on too few rows.")
    messages = (
        "No prediction for {} with an empty text.",
        f"No prediction for {{}} with a confidence below {min_confidence:g}.",
        "The model knows no word in {} (coverage 0), and can only guess there.",
    )
    for message, count in zip(messages, counts.values(), strict=True):
        if count:
            listener.note(message.format(counted(count, "row")))
    if _are_too_many(unfamiliar, judged := summary.rows - counts["empty"]):
        listener.note(
            f"{source.reader.name} as a whole is unlike the training data: "
            f"{unfamiliar / judged:.0%} of its texts have a familiarity below {_UNFAMILIAR}, where "
            f"{_UNFAMILIAR:.0%} is usual. Check the text column, and expect more mistakes."
        )
    return replace(summary, counts=dict(counts))


def _counts(predicted: Predictions[Any], min_confidence: float) -> dict[str, int]:
    has_text = ~predicted.column("is_empty")
    confidence = 1.0 if predicted.confidence is None else predicted.confidence
    flags = {
        "empty": ~has_text,
        "below_min_confidence": has_text & (confidence < min_confidence),
        "no_known_word": has_text & (predicted.coverage == 0),
        "no_interval": has_text & np.isnan(0 if predicted.low is None else predicted.low),
        "unfamiliar": has_text & (predicted.column("familiarity") < _UNFAMILIAR),
    }
    return {name: int(np.count_nonzero(flag)) for name, flag in flags.items()}


def _are_too_many(unfamiliar: int, rows: int) -> bool:
    """A large share, and more than chance would bring to a few rows (Chernoff's bound)."""
    share = unfamiliar / max(rows, 1)
    if share < _TOO_MANY_UNFAMILIAR:
        return False
    pairs = (share, _UNFAMILIAR), (1 - share, 1 - _UNFAMILIAR)
    surprise = rows * sum(seen * math.log(seen / usual) for seen, usual in pairs if seen)
    return surprise > -math.log(_CHANCE)


def _decided(
    model: Model, source: ModelSource, pool: Threads, probabilities: int
) -> Iterator[tuple[DataRows, Predictions[Any]]]:
    """Only the model's inputs go to the workers; the other columns wait here."""
    waiting: deque[DataRows] = deque()
    step = _MOST_PROBABILITIES_AT_ONCE // max(probabilities, 1)

    def inputs() -> Iterator[Any]:
        for batch in source.reader.batches("Predicting"):
            for at in range(0, len(batch.text), step):
                rows = slice(at, at + step)
                waiting.append(DataRows(batch.table[rows], batch.first_row + at, batch.text[rows]))
                yield Inputs.of(source.inputs(waiting[-1]), model.schema)

    decide = partial(Model.decide, probabilities=bool(probabilities))
    for predicted in pool.map(decide, model, inputs()):
        yield waiting.popleft(), predicted
