"""A stream of tables with one schema, and the joining of several streams into one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from docterm.files.cells import JSON, STRING_LIST, as_text, as_text_lists, is_list, json_cells
from docterm.files.origins import origin
from docterm.files.serializing import as_json
from docterm.files.sources import BATCH_BYTES, Source


@dataclass(frozen=True)
class TableStream:
    """What each format's reader returns. Every call of `tables` starts again from the top."""

    source: Source
    schema: pa.Schema
    tables: Callable[[], Iterator[pa.Table]]
    name_column: str | None = None  # holds each row's file name, in a folder of documents


def in_memory(source: Source, table: pa.Table) -> TableStream:
    return TableStream(source, table.schema, lambda: in_batches(table))


def in_batches(table: pa.Table) -> Iterator[pa.Table]:
    rows = max(1, len(table) * BATCH_BYTES // max(1, table.nbytes))
    return (table.slice(at, rows) for at in range(0, len(table), rows))


def string_schema(names: Iterable[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def unique_names(names: Iterable[str]) -> list[str]:
    """Trim the names, call a blank one by its position, and number the repeats."""
    unique: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        candidate = stem = name.strip() or f"column_{position}"
        while candidate in unique:
            repeats[stem] = repeats.get(stem, 1) + 1
            candidate = f"{stem}_{repeats[stem]}"
        unique[candidate] = None
    return list(unique)


def widest_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column of the schemas. One whose types disagree becomes JSON, lists or text."""
    fields: dict[str, pa.Field] = {}
    for schema in schemas:
        for field in schema:
            known = fields.setdefault(field.name, field)
            if not known.equals(field, check_metadata=True):
                fields[field.name] = _wider(known, field)
    return pa.schema(fields.values())


def _wider(*fields: pa.Field) -> pa.Field:
    first, second = map(origin, fields)
    merged = first._replace(
        is_delimited=first.is_delimited and second.is_delimited,
        kinds=(first.kinds or frozenset({"str"})) | (second.kinds or {"str"}),
    )
    types = {field.type for field in fields} - {pa.null()}
    if len(types) < 2:
        return merged.field(next(iter(types), pa.null()))
    if JSON in types:
        return merged.field(JSON)
    return merged.field(STRING_LIST if any(map(is_list, types)) else pa.string())


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give a table the columns of a `widest_schema`."""
    present = dict(zip(table.column_names, table.columns, strict=True))

    def column(field: pa.Field) -> pa.Array:
        values = present.get(field.name)
        if values is None or values.type == pa.null():
            return pa.nulls(len(table), field.type)
        if values.type == field.type:
            return values
        if field.type == JSON:
            return json_cells(as_json(values))
        return as_text_lists(values) if field.type == STRING_LIST else as_text(values)

    return pa.Table.from_arrays([column(field) for field in schema], schema=schema)


def concatenate(whole: Source, streams: Sequence[TableStream]) -> TableStream:
    """One table, with each column's name spelled as in the first file to have it."""
    spellings: dict[str, str] = {}
    schemas = []
    for stream in streams:
        names = [spellings.setdefault(name.casefold(), name) for name in stream.schema.names]
        names = names if len(set(names)) == len(names) else stream.schema.names
        schemas.append(pa.schema(map(pa.Field.with_name, stream.schema, names)))
    schema = widest_schema(schemas)
    if len(streams) > 1:
        whole.note(f"read {len(streams):,} files as one table.", warn=False)
    for stream, own in zip(streams, schemas, strict=True):
        if missing := sorted(set(schema.names) - set(own.names)):
            stream.source.note(f"has no {', '.join(map(repr, missing))}; left empty there.")

    def tables() -> Iterator[pa.Table]:
        for stream, own in zip(streams, schemas, strict=True):
            for table in filter(len, stream.tables()):
                yield conform(table.rename_columns(own.names), schema)

    return TableStream(whole, schema, tables, streams[0].name_column)
