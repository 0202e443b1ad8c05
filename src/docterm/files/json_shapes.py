"""Find the rows in a JSON document."""

from collections.abc import Iterator
from typing import Any

from docterm.files.names import Role, exact_role, role
from docterm.files.sources import Source


def find_records(document: Any, source: Source) -> list[Any]:
    """The rows of a list, of a table as pandas writes it, or of a list wrapped in an object."""
    if not isinstance(document, dict):
        return _named_by_first_row(document) if isinstance(document, list) else [document]
    if (records := _frame_records(document)) is not None:
        return records
    found = dict(_record_lists(document, ""))
    if not found:
        return [document] if document else []
    key = max(found, key=lambda key: len(found[key]))
    if len(found) > 1 and _have_equal_keys(list(found.values())):
        source.note(f"read the lists under {', '.join(map(repr, found))} as one table.")
        return [record for records in found.values() for record in records]
    if len(found) > 1 and all(isinstance(rows[0], str) for rows in found.values()):
        source.note("read each list's key as the label of its texts.")
        return [{"text": text, "label": key} for key, texts in found.items() for text in texts]
    others = f", the longest of {len(found)} lists" if len(found) > 1 else ""
    source.note(f"read the list under {key!r}{others}.", warn=len(found) > 1)
    return found[key]


def _named_by_first_row(rows: list[Any]) -> list[Any]:
    names = rows[0] if rows and isinstance(rows[0], list) else []
    if names and all(isinstance(name, str) and exact_role(name) for name in names):
        return _named(rows[1:], names) or rows
    return rows


def _named(rows: list[Any], names: list[Any]) -> list[Any] | None:
    if all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    return None


def _frame_records(document: dict[str, Any]) -> list[Any] | None:
    """Rows from names beside data, from a list or object per column, or from an object per row."""
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _named(document["data"], document["columns"])
    values = list(document.values())
    has_text = any(role(key) is Role.TEXT for key in document)
    if values and all(isinstance(value, list) for value in values):
        is_flat = not any(isinstance(item, dict) for value in values for item in value)
        if is_flat and has_text and len(set(map(len, values))) == 1:
            return _named([list(row) for row in zip(*values, strict=True)], list(document))
    if values and all(isinstance(value, dict) for value in values):
        keys = list(values[0])
        if all(list(value) == keys for value in values) and (
            has_text or all(key.isdigit() for key in keys)
        ):
            return [{name: column[key] for name, column in document.items()} for key in keys]
        if len(values) > 1 and all(value.keys() & keys for value in values):
            return [{"key": key, **value} for key, value in document.items()]
    return None


def _record_lists(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    is_record = any(exact_role(k) is Role.TEXT and isinstance(v, str) for k, v in document.items())
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _record_lists(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value:
            if isinstance(value[0], dict):
                yield prefix + key, value
            elif not is_record:
                yield prefix + key, _named_by_first_row(value)


def _have_equal_keys(lists: list[list[Any]]) -> bool:
    firsts = [records[0] for records in lists]
    return all(isinstance(first, dict) and first.keys() == firsts[0].keys() for first in firsts)
