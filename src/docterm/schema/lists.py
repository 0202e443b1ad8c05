"""Lists as people write them in a cell: `["a", "b"]`, `['a' 'b']`, `a|b` or `a, b`."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from docterm.schema.cells import cell_kind

# Hyphens, underscores, colons and full stops are parts of names.
_MARKS = re.compile(r"[|,;#/\\+&<>^~*\t\r\n、，；]+")
_LONGEST = 100_000


def parse_list(cell: str) -> list[Any] | None:
    """The items of a list as JSON, Python or NumPy writes it."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]") and len(cell) < _LONGEST):
        return None
    with_commas = (
        cell if "," in cell and "' '" not in cell else re.sub(r"(?<=')\s+(?=')", ",", cell)
    )
    if "'" not in cell and "," not in cell:
        with_commas = f"[{','.join(cell[1:-1].split())}]"
    for parse, text in ((json.loads, cell), (ast.literal_eval, with_commas)):
        try:
            return list(parse(text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def split_tags(cell: str, separator: str) -> list[str]:
    return list(filter(None, (tag.strip().strip(separator) for tag in cell.split(separator))))


def tag_separator(cells: Sequence[str]) -> str | None:
    """What joins tags in a column with these different cells, if anything does."""
    if all(cell_kind(cell) in ("number", "date") for cell in cells):
        return None
    cells = [cell.casefold() for cell in cells]
    marks = Counter[str](mark for cell in cells for mark in set(_MARKS.findall(cell)))
    for separator, _ in marks.most_common(3):
        if _are_tags({tuple(split_tags(cell, separator)) for cell in cells}):
            return separator
    # Names share words too, so a space joins only words that are each a whole cell as well.
    words = {word for cell in cells for word in cell.split()}
    is_joined = any(len(cell.split()) > 1 for cell in cells)
    return " " if is_joined and words <= set(map(str.strip, cells)) else None


def _are_tags(rows: set[tuple[str, ...]]) -> bool:
    """Tags recur in other company. In a hierarchy, each part has its one parent and its level."""
    uses = Counter(tag for row in rows for tag in row)
    parents = defaultdict(set)
    for row in rows:
        for parent, tag in pairwise((None, *row)):
            parents[tag].add(parent)
    levels = {(tag, level) for row in rows for level, tag in enumerate(row)}
    is_mixed = len(levels) > len(uses) or len(set(map(len, rows))) > 1
    return is_mixed and 3 * sum(uses[tag] for tag in uses if len(parents[tag]) > 1) >= uses.total()
