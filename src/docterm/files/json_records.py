"""Read JSON and JSON Lines as strings and lists of strings, with nested keys as `outer.inner`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.json

from docterm.files.cells import (
    as_text,
    as_text_lists,
    is_list,
    string_lists,
    strings,
    value_as_text,
)
from docterm.files.decoding import Block, blocks, whole_text
from docterm.files.json_shapes import find_records
from docterm.files.sources import Source
from docterm.files.tables import TableStream, conform, in_memory, widest_schema
from docterm.runtime import limits

_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jl")
JSON_SUFFIXES = (".json", *_LINES_SUFFIXES)
_MOST_KEYS = 2000
_DECODER = json.JSONDecoder(strict=False)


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
    return _open_lines(source) if is_lines else _open_document(source)


def _open_document(source: Source) -> TableStream:
    limit = limits.MAX_UNSTREAMED_BYTES
    refusal = f"it is over the limit of {limit // 2**20} MiB for JSON. Save it as JSON Lines."
    text = whole_text(source, limit, refusal)
    return in_memory(source.name, _table(find_records(_parse(text, source, 1), source), source))


def _open_lines(source: Source) -> TableStream:
    def parsed() -> Iterator[pa.Table]:
        for block in blocks(source):
            try:
                yield _parse_regular(block.data)
            except pa.ArrowException:
                yield _parse_line_by_line(block, source)

    # Any line may bring a new key, so the schema takes a pass of its own.
    schema = widest_schema(table.schema for table in parsed())
    _check_width(len(schema), source)
    return TableStream(source.name, schema, lambda: (conform(table, schema) for table in parsed()))


def _parse_regular(data: bytes) -> pa.Table:
    def parse(schema: pa.Schema | None) -> pa.Table:
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        parsing = pyarrow.json.ParseOptions(explicit_schema=schema)
        return pyarrow.json.read_json(pa.BufferReader(data), options, parsing)

    table = parse(None)
    dateless = pa.schema(_without_dates(pa.struct(table.schema)))
    if dateless != table.schema:
        table = parse(dateless)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    if not table.num_columns or len(set(table.column_names)) < table.num_columns:
        raise pa.ArrowInvalid("no keys, or keys that collide")
    columns = [as_text_lists(c) if is_list(c.type) else as_text(c) for c in table.columns]
    return pa.Table.from_arrays(columns, table.column_names)


def _without_dates(kind: pa.DataType) -> pa.DataType:
    """PyArrow parses strings that look like dates, which loses their spelling."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _without_dates(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_dates(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _parse_line_by_line(block: Block, source: Source) -> pa.Table:
    lines = enumerate(block.data.splitlines(), block.first_line)
    texts = ((number, line.decode().lstrip("\ufeff")) for number, line in lines)
    return _table([_parse(text, source, number) for number, text in texts if text.strip()], source)


def _parse(text: str, source: Source, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.colno}"
        line = first_line + error.lineno - 1
    except (RecursionError, ValueError):
        problem, line = "nested too deeply, or an endless number", first_line
    raise source.error(f"this is not valid JSON ({problem}). Mend or remove it.", line)


def _table(records: list[Any], source: Source) -> pa.Table:
    rows = [dict(_flattened(record)) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row)) or ["text"] * bool(rows)
    _check_width(len(names), source)
    columns = [_column([row.get(name) for row in rows]) for name in names]
    return pa.Table.from_arrays(columns, strings(names).to_pylist())


def _flattened(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(record, list):
        record = {f"column_{position}": value for position, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        record = {} if record is None else {"text": record}
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _column(values: list[Any]) -> pa.Array:
    lists = [value for value in values if isinstance(value, list)]
    if not lists or any(isinstance(item, list | dict) for value in lists for item in value):
        return strings([value_as_text(value) for value in values])
    wrapped = (value if value is None or isinstance(value, list) else [value] for value in values)
    return string_lists([value and [value_as_text(item) for item in value] for value in wrapped])


def _check_width(keys: int, source: Source) -> None:
    if keys > _MOST_KEYS:
        raise source.error(
            f"its records have over {_MOST_KEYS:,} different keys, so they are not the rows of a "
            'table. Give each record the same keys, such as "text" and "label".'
        )
