"""Read a folder of text files, where each file is a document and each subfolder a label."""

import mimetypes
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from docterm.files.cells import strings
from docterm.files.decoding import whole_text
from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.files.tables import TableStream, string_schema
from docterm.runtime import limits


def is_document(source: Source) -> bool:
    kind, _ = mimetypes.guess_type(f"file{source.suffix}")
    is_numbered = source.suffix[1:].isdigit()
    return is_numbered or kind is None or kind.startswith(("text/", "message/")) or "/xml" in kind


def open_documents(folder: Source, sources: Sequence[Source]) -> TableStream:
    request = sources[0].request
    places = [source.place or source.path for source in sources]
    has_labels = any(len(place.parts) > 1 for place in places)
    schema = string_schema(["file", "text", "label"][: 2 + has_labels])
    labelling = ", labelled by the first subfolder in its path" if has_labels else ""
    folder.note(f"read each of {len(sources):,} files as a document{labelling}.", warn=False)

    def table(rows: list[tuple[str, str, str | None]]) -> pa.Table:
        columns = [strings(column) for column in zip(*rows, strict=True)]
        return pa.Table.from_arrays(columns[: len(schema)], schema=schema)

    def tables() -> Iterator[pa.Table]:
        rows, size, encodings = [], 0, Counter[str]()
        for source, place in zip(sources, places, strict=True):
            quiet = source.apart()  # one note for the folder, not one a file
            text = whole_text(quiet, limits.MAX_DOCUMENT_BYTES, too_long("this file"))
            if quiet.request.notes:
                encodings[str(quiet.encoding)] += 1
            label = place.parts[0] if len(place.parts) > 1 else None
            rows.append((place.as_posix(), text, label))
            size += len(text)
            if size >= BATCH_BYTES:
                yield table(rows)
                rows, size = [], 0
        if rows:
            yield table(rows)
        for encoding, count in encodings.items():
            advice = f"Pass {request.option('encoding')} if that is wrong."
            folder.note(f"read {count:,} file(s) as {encoding}. {advice}")

    return TableStream(folder, schema, tables, "file")


def with_partition_columns(stream: TableStream, source: Source) -> TableStream:
    """Restore the columns that a partitioned data set keeps in folder names, as in `label=bug`."""
    pairs = (part.partition("=") for part in (source.place or Path()).parts[:-1])
    values = {
        name: strings([None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)])[0]
        for name, equals, value in pairs
        if equals and name not in stream.schema.names
    }
    schema = pa.schema([*stream.schema, *string_schema(values)])

    def tables() -> Iterator[pa.Table]:
        for table in stream.tables():
            added = [pa.repeat(value, len(table)) for value in values.values()]
            yield pa.Table.from_arrays([*table.columns, *added], schema=schema)

    return TableStream(stream.source, schema, tables) if values else stream
