"""Read a folder: its tables, or else each text file as a document, labelled by its subfolder."""

import mimetypes
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import pyarrow as pa

from docterm.files.cells import strings
from docterm.files.decoding import whole_text
from docterm.files.dialects import TABLE_SUFFIXES
from docterm.files.json_records import JSON_SUFFIXES
from docterm.files.sources import BATCH_BYTES, Source, is_about, too_long
from docterm.files.tables import TableStream, string_schema
from docterm.runtime import limits

TABLE_FILE_SUFFIXES = {*TABLE_SUFFIXES, *JSON_SUFFIXES, ".parquet", ".pq", ".xlsx", ".xls", ".ods"}
_SPARK_OR_HIVE_PART = re.compile(r"part-(\w-)?\d{5}|\d{6}_\d+(_copy_\d+)?(\.gz|\.bz2)?$")
# The files of these tables' logs, from which alone it is known which rows are current.
_LOGS = {"Delta": "_delta_log/*", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie/*"}


def is_table(source: Source) -> bool:
    is_part = source.is_in_folder and _SPARK_OR_HIVE_PART.match(source.place.name)
    return source.suffix in TABLE_FILE_SUFFIXES or bool(is_part)


def of_one_kind(folder: Source, sources: Sequence[Source]) -> list[Source]:
    """A folder's tables or its documents, whichever there are more of."""
    data = [source for source in sources if not _is_record(source)]
    tables = list(filter(is_table, data))
    texts = sum(_is_document(source) and not is_about(source.place.name) for source in data)
    chosen = list(filter(_is_document, sources)) if texts > len(tables) or not tables else tables
    if not chosen:
        raise folder.error("the folder has no text files or tables. Name one that has.")
    if left := sorted({s.place for s in data} - {s.place for s in chosen}):
        folder.note(f"left out {len(left):,} file(s) of other kinds, such as {left[0]}.")
    return chosen


def without_records(pattern: Source, sources: Sequence[Source]) -> Sequence[Source]:
    """What a glob matched, unless it asks only for records."""
    data = [source for source in sources if not _is_record(source)] or sources
    if len(data) < len(sources):
        has_tables = any(is_table(source) and _is_record(source) for source in sources)
        pattern.note("left out the names that start with _.", warn=has_tables)
    return data


def _is_record(source: Source) -> bool:
    """Spark and Hive keep their own records under names that start with `_`."""
    return any(part[0] == "_" and "=" not in part for part in source.place.parts)


def refuse_table_with_log(whole: Source, sources: Sequence[Source]) -> None:
    parents = {source.path.parent for source in sources if source.suffix == ".parquet"}
    folders = {folder for parent in parents for folder in (parent / "_").resolve().parents}
    for kind, log in _LOGS.items():
        if any(s.place.match(log) for s in sources) or any(any(f.glob(log)) for f in folders):
            raise whole.error(
                f"the files of this {kind} table keep its deleted rows too. Export it as Parquet."
            )


def _is_document(source: Source) -> bool:
    kind = mimetypes.guess_type(f"file{source.suffix}")[0] or "text/"
    is_text = (
        source.suffix[1:].isdigit() or kind.startswith(("text/", "message/")) or "/xml" in kind
    )
    return is_text and not is_table(source)


def open_documents(folder: Source, sources: Sequence[Source]) -> TableStream:
    has_labels = any(len(source.place.parts) > 1 for source in sources)
    schema = string_schema(["file", "text", "label"][: 2 + has_labels])
    labelling = ", labelled by the first subfolder in its path" if has_labels else ""
    folder.note(f"read each of {len(sources):,} files as a document{labelling}.", warn=False)

    def tables() -> Iterator[pa.Table]:
        rows, size, encodings = [], 0, Counter[str]()
        for source in sources:
            quiet, place = source.apart(), source.place  # one note for the folder, not one a file
            text = whole_text(quiet, limits.MAX_DOCUMENT_BYTES, too_long("this file"))
            if quiet.request.notes:
                encodings[str(quiet.encoding)] += 1
            rows.append((place.as_posix(), text, place.parts[0] if place.parts[1:] else None))
            size += len(text)
            if size >= BATCH_BYTES or source is sources[-1]:
                columns = [strings(column) for column in zip(*rows, strict=True)]
                yield pa.Table.from_arrays(columns[: len(schema)], schema=schema)
                rows, size = [], 0
        for encoding, count in encodings.items():
            advice = f"Pass {folder.request.option('encoding')} if that is wrong."
            folder.note(f"read {count:,} file(s) as {encoding}. {advice}")

    return TableStream(folder, schema, tables, "file")


def with_partition_columns(stream: TableStream, source: Source) -> TableStream:
    """Restore the columns that a partitioned data set keeps in folder names, as in `label=bug`."""
    pairs = (map(unquote, part.partition("=")) for part in source.place.parts[:-1])
    values = {
        name: strings([None if value == "__HIVE_DEFAULT_PARTITION__" else value])[0]
        for name, equals, value in pairs
        if equals and name not in stream.schema.names
    }
    schema = pa.schema([*stream.schema, *string_schema(values)])

    def tables() -> Iterator[pa.Table]:
        for table in stream.tables():
            added = [pa.repeat(value, len(table)) for value in values.values()]
            yield pa.Table.from_arrays([*table.columns, *added], schema=schema)

    return TableStream(stream.source, schema, tables) if values else stream
