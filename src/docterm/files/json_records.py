"""Read JSON and JSON Lines, with nested keys as `outer.inner`.

A column of strings is a string column. Any other holds each value's JSON, digit for digit.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import json_cells, json_texts, strings
from docterm.files.decoding import LineBlock, blocks, whole_text
from docterm.files.json_shapes import find_records
from docterm.files.origins import Origin
from docterm.files.sources import BATCH_BYTES, Source
from docterm.files.tables import TableStream, conform, in_memory, widest_schema
from docterm.runtime import limits

ABSENT = msgspec.UNSET
_STRICT = msgspec.json.Decoder(float_hook=msgspec.Raw)
_SAMPLE_BYTES = 20_000
_MOST_FIELDS = 200  # a struct has room for every key, however few its object has
_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jl")
JSON_SUFFIXES = (".json", *_LINES_SUFFIXES)
_MOST_KEYS = 2000
_DEEPEST = 100
_KEPT_BYTES = 4 * BATCH_BYTES
# For what Python's own writer lets through: NaN, control characters and half a surrogate pair.
_LENIENT = json.JSONDecoder(strict=False, parse_float=msgspec.Raw, parse_constant=lambda _: None)
_HALF_PAIR = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][\da-f]{2}")
_KINDS = {msgspec.Raw: "float", tuple: "list", msgspec.UnsetType: None, type(None): None}


def is_json(head: str, suffix: str) -> bool:
    if suffix in JSON_SUFFIXES and re.search(r'\A\s*"[^"\n]*"\s*$|^\s*[\[{]', head, re.MULTILINE):
        return True
    return bool(re.match(r'\s*(\[\s*)?\{\s*"[^\n]*?"\s*:|\s*\[\s*\[?\s*"', head[:10_000]))


def open_json(source: Source, head: str) -> TableStream:
    first, *rest = re.split(r"[\r\n]+", head.strip(), maxsplit=1)
    first = first.strip()
    if source.suffix in _LINES_SUFFIXES:
        is_lines = first != "{" and not (first.startswith("[") and not rest) and first != "["
    else:
        is_lines = bool(rest) and first[0] + first[-1] in ("{}", "[]", '""')
    if is_lines:
        return _open_lines(source)
    limit = limits.MAX_UNSTREAMED_BYTES
    refusal = f"it is over the limit of {limit // 2**20} MiB for JSON. Save it as JSON Lines."
    document = _parse(whole_text(source, limit, refusal), source, 1)
    return in_memory(source, _table(find_records(document, source), source))


def value_column(values: list[Any], known: Origin) -> tuple[pa.Field, pa.Array]:
    """Strings, or else JSON. `ABSENT` is a null cell."""
    types = set(map(type, values))
    if types <= {str, type(ABSENT)}:
        column = strings([None if v is ABSENT else v for v in values] if types - {str} else values)
        return known._replace(kinds=frozenset({"str"})).field(column.type), column
    present = [v for v in values if v is not ABSENT] if type(ABSENT) in types else values
    kinds = frozenset(_kinds(present, types, 0))
    column = json_texts(present)
    if present is not values:
        is_present = pa.array([value is not ABSENT for value in values])
        column = pc.replace_with_mask(pa.nulls(len(values), pa.string()), is_present, column)
    column = json_cells(column)
    return known._replace(kinds=kinds or frozenset({"null"})).field(column.type), column


def _kinds(values: list[Any], types: set[type], depth: int) -> Iterator[str]:
    """The types of the values, and after `[` those of the items in their lists."""
    yield from filter(None, (_KINDS.get(kind, kind.__name__) for kind in types))
    for sequence in () if depth else types & {list, tuple}:
        items = list(chain.from_iterable(_of_type(sequence, values, types)))
        yield from (f"[{kind}" for kind in _kinds(items, set(map(type, items)), 1))
    if int in types:
        numbers = _of_type(int, values, types)
        bits = max(max(numbers), ~min(numbers)).bit_length()
        yield from ["long"] * (bits > 53) + ["huge"] * (bits > 63)


def _of_type(kind: type, values: list[Any], types: set[type]) -> list[Any]:
    return values if types == {kind} else [value for value in values if type(value) is kind]


def _open_lines(source: Source) -> TableStream:
    def parsed() -> Iterator[pa.Table]:
        return (_table(_parse_lines(block, source), source) for block in blocks(source))

    # Any line may bring a new key, so the schema takes a pass. Rows that are kept save a second.
    schema, kept, size = pa.schema([]), list[pa.Table](), 0
    for table in parsed():
        schema, size = widest_schema([schema, table.schema]), size + table.nbytes
        _check_width(len(schema), source)
        kept = [*kept, table] if source.request.is_loaded or size < _KEPT_BYTES else []
    return TableStream(source, schema, lambda: (conform(t, schema) for t in kept or parsed()))


def _parse_lines(block: LineBlock, source: Source) -> list[Any]:
    try:
        return _decode_lines(block.data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        lines = enumerate(block.data.splitlines(), block.first_line)
        texts = ((number, line.decode().lstrip("\ufeff")) for number, line in lines)
        return [_parse(text, source, number) for number, text in texts if text.strip()]


def _parse(text: str, source: Source, first_line: int) -> Any:
    try:
        try:
            return _STRICT.decode(text)
        except (msgspec.DecodeError, ValueError):
            whole = _HALF_PAIR.sub(lambda escape: escape[1] or "\ufffd", text)
            if whole != text:
                source.note("read half of a surrogate pair as U+FFFD.")
            return _LENIENT.decode(whole)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.colno}"
        line = first_line + error.lineno - 1
    except (RecursionError, ValueError):
        problem, line = "nested too deeply, or an endless number", first_line
    raise source.error(f"this is not valid JSON ({problem}). Mend or remove it.", line)


def _table(records: list[Any], source: Source) -> pa.Table:
    types = set(map(type, records))
    if len(types) > 1 or not _object_type(types):
        records = list(map(_as_object, records))
    found: dict[str, tuple[pa.Field, pa.Array]] = {}
    try:
        for keys, values in _leaves(records, (), source):
            # A key may hold a dot itself, and must not be taken for a nested one.
            name = ".".join(keys)
            name += "_2" * (name in found)
            found[name] = value_column(values, Origin(name, keys=keys))
            _check_width(len(found), source)
    except RecursionError:
        raise source.error("its values are nested too deeply to be cells of a table.") from None
    fields, columns = zip(*found.values(), strict=True) if found else ((), ())
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _as_object(record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        return {f"column_{position}": value for position, value in enumerate(record, 1)}
    return record if isinstance(record, dict) else {} if record is None else {"text": record}


def _leaves(
    objects: list[Any], path: tuple[str, ...], source: Source
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Each path of keys with its values. An object with members is not a value itself."""
    if len(path) > _DEEPEST:
        raise RecursionError
    found = _members(objects)
    _check_width(len(found), source)
    for key in found:
        values = list(found[key])
        if kind := _object_type(set(map(type, values))):
            empty = kind()
            inner = [value if type(value) is kind else empty for value in values]
            yield from _leaves(inner, (*path, key), source)
            if empty not in inner:
                continue
            values = [v if own == empty else ABSENT for own, v in zip(inner, values, strict=True)]
            if values.count(ABSENT) == len(values):
                continue
        yield (*path, key), values


def _check_width(keys: int, source: Source) -> None:
    if keys > _MOST_KEYS:
        raise source.error(
            f"its records have over {_MOST_KEYS:,} different keys, so they are not the rows of a "
            'table. Give each record the same keys, such as "text" and "label".'
        )


def _decode_lines(data: bytes) -> list[Any]:
    """Structs, which cost half as much as dicts, if no line has a key that the first ones lack."""
    sample = _STRICT.decode_lines(data[: data.find(b"\n", _SAMPLE_BYTES) + 1])
    with suppress(ValueError, msgspec.ValidationError):
        if sample and all(type(record) is dict for record in sample):
            return msgspec.json.Decoder(_struct(sample), float_hook=msgspec.Raw).decode_lines(data)
    return _STRICT.decode_lines(data)


def _object_type(types: set[type]) -> type | None:
    return next((kind for kind in types if issubclass(kind, dict | msgspec.Struct)), None)


def _members(objects: list[Any]) -> dict[str, Iterator[Any]]:
    """Each key with its value in every object, or `ABSENT`."""
    if objects and isinstance(objects[0], msgspec.Struct):
        fields = msgspec.structs.fields(objects[0])
        return {field.encode_name: map(attrgetter(field.name), objects) for field in fields}
    keys = dict.fromkeys(chain.from_iterable(objects))
    return {key: map(dict.get, objects, repeat(key), repeat(ABSENT)) for key in keys}


def _struct(sample: list[dict[str, Any]]) -> Any:
    """Raises ValueError for keys that a struct cannot have."""
    if len(found := _members(sample)) > _MOST_FIELDS:
        raise ValueError("too many keys")
    fields: list[Any] = [
        (f"field_{position}", _field_type(list(values)), msgspec.field(default=ABSENT, name=key))
        for position, (key, values) in enumerate(found.items())
    ]
    return msgspec.defstruct("Object", fields, gc=False, forbid_unknown_fields=True)


def _field_type(sample: list[Any]) -> Any:
    """Structs and tuples, unlike dicts and lists, give the garbage collector nothing to do."""
    if any(inner := [value for value in sample if type(value) is dict]):
        return _struct(inner) | None
    return tuple | None if list in map(type, sample) else Any
