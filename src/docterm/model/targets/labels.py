"""Labels as class numbers: one for each document, or a list of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from itertools import chain, pairwise
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.model.targets.indicators import as_indicators
from docterm.runtime import limits
from docterm.runtime.arrays import Array
from docterm.schema.cells import is_missing

_LISTS = (list, tuple, set, frozenset, np.ndarray)
_ENOUGH_TO_JUDGE = 50
_MOST_DISTINCT = 0.9
_MOST_FRACTIONAL_CLASSES = 20  # half stars are classes, and prices are not


@dataclass(slots=True)  # not frozen, which would take a tenth of the time of one prediction
class Labels:
    """Document `i` has the classes `codes[rows[i]:rows[i + 1]]`."""

    classes: Array  # sorted, unless they are a frame's columns
    codes: Array
    rows: Array
    is_multi: bool
    is_matrix: bool = False  # whether they came as a 0/1 column for each class
    shares: Array | None = None  # where a row stands for several: how many of them have each code

    @staticmethod
    def of(labels: Any, documents: int | None = None) -> Labels:
        """From a label or a list of them for each document, or from a 0/1 matrix or frame."""
        if isinstance(labels, str) or labels is None:
            raise ValueError("There are no labels. Pass a list or column with one for each text.")
        found = labels if isinstance(labels, Labels) else Labels._read(labels)
        if documents is not None and len(found) != documents:
            raise ValueError(
                f"There are {documents:,} texts and {len(found):,} labels. Give one for each text."
            )
        return found

    @staticmethod
    def of_lists(given: list[Any]) -> Labels:
        """A list in `given` names classes, even if it holds only zeros and ones."""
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
        classes = sorted_classes(distinct)
        places = _places(classes)
        numbers = {label: places[_plain(label)] for label in distinct}
        codes = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        return Labels(classes, codes, rows, is_multi)

    @staticmethod
    def concatenate(parts: list[Labels]) -> Labels:
        """They may have different classes, unless they came as matrices."""
        filled = [part for part in parts if len(part) or len(part.classes)] or parts[:1]
        first, is_multi = filled[0], any(part.is_multi for part in filled)
        classes = first.classes
        if not all(p.classes is classes or np.array_equal(p.classes, classes) for p in filled):
            classes = sorted_classes(list({c for part in filled for c in part.classes.tolist()}))
        codes = np.concatenate([part.among(classes, is_multi).codes for part in filled])
        rows = offsets_of(np.concatenate([np.diff(part.rows) for part in filled]))
        return Labels(classes, codes, rows, is_multi, first.is_matrix)

    @staticmethod
    def _read(labels: Any) -> Labels:
        if not hasattr(labels, "__len__") and not hasattr(labels, "shape"):
            labels = as_list(labels)
        if (found := as_indicators(labels)) is None:
            return Labels.of_lists(as_list(labels))
        names, has = found
        classes = np.array(names, object if isinstance(names[0], str) else None)
        return Labels(
            classes, has.indices.astype(np.int64), has.indptr.astype(np.int64), True, True
        )

    def read_alike(self, labels: Any) -> Labels:
        """Other labels for the same rows. A matrix's columns are taken to be these classes."""
        other = Labels.of(labels, len(self))
        is_unnamed = other.is_matrix and other.classes.dtype != object
        if is_unnamed and len(other.classes) == len(self.classes):
            return replace(other, classes=self.classes)
        return other

    def __len__(self) -> int:
        return len(self.rows) - 1

    @property
    def code_rows(self) -> Array:
        """The document that each code belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.rows))

    def indicators(self, classes: range | Array) -> Array:
        """Documents × `classes`: whether the document has the class, or else its share of it."""
        places = np.full(len(self.classes), len(classes))
        places[np.asarray(classes)] = np.arange(len(classes))
        has = np.zeros((len(self), len(classes) + 1), bool if self.shares is None else np.float32)
        has[self.code_rows, places[self.codes]] = True if self.shares is None else self.shares
        return has[:, :-1]

    def take(self, documents: Array) -> Labels:
        lengths = self.rows[documents + 1] - self.rows[documents]
        rows = offsets_of(lengths)
        places = np.arange(rows[-1]) + np.repeat(self.rows[documents] - rows[:-1], lengths)
        shares = None if self.shares is None else self.shares[places]
        return replace(self, codes=self.codes[places], rows=rows, shares=shares)

    def among(self, classes: Array, is_multi: bool) -> Labels:
        """The same labels, numbered within a larger set of classes."""
        if classes is self.classes:
            return replace(self, is_multi=is_multi)
        places = _places(classes)
        moved = np.array([places[label] for label in self.classes.tolist()], np.int64)
        return replace(self, classes=classes, codes=moved[self.codes], is_multi=is_multi)

    def to_arrow(self, names: pa.Array, mask: Array | None = None) -> pa.Array:
        """`names` are the classes, from `arrow_classes`."""
        if self.is_multi:
            rows, hidden = pa.array(self.rows, pa.int32()), None if mask is None else pa.array(mask)
            return pa.ListArray.from_arrays(rows, names.take(self.codes), mask=hidden)
        if len(self.codes) == 1 and mask is None:  # taking costs as much as scoring a text
            return names.slice(self.codes.item(), 1)
        return names.take(pa.array(self.codes, mask=mask))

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


def places_among(classes: Array, wanted: Array) -> Array:
    """Where each of `wanted` stands in `classes`, or -1."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([places.get(label, -1) for label in wanted.tolist()], np.int64)


def arrow_classes(classes: Array) -> Any:
    """Arrow cannot hold a lone surrogate, so one is written as its escape."""
    if classes.dtype != object:
        return pa.array(classes)
    return pa.array([c.encode("utf-8", "backslashreplace").decode() for c in classes], pa.string())


def sorted_classes(distinct: list[Any]) -> Array:
    distinct = list(dict.fromkeys(map(_plain, distinct)))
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
    are_fractions = classes.dtype.kind == "f" and (classes % 1).any()
    if are_fractions and len(classes) > min(_MOST_FRACTIONAL_CLASSES, max(label_count / 2, 2)):
        raise ValueError(
            f"The labels are {len(classes):,} different numbers with fractions, so they are a "
            "continuous target, not classes. Use TextRegressor (--target)."
        )
    if label_count >= _ENOUGH_TO_JUDGE and len(classes) > _MOST_DISTINCT * label_count:
        raise ValueError(
            f"{len(classes):,} of the {label_count:,} labels are distinct, so they look like ids, "
            "measurements or texts, not classes. Check which column holds the labels. For "
            "measurements, use TextRegressor (--target)."
        )
    if len(classes) > limits.MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} classes; the limit is {limits.MAX_CLASSES:,}. "
            "Merge or drop the rare ones."
        )


def _is_blank(label: Any) -> bool:
    return is_missing(label) or (isinstance(label, str) and not label.strip())


def _plain(label: Any) -> Any:
    """An enum member that is also a string or a number equals its value."""
    return label.value if isinstance(label, Enum) and isinstance(label, str | Number) else label


def _places(classes: Array) -> dict[Any, int]:
    return {label: number for number, label in enumerate(classes.tolist())}
