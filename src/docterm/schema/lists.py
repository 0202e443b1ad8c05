"""Lists as people write them in a cell: `["a", "b"]`, `['a' 'b']`, `a|b` or `a, b`."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from docterm.schema.cells import cell_kind

_LIST_MARKS = re.compile(r"[|,;#\t\r\n、，；،]+|><")
_NAME_MARKS = re.compile(r"[/\\+&<>^~*:·•]+| ")  # as in `R&D` and `Sci/Tech`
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
    """Without the brackets and quotes of `{a,b}`, `('a', 'b')` or `<a><b>`."""
    inner = cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "()", "{}", "<>") else cell
    ends = separator if inner is cell else f"{separator}'\""
    return list(filter(None, (tag.strip().strip(ends) for tag in inner.split(separator))))


def tag_separator(cells: Sequence[str]) -> str | None:
    """What joins tags in a column with these different cells, if anything does."""
    cells = [cell.strip().casefold() for cell in cells]
    for marks, are_tags in ((_LIST_MARKS, _recur), (_NAME_MARKS, _move_freely)):
        counts = Counter[str](mark for cell in cells for mark in dict.fromkeys(marks.findall(cell)))
        for separator, _ in counts.most_common(3):
            kinds = (cell_kind(cell) for cell in cells if separator in cell)
            rows = {tuple(split_tags(cell, separator)) for cell in cells}
            if are_tags(rows, separator) and any(kind not in ("number", "date") for kind in kinds):
                return separator
    return None


def _move_freely(rows: set[tuple[str, ...]], separator: str) -> bool:
    """Whether each part also stands alone, or most parts both lead some cell and follow."""
    joined = [row for row in rows if len(set(row)) > 1]
    tags = [tag for row in joined for tag in row]
    free = {row[0] for row in joined} & {tag for row in joined for tag in row[1:]}
    # The words of names move too, and so do the halves of pairs such as `EUR/USD`.
    may_move = separator != " " and len(set(map(len, rows))) > 1
    is_moving = may_move and 2 * sum(tag in free for tag in tags) > len(tags)
    return is_moving or (len(joined) > 1 and all((tag,) in rows for tag in tags))


def _recur(rows: set[tuple[str, ...]], separator: str) -> bool:
    """Tags recur in other company. In a hierarchy, each part has its one parent and its level."""
    uses = Counter(tag for row in rows for tag in row)
    parents = defaultdict(set)
    for row in rows:
        for parent, tag in pairwise((None, *row)):
            parents[tag].add(parent)
    levels = {(tag, level) for row in rows for level, tag in enumerate(row)}
    is_bar = separator == "|"  # no name holds one, unlike the comma of `Yes, often`
    if len(levels) == len(uses) and (not is_bar or len(set(map(len, rows))) == 1):
        return False
    if is_bar and 2 * sum(n for n in uses.values() if n > 1) >= uses.total():
        return True
    if not any(uses[row[0]] > 1 for row in rows if len(row) > 1):
        return False  # as in `Paris, France` and `Lyon, France`
    return 3 * sum(uses[tag] for tag in uses if len(parents[tag]) > 1) >= uses.total()
