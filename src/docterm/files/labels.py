"""Labels as text, and the merging of their spellings."""

import ast
import json
import unicodedata
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import (
    as_text,
    as_text_lists,
    is_filled,
    is_list,
    string,
    string_lists,
    strings,
    value_as_text,
)

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_MERGES_SHOWN = 5


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", label.translate(_INVISIBLE)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def holds_lists(sample: pa.ChunkedArray) -> bool:
    """Whether cells are lists, or lists written out as `["a", "b"]` or `['a', 'b']`."""
    if is_list(sample.type):
        return True
    cells = as_text(sample)
    written = cells.filter(is_filled(cells))[:100].to_pylist()
    return bool(written) and all(_parse_list(cell) is not None for cell in written)


def as_labels(column: pa.ChunkedArray, as_lists: bool) -> pa.Array:
    """Strings with null for a blank, or lists of strings with no blanks."""
    if is_list(column.type):
        lists = as_text_lists(column)
        if pc.all(is_filled(lists.flatten())).as_py():
            return lists
        rows = lists.to_pylist()
    else:
        cells = as_text(column)
        cells = pc.if_else(is_filled(cells), cells, string(None))
        if not as_lists:
            return cells
        rows = [
            cell and ([cell] if (items := _parse_list(cell)) is None else items)
            for cell in cells.to_pylist()
        ]
    return string_lists([row and [item for item in row if item and item.strip()] for row in rows])


def merge_spellings(labels: pa.Array) -> tuple[pa.Array, str | None]:
    """Give each label its commonest spelling, and a note if any changed."""
    flat = labels.flatten() if is_list(labels.type) else labels
    counted = pc.value_counts(flat.drop_null())
    spellings = counted.field("values").to_pylist()
    trimmed = Counter[str]()
    for spelling, count in zip(spellings, counted.field("counts").to_pylist(), strict=True):
        trimmed[spelling.strip()] += count
    commonest: dict[str, str] = {}
    for spelling in sorted(trimmed, key=lambda s: (-trimmed[s], s != label_key(s))):
        commonest.setdefault(label_key(spelling), spelling)
    merged = {spelling: commonest[label_key(spelling)] for spelling in spellings}
    if is_list(labels.type):
        rows = labels.to_pylist()
        labels = string_lists([row and list(dict.fromkeys(map(merged.get, row))) for row in rows])
    else:
        labels = strings(list(merged.values())).take(pc.index_in(labels, counted.field("values")))
    changes = [f"{old!r} as {new!r}" for old, new in merged.items() if old != new]
    if not changes:
        return labels, None
    more = f" and {len(changes) - _MERGES_SHOWN:,} more" if len(changes) > _MERGES_SHOWN else ""
    return labels, (
        "Merged labels that differ only in case, spacing or Unicode form: read "
        f"{', '.join(changes[:_MERGES_SHOWN])}{more}."
    )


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
