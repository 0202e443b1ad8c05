"""Labels as text or as lists of text, however a file keeps them, and their spellings."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import (
    JSON,
    STRING_LIST,
    as_text,
    as_text_lists,
    is_filled,
    is_list,
    plain,
    strings,
    value_as_text,
)
from docterm.schema.cells import truth
from docterm.schema.lists import parse_list, split_tags, tag_separator

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_WHOLE_NUMBER = r"^(-?\d+)\.0+$"
_ERROR = r"^\s*#(N/[ADB]|NV|[\p{Lu}¡¿/0]+[!?])\s*$"  # a spreadsheet's, such as #N/A or #REF!
_MERGES_SHOWN = 5


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, Unicode form or a final `.0`."""
    return unicodedata.normalize("NFKC", _tidy(label).casefold())


def as_labels(column: pa.ChunkedArray, tags: Sequence[str] | None = None) -> pa.Array:
    """Strings with null for a blank, or lists of strings if the cells hold lists or tags.

    A model that is to be scored knows its `tags`. It has none if it gives one class a row.
    """
    if is_list(column.type):
        return _as_label_lists(as_text_lists(column))
    cells, as_lists = as_text(column), bool(tags)
    if column.type == JSON:
        cells = pc.replace_substring_regex(cells, _WHOLE_NUMBER, r"\1")
        as_lists |= bool(pc.starts_with(plain(column).storage, "[").true_count)
    coded = cells.dictionary_encode()
    values = _filled(coded.dictionary)
    some = values.drop_null()[:10_000].to_pylist()
    is_written = bool(some) and all(parse_list(cell) is not None for cell in some[:100])
    may_be_joined = not is_written and (as_lists or tags is None)
    separator = tag_separator([*some, *(tags or ())]) if may_be_joined else None
    if not (as_lists or is_written or separator):
        return values.take(coded.indices) if values.null_count else cells
    rows = [cell and _items(cell, separator or "|") for cell in values.to_pylist()]
    return _as_label_lists(pa.array(rows, STRING_LIST)).take(coded.indices)


def _filled(cells: pa.Array) -> pa.Array:
    """Null for a blank, and for a spreadsheet's error."""
    is_error = pc.match_substring_regex(cells, _ERROR)
    return pc.if_else(pc.and_not(is_filled(cells), is_error), cells, None)


def _items(cell: str, separator: str) -> list[str | None]:
    items = parse_list(cell)
    return list(map(value_as_text, split_tags(cell, separator) if items is None else items))


def _as_label_lists(lists: pa.Array) -> pa.Array:
    """Without blanks. Equal rows of 0 and 1 give the positions of their ones, as in `fit`."""
    items = lists.flatten()
    sizes = list(filter(None, pc.unique(lists.value_lengths()).to_pylist()))
    if len(sizes) == 1 and sizes[0] > 1 and (truths := _truths(items)) is not None:
        positions = pa.array(np.arange(len(items)) % sizes[0]).cast(pa.string())
        items = pc.if_else(truths, positions, None)
    return _lists(items, lists.value_parent_indices(), is_filled(items), lists.is_null())


def _lists(items: pa.Array, rows: Any, is_kept: Any, is_missing: pa.Array) -> pa.Array:
    """Lists of the kept items, which are in the order of their rows."""
    starts = np.searchsorted(np.asarray(rows)[np.asarray(is_kept)], np.arange(len(is_missing) + 1))
    return pa.ListArray.from_arrays(starts.astype(np.int32), items.filter(is_kept), mask=is_missing)


def _truths(cells: pa.Array) -> pa.Array | None:
    """Booleans, or None if some cell that is not null says neither yes nor no."""
    coded = cells.dictionary_encode()
    truths = [cell.strip() in ("x", "X") or truth(cell) for cell in coded.dictionary.to_pylist()]
    return None if None in truths else pa.array(truths, pa.bool_()).take(coded.indices)


def are_flags(column: pa.ChunkedArray) -> bool:
    return _truths(_filled(pc.unique(as_text(column)))) is not None


def joined_labels(columns: Mapping[str, pa.ChunkedArray]) -> pa.Array:
    """Lists from several columns: the names of the 0/1 columns that are set, or else the cells."""
    cells = [_filled(as_text(column)) for column in columns.values()]
    is_blank = reduce(pc.and_, map(pc.is_null, cells))
    flags = [truths for truths in map(_truths, cells) if truths is not None]
    if len(flags) == len(cells):
        # Where only the marks are written, a blank is a no.
        is_blank = pc.and_(is_blank, any(truths.false_count for truths in flags))
        cells = [pc.if_else(flag, name, None) for name, flag in zip(columns, flags, strict=True)]
    rows, positions = np.divmod(np.arange(len(is_blank) * len(cells)), len(cells))
    items = pa.concat_arrays(cells).take(positions * len(is_blank) + rows)
    return _lists(items, rows, items.is_valid(), is_blank)


def merge_spellings(labels: pa.Array) -> tuple[pa.Array, list[str]]:
    """Give each label its commonest spelling, with notes on what was merged or kept apart."""
    flat = labels.flatten() if is_list(labels.type) else labels
    counted = pc.value_counts(flat.drop_null())
    spellings = counted.field("values").to_pylist()
    tidy = {spelling.strip(): _tidy(spelling) for spelling in spellings}
    folded = {form: label_key(form) for form in tidy.values()}
    sizes, groups = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for spelling, count in zip(spellings, counted.field("counts").to_pylist(), strict=True):
        form = tidy[spelling.strip()]
        sizes[spelling.strip()] += count
        groups[folded[form]][form] += count
    apart = _distinct_cases(groups)
    # A rare form goes with the commonest of its group.
    usual = {key: forms.most_common(1)[0][0] for key, forms in groups.items()}
    keys = {s: form if form in apart else usual[folded[form]] for s, form in tidy.items()}
    commonest: dict[str, str] = {}
    for spelling in sorted(sizes, key=lambda s: (-sizes[s], s != folded[tidy[s]])):
        commonest.setdefault(keys[spelling], spelling)
    merged = {spelling: commonest[keys[spelling.strip()]] for spelling in spellings}
    coded = strings(list(merged.values())).dictionary_encode()
    codes = coded.indices.take(pc.index_in(flat, counted.field("values")))
    if is_list(labels.type):  # two spellings in one row become one label
        rows = labels.value_parent_indices().to_numpy().astype(np.int64)
        is_first = np.zeros(len(rows), bool)
        is_first[np.unique(rows * len(merged) + codes.to_numpy(), return_index=True)[1]] = True
        labels = _lists(coded.dictionary.take(codes), rows, is_first, labels.is_null())
    else:
        labels = coded.dictionary.take(codes)
    notes = []
    if changes := [f"{old!r} as {new!r}" for old, new in merged.items() if old != new]:
        more = f" and {len(changes) - _MERGES_SHOWN:,} more" * (len(changes) > _MERGES_SHOWN)
        shown = ", ".join(changes[:_MERGES_SHOWN])
        notes.append(f"Merged labels that differ only in spelling: read {shown}{more}.")
    if apart:
        shown = ", ".join(map(repr, sorted(apart, key=label_key)[: 2 * _MERGES_SHOWN]))
        notes.append(f"Kept apart labels that differ only in case, since each is common: {shown}.")
    return labels, notes


def _distinct_cases(groups: Mapping[str, Counter[str]]) -> set[str]:
    """Common forms such as `MW` and `mW`, unless other labels show that case is just a habit."""
    common = {
        key: [form for form, count in forms.items() if 5 * count >= max(forms.values())]
        for key, forms in groups.items()
        if len(forms) > 1
    }
    words = [key for key, forms in common.items() if len(forms) > 1 and len(key) > 2]
    distinct = set()
    for key, forms in common.items():
        is_usual = all(f in (f.lower(), f.upper(), f.title(), f.capitalize()) for f in forms)
        is_habit = is_usual and any(word != key for word in words[:2])
        forms = [form for form in forms if groups[key][form] >= 3]
        if len(forms) > 1 and not is_habit and key not in ("true", "false"):
            distinct.update(forms)
    return distinct


def _tidy(label: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFKC", label.translate(_INVISIBLE)).split())
    return re.sub(_WHOLE_NUMBER, r"\1", spaced)
