"""Labels as text or as lists of text, however a file keeps them, and their spellings."""

import ast
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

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

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_WHOLE_NUMBER = r"^(-?\d+)\.0+$"
_YES = r"(?i)^\s*(1(\.0+)?|true|yes|y|x)\s*$"
_NO = r"(?i)^\s*(0(\.0+)?|false|no|n)\s*$"
_MERGES_SHOWN = 5


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, Unicode form or a final `.0`."""
    return unicodedata.normalize("NFKC", _tidy(label).casefold())


def holds_lists(column: pa.ChunkedArray) -> bool:
    """Whether cells are lists, lists written as `["a", "b"]`, or tags joined as `a|b`."""
    if is_list(column.type):
        return True
    cells = pc.unique(as_text(column))
    cells = cells.filter(is_filled(cells))
    if column.type == JSON and pc.any(pc.starts_with(plain(column).storage, "[")).as_py():
        return True
    if len(cells) and all(_parse_list(cell) is not None for cell in cells[:100].to_pylist()):
        return True
    if not pc.any(pc.match_substring(cells, "|")).as_py():
        return False
    # The levels of a hierarchy recur too, but each keeps its place.
    tags = [list(map(label_key, cell.split("|"))) for cell in cells[:10_000].to_pylist()]
    uses = Counter(tag for row in set(map(tuple, tags)) for tag in row)
    places = {(tag, place) for row in tags for place, tag in enumerate(row)}
    is_mixed = len(places) > len(uses) or len(set(map(len, tags))) > 1
    return is_mixed and 2 * sum(n for n in uses.values() if n > 1) >= uses.total()


def as_labels(column: pa.ChunkedArray, as_lists: bool) -> pa.Array:
    """Strings with null for a blank, or lists of strings with no blanks."""
    if is_list(column.type):
        lists = as_text_lists(column)
        if pc.all(is_filled(lists.flatten())).as_py():
            return lists
        return _without_blanks(lists.to_pylist())
    cells = as_text(column)
    if column.type == JSON:
        cells = pc.replace_substring_regex(cells, _WHOLE_NUMBER, r"\1")
    cells = pc.if_else(is_filled(cells), cells, None)
    if not as_lists:
        return cells
    coded = cells.dictionary_encode()
    rows = [
        [tag.strip() for tag in cell.split("|")] if (items := _parse_list(cell)) is None else items
        for cell in coded.dictionary.to_pylist()
    ]
    return _without_blanks(rows).take(coded.indices)


def are_flags(column: pa.ChunkedArray) -> bool:
    cells = pc.unique(as_text(column))
    return bool(pc.match_substring_regex(cells, rf"{_YES}|{_NO}|^\s*$").false_count == 0)


def joined_labels(columns: Mapping[str, pa.ChunkedArray]) -> pa.Array:
    """Lists from several columns: the names of the 0/1 columns that are set, or else the cells."""
    cells = [as_text(column) for column in columns.values()]
    is_blank = reduce(pc.and_, (pc.invert(is_filled(column)) for column in cells))
    if all(map(are_flags, columns.values())):
        if not any(pc.match_substring_regex(column, _NO).true_count for column in cells):
            is_blank = None  # only the marks are written, so a blank is a no
        marks = (pc.match_substring_regex(column, _YES) for column in cells)
        cells = [pc.if_else(mark, name, None) for name, mark in zip(columns, marks, strict=True)]
    is_set = np.column_stack([is_filled(column).to_numpy(False) for column in cells])
    rows, positions = np.nonzero(is_set)
    items = pa.concat_arrays(cells).take(positions * len(is_set) + rows)
    offsets = np.append(0, is_set.sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items, mask=is_blank)


def merge_spellings(labels: pa.Array) -> tuple[pa.Array, list[str]]:
    """Give each label its commonest spelling, with notes on what was merged or kept apart."""
    flat = labels.flatten() if is_list(labels.type) else labels
    counted = pc.value_counts(flat.drop_null())
    spellings = counted.field("values").to_pylist()
    sizes, groups = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for spelling, count in zip(spellings, counted.field("counts").to_pylist(), strict=True):
        sizes[spelling.strip()] += count
        groups[label_key(spelling)][_tidy(spelling)] += count
    apart = _distinct_cases(groups)
    # A rare form goes with the commonest of its group.
    usual = {key: forms.most_common(1)[0][0] for key, forms in groups.items()}
    keys = {s: _tidy(s) if _tidy(s) in apart else usual[label_key(s)] for s in sizes}
    commonest: dict[str, str] = {}
    for spelling in sorted(sizes, key=lambda s: (-sizes[s], s != label_key(s))):
        commonest.setdefault(keys[spelling], spelling)
    merged = {spelling: commonest[keys[spelling.strip()]] for spelling in spellings}
    coded = strings(list(merged.values())).dictionary_encode()
    codes = coded.indices.take(pc.index_in(flat, counted.field("values")))
    if is_list(labels.type):  # two spellings in one row become one label
        rows = labels.value_parent_indices().to_numpy().astype(np.int64)
        kept = np.sort(np.unique(rows * len(merged) + codes.to_numpy(), return_index=True)[1])
        offsets = np.searchsorted(rows[kept], np.arange(len(labels) + 1)).astype(np.int32)
        items = coded.dictionary.take(codes.take(kept))
        labels = pa.ListArray.from_arrays(offsets, items, mask=labels.is_null())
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


def _without_blanks(rows: Iterable[Sequence[str | None] | None]) -> pa.Array:
    kept = [row and [item for item in row if item and item.strip()] for row in rows]
    return pa.array(kept, STRING_LIST)


def _parse_list(cell: str) -> list[str | None] | None:
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]") and len(cell) < 100_000:
        # Python would join the items of NumPy's ['a' 'b'] into one string.
        for parse in (json.loads, lambda text: ast.literal_eval(text.replace("' '", "', '"))):
            try:
                return [value_as_text(item) for item in parse(cell)]
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None
