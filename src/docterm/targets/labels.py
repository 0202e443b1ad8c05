"""Labels as class numbers: one for each document, or a list of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain, pairwise
from numbers import Number
from typing import Any

import numpy as np

from docterm.batches.containers import as_list
from docterm.batches.documents import is_missing
from docterm.batches.strings import offsets_of
from docterm.runtime import limits
from docterm.runtime.arrays import Array

_LISTS = (list, tuple, set, frozenset, np.ndarray)
_ENOUGH_TO_JUDGE = 50
_MOST_DISTINCT = 0.9


@dataclass(frozen=True)
class Labels:
    """Document `i` has the classes `codes[rows[i]:rows[i + 1]]`."""

    classes: Array
    codes: Array
    rows: Array
    is_multi: bool

    @staticmethod
    def of(labels: Any, documents: int | None = None, classes: Array | None = None) -> Labels:
        """`classes`, if given, must include every label."""
        if isinstance(labels, str) or labels is None:
            raise ValueError("There are no labels. Pass a list or column with one for each text.")
        if hasattr(labels, "tocsr") or (
            isinstance(labels, np.ndarray) and labels.size > len(labels)
        ):
            raise ValueError("The labels are a matrix. For multi-label data pass a list per text.")
        given = as_list(labels)
        if documents is not None and len(given) != documents:
            raise ValueError(
                f"There are {documents:,} texts and {len(given):,} labels. Give one for each text."
            )
        is_multi = any(issubclass(kind, _LISTS) for kind in set(map(type, given)))
        flat, rows = given, np.arange(len(given) + 1)
        if is_multi:
            lists = [list(dict.fromkeys(e)) if isinstance(e, _LISTS) else [e] for e in given]
            flat, rows = list(chain.from_iterable(lists)), offsets_of(list(map(len, lists)))
        distinct = list(dict.fromkeys(flat))
        if any(map(_is_blank, distinct)):
            blank = np.searchsorted(rows, np.flatnonzero(list(map(_is_blank, flat))), "right") - 1
            raise ValueError(
                f"The label is missing in {len(blank):,} rows, first in row {blank[0]}. "
                "Label those rows, or leave them out."
            )
        classes = sorted_classes(distinct) if classes is None else classes
        numbers = {label: number for number, label in enumerate(classes.tolist())}
        codes = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        return Labels(classes, codes, rows, is_multi)

    def __len__(self) -> int:
        return len(self.rows) - 1

    @property
    def owners(self) -> Array:
        """The document that each code belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.rows))

    def indicators(self, classes: range) -> Array:
        """Documents × `classes`: whether the document has the class."""
        has = np.zeros((len(self), len(classes)), bool)
        inside = (self.codes >= classes.start) & (self.codes < classes.stop)
        has[self.owners[inside], self.codes[inside] - classes.start] = True
        return has

    def take(self, documents: Array) -> Labels:
        lengths = np.diff(self.rows)[documents]
        rows = offsets_of(lengths)
        places = np.arange(rows[-1]) + np.repeat(self.rows[documents] - rows[:-1], lengths)
        return Labels(self.classes, self.codes[places], rows, self.is_multi)

    def among(self, classes: Array, is_multi: bool) -> Labels:
        """The same labels, numbered within a larger sorted set of classes."""
        codes = np.searchsorted(classes, self.classes)[self.codes]
        return Labels(classes, codes, self.rows, is_multi)

    def to_arrow(self, mask: Array | None = None) -> Any:
        import pyarrow as pa

        kind = pa.array(self.classes).type
        return pa.array(self.values(), pa.list_(kind) if self.is_multi else kind, mask=mask)

    def agrees_with(self, other: Labels) -> Array:
        """For each document, whether both give it the same label, or the same set of them."""
        if self.is_multi or other.is_multi:
            pairs = zip(
                *(replace(each, is_multi=True).values() for each in (self, other)), strict=True
            )
            return np.array([set(one) == set(another) for one, another in pairs], bool)
        return np.asarray(self.values().astype(object) == other.values().astype(object))

    def values(self) -> Any:
        """The labels themselves: an array, or a list of lists."""
        if not self.is_multi:
            return self.classes[self.codes]
        flat = self.classes[self.codes].tolist()
        return [flat[start:end] for start, end in pairwise(self.rows.tolist())]


def sorted_classes(distinct: list[Any]) -> Array:
    are_text = [isinstance(label, str) for label in distinct]
    if all(are_text):
        return np.array(sorted(map(str, distinct)), object)
    if not all(isinstance(label, Number | np.bool_) for label in distinct):
        kinds = sorted({type(label).__name__ for label in distinct})
        raise TypeError(f"The labels have the types {kinds}. Use only strings, or only numbers.")
    return np.array(sorted(distinct))


def check_learnable(classes: Array, label_count: int) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no labels"
        raise ValueError(f"The training data has {found}. A classifier needs at least two classes.")
    if label_count >= _ENOUGH_TO_JUDGE and len(classes) > _MOST_DISTINCT * label_count:
        raise ValueError(
            f"{len(classes):,} of the {label_count:,} labels are distinct, so they look like ids, "
            "measurements or texts, not classes. Check which column holds the labels."
        )
    if len(classes) > limits.MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} classes; the limit is {limits.MAX_CLASSES:,}. "
            "Merge or drop the rare ones."
        )


def _is_blank(label: Any) -> bool:
    return is_missing(label) or (isinstance(label, str) and not label.strip())
