"""Labels that a file or another model wrote, matched to the classes that they stand for."""

from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.files.cells import strings, value_as_text
from docterm.files.labels import as_labels, label_key
from docterm.model.targets.labels import Labels, arrow_classes
from docterm.schema.cells import is_missing


def label_text(label: Any) -> str:
    """As a file holds it."""
    return str(value_as_text(label.value if isinstance(label, Enum) else label))


def speller(classes: Iterable[Any]) -> Callable[[Any], Any]:
    """A function from a label, or a list of them, to the class that it spells, or else to its text.

    An exact spelling comes first, so that `Mb` and `MB` can both be classes.
    """
    exact = {label_text(known): known for known in classes}
    stored = dict(
        zip(arrow_classes(np.array(list(exact), object)).to_pylist(), exact.values(), strict=True)
    )
    alike = {label_key(text): known for text, known in exact.items()}
    for text, known in exact.items():
        # A spreadsheet may have written 1 as 1.0, and CSV output guards "=x" with a quote.
        is_number = isinstance(known, int | float)
        for other in [f"{known:g}", str(float(known))] if is_number else [f"'{text}"]:
            alike.setdefault(label_key(other), known)
    exact = stored | exact

    @cache
    def of_text(text: str) -> Any:
        return exact[text] if text in exact else alike.get(label_key(text), text)

    def spelled(label: Any) -> Any:
        if isinstance(label, list):
            return list(map(spelled, label))
        return None if label is None else of_text(label_text(label))

    return spelled


def respelled(column: Any, truth: Labels) -> Labels:
    """Numbered as `truth` is, with one more class for whatever spells none of its own."""
    cells = [None if is_missing(cell) else cell for cell in as_list(column)]
    classes = truth.classes.tolist()
    if truth.is_multi and all(isinstance(cell, str | None) for cell in cells):
        tags = list(map(label_text, classes))
        cells = as_labels(pa.chunked_array([strings(cells)]), tags).to_pylist()
    spelled, places = speller(classes), {label: place for place, label in enumerate(classes)}
    lists = (
        cell if isinstance(cell, list | tuple | set | np.ndarray) else [cell] * (cell is not None)
        for cell in cells
    )
    sets = [{places.get(spelled(label), len(classes)) for label in each} for each in lists]
    codes = np.fromiter(chain.from_iterable(sets), np.int64)
    names = np.array([*classes, None], object)
    return Labels(names, codes, offsets_of(list(map(len, sets))), truth.is_multi)
